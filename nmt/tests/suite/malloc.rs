//! The malloc and arena ledgers, threads and tags.

use super::Case;
use super::support::*;
use nmt::{Arena, Mapping, Snapshot, Tag};
use std::alloc::{self, Layout};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};
use std::thread;

pub const CASES: &[Case] = cases![
    TRACKING s01_s02_the_peak_outlives_its_blocks,
    TRACKING s03_amounts_round_to_the_nearest_unit,
    TRACKING s04_an_empty_block_counts_as_one_byte,
    TRACKING s05_blocks_outlive_their_thread,
    TRACKING s06_racing_threads_leave_exact_totals,
    TRACKING s07_every_tag_adds_to_the_total,
    TRACKING s08_an_impossible_size_changes_nothing,
    TRACKING s09_realloc_keeps_contents_and_guards,
    TRACKING s10_arenas_are_counted_with_their_peak,
    TRACKING s11_an_arena_passes_two_gigabytes,
    DETAIL s24_one_stack_under_two_tags_is_two_sites,
    TRACKING s25_a_diff_rounds_the_difference,
    TRACKING s26_new_threads_show_in_a_diff,
    TRACKING s27_the_text_adds_up,
    TRACKING small_peaks_are_exact_on_one_thread,
    TRACKING peaks_stay_within_their_bound_on_many_threads,
    TRACKING a_stack_mapping_reports_its_resident_pages,
    TRACKING scopes_nest_and_survive_panics,
    SUMMARY tags_are_found_by_any_of_their_names,
];

fn s01_s02_the_peak_outlives_its_blocks() {
    let (first, second) = (malloc(Tag::TEST, 128 * KB), malloc(Tag::TEST, 256 * KB));
    drop(first);
    let third = malloc(Tag::TEST, 512 * KB);
    drop(second);
    assert_test_block("summary", "(malloc=512KB tag=Test #1) (peak=768KB #2)");
    drop(third);
    assert_test_block("summary", "Test (reserved=0KB, committed=0KB)");
    assert_test_block("summary", "(malloc=0KB tag=Test) (peak=768KB #2)");
    assert_test_block("summary scale=MB", "(peak=1MB #2)");
    assert_eq!(block_of("summary scale=GB", Tag::TEST), "");
}

fn s03_amounts_round_to_the_nearest_unit() {
    drop(malloc(Tag::TEST, 511));
    assert_eq!(block_of("summary", Tag::TEST), "");
    for (size, amount) in [(512, "1KB"), (1535, "1KB"), (1536, "2KB")] {
        let _block = malloc(Tag::TEST, size);
        assert_test_block("summary", &format!("(malloc={amount} tag=Test #1) (at peak)"));
    }
}

fn s04_an_empty_block_counts_as_one_byte() {
    let block = raw_block(bytes(0));
    assert_test_block("summary scale=1", "(malloc=1 tag=Test #1) (at peak)");
    // SAFETY: the block has this layout.
    unsafe { alloc::dealloc(block, bytes(0)) };
    assert_eq!(live(Tag::TEST), (0, 0));
}

fn s05_blocks_outlive_their_thread() {
    let blocks = thread::spawn(|| [128, 256, 512].map(|size| malloc(Tag::TEST, size * KB))).join().unwrap();
    assert_eq!(footprint(Tag::TEST), (896, 896));
    thread::spawn(|| drop(blocks)).join().unwrap();
    assert_eq!(footprint(Tag::TEST), (0, 0));
}

