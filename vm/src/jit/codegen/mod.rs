//! Spells a graph out as a Cranelift function.
//!
//! `generator` has the state and the small steps, `safepoints` the calls into the runtime, and `control`
//! walks the blocks. It leaves their `operations` to `arithmetic`, `objects` and `calls`.

mod arithmetic;
mod calls;
mod control;
mod generator;
mod objects;
mod operations;
mod safepoints;
mod shortcuts;
mod words;

pub(super) use control::generate;
pub(super) use generator::{Description, Surroundings};
