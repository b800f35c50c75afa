//! What the cases share.

use nmt::snapshot::TagUsage;
use nmt::{Level, Snapshot, Tag};
use std::alloc::{self, Layout};
use std::hint::black_box;

pub const KB: usize = 1 << 10;
pub const MB: usize = 1 << 20;

/// A block of exactly `bytes` under `tag`.
#[inline(never)]
pub fn malloc(tag: Tag, bytes: usize) -> Vec<u8> {
    black_box(tag.scope(|| Vec::with_capacity(bytes)))
}

/// As [`malloc`], or `None` if the allocator refuses.
pub fn try_malloc(tag: Tag, bytes: usize) -> Option<Vec<u8>> {
    let mut block = Vec::new();
    tag.scope(|| block.try_reserve_exact(bytes)).ok().map(|()| black_box(block))
}

/// A block that the compiler knows nothing about.
#[inline(never)]
pub fn raw_block(layout: Layout) -> *mut u8 {
    // SAFETY: the tracker counts a size of zero as one.
    black_box(Tag::TEST.scope(|| unsafe { alloc::alloc(layout) }))
}

pub fn bytes(size: usize) -> Layout {
    Layout::from_size_align(size, 1).unwrap()
}

/// What the tracker adds to an ordinary block.
pub fn guard_bytes() -> u64 {
    if nmt::level() == Level::Detail { 16 } else { 8 }
}

pub fn usage(tag: Tag) -> TagUsage {
    Snapshot::take_summary().tag(tag.name()).cloned().unwrap_or_default()
}

/// Live malloc'd bytes and blocks.
pub fn live(tag: Tag) -> (u64, u64) {
    let malloc = usage(tag).malloc;
    (malloc.bytes, malloc.count)
}

/// Reserved and committed KB.
pub fn footprint(tag: Tag) -> (u64, u64) {
    let footprint = usage(tag).footprint();
    (footprint.reserved >> 10, footprint.committed >> 10)
}

pub fn report(words: &str) -> String {
    nmt::command(words).unwrap()
}

/// The lines of a report from a tag's heading to the next empty one; nothing if the tag is absent.
pub fn block_of(words: &str, tag: Tag) -> String {
    let (report, heading) = (report(words), format!("-{tag:>26} ("));
    report.split("\n\n").find(|block| block.starts_with(&heading)).unwrap_or_default().to_owned()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// Checks one line of the block of tag Test.
#[track_caller]
pub fn assert_test_block(words: &str, part: &str) {
    assert_has(&block_of(words, Tag::TEST), part);
}

/// The number that follows `label` in `text`.
#[track_caller]
pub fn number_after(text: &str, label: &str) -> u64 {
    assert_has(text, label);
    let rest = text.split_once(label).unwrap().1;
    rest[..rest.bytes().take_while(u8::is_ascii_digit).count()].parse().unwrap()
}

pub fn rss() -> u64 {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap();
    number_after(&statm, " ") * nmt::page_size() as u64
}

/// What must hold in every snapshot, even one that is taken while threads allocate.
pub fn assert_consistent(snapshot: &Snapshot) {
    let headings = || snapshot.tags.iter().map(|usage| snapshot.footprint(&usage.name));
    assert!(headings().all(|heading| heading.committed <= heading.reserved && heading.reserved < 1 << 40));
    for usage in &snapshot.tags {
        assert!(usage.malloc.bytes <= usage.malloc.peak.bytes, "{usage:?}");
        if snapshot.level == Level::Detail && usage.name != Tag::ARENA_CHUNK.name() {
            let blocks = snapshot.malloc_sites.iter().filter(|site| site.tag == usage.name);
            assert_eq!(blocks.map(|site| site.malloc.bytes).sum::<u64>(), usage.malloc.bytes, "{usage:?}");
            let mappings = snapshot.mapping_sites.iter().filter(|site| site.tag == usage.name);
            assert_eq!(mappings.map(|site| site.committed).sum::<u64>(), usage.mmap.committed, "{usage:?}");
        }
    }
}

/// The suite's deadline ends a wait that is in vain.
pub fn wait_until(is_done: impl Fn() -> bool) {
    while !is_done() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}
