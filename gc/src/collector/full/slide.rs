//! Sliding the marked objects together, in their order.

use super::mark::{Marked, resolve};
use crate::bytes::{WORD, round_down};
use crate::collector::roots::Roots;
use crate::memory::{Geometry, HUGE_PAGE, MarkBitmap, Space, Spaces};
use crate::object::{Objects, Ref};
use std::ops::Range;

pub(crate) struct Compacted {
    /// Whether everything is now in the old space, which may then reach into where the young ones were.
    /// If not, the system refused the memory, and each space was compacted on its own.
    pub(crate) all_old: bool,
    /// Live bytes that were young.
    pub(crate) young_live: usize,
}

/// Moves the marked objects, updates every reference to them, sets the spaces' tops and clears the marks.
///
/// # Safety
/// The world has been stopped since `marked` was made.
pub(crate) unsafe fn slide(
    objects: Objects<'_>,
    spaces: &mut Spaces,
    roots: &mut dyn Roots,
    marked: &mut Marked,
) -> Compacted {
    let sources = spaces.geometry.all();
    let [old, eden, lower, upper] = sources.map(|space| space.committed());
    let all_old = spaces.memory.commit_exactly(&[0..WORD + marked.live, old, eden, lower, upper]).is_ok();
    spaces.was_refused = !all_old;
    spaces.memory.advise_huge_pages(sources[0].end..round_down(marked.live, HUGE_PAGE));
    let bitmap = spaces.memory.mark_bitmap();

    // SAFETY: no thread has run since marking, so the marks cover exactly the live objects. Destinations are
    // committed: each space is its own, or else `commit_exactly` has just succeeded. Objects move only down
    // and in address order, so none is overwritten before it has moved.
    unsafe {
        let Geometry { old, eden, from, to } = &mut spaces.geometry;
        old.top = bitmap.assign_destinations(old.objects(), WORD);
        let young_live = marked.live - old.used();
        let mut young: [&mut Space; 3] = [eden, from, to];
        young.sort_unstable_by_key(|space| space.start);
        for space in young {
            if all_old {
                old.top = bitmap.assign_destinations(space.objects(), old.top);
                space.top = space.start;
            } else {
                space.top = bitmap.assign_destinations(space.objects(), space.start);
            }
        }

        let slider = Slider { objects, bitmap, first_moved: bitmap.find::<false>(sources[0].objects()) };
        roots.visit_strong(&mut |root| *root = slider.destination(*root));
        roots.visit_weak(&mut |root| {
            let object = resolve(objects, marked.forwarded_from, *root);
            let live = !object.is_null() && bitmap.is_marked(object.offset());
            *root = if live { slider.destination(object) } else { Ref::NULL };
        });
        for holder in &mut marked.cleared {
            *holder = slider.destination(*holder);
        }
        for space in sources {
            slider.slide_space(space.objects());
        }
        for space in sources {
            bitmap.clear(space.objects());
        }
        Compacted { all_old, young_live }
    }
}

#[derive(Clone, Copy)]
struct Slider<'a> {
    objects: Objects<'a>,
    bitmap: MarkBitmap,
    /// Everything below stays where it is, as does null.
    first_moved: usize,
}

impl Slider<'_> {
    /// # Safety
    /// `object` is null or marked, and destinations have been assigned.
    #[inline(always)]
    unsafe fn destination(self, object: Ref) -> Ref {
        // SAFETY: null lies below `first_moved`, so this is a marked object, whose block has a destination.
        if object.offset() < self.first_moved { object } else { unsafe { self.bitmap.destination(object) } }
    }

    /// # Safety
    /// Destinations have been assigned, and every space below this one has been slid.
    #[inline(never)]
    unsafe fn slide_space(self, space: Range<usize>) {
        let base = self.objects.base;
        let mut next = space.start;
        // SAFETY: a run of marks is a run of whole objects, and nothing has overwritten those still ahead.
        unsafe {
            while next < space.end {
                let start = self.bitmap.find::<true>(next..space.end);
                next = self.bitmap.find::<false>(start..space.end);
                if start == next {
                    break;
                }
                let distance = start - self.destination(Ref::at(start)).offset();
                let mut object = start;
                while object < next {
                    let size = self.update_fields(object);
                    if distance != 0 {
                        base.move_object(object, object - distance, size);
                    }
                    object += size;
                }
            }
        }
    }

    /// Points the object's fields at their destinations, and returns its size.
    ///
    /// # Safety
    /// `object` is marked, and has been neither updated nor moved.
    #[inline(always)]
    unsafe fn update_fields(self, object: usize) -> usize {
        let base = self.objects.base;
        // SAFETY: the object is marked and has not moved yet, and everything that it points to is marked too.
        unsafe {
            let update = |field: usize| {
                let target = base.read_reference(field);
                if target.offset() >= self.first_moved {
                    base.write_reference(field, self.bitmap.destination(target));
                }
            };
            let (layout, size) = self.objects.describe(object);
            layout.for_each_strong_field(base, object, update);
            if let Some(field) = layout.weak_field(object) {
                update(field);
            }
            size
        }
    }
}
