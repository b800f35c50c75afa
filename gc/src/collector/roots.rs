//! Where a collection starts from.

use crate::object::Ref;

/// The references into the heap from outside it.
///
/// # Safety
/// Each call shows every root of its kind exactly once, and each root is null or current.
pub(crate) unsafe trait Roots {
    /// Shows the roots that keep their objects alive.
    fn visit_strong(&mut self, visit: &mut dyn FnMut(&mut Ref));

    /// Shows the roots that do not.
    fn visit_weak(&mut self, visit: &mut dyn FnMut(&mut Ref));
}
