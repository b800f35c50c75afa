//! The system calls. Those that the allocator uses do not allocate.

mod c_malloc;
#[cfg(feature = "detail")]
mod code;
mod file;
mod loader;
mod local;
mod memory;
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
mod next_malloc;
mod process;
#[cfg(feature = "attach")]
mod socket;
mod thread;
mod usage;

pub use c_malloc::return_free_pages;
pub(crate) use c_malloc::{limit_arenas, limit_free_arena_top};
#[cfg(feature = "detail")]
pub(crate) use code::*;
pub(crate) use file::*;
pub(crate) use loader::settle_in;
pub(crate) use local::zeroed_thread_local;
pub use memory::page_size;
pub(crate) use memory::*;
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
pub(crate) use next_malloc::*;
pub(crate) use process::*;
#[cfg(feature = "attach")]
pub(crate) use socket::*;
pub(crate) use thread::*;
pub(crate) use usage::*;
pub use usage::{address_space_limit, cgroup_limit};
