//! The compiler: turns the graphs of hot units into x86-64 machine code, with Cranelift.
//!
//! `broker` queues requests for a background thread. There `codegen` spells an optimised graph out as a
//! Cranelift function, `assemble` has that made into bytes, and `cache` links and installs them.
//! Compiled code reaches the runtime through `stubs`, which call the functions in `slow_paths`.
//! docs/compiler.md describes frames and calls.

mod abi;
mod assemble;
mod broker;
mod cache;
mod codegen;
mod links;
mod memory;
mod slow_paths;
mod stubs;
mod waiting;

pub(crate) use broker::start;
