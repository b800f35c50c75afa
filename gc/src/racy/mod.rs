//! Bulk operations on memory that other threads may be changing. Any release may change this module.
//!
//! A race on a plain `memcpy` is undefined behaviour, because the compiler may assume that there is none:
//! it may, say, check a copied value and then read the source again in its place. A loop of relaxed atomics
//! is sound, but moves one element at a time. So the work is done by machine code that the compiler cannot
//! see into, and about which it must assume that it does what such a loop might.
//!
//! "Races" in `docs/gc.md` lists what this relies on.

mod bytes;
mod opaque;
mod references;

pub use bytes::SharedBytes;
pub use references::copy_references;
