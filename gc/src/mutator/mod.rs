//! One running thread's use of the heap: the unchecked tier.

mod allocation;
mod attachment;
mod barrier;
pub mod compiled;
mod sampler;

pub use attachment::Mutator;
