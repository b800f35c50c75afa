//! The allocator wrapper, and the guards that it puts around each block.

pub(crate) mod guard;
pub(crate) mod preinit;
mod start;
mod tracking;

pub use start::set_level;
pub use tracking::Tracking;
