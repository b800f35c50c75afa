//! A generational heap with thread-local allocation buffers.
//!
//! A [`Heap`] is given a table of [`Shape`]s once. Each thread then enters it and gets a [`Context`],
//! through which it allocates [`Object`]s and holds them with [`Handle`]s:
//!
//! ```
//! use gc::{Bytes, Config, Heap, Shape, ShapeId};
//!
//! const CELL: ShapeId = ShapeId::from_index(0);
//! let cell = Shape::Instance { size: Bytes(16), references: [8].into(), weak: None };
//! let heap = Heap::with_shapes(Config::default(), vec![cell])?;
//!
//! let mut context = heap.enter();
//! let kept = context.allocate(CELL)?.root();
//! context.get(&kept).set_field(12, 42);
//! context.collect();
//! assert_eq!(context.get(&kept).field(12), 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An interpreter uses the unchecked tier in [`raw`] instead.

mod bytes;
mod collector;
mod config;
mod error;
mod heap;
mod memory;
mod mutator;
mod object;
mod os;
#[doc(hidden)]
pub mod racy;
mod report;
mod safe;

pub use bytes::Bytes;
pub use collector::Corruption;
pub use config::{Config, TlabConfig};
pub use error::{HeapError, OutOfMemory};
pub use heap::{Handle, Heap, HeapBuilder, TlabTotals};
#[doc(hidden)]
pub use mutator::compiled;
pub use object::{Element, Shape, ShapeId, WeakField};
pub use report::{
    AllocationEvent, Cause, Collection, CollectionKind, CollectionTotals, EventKind, EventSettings, Listener,
    LogLevel, LogTopic, SpaceUsage, Usage,
};
pub use safe::{Context, Global, Object};

/// The unchecked tier, for an interpreter that keeps references in its own frames.
///
/// A [`Ref`](raw::Ref) is *current* from the moment the heap hands it out until its thread's next
/// safepoint: any method of [`Mutator`](raw::Mutator) that takes `&mut self`, apart from the `try_`
/// allocators and the root stack. Only references that the collector can see stay current beyond that.
/// Heap words are read and written as relaxed atomics, so that races between threads are harmless.
pub mod raw {
    pub use crate::heap::{Embedder, World};
    pub use crate::mutator::Mutator;
    pub use crate::object::{ARRAY_LENGTH_OFFSET, CONTENDED, FIELDS_OFFSET, HeapBase, LOCKED, Ref};
}
