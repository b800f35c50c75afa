//! What machine code needs in order to do a [`Mutator`]'s fast paths itself. Any release may change it.
//!
//! `mutator` stands for the address of the thread's `Mutator`, and `[place]` for the memory at a place.
//!
//! ```text
//! address of an object:  base + (u64(reference) << REFERENCE_SHIFT)          null is 0
//! its shape:             [address] as u64 >> SHAPE_SHIFT
//!
//! allocate:  start = [mutator + CURSOR];  end = start + size
//!            if end > [mutator + LIMIT]: call Mutator::allocate_instance or allocate_array instead
//!            [mutator + CURSOR] = end
//!            [base + start] = header(shape);  for an array, [base + start + ARRAY_LENGTH_OFFSET] = length
//!            a release fence, which is no instruction on x86-64
//!            reference = start >> REFERENCE_SHIFT                            the rest is already zero
//!
//! store:     [field] = target;  young = [mutator + YOUNG_START]
//!            if u64(holder) < young and u64(target) >= young: remember(mutator, field)
//!
//! poll:      if [poll_flag(heap)] != 0: call Mutator::safepoint
//! ```
//!
//! The base and the flag's address never change. `CURSOR`, `LIMIT` and `YOUNG_START` may change in any call
//! that takes the mutator mutably, so the cursor is stored before such a call and all three are read again
//! after it. No safepoint may come between the steps of an allocation or of a store. A new object may be old,
//! unless it came from the inline path.

use super::attachment::Mutator;
use crate::bytes::WORD;
use crate::heap::Heap;
pub use crate::object::{ARRAY_LENGTH_OFFSET, FIELDS_OFFSET, prefetch};
use crate::object::{Header, ShapeId};
use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

/// The offset in a mutator of the heap's base, a pointer.
pub const BASE: usize = offset_of!(Mutator, base);
/// The offset in a mutator of the TLAB's bump pointer: a `usize` that counts bytes from the base.
pub const CURSOR: usize = offset_of!(Mutator, cursor);
/// The offset in a mutator of the `usize` that the bump pointer may reach but not pass.
pub const LIMIT: usize = offset_of!(Mutator, limit);
/// The offset in a mutator of the lowest young reference. It is a `u64`, since it can be 2³².
pub const YOUNG_START: usize = offset_of!(Mutator, young_start);

/// How far a reference is shifted left to give its object's distance from the base.
pub const REFERENCE_SHIFT: u32 = WORD.trailing_zeros();
/// How far a header is shifted right to give the index of its shape.
pub const SHAPE_SHIFT: u32 = Header::SHAPE_SHIFT;

/// The offset in an object of its identity hash: a `u32`, not aligned, that is 0 until it has one.
pub const HASH_OFFSET: usize = Header::HASH_SHIFT as usize / 8;

/// The header of a new object.
pub fn header(shape: ShapeId) -> u64 {
    Header::new(shape).0
}

/// The byte that is not zero while some thread wants the world stopped.
pub fn poll_flag(heap: &Heap) -> &AtomicBool {
    heap.shared.safepoint.requested()
}

/// The write barrier's slow path. It is no safepoint, and never unwinds.
///
/// # Safety
/// `field` is a reference field or element of a current object that is not young.
pub unsafe extern "C" fn remember(mutator: &Mutator, field: *mut u32) {
    // SAFETY: the field belongs to a current object, and one that is not young is in the old space.
    unsafe { mutator.remember_if_young(field) }
}

/// Whether stores into an object need no barrier, until the next safepoint.
#[inline(always)]
pub fn is_young(mutator: &Mutator, object: crate::object::Ref) -> bool {
    mutator.is_young(object)
}
