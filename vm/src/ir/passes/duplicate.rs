//! Copies blocks, and mends the uses of their values that both copies can reach.

use rustc_hash::FxHashMap;

use super::variables::Variables;
use crate::ir::graph::{Aliases, BlockId, Graph, Value};

pub(super) struct Duplicator {
    /// By value that has been copied, the first block of its region.
    region_of_value: FxHashMap<Value, BlockId>,
    region_of_block: FxHashMap<BlockId, BlockId>,
    variables: Variables<Value>,
}

impl Duplicator {
    pub(super) fn new() -> Duplicator {
        let (region_of_value, region_of_block) = Default::default();
        Duplicator { region_of_value, region_of_block, variables: Variables::new() }
    }

    /// Copies a region that is entered only at its first block and holds no `Try`, and gives the copy of
    /// that block. Edges back to the first block still lead to the original. Regions must not overlap.
    pub(super) fn copy(&mut self, graph: &mut Graph, region: &[BlockId]) -> BlockId {
        let first = graph.blocks.len() as u32;
        let blocks: FxHashMap<_, _> = region.iter().copied().zip((first..).map(BlockId)).collect();
        let mut values = FxHashMap::default();
        for &block in region {
            for value in Vec::from_iter(graph[block].definitions()) {
                let copy = graph.add_value(graph[value].ty);
                graph.values[copy.index()] = graph[value];
                values.insert(value, copy);
                self.region_of_value.insert(value, region[0]);
                self.variables.assign(value, block, value);
                self.variables.assign(value, blocks[&block], copy);
            }
        }
        let rename = |value: &mut Value| *value = values.get(value).copied().unwrap_or(*value);
        for &block in region {
            let mut copy = graph[block].clone();
            copy.parameters.iter_mut().for_each(rename);
            copy.operations.iter_mut().flat_map(|operation| &mut operation.result).for_each(rename);
            copy.for_each_use_mut(rename);
            for edge in copy.end.edges.iter_mut().filter(|edge| edge.target != region[0]) {
                edge.target = blocks.get(&edge.target).copied().unwrap_or(edge.target);
            }
            graph.blocks.push(copy);
            self.region_of_block.extend([(block, region[0]), (blocks[&block], region[0])]);
        }
        BlockId(first)
    }

    /// Once all edges have been led to the copies. Gives whether there are any.
    pub(super) fn finish(mut self, graph: &mut Graph) -> bool {
        if self.region_of_block.is_empty() {
            return false;
        }
        let cfg = graph.cfg();
        let mut stray = Vec::new();
        for block in cfg.order.iter().map(|&index| BlockId(index as u32)) {
            let own = self.region_of_block.get(&block);
            graph[block].for_each_use(|value| {
                let is_stray = self.region_of_value.get(&value).is_some_and(|region| Some(region) != own);
                stray.extend(is_stray.then_some((block, value)));
            });
        }
        stray.sort_unstable();
        stray.dedup();
        // First the uses lose their link to the original, since the new arguments may well name it.
        let placeholders: Vec<_> = (stray.iter())
            .map(|&(block, value)| {
                let placeholder = graph.add_value(graph[value].ty);
                graph[block]
                    .for_each_use_mut(|used| *used = if *used == value { placeholder } else { *used });
                placeholder
            })
            .collect();
        let mut aliases = Aliases::default();
        for ((block, value), placeholder) in stray.into_iter().zip(placeholders) {
            aliases.set(placeholder, self.variables.at_start(graph, &cfg, value, graph[value].ty, block));
        }
        graph.apply(&aliases);
        true
    }
}
