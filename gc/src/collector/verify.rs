//! The heap verifier. It trusts nothing that it reads, so it reports damage instead of crashing on it.

use super::collection::Collector;
use super::roots::Roots;
use crate::memory::{Geometry, MarkBitmap, Space};
use crate::object::{Objects, Ref};

/// The first damage that the verifier found. Places are offsets from the heap's base.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Corruption(String);

/// # Safety
/// The world is stopped, every TLAB is walkable, and all arguments are of one heap.
pub(crate) unsafe fn verify(
    objects: Objects<'_>,
    collector: &Collector,
    roots: &mut dyn Roots,
) -> Result<(), Corruption> {
    let geometry = collector.spaces.geometry;
    let verifier = Verifier { objects, collector, geometry, starts: collector.spaces.memory.mark_bitmap() };
    let spaces = geometry.all();
    let outcome = (spaces.iter().try_for_each(|space| verifier.find_objects(space)))
        .and_then(|()| spaces.iter().try_for_each(|space| verifier.check_fields(space)))
        .and_then(|()| verifier.check_roots(roots));
    for space in spaces {
        // SAFETY: the world is stopped and the space committed.
        unsafe { verifier.starts.clear(space.objects()) };
    }
    outcome.map_err(Corruption)
}

/// One check under way. It exists only inside [`verify`], so the world is stopped.
struct Verifier<'a> {
    objects: Objects<'a>,
    collector: &'a Collector,
    geometry: Geometry,
    /// The mark bitmap, borrowed to hold the first word of each object.
    starts: MarkBitmap,
}

impl Verifier<'_> {
    fn find_objects(&self, space: &Space) -> Result<(), String> {
        let base = self.objects.base;
        let mut place = space.objects().start;
        while place < space.top {
            let room = space.top - place;
            // SAFETY: `place` is below the top of a committed space.
            let header = unsafe { base.read_header(place) };
            let size = match self.objects.layouts.get(header.shape().index()) {
                _ if header.forwardee().is_some() => None,
                // SAFETY: the fixed part, which holds an array's length, ends below the top of a committed
                // space.
                Some(layout) if layout.fixed_size as usize <= room => unsafe {
                    self.starts.mark_word(place, true);
                    Some(layout.size_of(base, place))
                },
                _ => header.filler_size(),
            };
            place += size.filter(|size| (1..=room).contains(size)).ok_or_else(|| {
                format!(
                    "the header {:#018x} at {place:#x} is not that of an object that fits there",
                    header.0
                )
            })?;
        }
        Ok(())
    }

    fn check_fields(&self, space: &Space) -> Result<(), String> {
        let base = self.objects.base;
        let mut next = space.objects().start;
        // SAFETY: `find_objects` has marked only whole objects with known shapes.
        unsafe {
            loop {
                let object = self.starts.find::<true>(next..space.top);
                if object == space.top {
                    return Ok(());
                }
                let (layout, size) = self.objects.describe(object);
                let mut damage = None;
                let mut check = |field| damage = damage.or_else(|| Some((field, self.problem_with(field)?)));
                layout.for_each_strong_field(base, object, &mut check);
                layout.weak_field(object).map(check);
                if let Some((field, problem)) = damage {
                    let (shape, target) =
                        (base.read_header(object).shape().index(), base.read_reference(field).offset());
                    let offset = field - object;
                    return Err(format!(
                        "field +{offset} of the object at {object:#x} (shape {shape}) points to {target:#x}, {problem}"
                    ));
                }
                next = object + size;
            }
        }
    }

    /// # Safety
    /// `field` is inside an object.
    unsafe fn problem_with(&self, field: usize) -> Option<&'static str> {
        // SAFETY: the field is inside an object, so it is committed and aligned.
        let target = unsafe { self.objects.base.read_reference(field) };
        if !self.is_null_or_object(target) {
            return Some("where no object starts");
        }
        let young_start = self.geometry.eden.start;
        let must_be_remembered =
            self.collector.generational && field < young_start && target.offset() >= young_start;
        // SAFETY: the field is committed, so its part of the remembered set is too.
        let missed =
            must_be_remembered && !unsafe { self.collector.spaces.memory.remembered_set().contains(field) };
        missed.then_some("a young object, but the write barrier did not record it")
    }

    fn check_roots(&self, roots: &mut dyn Roots) -> Result<(), String> {
        let mut stray = None;
        let mut check = |root: &mut Ref| stray = stray.or((!self.is_null_or_object(*root)).then_some(*root));
        roots.visit_strong(&mut check);
        roots.visit_weak(&mut check);
        stray.map_or(Ok(()), |root| {
            Err(format!("a root points to {:#x}, where no object starts", root.offset()))
        })
    }

    fn is_null_or_object(&self, target: Ref) -> bool {
        let in_a_space =
            || self.geometry.all().iter().any(|space| space.objects().contains(&target.offset()));
        // SAFETY: the place is in a committed space.
        target.is_null() || (in_a_space() && unsafe { self.starts.is_marked(target.offset()) })
    }
}
