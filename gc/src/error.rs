//! What can go wrong in creating a heap and in allocating.

use crate::bytes::{Bytes, KB};
use std::io;

/// Why a heap could not be created.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HeapError {
    /// A setting is out of range, or contradicts another.
    #[error("{0}")]
    InvalidConfig(String),
    /// A shape describes an impossible object.
    #[error("shape {index} is invalid: {problem}")]
    InvalidShape {
        /// Its position in the table.
        index: usize,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The system refused the address space.
    #[error("Could not reserve enough space for {}KB object heap", size.0 / KB)]
    Reserve {
        /// The maximum size of the heap.
        size: Bytes,
        /// The system's answer.
        source: io::Error,
    },
    /// The system refused the initial memory.
    #[error("Could not commit the initial {}KB of the object heap", size.0 / KB)]
    Commit {
        /// The initial size of the heap.
        size: Bytes,
        /// The system's answer.
        source: io::Error,
    },
}

/// The heap has no room for an object, even after a full collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("out of heap space for an object of {} bytes", size.0)]
#[non_exhaustive]
pub struct OutOfMemory {
    /// The size of the object.
    pub size: Bytes,
}
