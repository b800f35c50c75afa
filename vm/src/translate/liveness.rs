//! Which registers hold a value that may still be read.
//!
//! Each read is followed backwards until a write is met, so the work is the size of the answer.

use smallvec::SmallVec;

use super::body::Body;
use crate::bytecode::Reg;

pub(super) struct Liveness {
    /// One row of bits for each node: the registers live just before it.
    rows: Vec<u64>,
    row_length: usize,
}

impl Liveness {
    pub(super) fn of(body: &Body) -> Liveness {
        let nodes = &body.nodes;
        let written: Vec<Option<Reg>> = nodes.iter().map(|node| node.op.written()).collect();
        let mut jumps_to: Vec<SmallVec<[u32; 4]>> = vec![SmallVec::new(); nodes.len()];
        let mut is_handler = vec![false; nodes.len()];
        body.handlers.iter().for_each(|handler| is_handler[handler.target.index()] = true);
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
        while let Some((mut index, register)) = pending.pop() {
            while liveness.insert(index, register) {
                pending.extend(jumps_to[index].iter().map(|&jump| (jump as usize, register)));
                if is_handler[index] {
                    // A node that throws has written nothing, so its own result does not end the search.
                    let entering =
                        body.handlers.iter().filter(|it| it.target.index() == index && it.dst != register);
                    let covered = entering.flat_map(|handler| handler.start.index()..handler.end.index());
                    pending.extend(covered.filter(|&at| nodes[at].op.can_throw()).map(|at| (at, register)));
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
