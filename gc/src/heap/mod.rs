//! What a heap's threads share, and what one of them can do once it has stopped the others.

mod builder;
mod embedder;
mod local;
mod room;
mod roots;
mod safepoint;
mod shared;
mod sync;
mod tlab;
mod world;

pub use builder::HeapBuilder;
pub use embedder::Embedder;
pub(crate) use local::{Local, SharedLocal};
pub use roots::Handle;
pub use shared::Heap;
pub(crate) use shared::lock;
pub(crate) use tlab::Tlab;
pub use tlab::TlabTotals;
pub use world::World;
