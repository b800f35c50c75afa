//! Noting the stack at which a thread makes something that could leak. Nothing here is a safepoint.

use std::time::Instant;

use gc::AllocationEvent;
use gc::raw::Ref;
use nmt::GuestFrame;

use super::object::{Data, Object};
use super::record::ThreadId;
use super::state::State;
use super::tables::origins::{Frames, Opened, Origin, Origins, Resource, Sample};
use super::thread::Thread;
use crate::program::Program;

/// From this size up, a block may be a pool's, to be handed out in slices.
pub(crate) const LARGE_BLOCK: usize = 256 << 10;

impl<'s> Thread<'s> {
    fn origins(&self) -> Option<&'s Origins> {
        self.state().options.track_origins.then_some(&self.state().origins)
    }

    fn origin(&self) -> Origin {
        let State { program, code, origins, .. } = self.state();
        let frames: Frames = Origin::select(program, self.roots().locations(program, &code.translations()));
        origins.intern(&frames)
    }

    fn sample(&self, object: Ref, weight: u64) -> Sample {
        Sample { object, weight, origin: self.origin(), time: Instant::now(), thread: self.id() }
    }

    /// `events` are what the heap has to say about the allocation of `object`.
    pub(super) fn note_object(&self, object: Ref, events: &[AllocationEvent]) {
        let Some(origins) = self.origins() else { return };
        for event in events {
            if let AllocationEvent::Sample { size, weight, .. } = *event {
                // An object that covers two intervals is always sampled, and so stands for itself alone.
                let is_certain = size.0 >= 2 * self.vm().heap.sample_interval().0 && weight.0 < 2 * size.0;
                let weight = if is_certain { size } else { weight };
                Origins::accounted(|| origins.objects.add(self.sample(object, weight.0 as u64)));
                origins.pace_heap(&self.vm().heap);
            }
        }
    }

    /// `buffer` is a current reference to a `Buffer` that has just been given `size` bytes.
    #[inline]
    pub(super) fn note_buffer(&self, buffer: Ref, size: usize) {
        let Some(origins) = self.origins() else { return };
        // No pool's block may be missed.
        let weight =
            if size >= LARGE_BLOCK { Some(size as u64) } else { origins.buffers.pace.draw(size as u64) };
        if let Some(weight) = weight {
            Origins::accounted(|| origins.buffers.add(self.sample(buffer, weight)));
        }
    }

    /// `slice` has given back what it had, and now has a part of `memory` if there is any.
    #[inline]
    pub(crate) fn note_slice(&self, slice: Object, memory: Option<Object>) {
        let Some(origins) = self.origins() else { return };
        origins.slices.give_back(slice.reference());
        if let Some(memory) = memory
            && let Some(weight) = origins.slice_pace.draw(1)
        {
            origins.slice_pace.count(weight, Instant::now());
            if let Some(block) = memory.block(&self.state().program, LARGE_BLOCK) {
                let take = || origins.slices.take(slice.reference(), self.sample(block.reference(), weight));
                Origins::accounted(take);
            }
        }
    }

    /// [`Origins::close`] undoes this.
    pub(crate) fn note_opened(&self, resource: Resource, number: u64) {
        if let Some(opened) = self.opening(resource) {
            Origins::accounted(|| self.state().origins.open(number, opened));
        }
    }

    /// Comes before the new thread can end, with what its parent got from [`Thread::opening`].
    pub(super) fn note_started(&self, ThreadId(id): ThreadId, opening: Option<Opened>) {
        if let Some(opened) = opening {
            Origins::accounted(|| self.state().origins.open(id, opened));
        }
    }

    pub(super) fn note_ended(&self) {
        self.state().origins.close(Resource::Thread, self.id().0);
    }

    /// Where this thread is about to open a resource, unless that is not tracked or not sampled.
    pub(super) fn opening(&self, resource: Resource) -> Option<Opened> {
        let pace = &self.origins()?.virtual_thread_pace;
        // The others cost far more to open than to note.
        let weight = match resource {
            Resource::VirtualThread => pace.draw(1).inspect(|&weight| pace.count(weight, Instant::now()))?,
            _ => 1,
        };
        Some(Opened { resource, weight, origin: Origins::accounted(|| self.origin()) })
    }

    /// This thread's frames, for the tracker's sites and samples.
    pub(crate) fn guest_frame(&self) -> GuestFrame {
        self.guest_frame_of_block(0)
    }

    /// The same for a native block, with a warning if the line may be innocent of it.
    #[inline]
    pub(super) fn guest_frame_of_block(&self, size: usize) -> GuestFrame {
        if !GuestFrame::is_wanted() {
            return GuestFrame::register("");
        }
        let State { program, origins, .. } = self.state();
        Origins::accounted(|| {
            let (origin, is_large) = (self.origin(), size >= LARGE_BLOCK);
            origins.guest_frame(&origin, is_large, || {
                let blame = origin.blame(program);
                let mut lines = blame.describe(program);
                if is_large && blame.library_callee(program).is_some() {
                    lines[0] += ", which may only have grown a library's pool: GC.retention tells";
                }
                GuestFrame::register_lines(&lines)
            })
        })
    }
}

impl<'t> Object<'t> {
    /// The memory of at least `least` bytes that this is, as a buffer or an array of primitives, or the
    /// buffer that it wraps.
    pub(crate) fn block(self, program: &Program, least: usize) -> Option<Object<'t>> {
        let is_large = |data: Option<Data>| data.is_some_and(|data| data.len() >= least);
        if is_large(self.data().or_else(|| self.buffer())) {
            return Some(self);
        }
        let offsets = program.reference_offsets(program.types.get(self.type_id()).as_class()?);
        // SAFETY: an instance of the class has a reference at each of these offsets.
        offsets.filter_map(|offset| unsafe { self.object_at(offset) }).find(|held| is_large(held.buffer()))
    }
}
