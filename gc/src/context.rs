//! The safe tier's view of a thread: whatever can move objects borrows it mutably.

use crate::allocation::OutOfMemory;
use crate::bytes::Bytes;
use crate::listener::Cause;
use crate::mutator::Mutator;
use crate::object::Object;
use crate::reference::Ref;
use crate::roots::{Global, Handle};
use crate::shape::ShapeId;
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;

/// A thread's safe access to a heap. Dropping it detaches the thread.
///
/// An [`Object`] borrows its context, and every safepoint needs the context mutably, so the compiler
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
/// Keep the [`Handle`], and ask again afterwards:
///
/// ```
/// fn current(context: &mut gc::Context, handle: &gc::Handle) {
///     context.safepoint();
///     context.get(handle).shape();
/// }
/// ```
pub struct Context {
    pub(crate) mutator: Mutator,
    /// The root stack changes through `&self`.
    not_sync: PhantomData<Cell<()>>,
}

impl Context {
    pub(crate) fn new(mutator: Mutator) -> Context {
        Context { mutator, not_sync: PhantomData }
    }

    /// Allocates a zeroed instance. This is a safepoint.
    ///
    /// # Panics
    /// If `shape` is not an instance shape of this heap.
    #[inline(always)]
    pub fn allocate(&mut self, shape: ShapeId) -> Result<Object<'_>, OutOfMemory> {
        let layout = &self.mutator.heap.shared.layouts[shape.index()];
        assert!(!layout.is_array(), "an array shape needs a length");
        let size = Bytes(layout.fixed_size as usize);
        // SAFETY: the size is that of the shape, which is an instance's.
        let fast = unsafe { self.mutator.try_allocate_instance(shape, size) };
        let object = fast.map_or_else(|| self.mutator.allocate_instance(shape), Ok)?;
        // SAFETY: the object is new.
        Ok(unsafe { Object::new(self, object) })
    }

    /// Allocates a zeroed array. This is a safepoint.
    ///
    /// # Panics
    /// If `shape` is not an array shape of this heap.
    #[inline(always)]
    pub fn allocate_array(&mut self, shape: ShapeId, length: u32) -> Result<Object<'_>, OutOfMemory> {
        let layout = &self.mutator.heap.shared.layouts[shape.index()];
        assert!(layout.is_array(), "an instance shape has no length");
        let size = Bytes(layout.array_size(length));
        // SAFETY: the size is that of the shape, which is an array's, at this length.
        let fast = unsafe { self.mutator.try_allocate_array(shape, size, length) };
        let array = fast.map_or_else(|| self.mutator.allocate_array(shape, length), Ok)?;
        // SAFETY: the array is new.
        Ok(unsafe { Object::new(self, array) })
    }

    /// The object that a handle of this context holds.
    ///
    /// # Panics
    /// If the root stack no longer reaches the handle.
    #[inline]
    pub fn get(&self, handle: &Handle) -> Object<'_> {
        // SAFETY: only objects are pushed on this root stack, and collections keep them current.
        unsafe { Object::new(self, self.mutator.root(handle)) }
    }

    /// Makes a handle of this context hold another object.
    ///
    /// # Panics
    /// If the root stack no longer reaches the handle, or the object is of another context.
    #[inline]
    pub fn set(&self, handle: &Handle, object: Object<'_>) {
        let object = object.reference_in(self);
        self.with_handles(|handles| handles[handle.0] = object);
    }

    /// Releases the handle and any made after it, and returns its object.
    ///
    /// # Panics
    /// If the root stack no longer reaches the handle.
    #[inline]
    pub fn pop(&self, handle: Handle) -> Object<'_> {
        let object = self.get(&handle);
        self.with_handles(|handles| handles.truncate(handle.0));
        object
    }

    /// The object that a global root holds.
    ///
    /// # Panics
    /// If the root is of another heap.
    pub fn get_global(&self, global: &Global) -> Object<'_> {
        let shared = &self.mutator.heap.shared;
        assert!(Arc::ptr_eq(shared, &global.heap.shared), "the root is of another heap");
        let object = crate::heap::lock(&shared.globals).slots[global.index];
        // SAFETY: a global root of this heap holds a current object.
        unsafe { Object::new(self, object) }
    }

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

    #[inline(always)]
    pub(crate) fn with_handles<R>(&self, change: impl FnOnce(&mut Vec<Ref>) -> R) -> R {
        // SAFETY: the thread is running, no other shares this context, and no `change` comes back here.
        change(unsafe { &mut (*self.mutator.local.get()).handles })
    }
}
