//! Which values may still be used. Constants never count.
//!
//! Each use is followed backward until the definition is met, so the work is the size of the answer.

use std::ops::Range;

use smallvec::SmallVec;

use super::cfg::Cfg;
use super::graph::{BlockId, Graph, Operation, Value, Values};

pub(crate) struct Liveness {
    /// By block, in ascending order, without its own parameters.
    live_in: Vec<SmallVec<[Value; 8]>>,
    /// Where each value is last used, as the number of operations done by then. Descending within a block.
    deaths: Vec<(u32, Value)>,
    /// By block, its part of those.
    deaths_of: Vec<Range<usize>>,
}

impl Liveness {
    pub(crate) fn of(graph: &Graph, cfg: &Cfg) -> Liveness {
        let blocks = || cfg.order.iter().map(|&index| (index, &graph.blocks[index]));
        let mut home = vec![usize::MAX; graph.values.len()];
        let mut covered: Vec<SmallVec<[usize; 2]>> = vec![SmallVec::new(); graph.blocks.len()];
        let mut uses = Vec::with_capacity(graph.values.len());
        for (index, block) in blocks() {
            block.definitions().for_each(|value| home[value.index()] = index);
            block.landing.inspect(|landing| covered[landing.index()].push(index));
            block.for_each_use(|value| {
                if graph[value].constant.is_none() && home[value.index()] != index {
                    uses.push((value, index));
                }
            });
        }
        uses.sort_unstable();
        let mut live_in: Vec<SmallVec<[Value; 8]>> = graph.blocks.iter().map(|_| SmallVec::new()).collect();
        let mut pending = SmallVec::<[usize; 16]>::new();
        for (value, user) in uses {
            pending.push(user);
            while let Some(block) = pending.pop() {
                if home[value.index()] != block && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    cfg.incoming(block).for_each(|(from, _)| pending.push(from));
                    covered[block].iter().for_each(|&from| pending.push(from));
                }
            }
        }

        let (mut deaths, mut deaths_of) =
            (Vec::with_capacity(2 * graph.values.len()), vec![0..0; graph.blocks.len()]);
        // By value, the last block in which a later use of it was seen.
        let mut needed_in = vec![usize::MAX; graph.values.len()];
        for (index, block) in blocks() {
            let after = block.end.edges.iter().map(|edge| edge.target).chain(block.landing);
            let live_out = after.flat_map(|next| live_in[next.index()].iter().copied());
            live_out.chain(block.end.uses()).for_each(|value| needed_in[value.index()] = index);
            let first = deaths.len();
            let mut note = |done: usize, value: Value| {
                let is_last = std::mem::replace(&mut needed_in[value.index()], index) != index;
                if is_last && graph[value].constant.is_none() {
                    deaths.push((done as u32, value));
                }
            };
            for (at, operation) in block.operations.iter().enumerate().rev() {
                operation.operands.iter().chain(&operation.result).for_each(|&value| note(at + 1, value));
            }
            block.parameters.iter().for_each(|&parameter| note(0, parameter));
            deaths_of[index] = first..deaths.len();
        }
        Liveness { live_in, deaths, deaths_of }
    }

    pub(crate) fn live_in(&self, block: BlockId) -> &[Value] {
        &self.live_in[block.index()]
    }

    pub(crate) fn is_live_in(&self, block: BlockId, value: Value) -> bool {
        self.live_in(block).binary_search(&value).is_ok()
    }

    /// Follows the values that are of interest through a block, from its start.
    pub(crate) fn enter<'l>(
        &'l self,
        graph: &'l Graph,
        block: BlockId,
        is_followed: fn(&Graph, Value) -> bool,
    ) -> Live<'l> {
        let at_start = self.live_in(block).iter().chain(&graph[block].parameters).copied();
        let values = at_start.filter(|&value| is_followed(graph, value)).collect();
        let deaths = &self.deaths[self.deaths_of[block.index()].clone()];
        let mut live = Live { graph, is_followed, values, deaths, done: 0 };
        live.bury();
        live
    }
}

/// The live values between two operations of a block.
#[derive(Clone)]
pub(crate) struct Live<'l> {
    graph: &'l Graph,
    is_followed: fn(&Graph, Value) -> bool,
    pub values: SmallVec<[Value; 16]>,
    deaths: &'l [(u32, Value)],
    done: u32,
}

impl Live<'_> {
    /// Moves past the next operation, and gives the values that die there.
    #[inline]
    pub(crate) fn pass(&mut self, operation: &Operation) -> Values {
        self.done += 1;
        if let Some(result) = operation.result.filter(|&result| (self.is_followed)(self.graph, result)) {
            self.values.push(result);
        }
        self.bury()
    }

    #[inline(always)]
    fn bury(&mut self) -> Values {
        let mut dead = Values::new();
        while let [earlier @ .., (done, value)] = self.deaths
            && *done == self.done
        {
            if let Some(position) = self.values.iter().rposition(|live| live == value) {
                dead.push(self.values.remove(position));
            }
            self.deaths = earlier;
        }
        dead
    }
}
