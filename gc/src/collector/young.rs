//! The young collection: copies what is reachable out of eden and the occupied survivor space.
//!
//! The copies themselves are the queue of objects still to scan (Cheney's algorithm), so there is no work
//! list, whatever the shape of the graph.
//!
//! If the old space cannot take an object, copying stops and the heap is left half forwarded. A full
//! collection must follow at once; its marker follows the forwarding headers.

use super::roots::Roots;
use crate::memory::{RememberedSet, Spaces};
use crate::object::{Header, HeapBase, Objects, Ref};
use std::ops::Range;

/// The most young collections that an object survives before it is promoted.
pub(crate) const MAX_TENURING_AGE: usize = 7;

/// How many remembered fields are fetched at a time.
const BATCH: usize = 64;

/// What a young collection did.
pub(crate) struct Survival {
    /// Bytes copied, to either space.
    pub(crate) copied: usize,
    pub(crate) promoted: usize,
    /// Roots and remembered fields visited.
    pub(crate) references: usize,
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
/// The world is stopped, `spaces.geometry.to` is empty, and every old-to-young field is remembered.
pub(crate) unsafe fn collect(
    objects: Objects<'_>,
    spaces: &mut Spaces,
    roots: &mut dyn Roots,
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
    let mut references = 0;
    // SAFETY: roots and remembered fields are each shown once, so those that point into the young spaces
    // still point to originals. Copies are placed from the two tops given here.
    unsafe {
        roots.visit_strong(&mut |root| {
            references += 1;
            if root.offset() >= before.eden.start {
                *root = scavenger.evacuate(*root);
            }
        });
        references += scavenger.scan_remembered(before.old.objects());
        scavenger.scan_copies(before.to.top, before.old.top);
    }
    scavenger.spaces.geometry.to.top = scavenger.survivor_top;
    scavenger.spaces.geometry.old.top = scavenger.old_top;
    if scavenger.failed {
        return Err(PromotionFailed);
    }

    // SAFETY: copying is complete, so a young object without a forwarding header is dead. Weak roots have not
    // been updated yet, and so point to originals.
    let cleared = unsafe {
        roots.visit_weak(&mut |root| {
            references += 1;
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
        references,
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

/// The copy of `object`, or null if it has died.
///
/// # Safety
/// The world is stopped, copying is complete, and `object` is an original.
unsafe fn survivor_of(base: HeapBase, object: Ref) -> Ref {
    // SAFETY: the world is stopped, and an original's header stays readable until its space is reused.
    unsafe { base.read_header(object.offset()) }.forwardee().unwrap_or(Ref::NULL)
}

/// One young collection under way. It exists only inside [`collect`], so the world is stopped.
///
/// An *original* is an object in eden or in the survivor space that is being emptied. A field must be
/// updated only once: a second time would take the copy that it then points to for an original.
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
    ///
    /// # Safety
    /// `object` is an original.
    #[inline(always)]
    unsafe fn evacuate(&mut self, object: Ref) -> Ref {
        let (base, from) = (self.objects.base, object.offset());
        // SAFETY: `object` is an original, whose header is either ordinary or forwarding. The room for its
        // copy is committed and unused, since it lies between a space's top and its end.
        unsafe {
            let mut header = base.read_header(from);
            if let Some(copy) = header.forwardee() {
                return copy;
            }
            let layout = self.objects.layout(header.shape());
            let size = layout.size_of(base, from);
            for &offset in &layout.references {
                base.prefetch(base.read_reference(from + offset as usize).offset());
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

    /// Points a field at the copy of its target, if that is young.
    ///
    /// # Safety
    /// `field` is a reference field that has not been updated, in the old space exactly if `IN_OLD`.
    #[inline(always)]
    unsafe fn update<const IN_OLD: bool>(&mut self, field: usize) {
        let base = self.objects.base;
        // SAFETY: the field is inside an object and has not been updated yet, so a young target is an
        // original.
        unsafe {
            let target = base.read_reference(field);
            if target.offset() >= self.young_start {
                let copy = self.evacuate(target);
                base.write_reference(field, copy);
                if IN_OLD && copy.offset() >= self.young_start {
                    self.remembered.insert(field);
                }
            }
        }
    }

    /// Updates the remembered fields, and returns their number. Fields and their targets lie all over the
    /// heap, so they are fetched in batches, in which the cache misses overlap.
    ///
    /// # Safety
    /// `old` is the old space as the collection found it, and this is the first call.
    #[inline(never)]
    unsafe fn scan_remembered(&mut self, old: Range<usize>) -> usize {
        let (base, remembered) = (self.objects.base, self.remembered);
        let (mut batch, mut count) = ([0; BATCH], 0);
        // SAFETY: only reference fields of old objects are remembered, and `drain` gives each once.
        unsafe {
            let mut update_all = |fields: &[usize]| {
                fields.iter().for_each(|&field| base.prefetch(base.read_reference(field).offset()));
                fields.iter().for_each(|&field| self.update::<true>(field));
            };
            remembered.drain(old, |field| {
                base.prefetch(field);
                batch[count % BATCH] = field;
                count += 1;
                if count.is_multiple_of(BATCH) {
                    update_all(&batch);
                }
            });
            update_all(&batch[..count % BATCH]);
        }
        count
    }

    /// Scans copies, which makes more, until none is left.
    ///
    /// # Safety
    /// The arguments are the places of the first copy in each space, and no copy has been scanned.
    #[inline(never)]
    unsafe fn scan_copies(&mut self, mut survivor: usize, mut promoted: usize) {
        while survivor < self.survivor_top || promoted < self.old_top {
            // SAFETY: copies lie back to back below each top, and each cursor passes a copy once.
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
    ///
    /// # Safety
    /// `copy` is a copy that has not been scanned, in the old space exactly if `IN_OLD`.
    #[inline(always)]
    unsafe fn scan<const IN_OLD: bool>(&mut self, copy: usize) -> usize {
        let base = self.objects.base;
        // SAFETY: `copy` is a whole object with an ordinary header, and none of its fields has been updated.
        unsafe {
            let (layout, size) = self.objects.describe(copy);
            layout.for_each_strong_field(
                base,
                copy,
                #[inline(always)]
                |field| self.update::<IN_OLD>(field),
            );
            if let Some(weak) = layout.weak {
                self.discover(copy, copy + weak.offset as usize, weak.soft);
            }
            size
        }
    }

    /// Follows a soft field like a strong one, and keeps a weak one for later.
    ///
    /// # Safety
    /// `field` is the weak field of the copy `holder`, and has not been updated.
    #[cold]
    unsafe fn discover(&mut self, holder: usize, field: usize, soft: bool) {
        // SAFETY: `field` is the weak field of a copy, and this is its only visit.
        unsafe {
            match (soft, holder < self.young_start) {
                (true, true) => self.update::<true>(field),
                (true, false) => self.update::<false>(field),
                _ if self.objects.base.read_reference(field).offset() >= self.young_start => {
                    self.weak_holders.push(Ref::at(holder));
                }
                _ => {}
            }
        }
    }

    /// Updates or clears each discovered weak field, and returns the holders of the cleared ones.
    ///
    /// # Safety
    /// Copying is complete.
    unsafe fn settle_weak_fields(&mut self) -> Vec<Ref> {
        let base = self.objects.base;
        let mut holders = std::mem::take(&mut self.weak_holders);
        holders.retain(|holder| {
            // SAFETY: each holder is a copy whose weak field still points to an original.
            unsafe {
                let (layout, _) = self.objects.describe(holder.offset());
                let Some(field) = layout.weak_field(holder.offset()) else { return false };
                let referent = survivor_of(base, base.read_reference(field));
                base.write_reference(field, referent);
                if field < self.young_start && referent.offset() >= self.young_start {
                    self.remembered.insert(field);
                }
                referent.is_null()
            }
        });
        holders
    }
}
