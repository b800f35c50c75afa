//! The region tracker against a model that keeps a record for every page.

use super::Case;
use super::support::*;
use nmt::{Level, Mapping, Snapshot, Tag, virtual_memory};
use std::ops::Range;

pub const CASES: &[Case] = cases![TRACKING random_operations_agree_with_a_page_array,];

const PAGES: usize = 48;
const TAGS: [Tag; 3] = [Tag::TEST, Tag::CODE, Tag::GC];

#[derive(Clone, Copy, PartialEq)]
struct Page {
    /// Tells adjacent reservations apart.
    reservation: usize,
    tag: Tag,
    committed: bool,
}

/// A reservation's tag, its pages, and its committed pages.
type Entry = (String, Range<usize>, Vec<Range<usize>>);

struct Model {
    pages: [Option<Page>; PAGES],
    peaks: [u64; TAGS.len()],
}

impl Model {
    fn count(&self, wanted: impl Fn(&Page) -> bool) -> u64 {
        (self.pages.iter().flatten().filter(|page| wanted(page)).count() * nmt::page_size()) as u64
    }

    fn map(&self) -> Vec<Entry> {
        let numbered: Vec<(usize, Option<Page>)> = self.pages.into_iter().enumerate().collect();
        let span = |run: &[(usize, _)]| run[0].0..run[0].0 + run.len();
        let reservation = |page: Option<Page>| page.map(|page| page.reservation);
        let entry = |run: &[(usize, Option<Page>)]| {
            let tag = run[0].1?.tag;
            let parts = run.chunk_by(|one, next| one.1 == next.1);
            let committed = parts.filter(|part| part[0].1.is_some_and(|page| page.committed));
            Some((tag.name().to_owned(), span(run), committed.map(span).collect()))
        };
        numbered.chunk_by(|one, next| reservation(one.1) == reservation(next.1)).filter_map(entry).collect()
    }
}

fn tracked_map(base: usize) -> Vec<Entry> {
    let page = |address: u64| (address as usize - base) / nmt::page_size();
    let regions = Snapshot::take().regions.into_iter().rev().filter(|region| region.tag != "Thread Stack");
    let entry = |region: nmt::snapshot::Region| {
        let committed = region.committed.iter().map(|range| page(range.start)..page(range.end)).collect();
        (region.tag, page(region.start)..page(region.end), committed)
    };
    regions.map(entry).collect()
}

fn random_operations_agree_with_a_page_array() {
    let mut model = Model { pages: [None; PAGES], peaks: [0; TAGS.len()] };
    let (page, mut random) = (nmt::page_size(), fastrand::Rng::with_seed(0x5EED));
    let space = Mapping::reserve(PAGES * page, Tag::UNKNOWN).unwrap();
    let base = space.as_ptr().addr();
    virtual_memory::record_release(base..base + space.len());
    // A detail snapshot reads the debug information, so there are few of those.
    let map_interval = (nmt::level() == Level::Detail).then_some(200);

    for step in 1..=8000 {
        let start = random.usize(..PAGES);
        let end = random.usize(start..=PAGES.min(start + 20));
        let (addresses, pages) = (base + start * page..base + end * page, &mut model.pages[start..end]);
        let tag = random.choice(TAGS).unwrap();
        match random.u8(..10) {
            0..2 => {
                virtual_memory::record_reserve(addresses, tag);
                pages.fill(Some(Page { reservation: step, tag, committed: false }));
            }
            2..6 => {
                virtual_memory::record_commit(addresses);
                pages.iter_mut().flatten().for_each(|page| page.committed = true);
            }
            6..8 => {
                virtual_memory::record_uncommit(addresses);
                pages.iter_mut().flatten().for_each(|page| page.committed = false);
            }
            8 => {
                virtual_memory::record_release(addresses);
                pages.fill(None);
            }
            _ => {
                virtual_memory::record_tag(addresses, tag);
                for page in pages.iter_mut().flatten() {
                    (page.reservation, page.tag) =
                        (fastrand::Rng::with_seed(page.reservation as u64).usize(..) ^ step, tag);
                }
            }
        }
        let snapshot = Snapshot::take_summary();
        for (index, tag) in TAGS.into_iter().enumerate() {
            let reserved = model.count(|page| page.tag == tag);
            let committed = model.count(|page| page.tag == tag && page.committed);
            model.peaks[index] = model.peaks[index].max(committed);
            let mmap = snapshot.tag(tag.name()).map(|usage| usage.mmap).unwrap_or_default();
            let expected = (reserved, committed, model.peaks[index]);
            assert_eq!((mmap.reserved, mmap.committed, mmap.peak), expected, "{tag} at step {step}");
        }
        if map_interval.is_some_and(|interval| step % interval == 0) {
            assert_eq!(tracked_map(base), model.map(), "at step {step}");
        }
    }
    assert!(model.peaks.iter().all(|peak| *peak > 64 * KB as u64));
}
