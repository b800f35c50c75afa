//! Call stacks, captured as return addresses while allocating.
//!
//! A site's stack starts in the program's own code. Frames of the allocator and of the standard library's
//! containers are passed over, which takes a look at the symbol table once for each return address.

mod bounds;
mod capture;
mod depth;
#[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
mod memo;
#[cfg(feature = "detail")]
mod rule;
#[cfg(feature = "detail")]
mod selection;
pub(crate) mod sites;
#[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
mod step;
#[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
mod unwind;

pub(crate) use capture::{Unwinder, site_here, whole_stack};
pub use depth::set_stack_depth;
pub(crate) use depth::{depth, set_default_depth};
