//! Packs values into the words of a frame, so that inlining does not make frames large.
//!
//! Two values share a slot if they are never live at once. A parameter and its arguments try for the
//! same one, which spares the move between them.

use super::cfg::Cfg;
use super::graph::{BlockId, Graph, Value};
use super::liveness::Liveness;

/// A word of a frame.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slot(pub u16);

pub(crate) struct Slots {
    by_value: Vec<u32>,
    /// This can pass what a [`Slot`] can number, and the graph is then of no use.
    pub count: usize,
}

/// Values that edges connect.
#[derive(Clone, Copy)]
struct Family {
    head: usize,
    /// Members that have no slot yet.
    waiting: u32,
    slot: Option<usize>,
}

struct Packer {
    by_value: Vec<u32>,
    families: Vec<Family>,
    is_taken: Vec<bool>,
    /// By slot, whether a family is going to want it again.
    is_promised: Vec<bool>,
}

impl Slots {
    /// The unit's arguments get the first slots, in order.
    pub(crate) fn assign(
        graph: &Graph,
        cfg: &Cfg,
        liveness: &Liveness,
        needs_slot: fn(&Graph, Value) -> bool,
    ) -> Slots {
        let count = graph.values.len();
        let families = (0..count).map(|head| Family { head, waiting: 1, slot: None }).collect();
        let mut packer = Packer { by_value: vec![0; count], families, is_taken: vec![], is_promised: vec![] };
        for edge in graph.blocks.iter().flat_map(|block| &block.end.edges) {
            let pairs = edge.arguments.iter().zip(&graph[edge.target].parameters);
            for (&argument, &parameter) in pairs.filter(|(it, _)| graph[**it].constant.is_none()) {
                packer.relate(argument, parameter);
            }
        }
        for block in cfg.order.iter().map(|&index| BlockId(index as u32)) {
            packer.is_taken.fill(false);
            for &value in liveness.live_in(block).iter().filter(|&&it| needs_slot(graph, it)) {
                packer.is_taken[packer.by_value[value.index()] as usize] = true;
            }
            for &parameter in graph[block].parameters.iter().filter(|&&it| needs_slot(graph, it)) {
                packer.place(parameter);
            }
            let mut live = liveness.enter(graph, block, needs_slot);
            for operation in &graph[block].operations {
                let (dead, result) = (live.pass(operation), operation.result);
                dead.iter().filter(|&&value| Some(value) != result).for_each(|&value| packer.free(value));
                if let Some(result) = result.filter(|&result| needs_slot(graph, result)) {
                    packer.place(result);
                    if dead.contains(&result) {
                        packer.free(result);
                    }
                }
            }
        }
        Slots { by_value: packer.by_value, count: packer.is_taken.len() }
    }

    pub(crate) fn of(&self, value: Value) -> Slot {
        Slot(self.by_value[value.index()] as u16)
    }
}

impl Packer {
    fn head(&mut self, value: Value) -> usize {
        let mut member = value.index();
        while self.families[member].head != member {
            self.families[member].head = self.families[self.families[member].head].head;
            member = self.families[member].head;
        }
        member
    }

    fn relate(&mut self, one: Value, other: Value) {
        let (one, other) = (self.head(one), self.head(other));
        if one != other {
            self.families[one].head = other;
            self.families[other].waiting += self.families[one].waiting;
        }
    }

    fn place(&mut self, value: Value) {
        let head = self.head(value);
        let family = &mut self.families[head];
        let is_spare = |&slot: &usize| !self.is_taken[slot] && !self.is_promised[slot];
        let wanted = family.slot.filter(|&slot| !self.is_taken[slot]);
        let slot = wanted.or_else(|| (0..self.is_taken.len()).find(is_spare)).unwrap_or_else(|| {
            self.is_taken.push(false);
            self.is_promised.push(false);
            self.is_taken.len() - 1
        });
        family.waiting -= 1;
        self.is_promised[*family.slot.get_or_insert(slot)] = family.waiting > 0;
        self.is_taken[slot] = true;
        self.by_value[value.index()] = slot as u32;
    }

    fn free(&mut self, value: Value) {
        self.is_taken[self.by_value[value.index()] as usize] = false;
    }
}
