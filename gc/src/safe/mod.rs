//! The safe tier: the mutator behind checks and borrows.

mod context;
mod object;
mod rooting;

pub use context::Context;
pub use object::Object;
pub use rooting::Global;
