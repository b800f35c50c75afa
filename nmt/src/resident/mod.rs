//! The `resident` report: what the process's resident set is made of.
//!
//! The kernel's list of mappings gives each one's resident bytes. Each is then divided among the
//! tracked reservations and stacks that overlap it, malloc's pool, a file, and the untracked rest.

mod pool;
mod smaps;
mod text;

use crate::census::{self, Census};
use crate::ledger::regions::{REGIONS, Reservation};
use crate::{Error, Tag, os};
use pool::{Pool, PoolSurvey};
use smaps::Area;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// How many files and untracked mappings are listed by name.
const LISTED: usize = 8;

#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(crate) struct Resident {
    /// The kernel's total, read separately from everything else.
    rss: u64,
    mappings: Group,
    stacks: u64,
    threads: u64,
    malloc: Pool,
    files: Group,
    untracked: Group,
    /// The total less all the above.
    remainder: i64,
}

#[cfg_attr(feature = "json", derive(serde::Serialize))]
struct Group {
    bytes: u64,
    /// Largest first.
    parts: Vec<Part>,
}

#[cfg_attr(feature = "json", derive(serde::Serialize))]
struct Part {
    name: String,
    bytes: u64,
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

impl Resident {
    pub fn take() -> Result<Resident, Error> {
        if !cfg!(target_os = "linux") {
            return Err(Error::new("the resident report needs Linux"));
        }
        let unreadable = |error| Error::new(format!("cannot read the process's memory map: {error}"));
        let mut reservations = REGIONS.lock().reservations(|_| true);
        let threads = census::add_native_stacks(&mut reservations);
        reservations.sort_by_key(|reservation| reservation.addresses.start);
        let mut pool = PoolSurvey::new(&Census::take(false).summary).map_err(unreadable)?;
        let (areas, rss) = steady_areas().map_err(unreadable)?;

        let (mut mappings, mut files, mut untracked) = (Tally::default(), Tally::default(), Tally::default());
        let mut stacks = 0;
        for (index, area) in areas.iter().enumerate().filter(|(_, area)| area.resident > 0) {
            if area.name == "[stack]" {
                stacks += area.resident;
                continue;
            }
            let mut share = Share { area, left: area.resident };
            for (part, tag) in divide(area.addresses.clone(), &reservations) {
                match (tag, smaps::file_of(&areas, index)) {
                    (Some(Tag::THREAD_STACK), _) => stacks += share.take(part),
                    (Some(tag), _) => mappings.add(tag.name(), share.take(part)),
                    (None, Some(file)) => files.add(file, share.take(part)),
                    (None, None) if area.name == "[heap]" => pool.add_heap(share.take(part)),
                    (None, None) => {
                        let bytes = pool.claim(part.clone(), &mut |part| share.take(part));
                        let name = format!(
                            "[{:#018x} - {:#018x}] {} {}",
                            part.start, part.end, area.permissions, area.name
                        );
                        untracked.add(name.trim_end(), bytes);
                    }
                }
            }
        }
        let (mappings, files, untracked) =
            (mappings.largest(Tag::LIMIT), files.largest(LISTED), untracked.largest(LISTED));
        let malloc = pool.finish();
        let remainder =
            rss as i64 - (mappings.bytes + stacks + malloc.bytes + files.bytes + untracked.bytes) as i64;
        Ok(Resident { rss, mappings, stacks, threads, malloc, files, untracked, remainder })
    }
}

/// The areas and the kernel's total. A busy program can change between the two readings, which would
/// show as a remainder, so they are taken again if the total moved meanwhile.
fn steady_areas() -> std::io::Result<(Vec<Area>, u64)> {
    const ATTEMPTS: usize = 8;
    const STEADY: u64 = 64 << 10;
    let (mut areas, mut rss) = (Vec::new(), smaps::rss()?);
    for _ in 0..ATTEMPTS {
        areas = smaps::areas()?;
        let before = std::mem::replace(&mut rss, smaps::rss()?);
        if before.abs_diff(rss) <= STEADY {
            break;
        }
    }
    Ok((areas, rss))
}

/// Hands out an area's resident bytes to its parts. The kernel joins neighbouring mappings into one
/// area, so a part is measured page by page. That also finds pages that were only read, which are
/// no part of the RSS, hence the cap.
struct Share<'a> {
    area: &'a Area,
    left: u64,
}

impl Share<'_> {
    fn take(&mut self, part: Range<usize>) -> u64 {
        let measure = || os::resident_ranges(part.clone()).iter().map(|range| range.len() as u64).sum();
        let bytes = self.left.min(if part == self.area.addresses { u64::MAX } else { measure() });
        self.left -= bytes;
        bytes
    }
}

/// Cuts `addresses` into the parts that a reservation covers, with its tag, and those between.
fn divide(addresses: Range<usize>, reservations: &[Reservation]) -> Vec<(Range<usize>, Option<Tag>)> {
    let first = reservations.partition_point(|reservation| reservation.addresses.end <= addresses.start);
    let (mut parts, mut done) = (Vec::new(), addresses.start);
    for reservation in reservations[first..].iter().take_while(|it| it.addresses.start < addresses.end) {
        let start = reservation.addresses.start.max(done);
        let end = reservation.addresses.end.clamp(start, addresses.end);
        parts.extend([(done..start, None), (start..end, Some(reservation.tag))]);
        done = end;
    }
    parts.push((done..addresses.end, None));
    parts.retain(|(part, _)| !part.is_empty());
    parts
}
