//! Allocation events, and the choice among them.

use crate::bytes::Bytes;
use crate::object::ShapeId;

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

/// One kind of [`AllocationEvent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// [`AllocationEvent::InNewTlab`].
    InNewTlab,
    /// [`AllocationEvent::OutsideTlab`].
    OutsideTlab,
    /// [`AllocationEvent::RequiringGc`].
    RequiringGc,
    /// [`AllocationEvent::Sample`].
    Sample,
}

/// A set of kinds, with one bit for each.
#[derive(Clone, Copy)]
pub(crate) struct EventKinds(pub(crate) u32);

impl EventKinds {
    pub(crate) fn of(kinds: impl IntoIterator<Item = EventKind>) -> EventKinds {
        EventKinds(kinds.into_iter().fold(0, |bits, kind| bits | 1 << kind as u32))
    }

    pub(crate) fn contains(self, kind: EventKind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }
}

/// Which [`AllocationEvent`]s are produced. By default none.
///
/// This struct will never gain a field. Further kinds are chosen with
/// [`Heap::set_event_kinds`](crate::Heap::set_event_kinds).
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
    /// All four kinds.
    pub const ALL: EventSettings =
        EventSettings { new_tlab: true, outside_tlab: true, requiring_gc: true, samples: true };

    pub(crate) fn kinds(self) -> impl Iterator<Item = EventKind> {
        let switches = [
            (self.new_tlab, EventKind::InNewTlab),
            (self.outside_tlab, EventKind::OutsideTlab),
            (self.requiring_gc, EventKind::RequiringGc),
            (self.samples, EventKind::Sample),
        ];
        switches.into_iter().filter_map(|(on, kind)| on.then_some(kind))
    }
}
