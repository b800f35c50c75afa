//! The system calls. Those that the allocator uses do not allocate.

#[cfg(feature = "detail")]
mod code;
mod memory;
mod process;
#[cfg(feature = "attach")]
mod socket;

#[cfg(feature = "detail")]
pub(crate) use code::*;
pub use memory::page_size;
pub(crate) use memory::*;
pub(crate) use process::*;
#[cfg(feature = "attach")]
pub(crate) use socket::*;