fn s06_racing_threads_leave_exact_totals() {
    let (pool, allocating) = (&Mutex::new(Vec::new()), &AtomicUsize::new(40));
    let pause = &Barrier::new(51);
    thread::scope(|scope| {
        for seed in 0..50 {
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(seed);
                for _ in 0..100 {
                    let block = (seed < 40).then(|| malloc(Tag::TEST, random.usize(1..32)));
                    let mut pool = pool.lock().unwrap();
                    match (block, pool.len()) {
                        (Some(block), _) => pool.push(block),
                        (None, 0) => {}
                        (None, len) => drop(pool.swap_remove(random.usize(..len))),
                    }
                    drop(pool);
                    thread::yield_now();
                }
                allocating.fetch_sub(usize::from(seed < 40), Relaxed);
                pause.wait();
                pause.wait();
            });
        }
        while allocating.load(Relaxed) > 0 {
            assert_consistent(&Snapshot::take_summary());
        }
        pause.wait();
        let blocks = std::mem::take(&mut *pool.lock().unwrap());
        let expected = (blocks.iter().map(|block| block.capacity() as u64).sum(), blocks.len() as u64);
        let paused = live(Tag::TEST);
        drop(blocks);
        let drained = live(Tag::TEST);
        pause.wait();
        assert_eq!((paused, drained), (expected, (0, 0)));
    });
    assert_eq!(live(Tag::TEST), (0, 0));
}

const ENUM_NAMES: &str = "JavaHeap Class Thread ThreadStack Code GC GCCardSet Compiler JVMCI Internal Other \
    Symbol NMT ClassShared Chunk Test Tracing Logging Statistics Arguments Module Safepoint Synchronizer \
    Serviceability Metaspace StringDedup ObjectMonitor None";

fn s07_every_tag_adds_to_the_total() {
    let tags: Vec<Tag> = ENUM_NAMES.split(' ').map(|name| name.parse().unwrap()).collect();
    let mut blocks = Vec::with_capacity(16384);
    let total = || {
        let total = Snapshot::take_summary().total_malloc();
        (total.bytes, total.count)
    };
    let mut fill = |count| {
        blocks.clear();
        blocks.extend(tags.iter().cycle().take(black_box(count)).map(|tag| malloc(*tag, KB)));
        total()
    };
    // The first rounds let the tracker's tables grow.
    let mut totals = [(0, 0); 5];
    for (total, count) in black_box(&mut totals[..]).iter_mut().zip(black_box(&[16384, 0, 0, 16384, 0][..])) {
        *total = fill(*count);
    }
    let [.., before, full, after] = totals;
    assert_eq!(full, (before.0 + 16384 * (1024 + guard_bytes()), before.1 + 16384));
    assert_eq!(after, before);
}

fn s08_an_impossible_size_changes_nothing() {
    let mut block = malloc(Tag::TEST, 256);
    block.extend(0..=255);
    for size in [isize::MAX as usize, isize::MAX as usize - MB] {
        assert!(try_malloc(Tag::TEST, size).is_none());
        assert!(block.try_reserve_exact(size - 256).is_err());
        assert!(block.iter().copied().eq(0..=255));
        assert_test_block("summary scale=1", "(malloc=256 tag=Test #1) (at peak)");
    }
}

fn s09_realloc_keeps_contents_and_guards() {
    for (from, to) in (240..=271).flat_map(|from| (241..=256).map(move |to| (from, to))) {
        let pattern: Vec<u8> = (0..from).map(|index| index as u8).collect();
        // SAFETY: each access lies in the block, whose layout is passed as it is then.
        unsafe {
            let block = raw_block(bytes(from));
            block.copy_from(pattern.as_ptr(), from);
            let block = black_box(alloc::realloc(block, bytes(from), to));
            assert_eq!(std::slice::from_raw_parts(block, from.min(to)), &pattern[..from.min(to)]);
            assert_eq!(live(Tag::TEST), (to as u64, 1));
            block.write_bytes(0xFF, to);
            alloc::dealloc(black_box(block), bytes(to));
        }
    }
}

