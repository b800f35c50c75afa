//! One thread's attachment to the heap: the fast paths, its safepoints and its root stack.

use super::sampler::Sampler;
use crate::bytes::{Bytes, WORD};
use crate::heap::{Handle, Heap, Local, SharedLocal, Tlab, World, lock};
use crate::memory::RememberedSet;
use crate::object::{Header, HeapBase, Ref, ShapeId};
use crate::report::{AllocationEvent, Cause};
use nmt::Tag;
use std::sync::Arc;
use std::sync::atomic::{Ordering::Relaxed, Ordering::Release, fence};

/// A thread's right to use the heap. Dropping it detaches the thread.
///
/// Collections wait for this thread, so it must call [`safepoint`](Mutator::safepoint) soon after one is
/// requested, and do anything that can take long inside [`blocking`](Mutator::blocking).
pub struct Mutator {
    /// The bump pointer. The TLAB's own `top` catches up with it in [`Mutator::flush`].
    pub(super) cursor: usize,
    /// Where the fast path gives up: at the end of the zeroed memory, or sooner for a sample or stress.
    pub(super) limit: usize,
    pub(super) base: HeapBase,
    /// Where eden starts, counted in words like a reference, so that the barrier need not decode one.
    pub(super) young_start: u64,
    pub(super) remembered: RememberedSet,
    pub(crate) heap: Heap,
    pub(crate) local: Arc<SharedLocal>,
    pub(super) sampler: Sampler,
    pub(super) random: fastrand::Rng,
    pub(super) events: Vec<AllocationEvent>,
    pub(super) allocations_since_stress: u32,
}

impl Heap {
    /// Attaches the calling thread for the unchecked tier. `id` names it in the log.
    ///
    /// Collections wait for every attached thread, so one that has two attachments deadlocks unless the
    /// other is inside [`Mutator::blocking`].
    pub fn attach(&self, id: u64) -> Mutator {
        Mutator::attach(self.clone(), id)
    }
}

impl Mutator {
    fn attach(heap: Heap, id: u64) -> Mutator {
        let shared = &heap.shared;
        shared.safepoint.enter();
        let tlab = Tlab::new(id, &shared.tlab_policy, shared.eden.read().capacity());
        let local = Tag::GC.scope(|| {
            let local = Arc::new(SharedLocal::new(tlab));
            lock(&shared.registry).threads.push(local.clone());
            local
        });
        let remembered = shared.collector().spaces.memory.remembered_set();
        let serial = shared.attachments.fetch_add(1, Relaxed);
        let mut mutator = Mutator {
            cursor: 0,
            limit: 0,
            base: shared.base,
            young_start: 0,
            remembered,
            local,
            sampler: Sampler::new(),
            random: fastrand::Rng::with_seed(serial.wrapping_mul(0x9e37_79b9_7f4a_7c15)),
            events: Vec::new(),
            allocations_since_stress: 0,
            heap,
        };
        mutator.reload();
        mutator
    }

    /// The heap that this thread is attached to.
    #[inline(always)]
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// The address from which references count.
    #[inline(always)]
    pub fn base(&self) -> HeapBase {
        self.base
    }

    /// Allocates a zeroed instance by bumping a pointer. `None`, which comes every few kilobytes, means
    /// that [`allocate_instance`](Mutator::allocate_instance) has to do it.
    ///
    /// # Safety
    /// `shape` is an instance shape of this heap, and `size` is its size rounded up to a multiple of 8.
    #[inline(always)]
    pub unsafe fn try_allocate_instance(&mut self, shape: ShapeId, size: Bytes) -> Option<Ref> {
        let object = self.bump(size)?;
        // SAFETY: `bump` has given this thread zeroed memory of the size that the shape needs.
        Some(unsafe { self.initialize(object, shape, None) })
    }

