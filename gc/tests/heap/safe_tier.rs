//! The safe tier refuses every access that could damage the heap.

use crate::common::*;
use gc::{Context, ShapeId};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn misuse_panics_and_leaves_the_heap_whole() {
    let misuses: [fn(&mut Context); 14] = [
        |context| _ = context.allocate(ShapeId::from_index(99)),
        |context| _ = context.allocate(BYTES),
        |context| _ = context.allocate_array(PAIR, 1),
        |context| context.allocate(NODE).unwrap().set_field(4, 1),
        |context| context.allocate(NODE).unwrap().set_field(9, 1),
        |context| context.allocate(NODE).unwrap().set_field(12, 1),
        |context| context.allocate(NODE).unwrap().set_field(40, 1),
        |context| context.allocate(WEAK).unwrap().set_field(12, 1),
        |context| context.allocate(PAIR).unwrap().set_reference(2, None),
        |context| context.allocate_array(BYTES, 1).unwrap().set_field(8, 9),
        |context| context.allocate_array(BYTES, 1).unwrap().set_element(1, 1),
        |context| context.allocate_array(REFERENCES, 1).unwrap().set_element(0, 1),
        |context| {
            let mut foreign = heap(sized(8, None)).enter();
            context.allocate(PAIR).unwrap().set_reference(0, foreign.allocate(PAIR).ok());
        },
        |context| _ = context.get_global(&heap(sized(8, None)).enter().allocate(PAIR).unwrap().global()),
    ];
    let mut context = heap(gc::Config { verify: true, ..sized(8, None) }).enter();
    for (index, misuse) in misuses.into_iter().enumerate() {
        assert!(catch_unwind(AssertUnwindSafe(|| misuse(&mut context))).is_err(), "misuse {index}");
    }
    context.collect();
}

#[test]
fn a_panic_while_blocked_leaves_the_thread_usable() {
    let mut context = heap(sized(8, None)).enter();
    assert!(catch_unwind(AssertUnwindSafe(|| context.blocking(|| panic!("on purpose")))).is_err());
    context.collect();
}

#[test]
fn a_global_keeps_its_object_until_it_is_dropped() {
    let heap = heap(sized(8, None));
    let global = heap.enter().allocate(PAIR).unwrap().global();
    heap.enter().collect();
    assert_eq!(heap.usage().used().get(), 16);
    drop(global);
    heap.enter().collect();
    assert_eq!(heap.usage().used().get(), 0);
}
