//! The `resident` report: this process's own evidence, and the sums over its pieces.

use super::chunks::{self, HeapSurvey};
use super::division::{Holder, Piece, divide};
use super::evidence::{Area, Claim, Evidence, Memory, Runs};
use super::smaps::read_areas;
use crate::census::{self, Census};
use crate::ledger::regions::REGIONS;
use crate::malloc::guard::{self, WORD};
use crate::{Error, Tag, os};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};
use std::ops::Range;

/// How many files and untracked mappings are listed by name.
const LISTED: usize = 8;

#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(crate) struct Resident {
    /// The sum over the kernel's map.
    pub(super) rss: u64,
    pub(super) mappings: Group,
    pub(super) stacks: u64,
    pub(super) threads: u64,
    pub(super) malloc: Pool,
    pub(super) files: Group,
    pub(super) untracked: Group,
    /// The total less all the above.
    pub(super) remainder: i64,
}

#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(super) struct Group {
    pub(super) bytes: u64,
    /// Largest first.
    pub(super) parts: Vec<Part>,
}

#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(super) struct Part {
    pub(super) name: String,
    pub(super) bytes: u64,
}

/// Resident bytes by name, on their way to a [`Group`].
#[derive(Default)]
struct Tally(BTreeMap<String, u64>);

impl Tally {
    fn add(&mut self, name: &str, bytes: u64) {
        if bytes > 0 {
            *self.0.entry(name.to_owned()).or_default() += bytes;
        }
    }

    fn largest(self, listed: usize) -> Group {
        let mut parts: Vec<Part> = self.0.into_iter().map(|(name, bytes)| Part { name, bytes }).collect();
        parts.sort_by_key(|part| Reverse(part.bytes));
        let bytes = parts.iter().map(|part| part.bytes).sum();
        parts.truncate(listed);
        Group { bytes, parts }
    }
}

#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(super) struct Pool {
    /// Measured. The next three are derived, and add up to it.
    pub bytes: u64,
    pub tracked: u64,
    pub held_free: u64,
    pub c_code_or_overhead: u64,
    /// What glibc says is free in its heaps, resident or not.
    pub free_by_malloc: Option<u64>,
    /// Tracked bytes that malloc does not have, because the wrapped allocator is another.
    pub tracked_elsewhere: u64,
}

impl Resident {
    pub fn take() -> Result<Resident, Error> {
        if !cfg!(target_os = "linux") {
            return Err(Error::new("the resident report needs Linux"));
        }
        let mut reservations = REGIONS.lock().reservations(|_| true);
        let threads = census::add_native_stacks(&mut reservations);
        let claims = reservations.into_iter().map(|it| Claim { addresses: it.addresses, owner: it.tag });
        let mut claims = Vec::from_iter(claims);
        claims.sort_by_key(|claim| claim.addresses.start);
        let areas = own_areas()
            .map_err(|error| Error::new(format!("cannot read the process's memory map: {error}")))?;
        // Read after the map, whose copy in memory is among the blocks.
        let (tracked, heap_use) = (Census::take(false).summary.total_malloc().bytes, os::heap_use());
        let pieces = divide(&Evidence { areas: &areas, claims: &claims, memory: &OwnMemory });

        let (mut mappings, mut files, mut untracked) = (Tally::default(), Tally::default(), Tally::default());
        let mut stacks = 0;
        for &Piece { area, addresses: Range { start, end }, resident, holder } in &pieces {
            match holder {
                Holder::Stack | Holder::Claimed(Tag::THREAD_STACK) => stacks += resident,
                Holder::Claimed(tag) => mappings.add(tag.name(), resident),
                Holder::File => files.add(&area.name, resident),
                Holder::MallocHeap | Holder::MallocAlone => {}
                Holder::Nobody => {
                    let name = format!("[{start:#018x} - {end:#018x}] {} {}", area.permissions, area.name);
                    untracked.add(name.trim_end(), resident);
                }
            }
        }
        let (mappings, files, untracked) =
            (mappings.largest(Tag::LIMIT), files.largest(LISTED), untracked.largest(LISTED));
        let malloc = Pool::of(&pieces, tracked, heap_use);
        let rss = areas.iter().map(|area| area.resident).sum();
        let remainder =
            rss as i64 - (mappings.bytes + stacks + malloc.bytes + files.bytes + untracked.bytes) as i64;
        Ok(Resident { rss, mappings, stacks, threads, malloc, files, untracked, remainder })
    }
}

