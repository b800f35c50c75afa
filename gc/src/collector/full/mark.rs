//! Marking, with a stack of fixed size.
//!
//! An object's first word is marked when it is found, and the rest when it is scanned. When the stack is
//! full, its older half moves to the remembered set, which has a bit for every address and is idle now.

use crate::collector::roots::Roots;
use crate::memory::{MarkBitmap, RememberedSet, Spaces};
use crate::object::{Objects, Ref};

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
    /// After a failed young collection, objects from here up may have been copied. Marking has pointed every
    /// reference at the copy, except for the weak roots.
    pub(super) forwarded_from: usize,
}

/// Marks all that is reachable, clears the weak fields that point elsewhere, and empties the remembered set.
///
/// # Safety
/// The world is stopped and the mark bitmap is clear.
pub(crate) unsafe fn mark(
    objects: Objects<'_>,
    spaces: &Spaces,
    roots: &mut dyn Roots,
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
    // SAFETY: the world is stopped and every space is committed. Each root is null or current, and is
    // resolved before it is traced. The overflow set is emptied first, so it gives back only objects that
    // were spilled.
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
///
/// # Safety
/// The world is stopped, and `object` is null or refers to an object.
#[inline(always)]
pub(super) unsafe fn resolve(objects: Objects<'_>, forwarded_from: usize, object: Ref) -> Ref {
    if object.offset() < forwarded_from {
        return object;
    }
    // SAFETY: the world is stopped, and `object` lies in a young space, so it is not null and has a header.
    unsafe { objects.base.read_header(object.offset()) }.forwardee().unwrap_or(object)
}

/// One marking under way. It exists only inside [`mark`], so the world is stopped.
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
    ///
    /// # Safety
    /// `object` is an object that is not forwarded.
    #[inline(never)]
    unsafe fn trace(&mut self, mut object: usize) {
        let (objects, bitmap) = (self.objects, self.bitmap);
        loop {
            // SAFETY: every object is resolved before it is pushed or traced, so its header is an ordinary
            // one.
            unsafe {
                let (layout, size) = objects.describe(object);
                bitmap.mark_object(object, size);
                self.live += size;
                layout.for_each_strong_field(
                    objects.base,
                    object,
                    #[inline(always)]
                    |field| self.follow(field),
                );
                if let Some(weak) = layout.weak {
                    self.discover(object, object + weak.offset as usize, weak.soft);
                }
            }
            let Some(next) = self.stack.pop() else { return };
            object = next.offset();
        }
    }

    /// Reads a field, first pointing it at the copy if its object has one.
    ///
    /// # Safety
    /// `field` is a reference field of a live object.
    #[inline(always)]
    unsafe fn read(&self, field: usize) -> Ref {
        // SAFETY: the field is inside a live object, so it is committed and holds null or a reference to an
        // object.
        unsafe {
            let mut target = self.objects.base.read_reference(field);
            if target.offset() >= self.forwarded_from {
                target = resolve(self.objects, self.forwarded_from, target);
                self.objects.base.write_reference(field, target);
            }
            target
        }
    }

    /// Pushes the field's target, unless it has been found before.
    ///
    /// # Safety
    /// `field` is a reference field of a live object.
    #[inline(always)]
    unsafe fn follow(&mut self, field: usize) {
        // SAFETY: the field is inside a live object, and a target that is not null lies in a committed space.
        unsafe {
            let target = self.read(field);
            if !target.is_null() && self.bitmap.mark_word(target.offset()) {
                if self.stack.len() == self.stack.capacity() {
                    self.spill();
                }
                self.objects.base.prefetch(target.offset());
                self.stack.push(target);
            }
        }
    }

    /// Moves the older half of the stack to the overflow set.
    ///
    /// # Safety
    /// The stack holds only references to objects.
    #[cold]
    unsafe fn spill(&mut self) {
        self.overflowed = true;
        for object in self.stack.drain(..STACK_CAPACITY / 2) {
            // SAFETY: the heap is committed wherever an object is.
            unsafe { self.overflow.insert(object.offset()) };
        }
    }

    /// Follows a soft field that is to be kept, and keeps any other for later.
    ///
    /// # Safety
    /// `field` is the weak field of the live object `holder`.
    #[cold]
    unsafe fn discover(&mut self, holder: usize, field: usize, soft: bool) {
        // SAFETY: the field is inside a live object, and holds a reference like any other.
        unsafe {
            if self.read(field).is_null() {
            } else if soft && !self.clear_soft {
                self.kept_soft = true;
                self.follow(field);
            } else {
                self.weak_holders.push(Ref::at(holder));
            }
        }
    }

    /// Clears the weak fields whose targets are unmarked, and returns their holders.
    ///
    /// # Safety
    /// Marking is complete.
    unsafe fn clear_weak_fields(&mut self) -> Vec<Ref> {
        let base = self.objects.base;
        let mut holders = std::mem::take(&mut self.weak_holders);
        holders.retain(|holder| {
            // SAFETY: each holder is live, and its weak field is resolved and not null.
            unsafe {
                let (layout, _) = self.objects.describe(holder.offset());
                let dead = |&field: &usize| !self.bitmap.is_marked(base.read_reference(field).offset());
                layout
                    .weak_field(holder.offset())
                    .filter(dead)
                    .map(|field| base.write_reference(field, Ref::NULL))
                    .is_some()
            }
        });
        holders
    }
}
