//! A register bytecode virtual machine that accounts for its memory.

pub mod output;
