//! How a heap reports its collections and writes its log.

use crate::bytes::{Bytes, MB};
use std::fmt;
use std::time::{Duration, Instant};

/// Receives a heap's reports, often with the world stopped. It may ask for [`Heap::usage`](crate::Heap::usage),
/// but must not attach to the heap or wait for a thread that is attached. A panic while it logs a
/// collection aborts the process.
pub trait Listener: Send + Sync {
    /// Called after each collection, before the world resumes.
    fn collection_finished(&self, _collection: &Collection) {}

    /// Whether [`log`](Listener::log) wants these lines. Unwanted lines are never formatted.
    fn log_enabled(&self, _topic: LogTopic, _level: LogLevel) -> bool {
        false
    }

    /// One line in HotSpot's words, without decorations or a line end.
    fn log(&self, _topic: LogTopic, _level: LogLevel, _line: fmt::Arguments<'_>) {}
}

/// The tag set of a log line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LogTopic {
    /// `gc`: one line for each collection.
    Gc,
    /// `gc,tlab`: totals at debug level, and lines for each thread at trace level.
    Tlab,
    /// `gc,init`: the limits that the heap was created with.
    Init,
    /// `gc,start`: a collection is about to begin.
    Start,
    /// `gc,heap`: each space before and after a collection.
    Heap,
    /// `gc,age`: the tenuring threshold at debug level, and survivors by age at trace level.
    Age,
    /// `gc,cpu`: the processor time of a collection.
    Cpu,
    /// `gc,exit`: the spaces when the program ends. Only the embedder knows when that is.
    Exit,
    /// `gc,task`: how many workers shared a collection, if there were several.
    Task,
}

/// How detailed a log line is. Later levels compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LogLevel {
    /// What an operator follows.
    Info,
    /// What explains it.
    Debug,
    /// Every step.
    Trace,
}

/// Why a collection ran. It displays as HotSpot names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// An object did not fit.
    AllocationFailure,
    /// The program asked.
    Explicit,
    /// An operator asked.
    DiagnosticCommand,
    /// A histogram is to count live objects only.
    HeapInspection,
    /// A dump is to hold live objects only.
    HeapDump,
    /// [`Config::stress`](crate::Config::stress) is on.
    Stress,
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Cause::AllocationFailure => "Allocation Failure",
            Cause::Explicit => "System.gc()",
            Cause::DiagnosticCommand => "Diagnostic Command",
            Cause::HeapInspection => "Heap Inspection Initiated GC",
            Cause::HeapDump => "Heap Dump Initiated GC",
            Cause::Stress => "Stress",
        })
    }
}

/// How much of the heap a collection covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CollectionKind {
    /// Eden and the survivors.
    Young,
    /// Everything.
    Full,
}

/// A finished collection. It displays as its `-Xlog:gc` line.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Collection {
    /// The number of collections before this one.
    pub id: u64,
    /// What it covered.
    pub kind: CollectionKind,
    /// Why it ran.
    pub cause: Cause,
    /// Bytes in use when it began.
    pub used_before: Bytes,
    /// Bytes in use when it ended.
    pub used_after: Bytes,
    /// Committed bytes when it ended, less the empty survivor space.
    pub capacity: Bytes,
    /// When it began, with every thread stopped.
    pub start: Instant,
    /// How long it took.
    pub duration: Duration,
}

impl fmt::Display for Collection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Collection { id, kind, cause, .. } = self;
        let [before, after, capacity] =
            [self.used_before, self.used_after, self.capacity].map(|size| size.0 / MB);
        let milliseconds = self.duration.as_secs_f64() * 1e3;
        write!(
            formatter,
            "GC({id}) Pause {kind:?} ({cause}) {before}M->{after}M({capacity}M) {milliseconds:.3}ms"
        )
    }
}

/// The way to a listener that may be absent.
#[derive(Clone, Copy)]
pub(crate) struct Log<'a>(pub(crate) Option<&'a dyn Listener>);

impl Log<'_> {
    pub(crate) fn enabled(self, topic: LogTopic, level: LogLevel) -> bool {
        self.0.is_some_and(|listener| listener.log_enabled(topic, level))
    }

    pub(crate) fn write(self, topic: LogTopic, level: LogLevel, line: fmt::Arguments<'_>) {
        if let Some(listener) = self.0.filter(|listener| listener.log_enabled(topic, level)) {
            listener.log(topic, level, line);
        }
    }
}
