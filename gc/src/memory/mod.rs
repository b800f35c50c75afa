//! The heap's address space: its spaces, its side tables, and which of their pages are committed.

mod eden;
mod mark_bitmap;
mod remembered;
mod reservation;
mod share;
mod spaces;

pub(crate) use eden::SharedEden;
pub(crate) use mark_bitmap::MarkBitmap;
pub(crate) use remembered::RememberedSet;
pub(crate) use reservation::{HUGE_PAGE, Memory};
pub(crate) use share::heap_within;
pub(crate) use spaces::{Claim, Geometry, Space, Spaces};
