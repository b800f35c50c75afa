//! The TLAB policy.

use crate::common::*;
use gc::{Bytes, Config, Heap, TlabConfig};
use std::sync::Barrier;

const CROWD: usize = 200;

/// Runs `work` while a crowd of threads that have each allocated one object is blocked.
fn among_a_crowd(heap: &Heap, work: impl FnOnce()) {
    let (arrived, released) = (Barrier::new(CROWD + 1), Barrier::new(CROWD + 1));
    let outcome = std::thread::scope(|scope| {
        for _ in 0..CROWD {
            scope.spawn(|| {
                let mut context = heap.enter();
                context.allocate(PAIR).unwrap();
                context.blocking(|| (arrived.wait(), released.wait()));
            });
        }
        arrived.wait();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        released.wait();
        outcome
    });
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

#[test]
fn a_crowd_on_a_small_eden_causes_no_collection() {
    let heap = heap(sized(8, Some(256)));
    among_a_crowd(&heap, || assert!(heap.usage().eden.used < Bytes::kilobytes(8)));
    assert_eq!(heap.usage().young_collections.count, 0);
}

#[test]
fn a_hot_thread_among_idle_ones_gets_large_tlabs_and_wastes_little() {
    let heap = heap(sized(64, Some(5 * 1024)));
    let eden = heap.usage().eden.committed.get() as u64;
    among_a_crowd(&heap, || {
        let mut context = heap.enter();
        let mut before = heap.tlab_totals();
        for cycle in 0..5 {
            while heap.usage().young_collections.count == cycle {
                churn(&mut context, 4096);
            }
            let now = heap.tlab_totals();
            assert!(now.gc_waste + now.refill_waste - before.gc_waste - before.refill_waste < eden / 50);
            assert!(cycle == 0 || now.refills - before.refills <= 52, "{now:?} after {before:?}");
            before = now;
        }
    });
}

#[test]
fn sizes_adapt_when_collections_come_early() {
    let heap = heap(sized(64, Some(20 * 1024)));
    let mut context = heap.enter();
    let mut refills_in_a_short_cycle = || {
        let before = heap.tlab_totals().refills;
        churn(&mut context, MB);
        context.collect_young();
        heap.tlab_totals().refills - before
    };
    assert!(refills_in_a_short_cycle() > 100);
    assert!(refills_in_a_short_cycle() <= 4);
}

#[test]
fn a_roomy_tlab_is_kept_and_a_nearly_full_one_replaced() {
    let tlab = TlabConfig { size: Some(Bytes::kilobytes(64)), resize: false, ..TlabConfig::default() };
    let heap = heap(Config { tlab, ..sized(16, None) });
    let mut context = heap.enter();
    churn(&mut context, 16 + (60 << 10));
    context.allocate_array(BYTES, 8 << 10).unwrap();
    churn(&mut context, (4 << 10) - 512);
    context.allocate_array(BYTES, (8 << 10) - 12).unwrap();
    context.collect_young();

    let totals = heap.tlab_totals();
    assert_eq!((totals.refills, totals.slow_allocations, totals.outside_allocations), (2, 1, 1));
    assert_eq!((totals.refill_waste, totals.gc_waste), (512, 64 << 10));
}

#[test]
fn allocated_bytes_are_exact() {
    let heap = heap(sized(16, Some(1024)));
    std::thread::scope(|scope| {
        for seed in 0..3 {
            let heap = &heap;
            scope.spawn(move || {
                let (mut context, mut random, mut expected) =
                    (heap.enter(), fastrand::Rng::with_seed(seed), 0);
                for _ in 0..5_000 {
                    let bits = random.u32(..18);
                    let length = random.u32(..1 << bits);
                    context.allocate_array(LONGS, length).unwrap();
                    expected += 16 + 8 * u64::from(length);
                    assert_eq!(context.allocated_bytes(), expected);
                }
            });
        }
    });
}
