//! The subcommands of the `vm` binary. This library exists for the binary, its tests and its fuzz
//! targets, and is not a stable interface.
#![doc(hidden)]
#![allow(missing_docs)]

pub mod assembly;
pub mod compile;
pub mod jcmd;
pub mod log;
pub mod memory;
pub mod run;
pub mod trace;

mod input;
mod quantity;
