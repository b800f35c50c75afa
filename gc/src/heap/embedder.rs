//! All that the heap needs from the runtime built on it.

use crate::object::{Ref, Shape};

/// The runtime's side of the heap: its shapes and its roots.
///
/// Apart from [`shapes`](Embedder::shapes), the methods are called with the world stopped, on whichever
/// thread stopped it.
///
/// # Safety
/// 1. Every reference that the runtime keeps across a safepoint, outside the heap and its handles, is
///    shown to `visit_roots` or `visit_weak_roots`, exactly once per call. A root may be null.
/// 2. The methods neither panic nor call into the heap. The visiting ones do not look inside objects.
pub unsafe trait Embedder: Send + Sync + 'static {
    /// The table that [`ShapeId`](crate::ShapeId)s index. Called once, when the heap is created.
    fn shapes(&self) -> Vec<Shape>;

    /// Shows each root that keeps its object alive. A collection may call this more than once.
    fn visit_roots(&self, visit: &mut dyn FnMut(&mut Ref));

    /// Takes the place of `visit_roots` in a young collection, and may leave out old roots: those whose bits are
    /// below `first_young`. `visit` has updated a root when it returns.
    fn visit_young_roots(&self, _first_young: u64, visit: &mut dyn FnMut(&mut Ref)) {
        self.visit_roots(visit);
    }

    /// Shows each root that does not keep its object alive. `visit` updates it, or sets it to null if the
    /// object has died. Called once per collection, and by the verifier, which changes nothing.
    fn visit_weak_roots(&self, _visit: &mut dyn FnMut(&mut Ref)) {}

    /// Reports that the weak field of `holder` has been cleared. The heap is whole again by then, and
    /// `holder` is current. A second collection may follow at once, so keep it only in a root.
    fn weak_field_cleared(&self, _holder: Ref) {}

    /// The same for many at once. Keeping this list saves a copy, of which there may be no room.
    #[doc(hidden)]
    fn weak_fields_cleared(&self, holders: Vec<Ref>) {
        holders.into_iter().for_each(|holder| self.weak_field_cleared(holder));
    }
}

/// The embedder of a heap that is used through handles alone.
pub(crate) struct ShapesOnly(pub(crate) Vec<Shape>);

// SAFETY: it keeps no references, so it has no root to show, and its methods do nothing with the heap.
unsafe impl Embedder for ShapesOnly {
    fn shapes(&self) -> Vec<Shape> {
        self.0.clone()
    }

    fn visit_roots(&self, _visit: &mut dyn FnMut(&mut Ref)) {}
}
