//! Gathers the evidence for one look at a process.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use nmt::Snapshot;
use nmt::resident::{Area, Claim, Evidence, Holder, Memory, Piece, Runs, divide};

use super::blocks::Census;
use super::parts::{self, Testimony, is_z_heap, name_parts, part_of_tag};
use super::runtime::{self, HeapInfo, Inside, VmInfo};
use super::{direct, reach};
use crate::process::attach::Line;
use crate::process::pages::Pages;
use crate::process::room::room;
use crate::report::look::{HeapUse, Kind, Look, part};

const LARGE_RSS: u64 = 256 << 20;
const REACH_ATTEMPTS: u32 = 3;
const LISTED_THREAD_NAMES: usize = 6;
/// A JVM's ranges under these tags come and go, or are named better by their shape or their file.
const UNCLAIMED_TAGS: [&str; 4] = ["Thread Stack", "Metaspace", "Class", "Shared class space"];

/// How much work a look may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// A fraction of a second, and nothing that only a series of looks needs.
    Glance,
    Series,
}

impl Depth {
    /// How many bytes of malloc's heaps, and again of the Java heap, may be read.
    fn allowance(self) -> u64 {
        if self == Self::Glance { 256 << 20 } else { 8 << 30 }
    }
}

pub struct Looker {
    depth: Depth,
    /// The ranges that last as long as a JVM does, each with its part.
    fixed: Vec<(Range<usize>, String)>,
    info: Option<VmInfo>,
    /// How many more times in a row the estimate of reach may fail before it is given up.
    reach_attempts: u32,
    /// The bytes of all live blocks, and of the direct buffers among them, at the last search of the heap.
    searched: Option<(u64, u64)>,
}

impl Looker {
    pub fn new(depth: Depth) -> Self {
        Self {
            depth,
            fixed: Vec::new(),
            info: None,
            searched: None,
            reach_attempts: if depth == Depth::Series { REACH_ATTEMPTS } else { 0 },
        }
    }

    /// Takes note of the virtual memory map in a JVM's detail report.
    pub fn learn_map(&mut self, detail: &Snapshot) {
        let regions = detail.regions.iter().filter(|region| !UNCLAIMED_TAGS.contains(&region.tag.as_str()));
        self.fixed = regions.map(|it| (it.start as usize..it.end as usize, part_of_tag(&it.tag))).collect();
    }

    /// `summary` is what the process's tracker has just reported.
    pub fn look(&mut self, line: &Line, summary: Option<&Snapshot>) -> Result<Look> {
        let is_jvm = line.process.kind == Kind::Jvm;
        // The first `VM.info` makes the JVM read its symbol tables, some 5 MB. In a series that must not
        // pass for growth. A glance needs it only for the tables of a large heap, or for malloc's figures.
        let lacks_tables = || self.fixed.is_empty() && line.process.status_bytes("VmRSS") >= Some(LARGE_RSS);
        if is_jvm && self.info.is_none() && (self.depth == Depth::Series || lacks_tables()) {
            self.ask_info(line);
        }
        let look = self.look_once(line, summary)?;
        if is_jvm && look.malloc.is_none() && self.info.is_none() && self.ask_info(line).is_some() {
            return self.look_once(line, summary);
        }
        Ok(look)
    }

    fn ask_info(&mut self, line: &Line) -> Option<&VmInfo> {
        Some(self.info.insert(VmInfo::parse(&line.ask("VM.info")?)))
    }

