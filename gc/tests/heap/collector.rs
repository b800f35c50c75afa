//! Ageing, promotion, sizing, running out, and graphs of awkward shapes.

use crate::common::*;
use gc::{Bytes, CollectionKind, Config};

#[test]
fn an_object_ages_before_it_is_promoted() {
    let heap = heap(sized(16, None));
    let mut context = heap.enter();
    let _kept = context.allocate(PAIR).unwrap().root();
    let mut old_sizes = Vec::new();
    for _ in 0..9 {
        context.collect_young();
        assert_eq!(heap.usage().used(), Bytes(16));
        old_sizes.push(heap.usage().old.used.get());
    }
    assert_eq!(old_sizes, [0, 0, 0, 0, 0, 0, 0, 16, 16]);
}

#[test]
fn a_failed_promotion_falls_back_to_a_full_collection() {
    let (heap, recorder) = Recorder::heap(Config { verify: true, ..sized(8, Some(7 * 1024)) });
    let mut context = heap.enter();
    let list = context.allocate(PAIR).unwrap().root();
    // Roots are copied first, so these two point at originals when the copying stops.
    let [weak, dying] = [(); 2].map(|()| context.allocate(WEAK).unwrap().root());
    context.get(&weak).set_weak(Some(context.get(&dying)));
    let garbage = context.allocate(EMPTY).unwrap();
    garbage.context().get(&dying).set_weak(Some(garbage));
    for _ in 0..4 * MB / 16 {
        prepend(&mut context, &list, 0).unwrap();
    }
    context.collect_young();

    let kinds: Vec<_> =
        recorder.collections.lock().unwrap().iter().map(|collection| collection.kind).collect();
    assert_eq!(kinds, [CollectionKind::Young, CollectionKind::Full]);
    assert_eq!(list_length(&context, &list, 0), 4 * MB / 16 + 1);
    assert_eq!(heap.usage().used(), Bytes(4 * MB + 16 + 2 * 24));
    assert_eq!(context.get(&weak).weak(), Some(context.get(&dying)));
    assert_eq!(context.get(&dying).weak(), None);
}

#[test]
fn live_data_fills_nearly_all_of_the_heap_and_then_runs_out() {
    for config in [sized(2, None), sized(32, None), sized(32, Some(16 * 1024)), sized(32, Some(256))] {
        let heap = heap(config);
        let mut context = heap.enter();
        let list = context.allocate(PAIR).unwrap().root();
        while prepend(&mut context, &list, 0).is_ok() {
            context.allocate(EMPTY).ok();
        }
        assert!(list_length(&context, &list, 0) * 16 >= heap.max_size().get() / 100 * 98);
        assert!(heap.usage().full_collections.count < 15, "{:?}", heap.usage());

        context.pop(list);
        churn(&mut context, 2 * heap.max_size().get());
    }
}

#[test]
fn one_array_can_take_nearly_all_of_the_heap() {
    let heap = heap(sized(64, Some(32 * 1024)));
    let mut context = heap.enter();
    for _ in 0..3 {
        let array = context.allocate_array(BYTES, 63 * MB as u32).unwrap();
        for index in (0..63 * MB).step_by(4093) {
            assert_eq!(array.element(index), 0);
            array.set_element(index, 1);
        }
        let array = array.root();
        churn(&mut context, 4 * MB);
        assert!(context.allocate_array(BYTES, 2 * MB as u32).is_err());
        context.pop(array);
    }
    assert_eq!(context.allocate_array(LONGS, u32::MAX).unwrap_err().size, Bytes(8 * u32::MAX as usize + 16));
}

#[test]
fn soft_referents_go_only_when_memory_runs_out() {
    let heap = heap(Config { verify: true, ..sized(16, None) });
    let mut context = heap.enter();
    let soft = context.allocate(SOFT).unwrap().root();
    let cache = context.allocate_array(BYTES, 10 * MB as u32).unwrap();
    cache.context().get(&soft).set_weak(Some(cache));
    context.collect_young();
    context.collect();
    assert!(context.get(&soft).weak().is_some());

    context.allocate_array(BYTES, 10 * MB as u32).unwrap();
    assert_eq!(context.get(&soft).weak(), None);
}

