//! Sliding the marked objects together, in their order.
//!
//! Workers take regions in address order. A region's fields are first updated in place, which is most of the
//! work and depends on no other region. Its objects then move, once the regions that they land on have moved.

use super::mark::{Marked, resolve};
use super::regions::{Regions, Straddler};
use crate::bytes::{WORD, round_down};
use crate::collector::roots::Roots;
use crate::collector::workers::{Turns, Workers};
use crate::memory::{Geometry, HUGE_PAGE, MarkBitmap, Space, Spaces};
use crate::object::{Objects, Ref};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

pub(crate) struct Compacted {
    /// Whether everything is now in the old space, which may then reach into where the young ones were.
    /// If not, the system refused the memory, and each space was compacted on its own.
    pub(crate) all_old: bool,
    /// Live bytes.
    pub(crate) live: usize,
    /// Live bytes that were young.
    pub(crate) young_live: usize,
    /// The objects whose weak field was cleared, by region: one list would need room twice over as it grows.
    pub(crate) cleared: Vec<Vec<Ref>>,
}

/// Moves the marked objects, updates every reference to them, clears the weak ones to anything else, sets the
/// spaces' tops and clears the marks.
///
/// # Safety
/// The world has been stopped since `marked` was made.
pub(crate) unsafe fn slide(
    objects: Objects<'_>,
    spaces: &mut Spaces,
    roots: &mut dyn Roots,
    workers: &mut Workers,
    marked: &Marked,
) -> Compacted {
    let (sources, bitmap) = (spaces.geometry.all(), spaces.memory.mark_bitmap());
    // SAFETY: no thread has run since marking, so the marks cover exactly the live objects, and `plan` commits
    // their destinations.
    unsafe {
        let mut compacted = plan(spaces);
        let slider = Slider { objects, bitmap, first_moved: bitmap.find::<false>(sources[0].objects()) };
        roots.visit_strong(&mut |root| *root = slider.destination(*root));
        roots.visit_weak(&mut |root| {
            *root = slider.survivor_of(resolve(objects, marked.forwarded_from, *root))
        });

        let (regions, turns, all_cleared) = (&marked.regions, Turns::default(), Mutex::new(Vec::new()));
        workers.divide(compacted.live, || {
            turns.take_part(regions.count(), |number| {
                let mut cleared = Vec::new();
                slider.update_region(regions, regions.get(number), &mut cleared);
                if !cleared.is_empty() {
                    cleared.shrink_to_fit();
                    all_cleared.lock().unwrap_or_else(PoisonError::into_inner).push(cleared);
                }
                slider.move_region(regions.get(number), |end| {
                    turns.wait_for_all_below(number.min(regions.count_below(end)));
                });
            });
        });
        compacted.cleared = all_cleared.into_inner().unwrap_or_else(PoisonError::into_inner);
        for space in sources {
            bitmap.clear(space.objects());
        }
        compacted
    }
}

/// Assigns the destinations, commits them, and gives the spaces the tops that they will have.
///
/// # Safety
/// The world is stopped, and marking is complete.
unsafe fn plan(spaces: &mut Spaces) -> Compacted {
    let (sources, bitmap) = (spaces.geometry.all(), spaces.memory.mark_bitmap());
    // SAFETY: the world is stopped, and each range is part of a committed space.
    let assign = |start: usize, space: &Space| unsafe { bitmap.assign_destinations(space.objects(), start) };
    let old_top = assign(WORD, &sources[0]);
    let top = sources[1..].iter().fold(old_top, assign);

    let [old, eden, lower, upper] = sources.map(|space| space.committed());
    let all_old = spaces.memory.commit_exactly(&[0..top, old, eden, lower, upper]).is_ok();
    spaces.was_refused = !all_old;
    spaces.memory.advise_huge_pages(sources[0].end..round_down(top - WORD, HUGE_PAGE));

    let Geometry { old, eden, from, to } = &mut spaces.geometry;
    old.top = if all_old { top } else { old_top };
    for space in [eden, from, to] {
        space.top = if all_old { space.start } else { assign(space.start, space) };
    }
    Compacted { all_old, live: top - WORD, young_live: top - old_top, cleared: Vec::new() }
}

/// It exists only inside [`slide`], after destinations have been assigned. No worker writes the bitmap then.
#[derive(Clone, Copy)]
struct Slider<'a> {
    objects: Objects<'a>,
    bitmap: MarkBitmap,
    /// Everything below is live and stays where it is, as does null.
    first_moved: usize,
}

