//! The roots that the heap keeps itself, and the view of all roots that a collection gets.

use crate::embedder::Embedder;
use crate::heap::{Heap, lock};
use crate::mutator::SharedLocal;
use crate::reference::Ref;
use std::sync::Arc;

/// A place on one thread's root stack. It keeps an object alive, and follows it when it moves.
#[derive(Debug)]
#[must_use = "the object stays rooted until its handle is popped"]
pub struct Handle(pub(crate) usize);

/// A root that any thread can use. It keeps its object alive until it is dropped.
pub struct Global {
    pub(crate) heap: Heap,
    pub(crate) index: usize,
}

impl Drop for Global {
    fn drop(&mut self) {
        let mut globals = lock(&self.heap.shared.globals);
        globals.slots[self.index] = Ref::NULL;
        globals.vacant.push(self.index);
    }
}

#[derive(Default)]
pub(crate) struct Globals {
    pub(crate) slots: Vec<Ref>,
    vacant: Vec<usize>,
}

impl Globals {
    pub(crate) fn insert(&mut self, object: Ref) -> usize {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(Ref::NULL);
            self.slots.len() - 1
        });
        self.slots[index] = object;
        index
    }
}

/// Every root of a stopped world.
pub(crate) struct Roots<'a> {
    embedder: &'a dyn Embedder,
    heap: &'a Heap,
    threads: &'a [Arc<SharedLocal>],
}

impl<'a> Roots<'a> {
    /// # Safety
    /// The world stays stopped, and nothing else borrows the state of `threads`, while the result is in use.
    pub(crate) unsafe fn new(heap: &'a Heap, threads: &'a [Arc<SharedLocal>]) -> Roots<'a> {
        Roots { embedder: &*heap.shared.embedder, heap, threads }
    }

    pub(crate) fn visit_strong(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        self.embedder.visit_roots(visit);
        for thread in self.threads {
            // SAFETY: the promise made to `new`.
            unsafe { &mut *thread.get() }.handles.iter_mut().for_each(&mut *visit);
        }
        lock(&self.heap.shared.globals).slots.iter_mut().for_each(visit);
    }

    pub(crate) fn visit_weak(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        self.embedder.visit_weak_roots(visit);
    }
}
