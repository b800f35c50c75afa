//! The ledger of virtual memory. Offsets and sizes are in KB.

use super::Case;
use super::support::*;
use nmt::{Level, Mapping, Snapshot, Tag, virtual_memory};
use std::hint::black_box;
use std::ops::Range;

pub const CASES: &[Case] = cases![
    TRACKING s12_reserve_commit_uncommit_release,
    TRACKING s13_the_same_in_diffs,
    TRACKING s14_adjacent_reservations_stay_apart,
    TRACKING s15_commits_and_uncommits_trim_and_split,
    TRACKING s16_s17_overlapping_commits_count_once,
    TRACKING s18_a_commit_inside_another_changes_nothing,
    TRACKING s19_a_commit_joins_its_neighbours,
    TRACKING s20_commits_join_in_any_order,
    TRACKING s21_a_release_uncommits,
    TRACKING s22_a_partial_release_splits_or_shrinks,
    TRACKING s23_a_partial_release_keeps_commits_on_both_sides,
    TRACKING a_release_may_cross_reservations,
    TRACKING a_mapping_splits_and_changes_tag,
    DETAIL commits_from_two_sites_stay_apart,
    EVERY_LEVEL uncommitted_pages_come_back_empty,
    EVERY_LEVEL bad_ranges_are_refused,
];

enum Step {
    Commit(Range<usize>),
    Uncommit(Range<usize>),
}
use Step::{Commit, Uncommit};

fn reserve(size: usize) -> Mapping {
    Mapping::reserve(size * KB, Tag::TEST).unwrap()
}

/// Takes the steps from one call site, and returns what is committed after each.
#[inline(never)]
fn take(mapping: &Mapping, steps: &[Step]) -> Vec<u64> {
    let mut committed = Vec::new();
    for step in black_box(steps) {
        match step {
            Commit(range) => mapping.commit(range.start * KB..range.end * KB).unwrap(),
            Uncommit(range) => mapping.uncommit(range.start * KB..range.end * KB).unwrap(),
        }
        committed.push(footprint(Tag::TEST).1);
    }
    committed
}

fn addresses(mapping: &Mapping, range: Range<usize>) -> Range<usize> {
    mapping.as_ptr().addr() + range.start * KB..mapping.as_ptr().addr() + range.end * KB
}

/// At detail level, checks the size of each reservation and of its committed ranges, ascending.
#[track_caller]
fn assert_map(expected: &[(u64, &[u64])]) {
    if nmt::level() == Level::Detail {
        let snapshot = Snapshot::take();
        let regions = snapshot.regions.iter().rev().filter(|region| region.tag == "Test");
        let map = regions.map(|region| {
            let committed = region.committed.iter().map(|range| (range.end - range.start) >> 10);
            ((region.end - region.start) >> 10, committed.collect::<Vec<_>>())
        });
        let expected: Vec<_> = expected.iter().map(|(size, ranges)| (*size, ranges.to_vec())).collect();
        assert_eq!(map.collect::<Vec<_>>(), expected);
        assert_consistent(&snapshot);
    }
}

fn s12_reserve_commit_uncommit_release() {
    let mapping = reserve(256);
    assert_eq!(footprint(Tag::TEST), (256, 0));
    take(&mapping, &[Commit(0..128)]);
    assert_test_block("summary", "(mmap: reserved=256KB, committed=128KB, at peak)");
    assert_map(&[(256, &[128])]);
    take(&mapping, &[Uncommit(0..128)]);
    assert_eq!(footprint(Tag::TEST), (256, 0));
    drop(mapping);
    assert_test_block("summary", "(mmap: reserved=0KB, committed=0KB, peak=128KB)");
    assert_map(&[]);
}

fn s13_the_same_in_diffs() {
    report("baseline");
    let mapping = reserve(256);
    assert_test_block("summary.diff", "Test (reserved=256KB +256KB, committed=0KB)");
    take(&mapping, &[Commit(0..128)]);
    assert_test_block("summary.diff", "Test (reserved=256KB +256KB, committed=128KB +128KB)");
    if nmt::level() == Level::Detail {
        assert_has(&report("detail.diff"), "(mmap: reserved=256KB +256KB, committed=128KB +128KB Type=Test)");
    }
    take(&mapping, &[Uncommit(0..128)]);
    assert_test_block("summary.diff", "Test (reserved=256KB +256KB, committed=0KB)");
    drop(mapping);
    assert_eq!(block_of("summary.diff", Tag::TEST), "");
}

/// Two adjacent reservations of 256, recorded over address space that the result owns.
fn adjacent_pair() -> Mapping {
    let space = Mapping::reserve(512 * KB, Tag::UNKNOWN).unwrap();
    for half in black_box([0..256, 256..512].as_slice()) {
        virtual_memory::record_reserve(addresses(&space, half.clone()), Tag::TEST);
    }
    space
}

fn s14_adjacent_reservations_stay_apart() {
    let _space = adjacent_pair();
    assert_eq!((footprint(Tag::TEST), footprint(Tag::UNKNOWN).0 < 256), ((512, 0), true));
    assert_map(&[(256, &[]), (256, &[])]);
}

fn s15_commits_and_uncommits_trim_and_split() {
    let mapping = reserve(4096);
    let steps = [
        Commit(0..512),
        Uncommit(128..384),
        Commit(512..768),
        Uncommit(0..128),
        Commit(0..384),
        Uncommit(0..768),
    ];
    assert_eq!(take(&mapping, &steps), [512, 256, 512, 384, 768, 0]);
    assert_test_block("summary", "(mmap: reserved=4096KB, committed=0KB, peak=768KB)");
}

