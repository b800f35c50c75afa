//! What each kind of cell does.

pub(super) mod arithmetic;
pub(super) mod arrays;
pub(super) mod calls;
pub(super) mod control;
pub(super) mod counts;
pub(super) mod objects;
pub(super) mod operands;
pub(super) mod statics;
pub(super) mod threads;
pub(super) mod tracing;
