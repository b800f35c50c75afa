//! Packs registers into frame slots, so that inlining does not make frames large.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::body::Body;
use super::liveness::Liveness;
use crate::interpreter::Slot;
use bytecode::Reg;

pub(super) struct Slots {
    by_register: Vec<Slot>,
    pub count: u16,
}

impl Slots {
    /// Two registers share a slot if the stretches of code in which they matter do not touch.
    pub(super) fn assign(body: &Body, liveness: &Liveness) -> Slots {
        let mut spans: Vec<Option<(usize, usize)>> = vec![None; body.registers.len()];
        let mut touch = |register: Reg, node: usize| {
            let (first, last) = spans[register.index()].get_or_insert((node, node));
            (*first, *last) = (node.min(*first), node.max(*last));
        };
        (0..body.argument_count).for_each(|argument| touch(Reg(argument as u16), 0));
        body.handlers.iter().for_each(|handler| touch(handler.dst, handler.target.index()));
        for (index, node) in body.nodes.iter().enumerate() {
            liveness.at(index).chain(node.op.written()).for_each(|register| touch(register, index));
        }

        // The arguments start at 0 and have the lowest numbers, so they get the slots that callers fill.
        let mut order: Vec<_> =
            (0..).zip(&spans).filter_map(|(register, span)| Some(((*span)?, register))).collect();
        order.sort_unstable_by_key(|&((first, _), register): &(_, usize)| (first, register));
        let mut slots = Slots { by_register: vec![Slot(0); spans.len()], count: 0 };
        let mut busy_until = BinaryHeap::new();
        for ((first, last), register) in order {
            let slot = match busy_until.peek() {
                Some(&Reverse((until, slot))) if until < first => {
                    busy_until.pop();
                    slot
                }
                _ => {
                    slots.count += 1;
                    slots.count - 1
                }
            };
            busy_until.push(Reverse((last, slot)));
            slots.by_register[register] = Slot(slot);
        }
        slots
    }

    pub(super) fn of(&self, register: Reg) -> Slot {
        self.by_register[register.index()]
    }
}
