//! The one slow path of allocation: zeroing, refills, large objects, sampling, stress and collecting.

use super::attachment::Mutator;
use crate::bytes::{Bytes, KB};
use crate::error::OutOfMemory;
use crate::heap::World;
use crate::memory::Claim;
use crate::object::{Ref, ShapeId};
use crate::report::{AllocationEvent, EventKind};
use nmt::Tag;

/// A TLAB is zeroed this far ahead of its objects, so that they find their memory in the nearest cache.
const ZEROING_STEP: usize = 8 * KB;
/// An allocation that finds no room lets another thread's collection make some. After that has failed this
/// many times, it queues to stop the world itself.
const PATIENCE: usize = 8;

impl Mutator {
    /// Allocates a zeroed instance. This is a safepoint.
    ///
    /// # Panics
    /// If `shape` is not an instance shape of this heap.
    pub fn allocate_instance(&mut self, shape: ShapeId) -> Result<Ref, OutOfMemory> {
        let layout = &self.heap.shared.layouts[shape.index()];
        assert!(!layout.is_array(), "{shape:?} is an array shape");
        self.allocate(shape, layout.fixed_size as usize, None)
    }

    /// Allocates a zeroed array. This is a safepoint.
    ///
    /// # Panics
    /// If `shape` is not an array shape of this heap.
    pub fn allocate_array(&mut self, shape: ShapeId, length: u32) -> Result<Ref, OutOfMemory> {
        let layout = &self.heap.shared.layouts[shape.index()];
        assert!(layout.is_array(), "{shape:?} is not an array shape");
        self.allocate(shape, layout.array_size(length), Some(length))
    }

    /// A listener may panic in here. It is called only while `cursor` and `limit` match the TLAB, so the
    /// mutator stays usable if the panic is caught.
    fn allocate(&mut self, shape: ShapeId, size: usize, length: Option<u32>) -> Result<Ref, OutOfMemory> {
        self.events.clear();
        self.safepoint();
        self.collect_for_stress();
        let wanted = self.heap.shared.event_kinds();
        let (place, event) = if let Some(place) = self.bump_and_zero(size) {
            (place, None)
        } else if self.refill(size)
            && let tlab_size = Bytes(self.local().tlab.end - self.local().tlab.top)
            && let Some(place) = self.bump_and_zero(size)
        {
            (
                place,
                wanted.contains(EventKind::InNewTlab).then_some(AllocationEvent::InNewTlab {
                    shape,
                    size: Bytes(size),
                    tlab_size,
                }),
            )
        } else {
            let claim = self.claim_outside(size).ok_or(OutOfMemory { size: Bytes(size) })?;
            // SAFETY: the claim is committed and this thread's alone.
            unsafe { self.base().fill(claim.dirty, 0) };
            self.local_mut().tlab.count_outside(size);
            (
                claim.start,
                wanted
                    .contains(EventKind::OutsideTlab)
                    .then_some(AllocationEvent::OutsideTlab { shape, size: Bytes(size) }),
            )
        };
        // SAFETY: each branch has given this thread `size` zeroed bytes, which is what the shape and length need.
        let object = unsafe { self.initialize(place, shape, length) };

        if let Some(event) = event {
            self.record(event);
        }
        if wanted.contains(EventKind::Sample) {
            let allocated = self.local().tlab.allocated();
            let interval = self.heap.sample_interval().0 as u64;
            let weight = self.sampler.weigh(size, allocated, interval, &mut self.random);
            if weight != 0 {
                self.record(AllocationEvent::Sample { shape, size: Bytes(size), weight: Bytes(weight) });
            }
        } else {
            self.sampler.switch_off();
        }
        self.reload();
        Ok(object)
    }

    /// Takes zeroed memory from the TLAB, if it has that much left.
    fn bump_and_zero(&mut self, size: usize) -> Option<usize> {
        self.flush();
        let base = self.base();
        let step = if self.heap.shared.stress.is_some() { 0 } else { ZEROING_STEP };
        let tlab = &mut self.local_mut().tlab;
        let (place, end) = (tlab.top, tlab.top + size);
        if end > tlab.end {
            return None;
        }
        if end > tlab.zeroed {
            let zeroed = tlab.end.min((end + step).next_multiple_of(64));
            // SAFETY: the range is an unused part of this thread's buffer.
            unsafe { base.fill(tlab.zeroed..zeroed, 0) };
            tlab.zeroed = zeroed;
        }
        tlab.top = end;
        Some(place)
    }

    fn refill(&mut self, size: usize) -> bool {
        let shared = &*self.heap.shared;
        // SAFETY: this thread is running, and owns the buffer.
        if !unsafe { (*self.local.get()).tlab.refill(size, &shared.tlab_policy, &shared.eden, shared.base) } {
            return false;
        }
        self.reload();
        self.local().tlab.log_fill(&self.heap.shared.eden, self.heap.shared.log());
        true
    }

    fn claim_outside(&mut self, size: usize) -> Option<Claim> {
        if size >= self.heap.shared.max_size {
            return None;
        }
        let mut stops_waited_out = 0;
        loop {
            if let Some(claim) = self.heap.shared.claim_without_collecting(size) {
                return Some(claim);
            }
            let collect = |world: &mut World<'_>| world.collect_and_claim(size);
            let outcome = if stops_waited_out < PATIENCE {
                self.try_stop_the_world(collect)
            } else {
                Some(self.stop_the_world(collect))
            };
            if let Some((gc_id, claim)) = outcome {
                if let Some(gc_id) =
                    gc_id.filter(|_| self.heap.shared.event_kinds().contains(EventKind::RequiringGc))
                {
                    self.record(AllocationEvent::RequiringGc { gc_id, size: Bytes(size) });
                }
                return claim;
            }
            stops_waited_out += 1;
        }
    }

    fn collect_for_stress(&mut self) {
        let Some(interval) = self.heap.shared.stress else { return };
        self.allocations_since_stress += 1;
        if self.allocations_since_stress >= interval.get() {
            self.allocations_since_stress = 0;
            self.try_stop_the_world(|world| world.collect_for_stress());
        }
    }

    fn record(&mut self, event: AllocationEvent) {
        if self.events.capacity() == 0 {
            Tag::GC.scope(|| self.events.reserve(3));
        }
        self.events.push(event);
    }
}