#[cfg(feature = "prometheus")]
impl Resident {
    /// Gauges for the parts, which add up to the resident set.
    pub fn to_prometheus(&self) -> String {
        let Pool { tracked, held_free, c_code_or_overhead, .. } = self.malloc;
        let parts = [
            ("tracked_mappings", self.mappings.bytes),
            ("thread_stacks", self.stacks),
            ("malloc_tracked", tracked),
            ("malloc_held_free", held_free),
            ("malloc_c_code_or_overhead", c_code_or_overhead),
            ("files", self.files.bytes),
            ("untracked_mappings", self.untracked.bytes),
        ];
        let lines = parts.map(|(part, bytes)| format!("nmt_resident_bytes{{part=\"{part}\"}} {bytes}\n"));
        let help =
            "The resident set, by part. The three parts of malloc are derived from their measured sum.";
        format!("# HELP nmt_resident_bytes {help}\n# TYPE nmt_resident_bytes gauge\n{}", lines.concat())
    }
}

fn own_areas() -> io::Result<Vec<Area>> {
    read_areas(BufReader::new(File::open("/proc/self/smaps")?))
}

/// Needs no file of `/proc`, most of which a process may not open once it has changed its user.
struct OwnMemory;

impl Memory for OwnMemory {
    fn page_size(&self) -> usize {
        os::page_size()
    }

    fn resident(&self, addresses: Range<usize>) -> Runs {
        Runs(os::resident_ranges(addresses))
    }

    fn read(&self, address: usize, buffer: &mut [u8]) -> Option<()> {
        os::read_own_memory(address, buffer)
    }
}

impl Pool {
    /// Which heap pages are resident is not known block by block, so they go to live blocks first.
    fn of(pieces: &[Piece<'_, Tag>], tracked: u64, heap_use: Option<os::HeapUse>) -> Pool {
        let (mut heaps, mut tracked_alone, mut foreign_alone, mut tracked_in_heaps) = (0, 0, 0, tracked);
        let mut survey = HeapSurvey { allowance: u64::MAX, ..HeapSurvey::default() };
        for Piece { addresses, resident, holder, .. } in pieces {
            match holder {
                Holder::MallocHeap => {
                    heaps += resident;
                    if heap_use.is_none() {
                        survey.add(&OwnMemory, addresses.clone(), |_| {});
                    }
                }
                Holder::MallocAlone if is_tracked(addresses) => {
                    tracked_alone += resident;
                    tracked_in_heaps = tracked_in_heaps.saturating_sub(addresses.len() as u64);
                }
                Holder::MallocAlone => foreign_alone += resident,
                _ => {}
            }
        }
        let in_use = heap_use.map_or(survey.live + survey.resident_unread, |heap| heap.in_use);
        let live = in_use.min(heaps);
        let tracked = tracked_in_heaps.min(live);
        Pool {
            bytes: heaps + tracked_alone + foreign_alone,
            tracked: tracked + tracked_alone,
            held_free: heaps - live,
            c_code_or_overhead: live - tracked + foreign_alone,
            free_by_malloc: heap_use.map(|heap| heap.free),
            tracked_elsewhere: tracked_in_heaps.saturating_sub(in_use),
        }
    }
}

/// Whether a lone chunk holds one of the tracker's headers where a block of any alignment has it.
fn is_tracked(chunk: &Range<usize>) -> bool {
    let payload = chunk.start + chunks::HEADER;
    let alignments = (WORD.ilog2()..chunk.len().ilog2()).map(|shift| 1usize << shift);
    let mut headers = alignments.map(|alignment| payload.next_multiple_of(alignment) + alignment - WORD);
    #[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
    if crate::malloc::trailer::ends_mapped_chunk(payload, chunk.end) {
        return true;
    }
    headers.any(|header| {
        let mut word = [0; WORD];
        header + WORD <= chunk.end
            && os::read_own_memory(header, &mut word).is_some()
            && guard::tag_in_header(word).is_some()
    })
}
