//! Gives a path its own copy of a short join, where that path decides what the join does: the returns of
//! an inlined predicate each go straight to their side of the test, and a box that one path has just made
//! is opened there.

use super::duplicate::Duplicator;
use crate::ir::graph::{BlockId, Graph, Transfer, Value};
use crate::ir::op::{Op, Place};

/// Each is a copy, so a join with more edges that decide it is left alone.
const COPY_LIMIT: usize = 8;

/// `weight` is the most operations that a join may have. Gives whether any was split.
pub(in crate::ir) fn split_joins(graph: &mut Graph, weight: usize) -> bool {
    let cfg = graph.cfg();
    let mut makers = vec![None; graph.values.len()];
    for operation in graph.blocks.iter().flat_map(|block| &block.operations) {
        operation.result.inspect(|result| makers[result.index()] = Some(operation.op));
    }
    let mut duplicator = Duplicator::new();
    // The neighbours of a join that has been split wait for the next run, since their edges have changed.
    let mut is_touched = vec![false; graph.blocks.len()];
    for join in cfg.order.iter().map(|&index| BlockId(index as u32)) {
        let block = &graph[join];
        let is_suitable =
            !block.parameters.is_empty() && block.end.transfer != Transfer::Try && block.weight() <= weight;
        if !is_suitable || is_touched[join.index()] || cfg.is_header(join.index()) || block.frequency == 0.0 {
            continue;
        }
        let is_tested = |parameter: Value| {
            matches!(block.end.operands[..], [left, right] if left == parameter && graph[right].constant.is_some())
                && matches!(block.end.transfer, Transfer::Branch(_))
        };
        let is_opened = |parameter: Value| {
            block
                .operations
                .iter()
                .any(|it| matches!(it.op, Op::Load(Place::Field(_))) && it.operands[0] == parameter)
        };
        let decides =
            |(&parameter, &argument): (&Value, &Value)| match makers.get(argument.index()).copied().flatten()
            {
                Some(Op::New(_)) => is_tested(parameter) || is_opened(parameter),
                Some(Op::InstanceOf { .. } | Op::Compare(_)) => is_tested(parameter),
                _ => graph[argument].constant.is_some() && is_tested(parameter),
            };
        let deciding = cfg.incoming(join.index()).filter(|&(from, edge)| {
            block.parameters.iter().zip(&graph.blocks[from].end.edges[edge].arguments).any(decides)
        });
        let mut deciding: Vec<_> = deciding.collect();
        deciding.truncate(cfg.incoming(join.index()).len().saturating_sub(1));
        if deciding.len() > COPY_LIMIT {
            continue;
        }
        for (from, edge) in deciding {
            let copy = duplicator.copy(graph, &[join]);
            graph[copy].frequency = graph[copy].frequency.min(graph.blocks[from].frequency);
            graph.blocks[from].end.edges[edge].target = copy;
            graph[join].end.edges.iter().for_each(|next| is_touched[next.target.index()] = true);
        }
    }
    duplicator.finish(graph)
}
