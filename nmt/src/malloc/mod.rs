//! The allocator wrapper, the interposer of C's `malloc`, and the guards that they put around blocks.

pub(crate) mod guard;
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
pub mod interposer;
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
mod lane;
pub(crate) mod preinit;
mod raw_block;
mod start;
mod tracking;
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
pub(crate) mod trailer;

pub use raw_block::RawBlock;
pub(crate) use start::parse_interval;
pub use start::{is_sampling_requested, set_level};
pub use tracking::Tracking;
