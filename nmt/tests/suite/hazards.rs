//! The ways in which tracking allocators have failed their users. Blocks from before the level is
//! set are in `deferred.rs`, and memory that only malloc knows of is in `resident.rs`.

use super::Case;
use super::support::*;
use nmt::{Arena, Level, Mapping, Snapshot, Tag};
use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::hint::black_box;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::thread;

pub const CASES: &[Case] = cases![
    EVERY_LEVEL a_large_zeroed_block_stays_untouched,
    TRACKING backtraces_and_panics_do_not_deadlock,
    TRACKING a_held_stderr_lock_does_not_deadlock warns ["MallocLimit: reached"],
    TRACKING a_forked_child_does_not_hang,
    TRACKING thread_local_destructors_may_allocate,
    TRACKING short_threads_leave_nothing_behind,
    EVERY_LEVEL every_alignment_is_kept,
    TRACKING a_future_keeps_its_tag_across_threads,
    TRACKING tokio_tasks_keep_their_tags,
    TRACKING excess_tags_are_still_counted,
    TRACKING reports_add_up_while_threads_race,
    OFF off_adds_no_header,
];

/// Runs `work` while other threads keep taking every one of the tracker's locks.
fn amid_busy_threads(work: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let stop = AtomicBool::new(false);
    let repeat = |step: fn(u32)| (0..).take_while(|_| !stop.load(Relaxed)).for_each(step);
    thread::scope(|scope| {
        let _stop = Stop(&stop);
        scope.spawn(|| repeat(use_every_ledger));
        scope.spawn(|| repeat(|_| drop(report("baseline"))));
        work();
    });
}

fn use_every_ledger(round: u32) {
    let frame = nmt::GuestFrame::register(&format!("frame {}", round % 5000));
    frame.scope(|| malloc(Tag::named("Busy"), 100));
    Arena::new(Tag::SYMBOL).alloc(round);
    Mapping::reserve(64 * KB, Tag::CODE).unwrap().commit(0..64 * KB).unwrap();
}

fn a_large_zeroed_block_stays_untouched() {
    let before = rss();
    let _block = black_box(Tag::TEST.scope(|| vec![0u8; 256 * MB]));
    assert!(rss() < before + (16 << 20), "{before} became {}", rss());
}

fn backtraces_and_panics_do_not_deadlock() {
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("RUST_BACKTRACE", "1") };
    amid_busy_threads(|| {
        for _ in 0..10 {
            let panicking = thread::spawn(|| panic!("on purpose"));
            assert_has(&std::backtrace::Backtrace::force_capture().to_string(), "hazards");
            assert!(panicking.join().is_err());
        }
    });
}

fn a_held_stderr_lock_does_not_deadlock() {
    nmt::set_malloc_limit("test:1k:oom").unwrap();
    let mut held = std::io::stderr().lock();
    let printer = thread::spawn(|| eprint!("{}", report("summary")));
    // Neither a report nor a warning may need the lock.
    let silent = thread::spawn(|| (try_malloc(Tag::TEST, MB).is_none(), report("detail")));
    while !silent.is_finished() {
        use_every_ledger(0);
    }
    writeln!(held, "{}", report("summary")).unwrap();
    drop(held);
    assert!(silent.join().unwrap().0 && printer.join().is_ok());
}

fn a_forked_child_does_not_hang() {
    let _block = malloc(Tag::TEST, 1000);
    amid_busy_threads(|| {
        for round in 0..40 {
            // SAFETY: the child leaves through `_exit`, and the status is written to a local.
            unsafe {
                let child = libc::fork();
                if child == 0 {
                    libc::alarm(60);
                    use_every_ledger(round);
                    let is_right = live(Tag::TEST) == (1000, 1) && Snapshot::take_summary().threads == 1;
                    libc::_exit(i32::from(!is_right));
                }
                let mut status = -1;
                assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
            }
        }
    });
}

fn thread_local_destructors_may_allocate() {
    struct Parting(Vec<u8>);
    impl Drop for Parting {
        fn drop(&mut self) {
            self.0.reserve_exact(500);
            std::mem::forget(malloc(Tag::TEST, 7));
        }
    }
    thread_local!(static PARTING: RefCell<Option<Parting>> = const { RefCell::new(None) });
    /// Runs after the tracker has let go of the thread, as its key is the younger.
    extern "C" fn at_the_very_end(_: *mut libc::c_void) {
        drop(Parting(malloc(Tag::TEST, 100)));
    }
    let mut key = 0;
    // SAFETY: the key is written to a local, and its destructor ignores the value.
    unsafe { libc::pthread_key_create(&mut key, Some(at_the_very_end)) };
    for _ in 0..20 {
        let work = move || {
            PARTING.set(Some(Parting(malloc(Tag::TEST, 100))));
            // SAFETY: the key is valid.
            unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) };
        };
        thread::spawn(work).join().unwrap();
    }
    assert_eq!((live(Tag::TEST), Snapshot::take_summary().threads), ((40 * 7, 40), 1));
}

