//! Which registers hold a value that may still be read.
//!
//! Each read is followed backwards until a write is met, so the work is the size of the answer.

use std::ops::Range;

use smallvec::SmallVec;

use super::body::Body;
use bytecode::{Handler, Reg};

pub(super) struct Liveness {
    /// One row of bits for each node: the registers live just before it.
    rows: Vec<u64>,
    row_length: usize,
}

/// Visits each node once for a register, however many handlers cover it.
#[derive(Default)]
struct Sweep {
    register: Reg,
    /// By node, the end of a run from there that has been visited; 0 if there is none.
    ends: Vec<usize>,
}

impl Sweep {
    fn visit(&mut self, register: Reg, nodes: Range<usize>, mut visit: impl FnMut(usize)) {
        if std::mem::replace(&mut self.register, register) != register {
            self.ends.clear();
        }
        self.ends.resize(self.ends.len().max(nodes.end), 0);
        let mut at = nodes.start;
        while at < nodes.end {
            let end = self.ends[at];
            if end == 0 {
                visit(at);
            }
            self.ends[at] = end.max(nodes.end);
            at = end.max(at + 1);
        }
    }
}

impl Liveness {
    pub(super) fn of(body: &Body) -> Liveness {
        let nodes = &body.nodes;
        let written: Vec<Option<Reg>> = nodes.iter().map(|node| node.op.written()).collect();
        let mut jumps_to: Vec<SmallVec<[u32; 4]>> = vec![SmallVec::new(); nodes.len()];
        let mut handlers_at: Vec<Vec<&Handler>> = vec![Vec::new(); nodes.len()];
        body.handlers.iter().for_each(|handler| handlers_at[handler.target.index()].push(handler));
        let mut pending: Vec<(usize, Reg)> = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            node.op.for_each_target(|target| jumps_to[target.index()].push(index as u32));
            node.op.for_each_read(|register| {
                if body.registers[register.index()].constant.is_none() {
                    pending.push((index, register));
                }
            });
        }

        let variables = body
            .registers
            .iter()
            .rposition(|register| register.constant.is_none())
            .map_or(0, |last| last + 1);
        let row_length = variables.div_ceil(64);
        let mut liveness = Liveness { rows: vec![0; (nodes.len() + 1) * row_length], row_length };
        // One register after another, so that the sweep need remember only one.
        pending.sort_unstable_by_key(|&(_, register)| register);
        let mut sweep = Sweep::default();
        while let Some((mut index, register)) = pending.pop() {
            while liveness.insert(index, register) {
                pending.extend(jumps_to[index].iter().map(|&jump| (jump as usize, register)));
                // A node that throws has written nothing, so its own result does not end the search.
                for handler in handlers_at[index].iter().filter(|handler| handler.dst != register) {
                    sweep.visit(register, handler.start.index()..handler.end.index(), |at| {
                        pending.extend(nodes[at].op.can_throw().then_some((at, register)));
                    });
                }
                match index.checked_sub(1) {
                    Some(before) if nodes[before].op.falls_through() && written[before] != Some(register) => {
                        index = before
                    }
                    _ => break,
                }
            }
        }
        liveness
    }

    fn insert(&mut self, node: usize, register: Reg) -> bool {
        let word = &mut self.rows[node * self.row_length + register.index() / 64];
        let before = *word;
        *word |= 1 << (register.0 % 64);
        *word != before
    }

    fn row(&self, node: usize) -> &[u64] {
        &self.rows[node * self.row_length..][..self.row_length]
    }

    pub(super) fn is_live(&self, node: usize, register: Reg) -> bool {
        self.row(node).get(register.index() / 64).is_some_and(|word| word >> (register.0 % 64) & 1 == 1)
    }

    /// The registers live just before a node.
    pub(super) fn at(&self, node: usize) -> impl Iterator<Item = Reg> {
        self.row(node).iter().zip((0..).step_by(64)).flat_map(|(&word, first): (_, u32)| {
            let remaining = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            remaining
                .take_while(|&word| word != 0)
                .map(move |word| Reg((first + word.trailing_zeros()) as u16))
        })
    }
}
