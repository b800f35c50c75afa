//! The intermediate representation that both back ends start from, and its optimiser.
//!
//! A [`Graph`] is typed basic blocks in single-assignment form, where a block's parameters take the
//! place of phi nodes. Every check is an operation of its own, so one pass can remove it.
//!
//! `translate` makes a graph from bytecode, `passes` improve it, and `pipeline` says which run for which
//! back end. This layer knows nothing of threads or the heap: what it may assume about a running program
//! comes through [`Knowledge`].

mod cfg;
mod check;
mod graph;
mod liveness;
mod op;
mod passes;
mod pipeline;
mod profile;
mod slots;
#[cfg(test)]
mod tests;
mod text;
mod translate;

pub(crate) use cfg::Cfg;
pub(crate) use graph::{BlockId, Edge, End, Graph, Operation, Scope, Source, Transfer, Value};
pub(crate) use liveness::{Live, Liveness};
pub(crate) use op::{Callee, Op, Outcomes, Place, Span, Unit, outcome};
pub(crate) use pipeline::{for_compiler, for_interpreter, unoptimised};
pub(crate) use profile::{Profiles, Receivers};
pub(crate) use slots::{Slot, Slots};
pub(crate) use translate::{Knowledge, Purpose};
