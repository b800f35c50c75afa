//! Translates bytecode to a graph: a unit into a new one, or a callee into the graph of its caller.
//!
//! `flow` finds a method's blocks, loops and live registers, and `activation` walks them. `instructions`
//! spells each instruction out with its checks, through a `builder` that keeps each register's value.

mod activation;
mod builder;
mod context;
mod flow;
mod instructions;

pub(super) use activation::{Invocation, translate_callee, translate_unit};
pub(super) use context::Context;
pub(crate) use context::{Knowledge, Purpose};
