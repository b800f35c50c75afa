//! The heap through its public interface, on one thread and several.

mod common;
mod shadow;
