//! Allocation events, and the sampler that decides which allocations stand for the rest.

use crate::bytes::{Bytes, KB};
use crate::shape::ShapeId;

/// The mean distance between samples, in allocated bytes.
const SAMPLE_INTERVAL: u64 = 512 * KB as u64;

/// Something that an allocation did. See [`Mutator::take_events`](crate::raw::Mutator::take_events).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AllocationEvent {
    /// The object is the first in a new TLAB.
    InNewTlab {
        /// The object's shape.
        shape: ShapeId,
        /// The object's size.
        size: Bytes,
        /// The size of the TLAB.
        tlab_size: Bytes,
    },
    /// The object was placed outside any TLAB.
    OutsideTlab {
        /// The object's shape.
        shape: ShapeId,
        /// The object's size.
        size: Bytes,
    },
    /// The allocation started a collection.
    RequiringGc {
        /// That collection's [`id`](crate::Collection::id).
        gc_id: u64,
        /// The object's size.
        size: Bytes,
    },
    /// The object was sampled.
    Sample {
        /// The object's shape.
        shape: ShapeId,
        /// The object's size.
        size: Bytes,
        /// The bytes that it stands for. Summed over any class of objects, weights estimate the bytes
        /// allocated in that class without bias.
        weight: Bytes,
    },
}

/// Which [`AllocationEvent`]s are produced. By default none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventSettings {
    /// [`AllocationEvent::InNewTlab`].
    pub new_tlab: bool,
    /// [`AllocationEvent::OutsideTlab`].
    pub outside_tlab: bool,
    /// [`AllocationEvent::RequiringGc`].
    pub requiring_gc: bool,
    /// [`AllocationEvent::Sample`].
    pub samples: bool,
}

impl EventSettings {
    /// Every kind of event.
    pub const ALL: EventSettings =
        EventSettings { new_tlab: true, outside_tlab: true, requiring_gc: true, samples: true };

    pub(crate) fn to_bits(self) -> u32 {
        u32::from_le_bytes([self.new_tlab, self.outside_tlab, self.requiring_gc, self.samples].map(u8::from))
    }

    pub(crate) fn from_bits(bits: u32) -> EventSettings {
        let [new_tlab, outside_tlab, requiring_gc, samples] = bits.to_le_bytes().map(|byte| byte != 0);
        EventSettings { new_tlab, outside_tlab, requiring_gc, samples }
    }
}

/// Picks one byte at random from each interval of a thread's allocation. Every byte is equally likely, so no
/// rhythm in the program can bias the result, and the weights' sum is within one interval of the truth.
pub(crate) struct Sampler {
    interval_start: u64,
    /// The position of the picked byte in the thread's allocation, or `OFF`.
    picked: u64,
}

impl Sampler {
    const OFF: u64 = u64::MAX;

    pub(crate) fn new() -> Sampler {
        Sampler { interval_start: 0, picked: Self::OFF }
    }

    /// How many bytes the fast path may allocate without passing the picked one.
    pub(crate) fn distance(&self, allocated: u64) -> usize {
        self.picked.saturating_sub(allocated) as usize
    }

    pub(crate) fn switch_off(&mut self) {
        self.picked = Self::OFF;
    }

    /// The weight of an object of `size` bytes that brought the thread's total to `allocated`.
    pub(crate) fn weigh(&mut self, size: usize, allocated: u64, random: &mut fastrand::Rng) -> usize {
        if self.picked == Self::OFF {
            self.pick(allocated - size as u64, random);
        }
        let mut weight = 0;
        while self.picked < allocated {
            weight += SAMPLE_INTERVAL as usize;
            self.pick(self.interval_start + SAMPLE_INTERVAL, random);
        }
        weight
    }

    fn pick(&mut self, interval_start: u64, random: &mut fastrand::Rng) {
        self.interval_start = interval_start;
        self.picked = interval_start + random.u64(..SAMPLE_INTERVAL);
    }
}
