//! MallocLimit.

use super::Case;
use super::support::*;
use nmt::{Arena, Mapping, Tag, set_malloc_limit};

const REACHED: &str = "MallocLimit: reached category \"mtTest\" limit \
    (triggering allocation size: 1B, allocated so far: 1024K, limit: 1024K)";

pub const CASES: &[Case] = cases![
    TRACKING s28_oom_refuses_one_byte_too_many warns [REACHED],
    TRACKING s28_fatal_aborts aborts [REACHED],
    TRACKING the_total_limit_never_blocks_a_report warns ["MallocLimit: reached global limit ("],
    TRACKING the_total_limit_is_fatal_by_default aborts ["reached global limit (triggering allocation size: 16384K"],
    TRACKING growth_and_arenas_count_but_mappings_do_not,
    TRACKING other_threads_blocks_count,
    TRACKING small_blocks_stop_exactly_at_the_limit,
    OFF limits_are_ignored_when_off,
    SUMMARY syntax_errors_say_what_was_expected,
    SUMMARY statistics_list_the_limits,
];

fn s28_oom_refuses_one_byte_too_many() {
    set_malloc_limit("test:1m:oom").unwrap();
    let block = try_malloc(Tag::TEST, MB).unwrap();
    assert!(try_malloc(Tag::TEST, 1).is_none() && try_malloc(Tag::OTHER, 2 * MB).is_some());
    assert_eq!(live(Tag::TEST), (1 << 20, 1));
    assert!(nmt::without_malloc_limit(|| try_malloc(Tag::TEST, 1)).is_some());
    drop(block);
    assert!(try_malloc(Tag::TEST, 1).is_some());
}

fn s28_fatal_aborts() {
    set_malloc_limit("test:1m").unwrap();
    let _block = malloc(Tag::TEST, MB);
    try_malloc(Tag::TEST, 1);
}

fn the_total_limit_never_blocks_a_report() {
    set_malloc_limit("1:oom").unwrap();
    let refused = try_malloc(Tag::TEST, 1).is_none();
    let replies =
        ["summary", "baseline", "summary.diff", "statistics", "resident", "detail"].map(nmt::command);
    let snapshot = nmt::Snapshot::take();
    set_malloc_limit("0").unwrap();
    assert!(refused && replies.iter().all(Result::is_ok) && snapshot.total().committed > 0);
    assert!(try_malloc(Tag::TEST, MB).is_some());
}

fn the_total_limit_is_fatal_by_default() {
    set_malloc_limit("16M").unwrap();
    try_malloc(Tag::TEST, 16 * MB);
}

fn growth_and_arenas_count_but_mappings_do_not() {
    set_malloc_limit("mtTest:1M:OOM").unwrap();
    let mapping = Mapping::reserve(4 * MB, Tag::TEST).unwrap();
    mapping.commit(0..4 * MB).unwrap();
    let mut block = malloc(Tag::TEST, 256 * KB);
    assert!(block.try_reserve_exact(MB + 1).is_err() && block.try_reserve_exact(512 * KB).is_ok());
    let arena = Arena::new(Tag::TEST);
    assert!(arena.try_alloc_layout(bytes(600 * KB)).is_none());
    assert!(arena.try_alloc_layout(bytes(400 * KB)).is_some());
    assert!(try_malloc(Tag::TEST, 200 * KB).is_none());
}

fn other_threads_blocks_count() {
    set_malloc_limit("test:10k:oom").unwrap();
    let _block = malloc(Tag::TEST, 9 * KB);
    let fits = |size| std::thread::spawn(move || try_malloc(Tag::TEST, size).is_some()).join().unwrap();
    assert!(fits(KB) && !fits(KB + 1));
}

/// Among many threads the limit is near from the start, and each takes up where the last left off.
fn small_blocks_stop_exactly_at_the_limit() {
    set_malloc_limit("test:100k:oom").unwrap();
    let (blocks, all_done) = (std::sync::Mutex::new(Vec::new()), std::sync::Barrier::new(20));
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| {
                blocks.lock().unwrap().extend((0..100).map_while(|_| try_malloc(Tag::TEST, 64)));
                all_done.wait();
            });
        }
    });
    assert_eq!(live(Tag::TEST), (100 << 10, 1600));
}

fn limits_are_ignored_when_off() {
    set_malloc_limit("1k").unwrap();
    assert!(try_malloc(Tag::TEST, MB).is_some());
}

fn syntax_errors_say_what_was_expected() {
    for (text, expected) in [
        ("foo:1m", "category name"),
        ("unknown:1m", "category name"),
        ("other", "colon following category"),
        ("other:x", "size"),
        ("other:99999999999t", "size"),
        ("1g:x", "flag"),
        ("1g,other:1m", "colon"),
        ("other:1m/", "comma"),
    ] {
        let error = set_malloc_limit(text).unwrap_err().to_string();
        assert_eq!(error, format!("Failed to parse MallocLimit: Expected {expected}"), "{text}");
    }
}

fn statistics_list_the_limits() {
    assert_has(&report("statistics"), "MallocLimit: unset\n");
    set_malloc_limit("1g").unwrap();
    assert_has(&report("statistics"), "MallocLimit: total limit: 1024M (fatal)\n");
    set_malloc_limit("Other:2g:oom,java heap:102399").unwrap();
    let expected = "MallocLimit: category \"mtJavaHeap\" limit: 102399B (fatal)\n\
        MallocLimit: category \"mtOther\" limit: 2048M (oom)\n";
    assert_has(&report("statistics"), expected);
}
