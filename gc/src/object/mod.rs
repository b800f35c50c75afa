//! What an object looks like in memory.
//!
//! Inside this crate a place in the heap is a `usize`: its distance in bytes from the heap's base.

mod base;
mod header;
mod layout;
mod reference;
mod shape;

pub use base::{HeapBase, prefetch};
pub(crate) use header::Header;
pub use header::{ARRAY_LENGTH_OFFSET, CONTENDED, FIELDS_OFFSET, LOCKED};
pub(crate) use layout::{Layout, Objects, layouts};
pub use reference::Ref;
pub use shape::{Element, Shape, ShapeId, WeakField};