/// The full 100,000 run once, on the system's allocator at summary level.
fn short_threads_leave_nothing_behind() {
    let is_full = env!("CARGO_CRATE_NAME") == "system" && nmt::level() == Level::Summary;
    let batches = if is_full { 1000 } else { 20 };
    let mut own_bytes = Vec::with_capacity(batches);
    for _ in 0..batches {
        (0..100).for_each(|_| thread::spawn(|| std::mem::forget(malloc(Tag::TEST, 3))).join().unwrap());
        own_bytes.push(live(Tag::NMT).0);
    }
    assert_eq!(own_bytes[2], own_bytes[batches - 1]);
    assert_eq!(live(Tag::TEST), (300 * batches as u64, 100 * batches as u64));
    assert_eq!(Snapshot::take_summary().threads, 1);
}

fn every_alignment_is_kept() {
    for alignment in (0..=15).map(|shift| 1usize << shift) {
        let layout = |size| Layout::from_size_align(size, alignment).unwrap();
        // SAFETY: each access lies in the block, whose layout is passed as it is then.
        unsafe {
            let (mut block, mut size) = (Tag::TEST.scope(|| black_box(alloc::alloc_zeroed(layout(5)))), 5);
            assert_eq!(block.cast::<[u8; 5]>().replace(*b"hello"), [0; 5]);
            for new_size in [5, 24, 70_000, 300_000, 9] {
                assert!(block.addr().is_multiple_of(alignment), "{block:?} is not aligned to {alignment}");
                (block, size) = (black_box(alloc::realloc(block, layout(size), new_size)), new_size);
                assert_eq!(block.cast::<[u8; 5]>().read(), *b"hello");
                assert!(nmt::level() == Level::Off || live(Tag::TEST) == (size as u64, 1));
            }
            alloc::dealloc(block, layout(size));
        }
    }
    assert_eq!(live(Tag::TEST), (0, 0));
    assert!(Snapshot::take_summary().overhead < 8 << 10, "padding is still counted");
}

fn a_future_keeps_its_tag_across_threads() {
    let mut task = Box::pin(Tag::TEST.future(async {
        let (first, mut polled) = (vec![0u8; 1000], false);
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut polled, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        (first, vec![0u8; 200])
    }));
    let mut poll_elsewhere = || {
        let poll = || (task.as_mut().poll(&mut Context::from_waker(Waker::noop())), Tag::current());
        thread::scope(|scope| scope.spawn(poll).join().unwrap())
    };
    assert_eq!(poll_elsewhere(), (Poll::Pending, Tag::UNKNOWN));
    let blocks = poll_elsewhere();
    assert_eq!(live(Tag::TEST), (1200, 2));
    thread::spawn(|| drop(blocks)).join().unwrap();
    assert_eq!(live(Tag::TEST), (0, 0));
}

fn tokio_tasks_keep_their_tags() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(4).build().unwrap();
    let tags = [Tag::named("Even"), Tag::named("Odd")];
    let spawn = |index: usize| {
        runtime.spawn(tags[index % 2].future(async move {
            for _ in 0..20 {
                tokio::task::yield_now().await;
                assert_eq!(Tag::current(), tags[index % 2]);
            }
            vec![0u8; 10_000]
        }))
    };
    let tasks: Vec<_> = (0..200).map(spawn).collect();
    let blocks: Vec<_> = tasks.into_iter().map(|task| runtime.block_on(task).unwrap()).collect();
    drop(runtime);
    assert_eq!(tags.map(live), [(1_000_000, 100); 2]);
    drop(blocks);
    assert_eq!(tags.map(live), [(0, 0); 2]);
}

fn excess_tags_are_still_counted() {
    let _blocks: Vec<_> = (0..1000).map(|index| malloc(Tag::named(&format!("tenant {index}")), KB)).collect();
    assert_eq!(live(Tag::named("tenant 226")), (1024, 1));
    assert_eq!(Tag::named("tenant 227").name(), "Excess Tags");
    assert_has(&report("summary"), "(malloc=773KB tag=Excess Tags #773)");
}

fn reports_add_up_while_threads_race() {
    amid_busy_threads(|| (0..5).for_each(|_| assert_consistent(&Snapshot::take())));
}

fn off_adds_no_header() {
    use std::alloc::{GlobalAlloc, System};
    struct Exact;
    // SAFETY: every call goes to the system's allocator.
    unsafe impl GlobalAlloc for Exact {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            assert_eq!(layout, bytes(10));
            // SAFETY: the caller promises a size that is not zero.
            unsafe { System.alloc(layout) }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            // SAFETY: the caller gives up a block that `alloc` above made with this layout.
            unsafe { System.dealloc(block, layout) }
        }
    }
    // SAFETY: without a header, the block is the system's own.
    unsafe { Exact.dealloc(nmt::Tracking::new(Exact).alloc(bytes(10)), bytes(10)) };
    assert!(Snapshot::take().tags.is_empty());
}
