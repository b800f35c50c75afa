//! What places are known to hold, so that a value need not be loaded again.

use smallvec::SmallVec;

use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Place, Writes};

/// The oldest entry makes way, which keeps the pass linear and values from living for too long.
const ENTRY_LIMIT: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Address {
    place: Place,
    operands: [Option<Value>; 2],
}

impl Address {
    pub(super) fn new(place: Place, operands: &[Value]) -> Address {
        let operands = &operands[..place.operand_count()];
        Address { place, operands: [operands.first().copied(), operands.get(1).copied()] }
    }
}

#[derive(Clone, Default)]
pub(super) struct Memory(SmallVec<[(Address, Value); 4]>);

impl Memory {
    pub(super) fn get(&self, address: Address) -> Option<Value> {
        self.0.iter().find(|(known, _)| *known == address).map(|&(_, value)| value)
    }

    pub(super) fn set(&mut self, address: Address, value: Value) {
        if self.0.len() == ENTRY_LIMIT {
            self.0.remove(0);
        }
        self.0.push((address, value));
    }

    pub(super) fn forget(&mut self, writes: Writes) {
        match writes {
            Writes::Nothing => {}
            Writes::One(place) => self.0.retain(|(known, _)| known.place != place),
            Writes::Elements => self.0.retain(|(known, _)| !matches!(known.place, Place::Element(_))),
            Writes::Anything => self.0.clear(),
        }
    }

    /// Forgets what a store may change. `are_apart` says whether two objects are surely not the same.
    pub(super) fn overwrite(
        &mut self,
        graph: &Graph,
        address: Address,
        are_apart: impl Fn(Value, Value) -> bool,
    ) {
        self.0.retain(|(known, _)| {
            let pair = |at: usize| known.operands[at].zip(address.operands[at]);
            let are_constant = |(a, b): (Value, Value)| graph[a].constant.and(graph[b].constant).is_some();
            known.place != address.place
                || pair(0).is_some_and(|(a, b)| are_apart(a, b))
                || pair(1).is_some_and(|(a, b)| a != b && are_constant((a, b)))
        });
    }

    /// Keeps what holds on another path too.
    pub(super) fn meet(&mut self, other: &Memory) {
        self.0.retain(|entry| other.0.contains(entry));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
