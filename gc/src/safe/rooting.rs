//! Keeping objects across safepoints, with handles and global roots.

use super::context::Context;
use super::object::Object;
use crate::heap::{Handle, Heap, lock};
use crate::object::Ref;
use std::sync::Arc;

/// A root that any thread can use. It keeps its object alive until it is dropped.
pub struct Global {
    heap: Heap,
    index: usize,
}

impl Drop for Global {
    fn drop(&mut self) {
        lock(&self.heap.shared.globals).remove(self.index);
    }
}

impl Object<'_> {
    /// Pushes the object on its thread's root stack.
    #[inline]
    pub fn root(self) -> Handle {
        self.context().with_handles(|handles| {
            handles.push(self.reference);
            Handle(handles.len() - 1)
        })
    }

    /// Makes a root that other threads can use.
    pub fn global(self) -> Global {
        let heap = self.context().mutator.heap().clone();
        let index = nmt::Tag::GC.scope(|| lock(&heap.shared.globals).insert(self.reference));
        Global { heap, index }
    }
}

impl Context {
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
        let object = lock(&shared.globals).objects[global.index];
        // SAFETY: a global root of this heap holds a current object.
        unsafe { Object::new(self, object) }
    }

    #[inline(always)]
    fn with_handles<R>(&self, change: impl FnOnce(&mut Vec<Ref>) -> R) -> R {
        // SAFETY: the thread is running, so it owns its state, and a context is not `Sync`. No `change` in this
        // file uses the context, so this is the only borrow of the root stack.
        change(unsafe { &mut (*self.mutator.local.get()).handles })
    }
}
