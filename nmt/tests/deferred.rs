//! The suite with the level set from `main`, and the cases about the time before that.

#[allow(dead_code, reason = "some cases would only repeat those of `system`")]
#[macro_use]
mod suite;

use nmt::{Level, Mapping, Tag};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use suite::support::*;

#[global_allocator]
static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::deferred(std::alloc::System);

const EARLY: &[suite::Case] = cases![
    EVERY_LEVEL early_blocks_can_be_grown_and_freed,
    EVERY_LEVEL the_level_is_set_once,
    TRACKING early_mappings_are_counted,
    EVERY_LEVEL the_level_can_be_set_while_threads_allocate,
];

fn main() {
    suite::run(&[suite::ANY_ALLOCATOR, &[EARLY]].concat(), || {
        let case = std::env::var(suite::CASE_VARIABLE).unwrap();
        if !EARLY.iter().any(|early| case == early.name()) {
            set_level();
        }
    });
}

fn set_level() {
    nmt::set_level(std::env::var("NMT").unwrap().parse().unwrap()).unwrap();
}

fn early_blocks_can_be_grown_and_freed() {
    assert_eq!(nmt::level(), Level::Unknown);
    let mut blocks: Vec<Vec<u8>> = (0..2000).map(|_| Tag::TEST.scope(|| vec![7; 100])).collect();
    blocks.truncate(1000);
    blocks[0].reserve_exact(100);
    set_level();
    let expect = |bytes, count| assert!(nmt::level() == Level::Off || live(Tag::TEST) == (bytes, count));
    expect(100_100, 1000);
    blocks.iter_mut().for_each(|block| block.reserve_exact(200));
    expect(300_000, 1000);
    assert!(blocks.iter().all(|block| *block == [7; 100]));
    // These reuse the addresses of early blocks, and must not be taken for them.
    blocks.extend((0..1000).map(|_| Tag::TEST.scope(|| vec![7; 92])));
    expect(392_000, 2000);
    drop(blocks);
    expect(0, 0);
}

fn the_level_is_set_once() {
    assert!(Level::Unknown < Level::Off && Level::Off < Level::Summary && Level::Summary < Level::Detail);
    assert_eq!(report("summary"), "Native memory tracking is not enabled\n");
    set_level();
    set_level();
    let other = if nmt::level() == Level::Off { Level::Summary } else { Level::Off };
    assert_has(&nmt::set_level(other).unwrap_err().to_string(), "already");
    for text in ["", "Summary", "on"] {
        let expected = "Syntax error, expecting -XX:NativeMemoryTracking=[off|summary|detail]";
        assert_eq!(text.parse::<Level>().unwrap_err().to_string(), expected);
    }
}

fn early_mappings_are_counted() {
    let mapping = Mapping::reserve(256 * KB, Tag::TEST).unwrap();
    mapping.commit(0..128 * KB).unwrap();
    set_level();
    assert_eq!(footprint(Tag::TEST), (256, 128));
    assert_has(&report("statistics"), "pre-init mallocs: ");
    drop(mapping);
    assert_eq!(footprint(Tag::TEST), (0, 0));
}

fn the_level_can_be_set_while_threads_allocate() {
    let (stop, pool) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let filled = |blocks| while pool.lock().unwrap().len() < blocks {};
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    let mut block = Tag::TEST.scope(|| vec![0u8; 24]);
                    block.reserve_exact(16);
                    pool.lock().unwrap().push(block);
                }
            });
        }
        filled(2000);
        set_level();
        let so_far = pool.lock().unwrap().len();
        filled(so_far + 2000);
        stop.store(true, Relaxed);
    });
    let pool = pool.into_inner().unwrap();
    let count = if nmt::level() == Level::Off { 0 } else { pool.len() as u64 };
    assert_eq!(live(Tag::TEST), (40 * count, count));
    drop(pool);
    assert_eq!(live(Tag::TEST), (0, 0));
}