/// The last commit of scenario 17 ends at 256, where the reservation does.
fn s16_s17_overlapping_commits_count_once() {
    let mapping = reserve(256);
    let steps = [Commit(0..96), Commit(128..224), Commit(64..160), Uncommit(0..256)];
    assert_eq!(take(&mapping, &steps), [96, 192, 224, 0]);
    let overlapping = [96, 128, 160, 192].map(|start| Commit(start..start + 64));
    let steps: Vec<_> =
        [Commit(0..64), Commit(32..128), Uncommit(0..96)].into_iter().chain(overlapping).collect();
    assert_eq!(take(&mapping, &steps), [64, 128, 32, 64, 96, 128, 160]);
    assert_map(&[(256, &[160])]);
}

fn s18_a_commit_inside_another_changes_nothing() {
    let mapping = reserve(4096);
    assert_eq!(take(&mapping, &[Commit(0..384), Commit(128..256)]), [384, 384]);
    assert_map(&[(4096, &[384])]);
}

fn s19_a_commit_joins_its_neighbours() {
    let mapping = reserve(4096);
    let rounds: [(&[Step], &[u64]); 2] = [
        (&[Commit(0..128), Commit(256..384), Commit(512..640)], &[128, 128, 128]),
        (&[Commit(128..256)], &[384, 128]),
    ];
    for (steps, ranges) in black_box(rounds.as_slice()) {
        assert_eq!(take(&mapping, steps).last(), Some(&ranges.iter().sum()));
        assert_map(&[(4096, ranges)]);
    }
}

fn s20_commits_join_in_any_order() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mapping = reserve(4096);
        assert_eq!(
            take(&mapping, &order.map(|index| Commit(index * 128..index * 128 + 128))),
            [128, 256, 384]
        );
        assert_map(&[(4096, &[384])]);
    }
}

fn s21_a_release_uncommits() {
    take(&reserve(4096), &[Commit(0..512)]);
    assert_test_block("summary", "(mmap: reserved=0KB, committed=0KB, peak=512KB)");
}

fn s22_a_partial_release_splits_or_shrinks() {
    let mapping = reserve(1024);
    take(&mapping, &[Commit(0..1024)]);
    if nmt::level() == Level::Detail {
        assert_has(&report("detail"), "] reserved and committed 1024KB for Test from\n");
    }
    virtual_memory::record_release(addresses(&mapping, 256..512));
    assert_eq!(footprint(Tag::TEST), (768, 768));
    assert_map(&[(256, &[256]), (512, &[512])]);
    virtual_memory::record_release(addresses(&mapping, 0..128));
    assert_eq!(footprint(Tag::TEST), (640, 640));
}

fn s23_a_partial_release_keeps_commits_on_both_sides() {
    let mapping = reserve(1024);
    take(&mapping, &[Commit(0..128), Commit(256..384), Commit(768..896)]);
    virtual_memory::record_release(addresses(&mapping, 512..640));
    assert_eq!(footprint(Tag::TEST), (896, 384));
    assert_map(&[(512, &[128, 128]), (384, &[128])]);
}

fn a_release_may_cross_reservations() {
    let space = adjacent_pair();
    take(&space, &[Commit(0..512)]);
    virtual_memory::record_release(addresses(&space, 128..320));
    assert_eq!(footprint(Tag::TEST), (320, 320));
    assert_map(&[(128, &[128]), (192, &[192])]);
}

fn a_mapping_splits_and_changes_tag() {
    let mut head = reserve(1024);
    take(&head, &[Commit(128..384)]);
    let tail = head.split_off(256 * KB).unwrap();
    tail.set_tag(Tag::CODE);
    assert_eq!((footprint(Tag::TEST), footprint(Tag::CODE)), ((256, 128), (768, 128)));
    drop(head);
    assert_eq!((footprint(Tag::TEST), footprint(Tag::CODE)), ((0, 0), (768, 128)));
}

fn commits_from_two_sites_stay_apart() {
    let mapping = reserve(512);
    mapping.commit(0..384 * KB).unwrap();
    take(&mapping, &[Commit(128..256)]);
    assert_map(&[(512, &[128, 128, 128])]);
}

fn uncommitted_pages_come_back_empty() {
    let mapping = reserve(64);
    take(&mapping, &[Commit(0..64)]);
    // SAFETY: the first page is committed at each access.
    unsafe {
        mapping.as_ptr().write(7);
        take(&mapping, &[Commit(0..64)]);
        assert_eq!(mapping.as_ptr().read(), 7);
        take(&mapping, &[Uncommit(0..64), Commit(0..64)]);
        assert_eq!(mapping.as_ptr().read(), 0);
    }
}

fn bad_ranges_are_refused() {
    let mut mapping = reserve(256);
    assert!(mapping.commit(0..100).is_err() && mapping.uncommit(0..512 * KB).is_err());
    assert!(mapping.split_off(0).is_err() && mapping.split_off(256 * KB).is_err());
    assert!([0, usize::MAX, 1 << 62].iter().all(|size| Mapping::reserve(*size, Tag::TEST).is_err()));
    assert_eq!(footprint(Tag::TEST).1, 0);
}
