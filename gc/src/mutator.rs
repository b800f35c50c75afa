//! One thread's attachment to the heap: the fast paths, its safepoints and its root stack.

use crate::bytes::{Bytes, WORD};
use crate::events::{AllocationEvent, Sampler};
use crate::heap::{Heap, lock};
use crate::listener::Cause;
use crate::reference::{Header, HeapBase, Ref};
use crate::remembered::RememberedSet;
use crate::roots::Handle;
use crate::shape::ShapeId;
use crate::tlab::Tlab;
use crate::world::World;
use nmt::Tag;
use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed, Ordering::Release, fence};

/// A thread's right to use the heap. Dropping it detaches the thread.
///
/// Collections wait for this thread, so it must call [`safepoint`](Mutator::safepoint) soon after one is
/// requested, and do anything that can take long inside [`blocking`](Mutator::blocking).
pub struct Mutator {
    /// The bump pointer. The TLAB's own `top` catches up with it in [`Mutator::flush`].
    cursor: usize,
    /// Where the fast path gives up: at the end of the zeroed memory, or sooner for a sample or stress.
    limit: usize,
    base: HeapBase,
    /// In words, so that the barrier compares references as they are.
    young_start: u64,
    remembered: RememberedSet,
    pub(crate) heap: Heap,
    pub(crate) local: Arc<SharedLocal>,
    pub(crate) sampler: Sampler,
    pub(crate) random: fastrand::Rng,
    pub(crate) events: Vec<AllocationEvent>,
    pub(crate) allocations_since_stress: u32,
}

/// The part of a thread's state that collections use.
pub(crate) struct Local {
    pub(crate) tlab: Tlab,
    pub(crate) handles: Vec<Ref>,
}

/// Belongs to its thread while that is running, and otherwise to whoever has stopped the world.
#[repr(align(128))]
pub(crate) struct SharedLocal(UnsafeCell<Local>);

// SAFETY: the safepoint protocol gives the state one user at a time, and orders them.
unsafe impl Sync for SharedLocal {}

impl SharedLocal {
    #[inline(always)]
    pub(crate) fn get(&self) -> *mut Local {
        self.0.get()
    }
}

impl Mutator {
    pub(crate) fn attach(heap: Heap, id: u64) -> Mutator {
        let shared = &heap.shared;
        shared.safepoint.enter();
        let tlab = Tlab::new(id, &shared.tlab_policy, shared.eden.read().capacity());
        let local = Tag::GC.scope(|| {
            let local = Arc::new(SharedLocal(UnsafeCell::new(Local { tlab, handles: Vec::new() })));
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
        // SAFETY: the memory is zeroed and this thread's alone.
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
        // SAFETY: the memory is zeroed and this thread's alone.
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
    #[inline(always)]
    pub(crate) unsafe fn initialize(&self, object: usize, shape: ShapeId, length: Option<u32>) -> Ref {
        // SAFETY: the caller's promise.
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

    /// Must follow each store of a reference into an object, weak fields included, before the next
    /// safepoint. It records the slot if it now points from the old space to a young object.
    ///
    /// # Safety
    /// `holder` is current, and `slot` is one of its reference fields or elements.
    #[inline(always)]
    pub unsafe fn write_barrier(&self, holder: Ref, slot: *mut u32) {
        if !self.is_young(holder) {
            // SAFETY: the caller's promise.
            unsafe { self.remember_if_young(slot) };
        }
    }

    /// The barrier for `count` neighbouring slots.
    ///
    /// # Safety
    /// As for [`write_barrier`](Mutator::write_barrier), for each slot.
    #[inline(always)]
    pub unsafe fn write_barrier_range(&self, holder: Ref, first_slot: *mut u32, count: usize) {
        if self.is_young(holder) {
            return;
        }
        // SAFETY: the caller's promise.
        let slots = unsafe { std::slice::from_raw_parts(first_slot.cast::<AtomicU32>(), count) };
        let (blocks, rest) = slots.as_chunks::<8>();
        // Young objects lie above old ones, so one test passes over a block that has none.
        let has_young = |block: &&[AtomicU32; 8]| {
            self.is_young(Ref::from_bits(
                block.iter().fold(0, |highest, slot| slot.load(Relaxed).max(highest)),
            ))
        };
        // SAFETY: as above.
        blocks
            .iter()
            .filter(has_young)
            .flatten()
            .chain(rest)
            .for_each(|slot| unsafe { self.remember_if_young(slot.as_ptr()) });
    }

    #[inline(always)]
    fn is_young(&self, object: Ref) -> bool {
        u64::from(object.to_bits()) >= self.young_start
    }

    /// If another thread has overwritten the slot meanwhile, its own barrier answers for that value.
    #[inline(always)]
    unsafe fn remember_if_young(&self, slot: *mut u32) {
        // SAFETY: the caller gives a slot in the old space.
        unsafe {
            if self.is_young(Ref::from_bits(AtomicU32::from_ptr(slot).load(Relaxed))) {
                self.remembered.insert_shared(self.base.offset_of(slot));
            }
        }
    }

    /// The object's identity hash, giving it one of 31 bits, never 0, if it has none yet.
    ///
    /// # Safety
    /// `object` is current and not null.
    pub unsafe fn assign_identity_hash(&mut self, object: Ref) -> u32 {
        let hash = self.random.u32(1..=Header::MAX_HASH);
        let install = |bits| (Header(bits).hash() == 0).then(|| Header(bits).with_hash(hash).0);
        // SAFETY: the caller's promise.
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
        self.heap.shared.safepoint.requested()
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
        // SAFETY: the world is stopped until `stop` is dropped, and every thread has flushed.
        work(&mut unsafe { World::new(&stop.mutator.heap) })
    }

    /// Runs a full collection.
    pub fn collect(&mut self, cause: Cause) {
        self.stop_the_world(|world| world.collect(cause));
    }

    #[inline(always)]
    pub(crate) fn local(&self) -> &Local {
        // SAFETY: whenever this mutator can be borrowed its thread is running, and so owns the state.
        unsafe { &*self.local.get() }
    }

    #[inline(always)]
    pub(crate) fn local_mut(&mut self) -> &mut Local {
        // SAFETY: as for `local`.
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
