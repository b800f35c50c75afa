//! The safe tier's view of a thread: whatever can move objects borrows it mutably.

use crate::heap::Heap;
use crate::mutator::Mutator;
use crate::report::Cause;
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

/// A thread's safe access to a heap. Dropping it detaches the thread.
///
/// An [`Object`](crate::Object) borrows its context, and every safepoint needs the context mutably, so the compiler
/// refuses an object that is kept across one:
///
/// ```compile_fail,E0502
/// fn stale(context: &mut gc::Context, handle: &gc::Handle) {
///     let object = context.get(handle);
///     context.safepoint();
///     object.shape();
/// }
/// ```
///
/// Keep the [`Handle`](crate::Handle), and ask again afterwards:
///
/// ```
/// fn current(context: &mut gc::Context, handle: &gc::Handle) {
///     context.safepoint();
///     context.get(handle).shape();
/// }
/// ```
pub struct Context {
    pub(crate) mutator: Mutator,
    /// The root stack changes through `&self`, so two threads must not share a context.
    not_sync: PhantomData<Cell<()>>,
}

impl Heap {
    /// Attaches the calling thread for the safe tier, on the terms of [`Heap::attach`].
    pub fn enter(&self) -> Context {
        Context { mutator: self.attach(self.shared.attachments.load(Relaxed)), not_sync: PhantomData }
    }
}

impl Context {
    /// Pauses if another thread wants to collect. A long loop that does not allocate must call this.
    #[inline]
    pub fn safepoint(&mut self) {
        self.mutator.safepoint();
    }

    /// Runs `work` while other threads are free to collect. Wait for locks, threads and I/O in here.
    pub fn blocking<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.mutator.blocking(work)
    }

    /// Runs a full collection, and gives the memory that it frees back to the system.
    pub fn collect(&mut self) {
        self.mutator.collect(Cause::Explicit);
    }

    /// Runs a young collection, or a full one if that is due.
    pub fn collect_young(&mut self) {
        self.mutator.stop_the_world(|world| world.collect_young(Cause::Explicit));
    }

    /// The exact size of all objects that this thread has allocated.
    pub fn allocated_bytes(&self) -> u64 {
        self.mutator.allocated_bytes()
    }
}