#[test]
fn marking_survives_graphs_that_overflow_its_stack() {
    const COUNT: usize = 50_000;
    let heap = heap(Config { verify: true, ..sized(64, None) });
    let mut context = heap.enter();
    // Whichever field is followed first, one of the lists leaves a payload on the stack at every node.
    let lists = [0, 1].map(|link| {
        let list = context.allocate(PAIR).unwrap().root();
        for _ in 0..COUNT {
            prepend(&mut context, &list, link).unwrap();
            let payload = context.allocate(PAIR).unwrap();
            payload.context().get(&list).set_reference(1 - link, Some(payload));
        }
        list
    });
    let array = context.allocate_array(REFERENCES, COUNT as u32).unwrap().root();
    for index in 0..COUNT {
        let element = context.allocate(PAIR).unwrap().root();
        prepend(&mut context, &element, 0).unwrap();
        context.get(&array).set_reference(index, Some(context.pop(element)));
    }
    context.collect();
    assert_eq!(heap.usage().used(), Bytes(3 * COUNT * 32 + 2 * 16 + COUNT * 4 + 16));
    assert_eq!([0, 1].map(|link| list_length(&context, &lists[link], link)), [COUNT + 1; 2]);
}

#[test]
fn eden_grows_while_collections_are_costly_and_shrinks_when_they_are_not() {
    let heap = heap(sized(256, None));
    let mut context = heap.enter();
    let initial = heap.usage().eden.committed;
    churn(&mut context, 16 * MB);
    assert_eq!(heap.usage().eden.committed, initial);

    let list = context.allocate(PAIR).unwrap().root();
    for _ in 0..3 * MB / 16 {
        prepend(&mut context, &list, 0).unwrap();
    }
    let grown = heap.usage().eden.committed;
    assert!(grown > initial);

    context.pop(list);
    for _ in 0..70 * grown.get() / (64 << 10) {
        context.allocate_array(BYTES, 64 << 10).unwrap();
    }
    assert!(heap.usage().eden.committed < grown);
}

#[test]
fn an_eden_that_has_grown_leaves_the_old_space_room_for_its_survivors() {
    let heap = heap(sized(256, None));
    let mut context = heap.enter();
    let list = context.allocate(PAIR).unwrap().root();
    for _ in 0..28 * MB / 16 {
        prepend(&mut context, &list, 0).unwrap();
    }
    churn(&mut context, 96 * MB);
    assert!(heap.usage().old.used > Bytes::megabytes(16));
    assert_eq!(heap.usage().full_collections.count, 0);
}

#[test]
fn large_arrays_that_die_young_stop_causing_full_collections() {
    // The sizes in megabytes, and whether each array is still in use while the next is made.
    for (sizes, overlap) in [(4..9, false), (3..5, true), (40..41, false)] {
        let heap = heap(sized(256, None));
        let mut context = heap.enter();
        let last = context.allocate(PAIR).unwrap().root();
        let mut allocate = |total: usize| {
            for size in sizes.clone().cycle().take(total / sizes.start) {
                let array = context.allocate_array(BYTES, (size * MB) as u32).unwrap();
                assert_eq!(array.element(size * MB - 1), 0);
                array.set_element(size * MB - 1, 1);
                array.context().get(&last).set_reference(0, overlap.then_some(array));
                churn(&mut context, 1024);
            }
            heap.usage().full_collections.count
        };
        let while_learning = allocate(200);
        assert!(while_learning <= 3, "{sizes:?}: {while_learning}");
        assert_eq!(allocate(600), while_learning, "{sizes:?}");
    }
}

#[test]
fn eden_has_room_for_large_arrays_only_while_they_die_young() {
    let heap = heap(sized(256, None));
    let mut context = heap.enter();
    let initial = heap.usage().eden.committed;
    for _ in 0..20 {
        let _kept = context.allocate_array(BYTES, 2 * MB as u32).unwrap().root();
    }
    assert!(heap.usage().full_collections.count > 0);
    assert_eq!(heap.usage().eden.committed, initial);

    let mut make = |count: usize, length: usize| {
        (0..count).for_each(|_| _ = context.allocate_array(BYTES, length as u32).unwrap());
        heap.usage().eden.committed
    };
    assert!(make(500, 3 * MB / 2) >= Bytes(3 * MB));
    assert_eq!(make(15_000, 64 << 10), initial);
}

#[test]
fn the_initial_size_stays_committed() {
    for (initial, young) in [(32, None), (64, None), (64, Some(8 * 1024))] {
        let heap = heap(Config { initial_size: Some(Bytes::megabytes(initial)), ..sized(64, young) });
        assert_eq!(heap.usage().committed(), Bytes::megabytes(initial));
        let mut context = heap.enter();
        let list = context.allocate(PAIR).unwrap().root();
        for _ in 0..8 * MB / 16 {
            prepend(&mut context, &list, 0).unwrap();
        }
        assert_eq!(heap.usage().committed(), Bytes::megabytes(initial));
        context.collect();
        assert_eq!(heap.usage().committed(), Bytes::megabytes(initial));
    }
}