/// HotSpot's chunk is as large as asked. Here it is rounded up to whole pages, and that is counted.
fn s10_arenas_are_counted_with_their_peak() {
    let [growing, small] = [(); 2].map(|()| Arena::new(Tag::TEST));
    black_box([&growing, &small].map(|arena| arena.alloc([0u8; 900])));
    assert_test_block("summary", "(arena=2KB #2) (at peak)");
    growing.alloc_slice_fill_copy(MB, 0u8);
    let (reserved, committed) = footprint(Tag::TEST);
    assert!(reserved == committed && (1025..=1030).contains(&reserved), "{reserved}");
    assert!(usage(Tag::ARENA_CHUNK).malloc.bytes < 512, "the chunks are counted twice");
    let peak = (usage(Tag::TEST).arena.bytes + 512) / 1024;
    drop(growing);
    assert_test_block("summary", &format!("(arena=1KB #1) (peak={peak}KB #2)"));
    drop(small);
    assert_test_block("summary", "(arena=0KB #0)");
}

fn s11_an_arena_passes_two_gigabytes() {
    let arena = Arena::new(Tag::TEST);
    arena.try_alloc_layout(Layout::array::<u8>(2 << 30).unwrap()).unwrap();
    assert_test_block("summary scale=GB", "Test (reserved=2GB, committed=2GB)");
}

fn s24_one_stack_under_two_tags_is_two_sites() {
    let mut block = None;
    for &(tag, size) in black_box(&[(Tag::TEST, 4 * KB), (Tag::LOGGING, 2 * KB)][..]) {
        report("baseline");
        block.replace(malloc(tag, size));
    }
    let diff = report("detail.diff");
    let stack_of = |line: &str| {
        assert_has(&diff, line);
        diff.split("\n\n").find_map(|site| site.strip_suffix(line)).unwrap()
    };
    assert_eq!(stack_of("(malloc=0KB type=Test -4KB)"), stack_of("(malloc=2KB type=Logging +2KB #1 +1)"));
}

fn s25_a_diff_rounds_the_difference() {
    let _first = malloc(Tag::TEST, 1400);
    report("baseline");
    let _second = malloc(Tag::TEST, 200);
    assert_test_block("summary.diff", "(malloc=2KB #2 +1)");
    let _third = malloc(Tag::TEST, 312);
    assert_test_block("summary.diff", "(malloc=2KB +1KB #3 +2)");
}

fn s26_new_threads_show_in_a_diff() {
    static PAUSE: Barrier = Barrier::new(5);
    let before = Snapshot::take_summary().threads;
    report("baseline");
    let start = |()| thread::Builder::new().stack_size(MB).spawn(|| [PAUSE.wait(), PAUSE.wait()]).unwrap();
    let threads = [(); 4].map(start);
    PAUSE.wait();
    let block = block_of("summary.diff", Tag::THREAD);
    assert_has(&block, &format!("(threads #{} +4)", before + 4));
    assert_eq!(number_after(block.split_once("(stack: ").unwrap().1, " +"), 4096, "{block}");
    PAUSE.wait();
    threads.into_iter().for_each(|thread| drop(thread.join()));
    assert_has(&block_of("summary.diff", Tag::THREAD), &format!("(threads #{before})"));
}

fn s27_the_text_adds_up() {
    let _blocks = [Tag::CLASS, Tag::THREAD, Tag::CODE, Tag::named("Cache")].map(|tag| malloc(tag, 70_001));
    let (arena, heap) = (Arena::new(Tag::SYMBOL), Mapping::reserve(MB, Tag::JAVA_HEAP).unwrap());
    arena.alloc([0u8; 5000]);
    heap.commit(0..256 * KB).unwrap();
    for (scale, slack) in [("KB", 8), ("1", 0)] {
        let text = report(&format!("summary scale={scale}"));
        let figures = |line: &str| ["reserved=", "committed="].map(|label| number_after(line, label));
        let tags: Vec<_> = text.lines().filter(|line| line.starts_with('-')).map(figures).collect();
        assert!(tags.len() >= 6 && tags.iter().all(|[reserved, committed]| committed <= reserved));
        for (index, total) in figures(&text).into_iter().enumerate() {
            assert!(total.abs_diff(tags.iter().map(|tag| tag[index]).sum()) <= slack, "{text}");
        }
    }
    assert_consistent(&Snapshot::take());
}

