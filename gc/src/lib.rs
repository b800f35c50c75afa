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

mod allocation;
mod bytes;
mod collection;
mod config;
mod context;
mod embedder;
mod events;
mod full;
mod heap;
mod listener;
mod memory;
mod mutator;
mod object;
mod os;
mod pause_log;
mod reference;
mod remembered;
mod roots;
mod safepoint;
mod shape;
mod sizing;
mod spaces;
mod sync;
mod tlab;
mod usage;
mod verify;
mod world;
mod young;

pub use allocation::OutOfMemory;
pub use bytes::Bytes;
pub use config::{Config, HeapError, TlabConfig};
pub use context::Context;
pub use events::{AllocationEvent, EventSettings};
pub use heap::Heap;
pub use listener::{Cause, Collection, CollectionKind, Listener, LogLevel, LogTopic};
pub use object::Object;
pub use roots::{Global, Handle};
pub use shape::{Element, Shape, ShapeId, WeakField};
pub use tlab::TlabTotals;
pub use usage::{CollectionTotals, SpaceUsage, Usage};
pub use verify::Corruption;

/// The unchecked tier, for an interpreter that keeps references in its own frames.
///
/// A [`Ref`](raw::Ref) is *current* from the moment the heap hands it out until its thread's next
/// safepoint: any method of [`Mutator`](raw::Mutator) that takes `&mut self`, apart from the `try_`
/// allocators and the root stack. Only references that the collector can see stay current beyond that.
/// Heap words are read and written as relaxed atomics, so that races between threads are harmless.
pub mod raw {
    pub use crate::embedder::Embedder;
    pub use crate::mutator::Mutator;
    pub use crate::reference::{ARRAY_LENGTH_OFFSET, CONTENDED, FIELDS_OFFSET, HeapBase, LOCKED, Ref};
    pub use crate::world::World;
}
