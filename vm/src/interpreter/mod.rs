//! The interpreter: direct-threaded code over typed steps.
//!
//! `emit` turns a unit's graph into cells when the unit is first called, `steps` say what each kind of cell
//! does, and `run` is the loop that takes their slow paths.

mod cell;
mod emit;
mod fusion;
mod run;
mod steps;
mod twins;

pub(crate) use run::interpret;
pub(crate) use twins::set_traced;
