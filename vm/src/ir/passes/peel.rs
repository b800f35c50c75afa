//! Puts a copy of a loop's first round ahead of it. Whatever the loop checks, loads or computes again
//! each round has then been done before, and `simplify` drops it from the loop. Unlike moving a check
//! out of the loop, this throws at exactly the same point.

use rustc_hash::FxHashSet;

use super::duplicate::Duplicator;
use crate::ir::graph::{BlockId, Graph, Transfer};
use crate::ir::op::{Op, Place, Writes};

/// Operations in one loop, and in all.
const LOOP_LIMIT: usize = 200;
const BUDGET: usize = 600;
/// The rounds that a loop must be expected to make each time that it is entered.
const ROUNDS: f32 = 2.5;

/// Only innermost loops are peeled. Gives whether any was.
pub(in crate::ir) fn peel_loops(graph: &mut Graph) -> bool {
    let cfg = graph.cfg();
    let mut headers: Vec<_> = cfg.order.iter().copied().filter(|&block| cfg.is_header(block)).collect();
    headers.sort_by(|&one, &other| graph.blocks[other].frequency.total_cmp(&graph.blocks[one].frequency));
    let (mut duplicator, mut budget) = (Duplicator::new(), BUDGET);
    let mut peeled = Vec::new();
    for header in headers {
        let Some(members) = cfg.loop_of(header) else { continue };
        let region: Vec<_> = members.iter().map(|&member| BlockId(member as u32)).collect();
        let entries = cfg.incoming(header).filter(|&(from, _)| !cfg.goes_back(from, header));
        let entered = entries.map(|(from, _)| graph.blocks[from].frequency).sum::<f32>();
        let weight: usize = region.iter().map(|&block| 1 + graph[block].weight()).sum();
        let is_suitable = members[1..].iter().all(|&member| !cfg.is_header(member))
            && region.iter().all(|&block| graph[block].end.transfer != Transfer::Try)
            && weight <= LOOP_LIMIT.min(budget)
            // A unit that starts with a loop counts its frequencies in rounds, and does not know how many.
            && (header == 1 || graph.blocks[header].frequency > ROUNDS * entered);
        if is_suitable && has_invariant(graph, &region) {
            budget -= weight;
            peeled.push((header, duplicator.copy(graph, &region), members, graph.blocks.len()));
        }
    }
    // Only now, since one loop can be entered from the copy of another.
    for (header, copy, members, end) in peeled {
        for from in (0..graph.blocks.len())
            .filter(|from| !members.contains(from) && !(copy.index()..end).contains(from))
        {
            let edges = graph.blocks[from].end.edges.iter_mut();
            edges.filter(|edge| edge.target.index() == header).for_each(|edge| edge.target = copy);
        }
    }
    duplicator.finish(graph)
}

fn has_invariant(graph: &Graph, region: &[BlockId]) -> bool {
    let varying: FxHashSet<_> = region.iter().flat_map(|&block| graph[block].definitions()).collect();
    let operations = || region.iter().flat_map(|&block| &graph[block].operations);
    let is_written = |place| {
        operations().any(|operation| match operation.op.effects().writes {
            Writes::Nothing => false,
            Writes::One(written) => written == place,
            Writes::Elements => matches!(place, Place::Element(_)),
            Writes::Anything => true,
        })
    };
    operations().filter(|operation| operation.operands.iter().all(|it| !varying.contains(it))).any(
        |operation| {
            operation.op.effects().is_repeatable
                || matches!(operation.op, Op::Load(place) if !is_written(place))
        },
    )
}
