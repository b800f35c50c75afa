//! Finding and moving the live objects, and sizing the spaces afterwards.
//!
//! This layer knows nothing of the program's threads. It is run with the world stopped, and is shown the [`Roots`].

mod collection;
mod full;
mod pause_log;
mod ration;
mod rationing;
mod roots;
mod sizing;
mod temporaries;
mod verify;
mod workers;
mod young;

pub(crate) use collection::{Collector, Outcome, Request, Scene};
pub(crate) use pause_log::PauseLog;
pub(crate) use roots::Roots;
pub use verify::Corruption;
pub(crate) use verify::verify;
pub(crate) use workers::{AbortOnPanic, Staffing};