    /// Like [`try_allocate_instance`](Mutator::try_allocate_instance), for an array.
    ///
    /// # Safety
    /// `shape` is an array shape of this heap, and `size` is what [`Element::array_size`](crate::Element::array_size)
    /// gives for it and `length`.
    #[inline(always)]
    pub unsafe fn try_allocate_array(&mut self, shape: ShapeId, size: Bytes, length: u32) -> Option<Ref> {
        let array = self.bump(size)?;
        // SAFETY: `bump` has given this thread zeroed memory of the size that the shape needs.
        Some(unsafe { self.initialize(array, shape, Some(length)) })
    }

    #[inline(always)]
    fn bump(&mut self, size: Bytes) -> Option<usize> {
        debug_assert!(size.0 >= WORD && size.0.is_multiple_of(WORD));
        let (object, end) = (self.cursor, self.cursor + size.0);
        if end > self.limit {
            std::hint::cold_path();
            return None;
        }
        self.cursor = end;
        Some(object)
    }

    /// Turns zeroed memory that this thread has claimed into an object.
    ///
    /// # Safety
    /// `object` is zeroed memory of the object's size that only this thread uses. `shape` is of this heap,
    /// and `length` is given exactly if it is an array's.
    #[inline(always)]
    pub(crate) unsafe fn initialize(&self, object: usize, shape: ShapeId, length: Option<u32>) -> Ref {
        // SAFETY: the memory is committed and aligned, and no other thread knows of it yet.
        unsafe {
            self.base.write_header(object, Header::new(shape));
            if let Some(length) = length {
                self.base.write_length(object, length);
            }
        }
        // A thread that finds the object through a racy store must still see it whole. Free on x86-64.
        fence(Release);
        Ref::at(object)
    }

    /// The object's identity hash, giving it one of 31 bits, never 0, if it has none yet.
    ///
    /// # Safety
    /// `object` is current and not null.
    pub unsafe fn assign_identity_hash(&mut self, object: Ref) -> u32 {
        let hash = self.random.u32(1..=Header::MAX_HASH);
        let install = |bits| (Header(bits).hash() == 0).then(|| Header(bits).with_hash(hash).0);
        // SAFETY: the object is current and not null, and no safepoint comes before the header's last use.
        let header = unsafe { self.base.header(object) };
        header.fetch_update(Relaxed, Relaxed, install).map_or_else(|bits| Header(bits).hash(), |_| hash)
    }

    /// The exact size of all objects that this thread has allocated.
    pub fn allocated_bytes(&self) -> u64 {
        self.local().tlab.allocated_up_to(self.cursor)
    }

