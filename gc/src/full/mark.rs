//! Marking, with a stack of fixed size.
//!
//! An object's first word is marked when it is found, and the rest when it is scanned. When the stack is
//! full, its older half moves to the remembered set, which has a bit for every address and is idle now.

use super::MarkBitmap;
use crate::reference::Ref;
use crate::remembered::RememberedSet;
use crate::roots::Roots;
use crate::shape::Objects;
use crate::spaces::Spaces;

const STACK_CAPACITY: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) struct MarkOptions {
    /// Whether a young collection has just failed, leaving forwarding headers behind.
    pub(crate) half_forwarded: bool,
    pub(crate) clear_soft: bool,
}

pub(crate) struct Marked {
    /// Live bytes.
    pub(crate) live: usize,
    /// The objects whose weak field was cleared.
    pub(crate) cleared: Vec<Ref>,
    /// Whether clearing soft fields could free more.
    pub(crate) kept_soft: bool,
    /// References from here up may point to an original that has a copy. Only weak roots still do.
    pub(super) forwarded_from: usize,
}

/// Marks all that is reachable, clears the weak fields that point elsewhere, and empties the remembered set.
///
/// # Safety
/// The world is stopped and the mark bitmap is clear.
pub(crate) unsafe fn mark(
    objects: Objects<'_>,
    spaces: &Spaces,
    roots: &mut Roots<'_>,
    options: MarkOptions,
) -> Marked {
    let geometry = spaces.geometry;
    let mut marker = Marker {
        objects,
        bitmap: spaces.memory.mark_bitmap(),
        stack: Vec::with_capacity(STACK_CAPACITY),
        overflow: spaces.memory.remembered_set(),
        overflowed: false,
        forwarded_from: if options.half_forwarded { geometry.eden.start } else { usize::MAX },
        clear_soft: options.clear_soft,
        kept_soft: false,
        weak_holders: Vec::new(),
        live: 0,
    };
    // SAFETY: the caller's promise; roots hold current references, and the overflow set only marked objects.
    unsafe {
        marker.overflow.drain(geometry.old.objects(), |_| {});
        roots.visit_strong(&mut |root| {
            *root = resolve(objects, marker.forwarded_from, *root);
            if !root.is_null() && marker.bitmap.mark_word(root.offset()) {
                marker.trace(root.offset());
            }
        });
        while std::mem::take(&mut marker.overflowed) {
            for space in geometry.all() {
                marker.overflow.drain(space.objects(), |object| marker.trace(object));
            }
        }
        let cleared = marker.clear_weak_fields();
        Marked {
            live: marker.live,
            cleared,
            kept_soft: marker.kept_soft,
            forwarded_from: marker.forwarded_from,
        }
    }
}

/// The copy that a failed young collection made of `object`, or else `object`.
#[inline(always)]
pub(super) unsafe fn resolve(objects: Objects<'_>, forwarded_from: usize, object: Ref) -> Ref {
    if object.offset() < forwarded_from {
        return object;
    }
    // SAFETY: the caller gives a reference to an object, and the world is stopped.
    unsafe { objects.base.read_header(object.offset()) }.forwardee().unwrap_or(object)
}

/// Its unsafe methods rely on the promise made to [`mark`].
struct Marker<'a> {
    objects: Objects<'a>,
    bitmap: MarkBitmap,
    stack: Vec<Ref>,
    overflow: RememberedSet,
    overflowed: bool,
    forwarded_from: usize,
    clear_soft: bool,
    kept_soft: bool,
    weak_holders: Vec<Ref>,
    live: usize,
}

impl Marker<'_> {
    /// Scans a newly found object and whatever it leads to.
    #[inline(never)]
    unsafe fn trace(&mut self, mut object: usize) {
        let (objects, bitmap) = (self.objects, self.bitmap);
        loop {
            // SAFETY: only references to objects that are not forwarded are pushed.
            unsafe {
                let (layout, size) = objects.describe(object);
                bitmap.mark_object(object, size);
                self.live += size;
                layout.for_each_strong_slot(
                    objects.base,
                    object,
                    #[inline(always)]
                    |slot| self.follow(slot),
                );
                if let Some(weak) = layout.weak {
                    self.discover(object, object + weak.offset as usize, weak.soft);
                }
            }
            let Some(next) = self.stack.pop() else { return };
            object = next.offset();
        }
    }

    /// Reads a slot, first pointing it at the copy if its object has one.
    #[inline(always)]
    unsafe fn read(&self, slot: usize) -> Ref {
        // SAFETY: `slot` is a reference field of a live object.
        unsafe {
            let mut target = self.objects.base.read_slot(slot);
            if target.offset() >= self.forwarded_from {
                target = resolve(self.objects, self.forwarded_from, target);
                self.objects.base.write_slot(slot, target);
            }
            target
        }
    }

    #[inline(always)]
    unsafe fn follow(&mut self, slot: usize) {
        // SAFETY: `slot` is a reference field of a live object.
        unsafe {
            let target = self.read(slot);
            if !target.is_null() && self.bitmap.mark_word(target.offset()) {
                if self.stack.len() == self.stack.capacity() {
                    self.spill();
                }
                self.objects.base.prefetch(target.offset());
                self.stack.push(target);
            }
        }
    }

    #[cold]
    unsafe fn spill(&mut self) {
        self.overflowed = true;
        for object in self.stack.drain(..STACK_CAPACITY / 2) {
            // SAFETY: the heap is committed wherever an object is.
            unsafe { self.overflow.insert(object.offset()) };
        }
    }

    #[cold]
    unsafe fn discover(&mut self, holder: usize, slot: usize, soft: bool) {
        // SAFETY: `slot` is the weak field of a live object.
        unsafe {
            if self.read(slot).is_null() {
            } else if soft && !self.clear_soft {
                self.kept_soft = true;
                self.follow(slot);
            } else {
                self.weak_holders.push(Ref::at(holder));
            }
        }
    }

    unsafe fn clear_weak_fields(&mut self) -> Vec<Ref> {
        let base = self.objects.base;
        let mut holders = std::mem::take(&mut self.weak_holders);
        holders.retain(|holder| {
            // SAFETY: each holder is live, and its weak field is resolved and not null.
            unsafe {
                let (layout, _) = self.objects.describe(holder.offset());
                let dead = |&slot: &usize| !self.bitmap.is_marked(base.read_slot(slot).offset());
                layout
                    .weak_slot(holder.offset())
                    .filter(dead)
                    .map(|slot| base.write_slot(slot, Ref::NULL))
                    .is_some()
            }
        });
        holders
    }
}