    fn look_once(&mut self, line: &Line, summary: Option<&Snapshot>) -> Result<Look> {
        let (process, kind) = (&line.process, line.process.kind);
        let ask_if = |applies: bool, command| applies.then(|| line.ask(command)).flatten();
        let heap_text = ask_if(kind.is_runtime(), "GC.heap_info").unwrap_or_default();
        let heap_info = HeapInfo::parse(&heap_text);
        let code = runtime::code_ranges(&ask_if(kind == Kind::Jvm, "Compiler.codecache").unwrap_or_default());
        let counters = process.counters();
        let mut testimony = Testimony {
            metaspace_committed: runtime::metaspace_committed(&heap_text)
                .or_else(|| runtime::metaspace_committed(&ask_if(kind == Kind::Jvm, "VM.metaspace basic")?)),
            inside: ask_if(kind != Kind::Jvm && summary.is_some(), "VM.native_memory resident scale=1")
                .and_then(|text| Inside::parse(&text)),
            tracked: summary.map(Snapshot::total_malloc).map(|total| (total.bytes, total.count)),
            direct: match summary {
                Some(summary) if kind.is_runtime() => Some(summary.footprint("Other").committed),
                _ => counters.as_ref().and_then(|counters| counters.number("vm.buffers.used")),
            },
            outstanding: None,
        };

        let cannot_read = || {
            format!("cannot read the memory map of process {}; run this as its user or as root", process.pid)
        };
        let pages = Pages::open(process.pid).with_context(cannot_read)?;
        let areas = pages.areas().with_context(cannot_read)?;
        ensure!(!areas.is_empty(), "process {} has no memory of its own", process.pid);
        let gc_part = part_of_tag("GC");
        let claims = ordered(
            [
                (heap_info.as_ref().map_or(&[][..], |info| &info.ranges), part::HEAP),
                (&code, part::CODE),
                (self.info.as_ref().map_or(&[], |info| &info.gc_tables), &gc_part),
            ],
            &self.fixed,
        );
        let pieces = divide(&Evidence { areas: &areas, claims: &claims, memory: &pages });
        let census = Census::take(&pieces, &pages, self.depth.allowance());
        if !census.is_whole() && self.info.is_some() {
            testimony.outstanding = line.ask("VM.info").and_then(|text| VmInfo::parse(&text).outstanding);
        }

        let mut reachable = None;
        if kind == Kind::Jvm && heap_info.is_some() && pages.is_readable() {
            let is_heap = |piece: &Piece<&str>| {
                piece.holder == Holder::Claimed(part::HEAP) || is_z_heap(&piece.area.name)
            };
            let heap_bytes: u64 =
                pieces.iter().filter(|piece| is_heap(piece)).map(|piece| piece.resident).sum();
            // Unless malloc's blocks have changed by a thousandth of the heap, a new search is not worth its cost.
            let is_current = |&(live, _): &(u64, u64)| live.abs_diff(census.survey.live) < heap_bytes >> 10;
            testimony.direct =
                testimony.direct.or(self.searched.filter(is_current).map(|(_, direct)| direct));
            let seeks_buffers = testimony.direct.is_none() && heap_bytes <= self.depth.allowance();
            let heap = resident_runs(&pieces, &pages, |piece| {
                (seeks_buffers || self.reach_attempts > 0) && is_heap(piece)
            });
            if seeks_buffers {
                let pool = resident_runs(&pieces, &pages, |piece| {
                    matches!(piece.holder, Holder::MallocHeap | Holder::MallocAlone)
                });
                testimony.direct = Some(direct::direct_bytes(&pages, &heap, &pool));
                self.searched = testimony.direct.map(|direct| (census.survey.live, direct));
            }
            if self.reach_attempts > 0 {
                reachable = self.estimate_reach(&areas, &pieces, &pages, &heap, &census);
                self.reach_attempts =
                    if reachable.is_some() { REACH_ATTEMPTS } else { self.reach_attempts - 1 };
            }
        }

        let rss = areas.iter().map(|area| area.resident).sum();
        let look = name_parts(rss, &pieces, &census, &testimony);
        let mut names = BTreeMap::<_, u64>::new();
        for name in process.thread_names() {
            *names
                .entry(name.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned())
                .or_default() += 1;
        }
        Ok(Look {
            kind,
            swap: process.status_bytes("VmSwap").unwrap_or(0),
            room: room(process.pid),
            answers: heap_info.is_some() || summary.is_some(),
            is_tracked: summary.is_some(),
            is_readable: pages.is_readable(),
            threads: names.values().sum(),
            thread_names: parts::largest(names, LISTED_THREAD_NAMES),
            classes: counters.as_ref().and_then(runtime::loaded_classes),
            heap: heap_info.map(|HeapInfo { used, max, .. }| HeapUse {
                max,
                used,
                outside_eden: counters.as_ref().and_then(runtime::outside_eden).unwrap_or(used),
                activity: counters.as_ref().map(runtime::collector_activity),
                old_activity: counters.as_ref().map(runtime::old_activity),
                reachable,
            }),
            ..look
        })
    }

    fn estimate_reach(
        &self,
        areas: &[Area],
        pieces: &[Piece<&str>],
        pages: &Pages,
        heap: &Runs,
        census: &Census,
    ) -> Option<u64> {
        // ZGC leaves references pointing at where their objects used to be.
        if areas.iter().any(|area| is_z_heap(&area.name)) {
            return None;
        }
        let mut library = areas.iter().filter(|area| area.name.contains("/libjvm.so"));
        let library = library.next()?.addresses.start..library.next_back()?.addresses.end;
        let stacks = resident_runs(pieces, pages, |piece| piece.holder == Holder::Stack);
        let jvm = reach::Jvm { memory: pages, info: self.info.as_ref()?, heap, library };
        reach::reachable_bytes(&jvm, census.handle_blocks.iter().cloned().chain(stacks.0))
    }
}

fn resident_runs(pieces: &[Piece<&str>], pages: &Pages, wanted: impl Fn(&Piece<&str>) -> bool) -> Runs {
    let mut runs = Runs::default();
    let pieces = pieces.iter().filter(|piece| wanted(piece));
    pieces.flat_map(|piece| pages.resident(piece.addresses.clone()).0).for_each(|run| runs.push(run));
    runs
}

/// The claims of several sources, ascending, and cut where they overlap.
fn ordered<'a>(
    groups: [(&[Range<usize>], &'a str); 3],
    fixed: &'a [(Range<usize>, String)],
) -> Vec<Claim<&'a str>> {
    let grouped =
        groups.into_iter().flat_map(|(ranges, owner)| ranges.iter().map(move |range| (range, owner)));
    let all = grouped.chain(fixed.iter().map(|(range, owner)| (range, owner.as_str())));
    let mut claims = Vec::from_iter(all.map(|(range, owner)| Claim { addresses: range.clone(), owner }));
    claims.sort_by_key(|claim| claim.addresses.start);
    let mut done = 0;
    claims.retain_mut(|Claim { addresses, .. }| {
        addresses.start = addresses.start.max(done);
        done = done.max(addresses.end);
        addresses.start < addresses.end
    });
    claims
}
