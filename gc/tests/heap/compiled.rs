//! The fast paths done as machine code would do them, from the published offsets alone.

use crate::common::*;
use gc::compiled::*;
use gc::raw::{Mutator, Ref};
use gc::{Cause, Config, Element};
use std::sync::atomic::Ordering::Relaxed;

fn word(mutator: &mut Mutator, offset: usize) -> *mut usize {
    std::ptr::from_mut(mutator).wrapping_byte_add(offset).cast()
}

fn address(mutator: &mut Mutator, object: Ref) -> *mut u8 {
    // SAFETY: a mutator holds a pointer at this offset.
    let base = unsafe { *word(mutator, BASE).cast::<*mut u8>() };
    base.wrapping_add((object.to_bits() as usize) << REFERENCE_SHIFT)
}

/// An array of one reference, unless the slow path is due.
fn allocate_inline(mutator: &mut Mutator) -> Option<Ref> {
    // SAFETY: the offsets are those of two words, and the memory between their values is this thread's.
    unsafe {
        let start = *word(mutator, CURSOR);
        let end = start + Element::Reference.array_size(1).get();
        if end > *word(mutator, LIMIT) {
            return None;
        }
        *word(mutator, CURSOR) = end;
        let array = Ref::from_bits((start >> REFERENCE_SHIFT) as u32);
        *address(mutator, array).cast() = header(REFERENCES);
        *address(mutator, array).add(ARRAY_LENGTH_OFFSET).cast() = 1u32;
        Some(array)
    }
}

#[test]
fn inline_allocations_and_barriers_build_a_heap_that_verifies() {
    const COUNT: u32 = 40_000;
    let heap = heap(Config { verify: true, ..sized(16, Some(256)) });
    let mutator = &mut heap.attach(1);
    let table = mutator.allocate_array(REFERENCES, COUNT).unwrap();
    // SAFETY: the table has just been allocated.
    let table = unsafe { mutator.push_root(table) };
    let mut inline = 0;
    for index in 0..COUNT as usize {
        let array = allocate_inline(mutator).inspect(|_| inline += 1);
        let array = array.unwrap_or_else(|| mutator.allocate_array(REFERENCES, 1).unwrap());
        let holder = mutator.root(&table);
        // SAFETY: no safepoint has come since both references were read, and the index is in bounds.
        unsafe {
            assert_eq!(*address(mutator, array).cast::<u64>() >> SHAPE_SHIFT, REFERENCES.index() as u64);
            let field = address(mutator, holder).add(Element::Reference.elements_offset() + 4 * index).cast();
            *field = array.to_bits();
            let young = *word(mutator, YOUNG_START).cast::<u64>();
            if u64::from(holder.to_bits()) < young && u64::from(array.to_bits()) >= young {
                remember(mutator, field);
            }
        }
    }
    assert!(inline > COUNT / 10 * 9 && heap.usage().young_collections.count > 1);
    mutator.collect(Cause::Explicit);
    assert_eq!(heap.usage().used().get() as u64, mutator.allocated_bytes());
}

#[test]
fn the_poll_flag_is_set_while_a_thread_waits_to_stop_the_world() {
    let heap = heap(sized(8, None));
    let mut mutator = heap.attach(1);
    assert!(!poll_flag(&heap).load(Relaxed));
    std::thread::scope(|scope| {
        scope.spawn(|| heap.enter().collect());
        while !poll_flag(&heap).load(Relaxed) {
            std::thread::yield_now();
        }
        mutator.safepoint();
    });
    assert!(!poll_flag(&heap).load(Relaxed));
}
