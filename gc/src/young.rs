//! The young collection: copies what is reachable out of eden and the occupied survivor space.
//!
//! The copies themselves are the queue of objects still to scan (Cheney's algorithm), so there is no work
//! list, whatever the shape of the graph.
//!
//! If the old space cannot take an object, copying stops and the heap is left half forwarded. A full
//! collection must follow at once; its marker follows the forwarding headers.

use crate::reference::{Header, HeapBase, Ref};
use crate::remembered::RememberedSet;
use crate::roots::Roots;
use crate::shape::Objects;
use crate::spaces::Spaces;
use std::ops::Range;

/// The most young collections that an object survives before it is promoted.
pub(crate) const MAX_TENURING_AGE: usize = 7;

const BATCH: usize = 64;

/// What a young collection did.
pub(crate) struct Survival {
    /// Bytes copied, to either space.
    pub(crate) copied: usize,
    pub(crate) promoted: usize,
    /// Roots and remembered slots visited.
    pub(crate) slots: usize,
    /// The age at which the next collection should promote.
    pub(crate) tenuring_age: usize,
    /// Bytes in the survivor space, from age 1 up.
    pub(crate) bytes_by_age: AgeTable,
    /// The objects whose weak field was cleared.
    pub(crate) cleared: Vec<Ref>,
}

/// One entry for each age that a header can hold.
pub(crate) type AgeTable = [usize; 16];

pub(crate) struct PromotionFailed;

/// Copies the survivors, advancing the tops of the old space and the empty survivor space.
///
/// # Safety
/// The world is stopped, `spaces.geometry.to` is empty, and every old-to-young slot is remembered.
pub(crate) unsafe fn collect(
    objects: Objects<'_>,
    spaces: &mut Spaces,
    roots: &mut Roots<'_>,
    tenuring_age: usize,
) -> Result<Survival, PromotionFailed> {
    let before = spaces.geometry;
    let mut scavenger = Scavenger {
        objects,
        remembered: spaces.memory.remembered_set(),
        young_start: before.eden.start,
        survivor_top: before.to.top,
        survivor_end: before.to.end,
        old_top: before.old.top,
        old_end: before.old.end,
        tenuring_age,
        bytes_by_age: [0; 16],
        weak_holders: Vec::new(),
        failed: false,
        spaces,
    };
    let mut slots = 0;
    // SAFETY: the caller's promise; roots and remembered slots hold current references, and come once each.
    unsafe {
        roots.visit_strong(&mut |root| {
            slots += 1;
            if root.offset() >= before.eden.start {
                *root = scavenger.evacuate(*root);
            }
        });
        slots += scavenger.scan_remembered(before.old.objects());
        scavenger.scan_copies(before.to.top, before.old.top);
    }
    scavenger.spaces.geometry.to.top = scavenger.survivor_top;
    scavenger.spaces.geometry.old.top = scavenger.old_top;
    if scavenger.failed {
        return Err(PromotionFailed);
    }

    // SAFETY: copying is complete, so a young object without a forwarding header is dead.
    let cleared = unsafe {
        roots.visit_weak(&mut |root| {
            slots += 1;
            if root.offset() >= before.eden.start {
                *root = survivor_of(objects.base, *root);
            }
        });
        scavenger.settle_weak_fields()
    };
    let promoted = scavenger.old_top - before.old.top;
    Ok(Survival {
        copied: promoted + scavenger.survivor_top - before.to.top,
        promoted,
        slots,
        tenuring_age: next_tenuring_age(&scavenger.bytes_by_age, before.to.capacity()),
        bytes_by_age: scavenger.bytes_by_age,
        cleared,
    })
}

/// The lowest age at which the younger survivors fill more than half of their space.
fn next_tenuring_age(bytes_by_age: &[usize], survivor_capacity: usize) -> usize {
    let mut total = 0;
    let overflows = |&age: &usize| {
        total += bytes_by_age[age - 1];
        total > survivor_capacity / 2
    };
    (1..MAX_TENURING_AGE).find(overflows).unwrap_or(MAX_TENURING_AGE)
}

unsafe fn survivor_of(base: HeapBase, object: Ref) -> Ref {
    // SAFETY: the caller gives a reference into a space that is being emptied.
    unsafe { base.read_header(object.offset()) }.forwardee().unwrap_or(Ref::NULL)
}

/// Its unsafe methods rely on the promise made to [`collect`], and on being given each slot only once.
struct Scavenger<'a> {
    objects: Objects<'a>,
    remembered: RememberedSet,
    young_start: usize,
    survivor_top: usize,
    survivor_end: usize,
    old_top: usize,
    old_end: usize,
    tenuring_age: usize,
    /// Bytes copied to the survivor space, by the age they had before.
    bytes_by_age: AgeTable,
    /// Copies whose weak field points to a young object.
    weak_holders: Vec<Ref>,
    failed: bool,
    spaces: &'a mut Spaces,
}

