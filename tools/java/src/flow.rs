//! The shape of stack code: its basic blocks, and its local variables split into webs.
//!
//! javac reuses a local for variables of different types. A web is a set of stores together with every
//! load that they reach, so it is one variable and can have one type.

use std::ops::Range;

use anyhow::{Result, ensure};
use fixedbitset::FixedBitSet;

use crate::classfile::{Body, Local, Op};
use crate::sets::DisjointSets;

/// Of blocks times the locals and handlers of one method, which is what this analysis costs.
const MOST_AREA: usize = 1 << 28;

pub struct Block {
    pub ops: Range<usize>,
    /// Positions in [`Body::catches`]. A handler covers all of a block or none of it.
    pub catches: Vec<usize>,
}

pub struct Flow {
    pub blocks: Vec<Block>,
    /// By operation.
    pub block_of: Vec<usize>,
    /// By operation, for those that load, store or increment.
    pub web_of: Vec<usize>,
    pub parameter_webs: Vec<usize>,
    /// By web: how many operations write it.
    pub writes: Vec<usize>,
}

impl Flow {
    pub fn new(body: &Body, parameters: &[Local]) -> Result<Flow> {
        let mut flow = Flow::of_blocks(body);
        let locals = body.local_count().max(parameters.last().map_or(0, |&last| usize::from(last) + 1));
        ensure!(flow.blocks.len() * (locals + body.catches.len()) <= MOST_AREA, "it is too large to lower");
        for (index, catch) in body.catches.iter().enumerate().filter(|(_, catch)| catch.start < catch.end) {
            let covered = flow.block_of[catch.start]..=flow.block_of[catch.end - 1];
            flow.blocks[covered].iter_mut().for_each(|block| block.catches.push(index));
        }
        let live = flow.live_locals(body, locals);
        flow.find_webs(body, parameters, &live);
        Ok(flow)
    }

    fn of_blocks(body: &Body) -> Flow {
        let mut starts = FixedBitSet::with_capacity(body.ops.len() + 1);
        starts.extend([0, body.ops.len()]);
        starts.extend(body.catches.iter().flat_map(|catch| [catch.start, catch.end, catch.target]));
        for (index, op) in body.ops.iter().enumerate() {
            op.for_each_target(|target| starts.extend([target, index + 1]));
            starts.extend((!op.falls_through()).then_some(index + 1));
        }
        let ranges = starts.ones().zip(starts.ones().skip(1));
        let blocks: Vec<Block> =
            ranges.map(|(start, end)| Block { ops: start..end, catches: Vec::new() }).collect();
        let block_of =
            blocks.iter().enumerate().flat_map(|(index, block)| block.ops.clone().map(move |_| index));
        let block_of = block_of.collect();
        Flow { blocks, block_of, web_of: Vec::new(), parameter_webs: Vec::new(), writes: Vec::new() }
    }

    fn successors(&self, body: &Body, block: usize) -> Vec<usize> {
        let last = &body.ops[self.blocks[block].ops.end - 1];
        let mut successors = Vec::new();
        last.for_each_target(|target| successors.extend(self.block_of.get(target)));
        successors.extend((last.falls_through() && block + 1 < self.blocks.len()).then_some(block + 1));
        successors
    }

    fn handlers(&self, body: &Body, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].catches.iter().map(|&catch| self.block_of[body.catches[catch].target])
    }

    /// By block: the locals that may be read before they are written.
    fn live_locals(&self, body: &Body, locals: usize) -> Vec<FixedBitSet> {
        let mut live_in = vec![FixedBitSet::with_capacity(locals); self.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, block) in self.blocks.iter().enumerate().rev() {
                let mut live = FixedBitSet::with_capacity(locals);
                self.successors(body, index).into_iter().for_each(|next| live.union_with(&live_in[next]));
                for op in body.ops[block.ops.clone()].iter().rev() {
                    match *op {
                        Op::Store(local) => live.remove(local.into()),
                        Op::Load(local) | Op::Increment(local, _) => live.insert(local.into()),
                        _ => {}
                    }
                }
                self.handlers(body, index).for_each(|handler| live.union_with(&live_in[handler]));
                changed |= live != live_in[index];
                live_in[index] = live;
            }
        }
        live_in
    }

    /// Each store and each parameter is a definition. Those that meet in a live local become one web.
    fn find_webs(&mut self, body: &Body, parameters: &[Local], live: &[FixedBitSet]) {
        let parameter_definition = |index: usize| body.ops.len() + index;
        let undefined = parameter_definition(parameters.len());
        let mut sets = DisjointSets::new(undefined + 1);
        let mut current = vec![undefined; live[0].len()];
        for (index, &local) in parameters.iter().enumerate() {
            current[usize::from(local)] = parameter_definition(index);
        }
        let mut entries: Vec<Option<Vec<usize>>> = vec![None; self.blocks.len()];
        entries[0] = Some(live[0].ones().map(|local| current[local]).collect());
        let mut definitions = vec![undefined; body.ops.len()];
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            live[block]
                .ones()
                .zip(entries[block].iter().flatten())
                .for_each(|(local, &entry)| current[local] = entry);
            let mut flow_to = |target: usize, current: &[usize]| match &entries[target] {
                Some(entry) => {
                    live[target].ones().zip(entry).for_each(|(local, &one)| sets.unite(one, current[local]))
                }
                None => {
                    entries[target] = Some(live[target].ones().map(|local| current[local]).collect());
                    pending.push(target);
                }
            };
            let mut has_stored = true;
            for index in self.blocks[block].ops.clone() {
                if std::mem::take(&mut has_stored) {
                    self.handlers(body, block).for_each(|handler| flow_to(handler, &current));
                }
                match body.ops[index] {
                    Op::Store(local) => {
                        (current[usize::from(local)], definitions[index], has_stored) = (index, index, true)
                    }
                    Op::Load(local) | Op::Increment(local, _) => {
                        definitions[index] = current[usize::from(local)]
                    }
                    _ => {}
                }
            }
            self.successors(body, block).into_iter().for_each(|next| flow_to(next, &current));
        }

        let mut numbers = vec![None; undefined + 1];
        let mut number = |definition: usize, writes: bool| {
            let web = *numbers[sets.find(definition)].get_or_insert(self.writes.len());
            self.writes.resize(self.writes.len().max(web + 1), 0);
            self.writes[web] += usize::from(writes);
            web
        };
        self.parameter_webs =
            (0..parameters.len()).map(|index| number(parameter_definition(index), true)).collect();
        let writes = body.ops.iter().map(|op| matches!(op, Op::Store(_) | Op::Increment(..)));
        self.web_of = definitions
            .into_iter()
            .zip(writes)
            .map(|(definition, writes)| number(definition, writes))
            .collect();
    }
}
