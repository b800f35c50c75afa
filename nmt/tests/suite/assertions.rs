//! `nmt::testing`.

use super::Case;
use super::support::*;
use nmt::Tag;
use nmt::testing::{assert_allocates_at_most, assert_no_leaks, measure};
use std::panic::catch_unwind;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const CASES: &[Case] = cases![
    TRACKING counts_are_exact_among_other_threads,
    TRACKING a_leak_is_not_hidden_by_an_older_block warns ["leaked 24 bytes in 1 blocks", "> ", "support::malloc"],
    SUMMARY a_budget_counts_what_was_freed warns ["allocated 200 bytes in 2 blocks, and at most 199"],
    OFF nothing_passes_without_tracking warns ["NMT must not be off"],
];

fn counts_are_exact_among_other_threads() {
    let (stop, mailbox) = (AtomicBool::new(false), Mutex::new(None));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                measure(|| malloc(Tag::TEST, 100));
                mailbox.lock().unwrap().take();
            }
        });
        let ((_kept, inner), outer) = measure(|| {
            *mailbox.lock().unwrap() = Some(malloc(Tag::TEST, 1000));
            wait_until(|| mailbox.lock().unwrap().is_none());
            (malloc(Tag::TEST, 20), measure(|| drop(malloc(Tag::OTHER, 3))).1)
        });
        stop.store(true, Relaxed);
        let figures =
            [inner, outer].map(|it| [it.allocated_blocks, it.allocated_bytes, it.live_blocks, it.live_bytes]);
        assert_eq!(figures, [[1, 3, 0, 0], [3, 1023, 1, 20]]);
    });
}

fn a_leak_is_not_hidden_by_an_older_block() {
    assert_no_leaks(|| drop(malloc(Tag::TEST, 24)));
    let older = malloc(Tag::TEST, 24);
    let swap = || {
        drop(older);
        malloc(Tag::TEST, 24).leak();
    };
    assert!(catch_unwind(|| assert_no_leaks(swap)).is_err());
}

fn a_budget_counts_what_was_freed() {
    let twice = || (0..2).for_each(|_| drop(malloc(Tag::TEST, 100)));
    assert_allocates_at_most(200, twice);
    assert!(catch_unwind(|| assert_allocates_at_most(199, twice)).is_err());
}

fn nothing_passes_without_tracking() {
    assert!(catch_unwind(|| assert_no_leaks(|| {})).is_err());
}
