//! The optimiser's passes. Each takes a valid graph and leaves one; `ir/tests` shows what each does.

mod duplicate;
mod escape;
mod facts;
mod fold;
mod guard;
mod inline;
mod memory;
mod peel;
mod simplify;
mod split;
mod tidy;
mod variables;

pub(super) use escape::replace_scalars;
pub(super) use guard::guard_calls;
pub(super) use inline::{Inliner, Limits};
pub(super) use peel::peel_loops;
pub(super) use simplify::simplify;
pub(super) use split::split_joins;
pub(super) use tidy::tidy;
