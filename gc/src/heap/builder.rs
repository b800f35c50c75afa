//! Creating a heap.

use super::embedder::{Embedder, ShapesOnly};
use super::shared::Heap;
use crate::bytes::Bytes;
use crate::collector::Staffing;
use crate::config::{Config, TlabConfig};
use crate::error::HeapError;
use crate::object::Shape;
use crate::report::{Listener, LogLevel, LogTopic};
use nmt::Tag;
use nmt::budget::Budget;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;

/// Sets a heap up, one setting at a time. Unlike [`Config`], it can gain settings without breaking a caller.
///
/// ```
/// use gc::{Bytes, Config, Heap, HeapBuilder};
///
/// let heap = Heap::builder().max_size(Bytes::megabytes(64)).build_with_shapes(Vec::new())?;
/// assert_eq!(heap.max_size(), Bytes::megabytes(64));
///
/// let config = Config { max_size: Some(Bytes::megabytes(8)), ..Config::default() };
/// let heap = HeapBuilder::from(config).verify(true).build_with_shapes(Vec::new())?;
/// assert_eq!(heap.max_size(), Bytes::megabytes(8));
/// # Ok::<(), gc::HeapError>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "a builder does nothing until it builds"]
pub struct HeapBuilder {
    config: Config,
    staffing: Staffing,
    budget: Option<Arc<Budget>>,
}

impl From<Config> for HeapBuilder {
    fn from(config: Config) -> HeapBuilder {
        HeapBuilder { config, ..HeapBuilder::default() }
    }
}

impl HeapBuilder {
    /// Sets [`Config::initial_size`].
    pub fn initial_size(mut self, size: Bytes) -> HeapBuilder {
        self.config.initial_size = Some(size);
        self
    }

    /// Sets [`Config::max_size`].
    pub fn max_size(mut self, size: Bytes) -> HeapBuilder {
        self.config.max_size = Some(size);
        self
    }

    /// Sets [`Config::max_memory_percent`].
    pub fn max_memory_percent(mut self, percent: f64) -> HeapBuilder {
        self.config.max_memory_percent = Some(percent);
        self
    }

    /// Sets [`Config::young_size`].
    pub fn young_size(mut self, size: Bytes) -> HeapBuilder {
        self.config.young_size = Some(size);
        self
    }

    /// Sets [`Config::tlab`].
    pub fn tlab(mut self, tlab: TlabConfig) -> HeapBuilder {
        self.config.tlab = tlab;
        self
    }

    /// Sets [`Config::stress`].
    pub fn stress(mut self, interval: NonZeroU32) -> HeapBuilder {
        self.config.stress = Some(interval);
        self
    }

    /// Sets [`Config::verify`].
    pub fn verify(mut self, verify: bool) -> HeapBuilder {
        self.config.verify = verify;
        self
    }

    /// Sets [`Config::listener`].
    pub fn listener(mut self, listener: Arc<dyn Listener>) -> HeapBuilder {
        self.config.listener = Some(listener);
        self
    }

    /// `ParallelGCThreads`: the most threads that share a collection, the one that stopped the world included.
    /// The others are started when a collection first has enough work for them. By default there are none.
    pub fn workers(mut self, limit: NonZeroUsize) -> HeapBuilder {
        self.staffing.limit = limit;
        self
    }

    /// For tests: has all the workers share even the smallest collection, in tiny tasks.
    #[doc(hidden)]
    pub fn eager_workers(mut self, eager: bool) -> HeapBuilder {
        self.staffing.eager = eager;
        self
    }

    /// Keeps the heap within what other memory leaves of a budget for the whole process.
    #[doc(hidden)]
    pub fn budget(mut self, budget: Option<Arc<Budget>>) -> HeapBuilder {
        self.budget = budget;
        self
    }

    /// Creates a heap for a runtime that has roots of its own.
    pub fn build(self, embedder: impl Embedder) -> Result<Heap, HeapError> {
        let heap =
            Tag::GC.scope(|| Heap::create(self.config, self.staffing, self.budget, Box::new(embedder)))?;
        let (log, initial) = (heap.shared.log(), heap.usage().committed());
        log.write(LogTopic::Gc, LogLevel::Info, format_args!("Using Serial"));
        log.write(LogTopic::Init, LogLevel::Info, format_args!("Heap Initial Capacity: {initial}"));
        log.write(LogTopic::Init, LogLevel::Info, format_args!("Heap Max Capacity: {}", heap.max_size()));
        if let limit @ 2.. = self.staffing.limit.get() {
            log.write(LogTopic::Init, LogLevel::Info, format_args!("Parallel Workers: {limit}"));
        }
        Ok(heap)
    }

    /// Creates a heap whose only roots are handles.
    pub fn build_with_shapes(self, shapes: Vec<Shape>) -> Result<Heap, HeapError> {
        self.build(ShapesOnly(shapes))
    }
}

impl Heap {
    /// Starts from the default settings.
    pub fn builder() -> HeapBuilder {
        HeapBuilder::default()
    }

    /// Creates a heap for a runtime that has roots of its own.
    pub fn new(config: Config, embedder: impl Embedder) -> Result<Heap, HeapError> {
        HeapBuilder::from(config).build(embedder)
    }

    /// Creates a heap whose only roots are handles.
    pub fn with_shapes(config: Config, shapes: Vec<Shape>) -> Result<Heap, HeapError> {
        HeapBuilder::from(config).build_with_shapes(shapes)
    }
}