    /// The events of the last call to [`allocate_instance`](Mutator::allocate_instance) or
    /// [`allocate_array`](Mutator::allocate_array). The next call discards any that were not taken.
    #[inline]
    pub fn take_events(&mut self) -> impl ExactSizeIterator<Item = AllocationEvent> + '_ {
        self.events.drain(..)
    }

    /// Keeps `object` alive and current until the handle is popped.
    ///
    /// # Safety
    /// `object` is current or null.
    #[inline]
    pub unsafe fn push_root(&mut self, object: Ref) -> Handle {
        let handles = &mut self.local_mut().handles;
        handles.push(object);
        Handle(handles.len() - 1)
    }

    /// Where the handle's object is now.
    ///
    /// # Panics
    /// If the root stack no longer reaches the handle.
    #[inline]
    pub fn root(&self, handle: &Handle) -> Ref {
        self.local().handles[handle.0]
    }

    /// Releases the handle and any pushed after it, and returns where its object is now.
    ///
    /// # Panics
    /// If the root stack no longer reaches the handle.
    #[inline]
    pub fn pop_root(&mut self, handle: Handle) -> Ref {
        let object = self.root(&handle);
        self.local_mut().handles.truncate(handle.0);
        object
    }

    /// Whether another thread is waiting for this one to call [`safepoint`](Mutator::safepoint).
    #[inline(always)]
    pub fn safepoint_requested(&self) -> bool {
        self.heap.shared.safepoint.requested().load(Relaxed)
    }

    /// Pauses if another thread wants the world stopped.
    #[inline]
    pub fn safepoint(&mut self) {
        if self.safepoint_requested() {
            self.pause();
        }
    }

    #[cold]
    fn pause(&mut self) {
        self.flush();
        self.heap.shared.safepoint.pause();
        self.reload();
    }

    /// Runs `work`, which must not touch the heap or this thread's roots, while collections go on.
    pub fn blocking<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.flush();
        self.heap.shared.safepoint.leave();
        let _back = Rejoin { mutator: self, stopped_the_world: false };
        work()
    }

    /// Runs `work` while every other thread is paused or blocked. Other stops may come first.
    pub fn stop_the_world<R>(&mut self, work: impl FnOnce(&mut World<'_>) -> R) -> R {
        self.flush();
        self.heap.shared.safepoint.stop();
        self.run_stopped(work)
    }

    /// Like [`Mutator::stop_the_world`], but if another thread is stopping it, only waits for that one.
    pub(crate) fn try_stop_the_world<R>(&mut self, work: impl FnOnce(&mut World<'_>) -> R) -> Option<R> {
        self.flush();
        if self.heap.shared.safepoint.stop_unless_stopping() {
            return Some(self.run_stopped(work));
        }
        self.reload();
        None
    }

    fn run_stopped<R>(&mut self, work: impl FnOnce(&mut World<'_>) -> R) -> R {
        let stop = Rejoin { mutator: self, stopped_the_world: true };
        // SAFETY: the world is stopped until `stop` is dropped, only its stopper makes a `World`, and every
        // thread has flushed its bump pointer.
        work(&mut unsafe { World::new(&stop.mutator.heap) })
    }

    /// Runs a full collection.
    pub fn collect(&mut self, cause: Cause) {
        self.stop_the_world(|world| world.collect(cause));
    }

    #[inline(always)]
    pub(crate) fn local(&self) -> &Local {
        // SAFETY: a thread that is paused or blocked has lent its mutator out mutably. So this one is
        // running, and owns its state.
        unsafe { &*self.local.get() }
    }

    #[inline(always)]
    pub(crate) fn local_mut(&mut self) -> &mut Local {
        // SAFETY: the thread is running, so it owns its state, and `&mut self` keeps out any other borrow of
        // it.
        unsafe { &mut *self.local.get() }
    }

    /// Tells the TLAB what the fast path has done.
    #[inline]
    pub(crate) fn flush(&mut self) {
        self.local_mut().tlab.top = self.cursor;
    }

    /// Sets the fast paths up again after the TLAB or the spaces may have changed.
    #[inline]
    pub(crate) fn reload(&mut self) {
        let tlab = &self.local().tlab;
        let room = if self.heap.shared.stress.is_some() { 0 } else { tlab.zeroed - tlab.top };
        (self.cursor, self.limit) = (tlab.top, tlab.top + room.min(self.sampler.distance(tlab.allocated())));
        self.young_start = (self.heap.shared.eden.read().start / WORD) as u64;
    }
}

impl Drop for Mutator {
    fn drop(&mut self) {
        self.flush();
        let base = self.base;
        let tlab = &mut self.local_mut().tlab;
        // SAFETY: this thread is still running, and owns the buffer.
        tlab.counts.refill_waste += unsafe { tlab.retire(base) };
        let counts = tlab.counts;
        let mut registry = lock(&self.heap.shared.registry);
        registry.this_cycle.add_thread(counts);
        if let Some(index) = registry.threads.iter().rposition(|thread| Arc::ptr_eq(thread, &self.local)) {
            registry.threads.swap_remove(index);
        }
        drop(registry);
        self.heap.shared.safepoint.leave();
    }
}

/// Makes a thread running again when it is dropped, even by a panic.
struct Rejoin<'a> {
    mutator: &'a mut Mutator,
    stopped_the_world: bool,
}

impl Drop for Rejoin<'_> {
    fn drop(&mut self) {
        let safepoint = &self.mutator.heap.shared.safepoint;
        if self.stopped_the_world {
            safepoint.resume()
        } else {
            safepoint.enter()
        }
        self.mutator.reload();
    }
}