impl Scavenger<'_> {
    /// The copy of a young object, made now if there is none yet.
    #[inline(always)]
    unsafe fn evacuate(&mut self, object: Ref) -> Ref {
        let (base, from) = (self.objects.base, object.offset());
        // SAFETY: `object` is an original, and the room for its copy is committed and unused.
        unsafe {
            let mut header = base.read_header(from);
            if let Some(copy) = header.forwardee() {
                return copy;
            }
            let layout = self.objects.layout(header.shape());
            let size = layout.size_of(base, from);
            for &field in &layout.references {
                base.prefetch(base.read_slot(from + field as usize).offset());
            }
            let to;
            if header.age() < self.tenuring_age && self.survivor_top + size <= self.survivor_end {
                to = self.survivor_top;
                self.survivor_top += size;
                self.bytes_by_age[header.age()] += size;
                header = header.aged();
            } else if self.old_top + size <= self.old_end || self.grow_old(size) {
                to = self.old_top;
                self.old_top += size;
            } else {
                return object;
            }
            base.move_object(from, to, size);
            base.write_header(to, header);
            base.write_header(from, Header::forwarding_to(Ref::at(to)));
            Ref::at(to)
        }
    }

    #[cold]
    fn grow_old(&mut self, size: usize) -> bool {
        self.failed = self.failed || !self.spaces.grow_old_to(self.old_top + size);
        if self.failed {
            (self.old_end, self.survivor_end) = (0, 0);
        } else {
            self.old_end = self.spaces.geometry.old.end;
        }
        !self.failed
    }

    #[inline(always)]
    unsafe fn update<const IN_OLD: bool>(&mut self, slot: usize) {
        let base = self.objects.base;
        // SAFETY: `slot` is a reference field that has not been updated yet.
        unsafe {
            let target = base.read_slot(slot);
            if target.offset() >= self.young_start {
                let copy = self.evacuate(target);
                base.write_slot(slot, copy);
                if IN_OLD && copy.offset() >= self.young_start {
                    self.remembered.insert(slot);
                }
            }
        }
    }

    /// Updates the remembered slots, and returns their number. Slots and their targets lie all over the
    /// heap, so they are fetched in batches, in which the cache misses overlap.
    #[inline(never)]
    unsafe fn scan_remembered(&mut self, old: Range<usize>) -> usize {
        let (base, remembered) = (self.objects.base, self.remembered);
        let (mut batch, mut count) = ([0; BATCH], 0);
        // SAFETY: a remembered slot is a reference field, and comes only once.
        unsafe {
            let mut update_all = |slots: &[usize]| {
                slots.iter().for_each(|&slot| base.prefetch(base.read_slot(slot).offset()));
                slots.iter().for_each(|&slot| self.update::<true>(slot));
            };
            remembered.drain(old, |slot| {
                base.prefetch(slot);
                batch[count % BATCH] = slot;
                count += 1;
                if count.is_multiple_of(BATCH) {
                    update_all(&batch);
                }
            });
            update_all(&batch[..count % BATCH]);
        }
        count
    }

    #[inline(never)]
    unsafe fn scan_copies(&mut self, mut survivor: usize, mut promoted: usize) {
        while survivor < self.survivor_top || promoted < self.old_top {
            // SAFETY: copies lie back to back below each top.
            unsafe {
                while survivor < self.survivor_top {
                    survivor += self.scan::<false>(survivor);
                }
                while promoted < self.old_top {
                    promoted += self.scan::<true>(promoted);
                }
            }
        }
    }

    /// Updates the fields of a copy, and returns its size.
    #[inline(always)]
    unsafe fn scan<const IN_OLD: bool>(&mut self, copy: usize) -> usize {
        let base = self.objects.base;
        // SAFETY: `copy` is a whole object.
        unsafe {
            let (layout, size) = self.objects.describe(copy);
            layout.for_each_strong_slot(
                base,
                copy,
                #[inline(always)]
                |slot| self.update::<IN_OLD>(slot),
            );
            if let Some(weak) = layout.weak {
                self.discover(copy, copy + weak.offset as usize, weak.soft);
            }
            size
        }
    }

    #[cold]
    unsafe fn discover(&mut self, holder: usize, slot: usize, soft: bool) {
        // SAFETY: `slot` is the weak field of a copy.
        unsafe {
            match (soft, holder < self.young_start) {
                (true, true) => self.update::<true>(slot),
                (true, false) => self.update::<false>(slot),
                _ if self.objects.base.read_slot(slot).offset() >= self.young_start => {
                    self.weak_holders.push(Ref::at(holder));
                }
                _ => {}
            }
        }
    }

    /// Updates or clears each discovered weak field, and returns the holders of the cleared ones.
    unsafe fn settle_weak_fields(&mut self) -> Vec<Ref> {
        let base = self.objects.base;
        let mut holders = std::mem::take(&mut self.weak_holders);
        holders.retain(|holder| {
            // SAFETY: each holder is a copy whose weak field still points to an original.
            unsafe {
                let (layout, _) = self.objects.describe(holder.offset());
                let Some(slot) = layout.weak_slot(holder.offset()) else { return false };
                let referent = survivor_of(base, base.read_slot(slot));
                base.write_slot(slot, referent);
                if slot < self.young_start && referent.offset() >= self.young_start {
                    self.remembered.insert(slot);
                }
                referent.is_null()
            }
        });
        holders
    }
}
