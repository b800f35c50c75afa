//! A register bytecode virtual machine whose every subsystem reports its memory to [`nmt`].
//!
//! ```no_run
//! let program = vm::Program::load(&std::fs::read("prog.bc")?)?;
//! let runtime = vm::Runtime::new(program, vm::Options::default())?;
//! let status = runtime.run(Vec::new())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub use bytecode;
#[doc(hidden)]
pub use nmt::output;

mod buffers;
mod builtins;
mod cleared;
mod code;
mod diagnostics;
mod exception;
mod extensions;
mod host;
mod initialization;
mod interpreter;
mod monitor;
mod object;
mod options;
mod os;
mod program;
mod recording;
mod runtime;
mod state;
mod strings;
mod thread;
mod translate;

pub use options::Options;
pub use program::{LoadError, Program};
pub use runtime::{Runtime, StartError};
