//! The address-space map, reduced to what a bar can show.

use nmt::snapshot::Region;
use serde::Serialize;

use crate::report::{stack_lines, sum};

/// Committed ranges closer than this share of their bar are drawn as one.
const RESOLUTION: f64 = 0.001;
const MAX_MEMBERS: usize = 200;

/// Neighbouring reservations of one tag, such as a row of thread stacks.
#[derive(Serialize)]
pub struct Area<'a> {
    /// The address and size of the first ones. Text, because JavaScript's numbers do not hold every address.
    members: Vec<(String, u64)>,
    tag: &'a str,
    count: usize,
    reserved: u64,
    committed: u64,
    /// Where the committed ranges start and end, from 0 to 1.
    committed_shares: Vec<[f64; 2]>,
    stack: Vec<String>,
}

/// In ascending order of address.
pub fn areas(regions: &[Region]) -> Vec<Area<'_>> {
    let mut regions: Vec<_> = regions.iter().filter(|region| region.end > region.start).collect();
    regions.sort_by_key(|region| region.start);
    regions.chunk_by(|one, next| one.tag == next.tag).map(area).collect()
}

fn area<'a>(regions: &[&'a Region]) -> Area<'a> {
    let reserved = sum(regions.iter().map(|region| region.end - region.start));
    let (mut passed, mut committed) = (0.0, 0u64);
    let mut shares: Vec<[f64; 2]> = Vec::new();
    for region in regions {
        for range in &region.committed {
            let offsets = [range.start, range.end]
                .map(|address| address.clamp(region.start, region.end) - region.start);
            committed = committed.saturating_add(offsets[1].saturating_sub(offsets[0]));
            let [from, to] = offsets.map(|offset| (passed + offset as f64) / reserved as f64);
            match shares.last_mut() {
                Some([_, end]) if from - *end < RESOLUTION && to - from > from - *end => *end = to.max(*end),
                _ => shares.push([from, to]),
            }
        }
        passed += (region.end - region.start) as f64;
    }
    Area {
        members: regions
            .iter()
            .take(MAX_MEMBERS)
            .map(|it| (format!("{:#014x}", it.start), it.end - it.start))
            .collect(),
        tag: &regions[0].tag,
        count: regions.len(),
        reserved,
        committed,
        committed_shares: shares,
        stack: stack_lines(&regions[0].stack),
    }
}
