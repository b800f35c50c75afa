//! Which registers hold a value that is still needed. Reads by instructions that are dead do not count.

use std::ops::Range;

use bytecode::Code;
use fixedbitset::FixedBitSet;

pub(super) struct Liveness<'c> {
    code: &'c Code,
    removable: &'c FixedBitSet,
    blocks: Vec<Range<usize>>,
    live_in: Vec<FixedBitSet>,
}

impl<'c> Liveness<'c> {
    pub(super) fn new(code: &'c Code, registers: usize, removable: &'c FixedBitSet) -> Liveness<'c> {
        let mut starts = FixedBitSet::with_capacity(code.instructions.len() + 1);
        starts.extend([0, code.instructions.len()]);
        let handler_labels =
            code.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.target]);
        starts.extend(handler_labels.map(|label| label.index()));
        for (index, instruction) in code.instructions.iter().enumerate() {
            instruction.for_each_target(|target| starts.extend([target.index(), index + 1]));
            starts.extend((!instruction.falls_through()).then_some(index + 1));
        }
        let blocks: Vec<_> =
            starts.ones().zip(starts.ones().skip(1)).map(|(start, end)| start..end).collect();
        let live_in = vec![FixedBitSet::with_capacity(registers); blocks.len()];
        let mut liveness = Liveness { code, removable, blocks, live_in };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in (0..liveness.blocks.len()).rev() {
                let live = liveness.walk_block(block, &mut |_, _| {});
                changed |= live != liveness.live_in[block];
                liveness.live_in[block] = live;
            }
        }
        liveness
    }

    /// What is live before the instruction that starts a block.
    pub(super) fn before(&self, index: usize) -> &FixedBitSet {
        &self.live_in[self.blocks.partition_point(|block| block.start < index)]
    }

    /// Visits each instruction that is needed, with the registers that are live after it.
    pub(super) fn walk(&self, mut visit: impl FnMut(usize, &FixedBitSet)) {
        for block in 0..self.blocks.len() {
            self.walk_block(block, &mut visit);
        }
    }

    fn walk_block(&self, block: usize, visit: &mut impl FnMut(usize, &FixedBitSet)) -> FixedBitSet {
        let range = self.blocks[block].clone();
        let mut live = FixedBitSet::with_capacity(self.live_in[block].len());
        let last = &self.code.instructions[range.end - 1];
        last.for_each_target(|target| live.union_with(self.before(target.index())));
        if last.falls_through() {
            live.union_with(&self.live_in[block + 1]);
        }
        let mut caught = FixedBitSet::new();
        for handler in self.code.handlers.iter().filter(|handler| handler.covers(range.start)) {
            caught.extend(
                self.before(handler.target.index()).ones().filter(|&live| live != handler.dst.index()),
            );
        }
        for index in range.rev() {
            let instruction = &self.code.instructions[index];
            let written = instruction.written().map(|dst| dst.index());
            let throws = instruction.can_throw();
            if written.is_some_and(|dst| !live[dst] && (!throws || self.removable.contains(dst))) {
                continue;
            }
            visit(index, &live);
            if let Some(dst) = written {
                live.remove(dst);
            }
            instruction.for_each_read(|register| live.insert(register.index()));
            if throws {
                live.union_with(&caught);
            }
        }
        live
    }
}
