//! Sliding the marked objects together, in their order.

use super::MarkBitmap;
use super::mark::{Marked, resolve};
use crate::bytes::{WORD, round_down};
use crate::memory::HUGE_PAGE;
use crate::reference::Ref;
use crate::roots::Roots;
use crate::shape::Objects;
use crate::spaces::{Geometry, Space, Spaces};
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
    roots: &mut Roots<'_>,
    marked: &mut Marked,
) -> Compacted {
    let sources = spaces.geometry.all();
    let [old, eden, lower, upper] = sources.map(|space| space.committed());
    let all_old = spaces.memory.commit_exactly(&[0..WORD + marked.live, old, eden, lower, upper]).is_ok();
    spaces.was_refused = !all_old;
    spaces.memory.advise_huge_pages(sources[0].end..round_down(marked.live, HUGE_PAGE));
    let bitmap = spaces.memory.mark_bitmap();

    // SAFETY: the caller's promise. Sources are committed, and so are destinations, which never lie above.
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
    #[inline(always)]
    unsafe fn destination(self, object: Ref) -> Ref {
        // SAFETY: the caller gives null or a marked object.
        if object.offset() < self.first_moved { object } else { unsafe { self.bitmap.destination(object) } }
    }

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
    #[inline(always)]
    unsafe fn update_fields(self, object: usize) -> usize {
        let base = self.objects.base;
        // SAFETY: the object is marked, and so is everything that it points to.
        unsafe {
            let update = |slot: usize| {
                let target = base.read_slot(slot);
                if target.offset() >= self.first_moved {
                    base.write_slot(slot, self.bitmap.destination(target));
                }
            };
            let (layout, size) = self.objects.describe(object);
            layout.for_each_strong_slot(base, object, update);
            if let Some(slot) = layout.weak_slot(object) {
                update(slot);
            }
            size
        }
    }
}