fn small_peaks_are_exact_on_one_thread() {
    let (mut random, mut blocks) = (fastrand::Rng::with_seed(1), Vec::new());
    let (mut bytes, mut peak) = (0, (0, 0));
    for _ in 0..20_000 {
        if blocks.is_empty() || random.bool() {
            let largest = if random.u8(..) == 0 { 100_000 } else { 3000 };
            blocks.push(malloc(Tag::TEST, random.usize(1..largest)));
            bytes += blocks[blocks.len() - 1].capacity() as u64;
            peak = if bytes > peak.0 { (bytes, blocks.len() as u64) } else { peak };
        } else {
            bytes -= blocks.swap_remove(random.usize(..blocks.len())).capacity() as u64;
        }
    }
    let counter = usage(Tag::TEST).malloc;
    assert_eq!((counter.bytes, (counter.peak.bytes, counter.peak.count)), (bytes, peak));
}

fn peaks_stay_within_their_bound_on_many_threads() {
    let at_peak = Barrier::new(8);
    let hold = || {
        let _blocks: Vec<_> = (0..1000).map(|_| malloc(Tag::TEST, 1000)).collect();
        at_peak.wait();
    };
    thread::scope(|scope| [(); 8].map(|()| scope.spawn(hold)).map(|thread| thread.join().unwrap()));
    assert!(usage(Tag::TEST).malloc.peak.bytes.abs_diff(8_000_000) <= 8 * 32 * 1024);
}

fn a_stack_mapping_reports_its_resident_pages() {
    let stack = Mapping::reserve(MB, Tag::THREAD_STACK).unwrap();
    // SAFETY: all of a stack mapping is usable.
    unsafe { stack.as_ptr().write_bytes(1, 192 * KB) };
    let start = stack.as_ptr().addr() as u64;
    let snapshot = Snapshot::take();
    let stacks = snapshot.tag("Thread Stack").unwrap().mmap;
    assert!((192 << 10..1 << 20).contains(&stacks.committed), "{stacks:?}");
    if nmt::level() == nmt::Level::Detail {
        let region = snapshot.regions.iter().find(|region| region.start == start).unwrap();
        let resident: Vec<_> = region.committed.iter().map(|range| (range.start, range.end)).collect();
        assert_eq!(resident, [(start, start + (192 << 10))]);
    }
}

fn scopes_nest_and_survive_panics() {
    let mut grown = Tag::TEST.scope(|| {
        let unwind = || Tag::CODE.scope(|| std::panic::resume_unwind(Box::new(())));
        assert!(std::panic::catch_unwind(unwind).is_err());
        black_box(vec![0u8; 100])
    });
    assert_eq!(Tag::current(), Tag::UNKNOWN);
    Tag::CODE.scope(|| grown.reserve_exact(900));
    assert_eq!((live(Tag::TEST), live(Tag::CODE)), ((1000, 1), (0, 0)));
}

fn tags_are_found_by_any_of_their_names() {
    for name in ENUM_NAMES.split(' ') {
        let tag: Tag = name.parse().unwrap();
        for alias in [format!("mt{name}"), format!("MT{name}").to_uppercase(), tag.name().to_lowercase()] {
            assert_eq!((alias.parse(), Tag::named(&alias)), (Ok(tag), tag));
        }
    }
    assert_eq!("native memory tracking".parse(), Ok(Tag::NMT));
    assert!("Cache".parse::<Tag>().is_err());
    assert_eq!((Tag::named("Cache"), Tag::named("cache").name()), (Tag::named(" CACHE "), "Cache"));
    assert_eq!(Tag::named("a (b)\nc").name(), "a _b__c");
}
