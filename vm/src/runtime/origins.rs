//! Noting the stack at which a thread makes something that could leak. Nothing here is a safepoint.

use std::time::Instant;

use gc::raw::Ref;
use gc::{AllocationEvent, Bytes, Element};
use nmt::GuestFrame;
use smallvec::SmallVec;

use super::object::{Data, Object};
use super::record::{Kind, ThreadId};
use super::state::State;
use super::tables::addresses::Address;
use super::tables::origins::{Frames, Opened, Origin, Origins, Resource, Sample};
use super::thread::Thread;
use crate::program::{Author, Offset, Program};

/// From this size up, a block may be a pool's, to be handed out in slices.
pub(crate) const LARGE_BLOCK: usize = 256 << 10;
/// A message is searched for a slice as far as this many objects, nearest first.
const SEARCHED_OBJECTS: usize = 128;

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
        Sample {
            object,
            weight,
            origin: self.origin(),
            time: Instant::now(),
            thread: self.id(),
            is_handed: false,
        }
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
        let program = &self.state().program;
        if let Some(memory) = memory
            && let Some(weight) = origins.slices.taken.draw(1)
            && let Some(block) = memory.block(program, LARGE_BLOCK)
        {
            Origins::accounted(|| {
                let sample = self.sample(block.reference(), weight);
                let is_followed = sample.origin.blame(program).author(program) != Author::User;
                origins.slices.take(slice.reference(), sample, is_followed);
            });
        }
    }

    /// The running method has been handed `message`.
    #[inline]
    pub(crate) fn note_message(&self, message: Object) {
        let State { program, origins, .. } = self.state();
        if let Some(slice) = origins.slices.followed_by(self.id())
            && message.is_near(program, slice)
        {
            Origins::accounted(|| origins.slices.hand_to(slice, self.origin()));
        }
    }

    /// [`Origins::close`] undoes this, and the next.
    pub(crate) fn note_opened(&self, resource: Resource, number: u64) {
        self.opening(resource).into_iter().for_each(|opened| self.state().origins.open(number, opened));
    }

    #[inline]
    pub(super) fn note_block(&self, Address(address): Address, Bytes(size): Bytes) {
        if let Some(opened) = self.opening_of(Resource::Block, size as u64) {
            self.state().origins.open(address, opened);
        }
    }

    /// Comes before the new thread can end, with what its parent got from [`Thread::opening`].
    pub(super) fn note_started(&self, ThreadId(id): ThreadId, opening: Option<Opened>) {
        opening.into_iter().for_each(|opened| self.state().origins.open(id, opened));
    }

    pub(super) fn note_ended(&self) {
        let resource =
            if self.record.kind == Kind::Virtual { Resource::VirtualThread } else { Resource::Thread };
        self.state().origins.close(resource, self.id().0);
    }

    /// Where this thread is about to open a resource, unless that is not tracked or not sampled.
    pub(super) fn opening(&self, resource: Resource) -> Option<Opened> {
        self.opening_of(resource, 1)
    }

    #[inline]
    fn opening_of(&self, resource: Resource, amount: u64) -> Option<Opened> {
        let weight = self.origins()?.draw(resource, amount)?;
        Some(Opened { resource, amount, weight, origin: Origins::accounted(|| self.origin()) })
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
                if is_large && blame.may_grow_pool(program) {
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
        self.fields(program).find(|held| is_large(held.buffer()))
    }

    /// What an instance refers to.
    pub(crate) fn fields(self, program: &Program) -> impl Iterator<Item = Object<'t>> {
        let class = program.types.get(self.type_id()).as_class();
        let offsets = class.into_iter().flat_map(|class| program.reference_offsets(class));
        // SAFETY: an instance of the class has a reference at each of these offsets.
        offsets.filter_map(move |offset| unsafe { self.object_at(offset) })
    }

    /// Whether `other` is this, or one of the few objects that are nearest to it.
    fn is_near(self, program: &Program, other: Ref) -> bool {
        let mut found = SmallVec::<[Object; SEARCHED_OBJECTS]>::from_elem(self, 1);
        for next in 0.. {
            let Some(&object) = found.get(next) else { break };
            let length = object.length().filter(|_| object.element() == Some(Element::Reference));
            let offsets = (Element::Reference.elements_offset() as u32..).step_by(size_of::<Ref>());
            let offsets = offsets.take(length.unwrap_or(0).min(SEARCHED_OBJECTS / 4));
            // SAFETY: these elements are within the array.
            let elements = offsets.filter_map(|offset| unsafe { object.object_at(Offset(offset)) });
            let mut referents = object.fields(program).chain(elements);
            if object.reference() == other {
                return true;
            }
            while let Some(referent) = referents.next().filter(|_| found.len() < SEARCHED_OBJECTS) {
                // The platform's objects, such as strings and threads, would only lead away.
                let class = program.types.get(referent.type_id()).as_class();
                if class.is_none_or(|class| program.author(class) != Author::Platform)
                    && found.iter().all(|it| it.reference() != referent.reference())
                {
                    found.push(referent);
                }
            }
        }
        false
    }
}
