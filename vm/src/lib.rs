//! A register bytecode virtual machine that accounts for its memory.

#[doc(hidden)]
#[allow(missing_docs)]
pub mod bytecode;
#[doc(hidden)]
pub mod output;
