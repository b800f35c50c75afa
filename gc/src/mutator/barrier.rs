//! The write barrier, which records the fields that point from old objects to young ones.

use super::attachment::Mutator;
use crate::object::Ref;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

impl Mutator {
    /// Must follow each store of a reference into an object, weak fields included, before the next
    /// safepoint. It records the field if it now points from the old space to a young object.
    ///
    /// # Safety
    /// `holder` is current, and `field` is one of its reference fields or elements.
    #[inline(always)]
    pub unsafe fn write_barrier(&self, holder: Ref, field: *mut u32) {
        if !self.is_young(holder) {
            // SAFETY: the field is a reference field of `holder`, which is current and not young.
            unsafe { self.remember_if_young(field) };
        }
    }

    /// The barrier for `count` neighbouring fields.
    ///
    /// # Safety
    /// `holder` is current, and all of them are its reference fields or elements.
    #[inline(always)]
    pub unsafe fn write_barrier_range(&self, holder: Ref, first_field: *mut u32, count: usize) {
        if self.is_young(holder) {
            return;
        }
        // SAFETY: the fields are aligned, lie inside a current object, and are only accessed atomically.
        let fields = unsafe { std::slice::from_raw_parts(first_field.cast::<AtomicU32>(), count) };
        let (blocks, rest) = fields.as_chunks::<8>();
        // Young objects lie above old ones, so a block points to one only if its highest reference does.
        let has_young = |block: &&[AtomicU32; 8]| {
            self.is_young(Ref::from_bits(
                block.iter().fold(0, |highest, field| field.load(Relaxed).max(highest)),
            ))
        };
        blocks.iter().filter(has_young).flatten().chain(rest).for_each(|field| {
            // SAFETY: the field is a reference field of `holder`, which is current and not young.
            unsafe { self.remember_if_young(field.as_ptr()) }
        });
    }

    #[inline(always)]
    pub(super) fn is_young(&self, object: Ref) -> bool {
        u64::from(object.to_bits()) >= self.young_start
    }

    /// Another thread may have overwritten the field since this one stored to it. That is harmless, since
    /// the other thread runs the barrier for its own value.
    ///
    /// # Safety
    /// `field` is a reference field or element of a current object in the old space.
    #[inline(always)]
    pub(super) unsafe fn remember_if_young(&self, field: *mut u32) {
        // SAFETY: the field is inside a current object, so it is aligned and committed, and running threads
        // access it only atomically.
        unsafe {
            if self.is_young(Ref::from_bits(AtomicU32::from_ptr(field).load(Relaxed))) {
                self.remembered.insert_shared(self.base.offset_of(field));
            }
        }
    }
}