impl Slider<'_> {
    /// # Safety
    /// `object` is null or marked.
    #[inline(always)]
    unsafe fn destination(self, object: Ref) -> Ref {
        // SAFETY: null lies below `first_moved`, so this is a marked object, whose block has a destination.
        if object.offset() < self.first_moved { object } else { unsafe { self.bitmap.destination(object) } }
    }

    /// The destination of an object, or null if it has died.
    ///
    /// # Safety
    /// `object` is null or an object.
    unsafe fn survivor_of(self, object: Ref) -> Ref {
        // SAFETY: an object lies in a committed space.
        unsafe {
            let is_live = !object.is_null() && self.bitmap.is_marked(object.offset());
            if is_live { self.destination(object) } else { Ref::NULL }
        }
    }

    /// The first run of marked words from `start` on, within a region. It is empty if there is none.
    ///
    /// # Safety
    /// `start..end` is part of a space.
    #[inline(always)]
    unsafe fn next_run(self, start: usize, end: usize) -> Range<usize> {
        // SAFETY: the spaces are committed.
        unsafe {
            let start = self.bitmap.find::<true>(start..end);
            start..self.bitmap.find::<false>(start..end)
        }
    }

    /// Points the region's fields at their destinations.
    ///
    /// # Safety
    /// The region is this worker's, and has been neither updated nor moved.
    #[inline(never)]
    unsafe fn update_region(self, regions: &Regions, region: Range<usize>, cleared: &mut Vec<Ref>) {
        let [first, last] = [region.start, region.end].map(|edge| regions.straddler_at(edge));
        let mut object = first.map_or(region.start, |first| first.end);
        let end = last.map_or(region.end, |last| last.start);
        // SAFETY: nothing overwrites a region before it has moved. Between the straddlers, a run of marks is a
        // run of whole objects.
        unsafe {
            for straddler in first.into_iter().chain(last.filter(|last| last.start >= region.start)) {
                self.update_part(straddler, &region, cleared);
            }
            while object < end {
                let run = self.next_run(object, end);
                object = run.start;
                while object < run.end {
                    let (layout, size) = self.objects.describe(object);
                    layout.for_each_strong_field(
                        self.objects.base,
                        object,
                        #[inline(always)]
                        |field| self.update(field),
                    );
                    if let Some(field) = layout.weak_field(object) {
                        self.update_weak(object, field, cleared);
                    }
                    object += size;
                }
            }
        }
    }

    /// Updates those fields of an object that lie in the region.
    ///
    /// # Safety
    /// As for [`Self::update_region`].
    #[inline(always)]
    unsafe fn update_part(self, straddler: &Straddler, region: &Range<usize>, cleared: &mut Vec<Ref>) {
        let &Straddler { start, shape, ref elements, .. } = straddler;
        // SAFETY: the shape is the object's, and only fields inside the region are touched.
        unsafe {
            let layout = self.objects.layout(shape);
            let elements = elements.start.max(region.start)..elements.end.min(region.end);
            let fields = layout.references.iter().map(|&offset| start + offset as usize);
            fields.filter(|field| region.contains(field)).for_each(|field| self.update(field));
            for field in elements.step_by(Ref::SIZE) {
                self.update(field);
            }
            if let Some(field) = layout.weak_field(start).filter(|field| region.contains(field)) {
                self.update_weak(start, field, cleared);
            }
        }
    }

    /// # Safety
    /// `field` is a strong field of a marked object in this worker's region, and has not been updated.
    #[inline(always)]
    unsafe fn update(self, field: usize) {
        // SAFETY: whatever a marked object holds strongly is marked too.
        unsafe {
            let target = self.objects.base.read_reference(field);
            if target.offset() >= self.first_moved {
                self.objects.base.write_reference(field, self.bitmap.destination(target));
            }
        }
    }

    /// # Safety
    /// `field` is the weak field of the marked object `holder`, in this worker's region, and has not been updated.
    #[cold]
    unsafe fn update_weak(self, holder: usize, field: usize, cleared: &mut Vec<Ref>) {
        // SAFETY: marking has resolved the field, so it holds null or an object.
        unsafe {
            let referent = self.objects.base.read_reference(field);
            let survivor = self.survivor_of(referent);
            self.objects.base.write_reference(field, survivor);
            if survivor.is_null() && !referent.is_null() {
                cleared.push(self.destination(Ref::at(holder)));
            }
        }
    }

    /// Moves the region's marked words. It first calls `vacate` with a place by which they will end.
    ///
    /// # Safety
    /// The region is this worker's and has been updated. When `vacate` returns, every other region that starts
    /// below both that place and this region has moved.
    #[inline(never)]
    unsafe fn move_region(self, region: Range<usize>, vacate: impl FnOnce(usize)) {
        // SAFETY: words move only down and in address order, onto what has moved already or is dead.
        unsafe {
            let mut run = self.next_run(region.start.max(self.first_moved), region.end);
            if run.is_empty() {
                return;
            }
            let mut to = self.destination(Ref::at(run.start)).offset();
            vacate(to + (region.end - run.start));
            while !run.is_empty() {
                self.objects.base.move_object(run.start, to, run.len());
                to += run.len();
                run = self.next_run(run.end, region.end);
            }
        }
    }
}
