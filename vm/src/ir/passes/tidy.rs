//! Removes blocks, parameters, jumps and operations that make no difference.

use crate::ir::cfg::Cfg;
use crate::ir::graph::{Aliases, BlockId, Edge, End, Graph, Source, Transfer, Value};
use crate::ir::op::Op;

/// How many empty blocks a jump is led past at once, which also ends an empty loop.
const HOP_LIMIT: usize = 8;

pub(in crate::ir) fn tidy(graph: &mut Graph) {
    drop_idle_tries(graph);
    skip_empty_blocks(graph);
    let cfg = graph.cfg();
    let mut aliases = Aliases::default();
    find_constant_parameters(graph, &cfg, &mut aliases);
    remove_unused(graph, &cfg, &aliases);
    merge_chains(graph, &cfg);
}

fn drop_idle_tries(graph: &mut Graph) {
    if graph.blocks.iter().all(|block| block.end.transfer != Transfer::Try) {
        return;
    }
    let mut is_needed = vec![false; graph.blocks.len()];
    for block in graph.blocks.iter().filter(|block| block.throws()) {
        block.landing.inspect(|landing| is_needed[landing.index()] = true);
    }
    let landings: Vec<_> = graph.blocks.iter().map(|block| block.landing).collect();
    for block in &mut graph.blocks {
        while let Some(idle) = block.landing.filter(|landing| !is_needed[landing.index()]) {
            block.landing = landings[idle.index()];
        }
        if block.end.transfer == Transfer::Try && !is_needed[block.end.edges[0].target.index()] {
            block.end.transfer = Transfer::Jump;
            block.end.edges.remove(0);
        }
    }
}

fn skip_empty_blocks(graph: &mut Graph) {
    for id in graph.ids() {
        for edge in 0..graph[id].end.edges.len() {
            for _ in 0..HOP_LIMIT {
                let next = &graph[graph[id].end.edges[edge].target];
                let is_empty = next.operations.is_empty() && next.parameters.is_empty();
                // An empty block also says that its edge is cold.
                let is_telling = next.frequency == 0.0 && graph[id].frequency > 0.0;
                if !is_empty || is_telling || next.end.transfer != Transfer::Jump {
                    break;
                }
                graph[id].end.edges[edge] = next.end.edges[0].clone();
            }
        }
    }
}

/// Finds the parameters that get one and the same value from every edge but their own.
fn find_constant_parameters(graph: &Graph, cfg: &Cfg, aliases: &mut Aliases) {
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in &cfg.order[1..] {
            for (at, &parameter) in graph.blocks[block].parameters.iter().enumerate() {
                let arguments =
                    cfg.incoming(block).map(|(from, edge)| graph.blocks[from].end.edges[edge].arguments[at]);
                let mut others = arguments.map(|it| aliases.resolve(it)).filter(|&it| it != parameter);
                if aliases.resolve(parameter) == parameter
                    && let Some(first) = others.next()
                    && others.all(|other| other == first)
                {
                    aliases.set(parameter, first);
                    has_changed = true;
                }
            }
        }
    }
}

fn remove_unused(graph: &mut Graph, cfg: &Cfg, aliases: &Aliases) {
    #[derive(Clone, Copy)]
    enum Maker {
        Nothing,
        Parameter(u32, u32),
        Operation(u32, u32),
    }
    graph.apply(aliases);
    let mut makers = vec![Maker::Nothing; graph.values.len()];
    let mut pending: Vec<Value> = Vec::with_capacity(3 * graph.values.len());
    pending.extend_from_slice(&graph[BlockId::ENTRY].parameters);
    for &index in &cfg.order {
        let block = &graph.blocks[index];
        (0..)
            .zip(&block.parameters)
            .for_each(|(at, it)| makers[it.index()] = Maker::Parameter(index as u32, at));
        for (at, operation) in (0..).zip(&block.operations) {
            match operation.result.filter(|_| operation.op.effects().is_optional) {
                Some(result) => makers[result.index()] = Maker::Operation(index as u32, at),
                None => pending.extend_from_slice(&operation.operands),
            }
        }
        pending.extend_from_slice(&block.end.operands);
    }
    let mut is_used = vec![false; graph.values.len()];
    while let Some(value) = pending.pop() {
        match makers[value.index()] {
            _ if std::mem::replace(&mut is_used[value.index()], true) => {}
            Maker::Parameter(block, at) => pending.extend(
                (cfg.incoming(block as usize))
                    .map(|(from, edge)| graph.blocks[from].end.edges[edge].arguments[at as usize]),
            ),
            Maker::Operation(block, at) => {
                pending.extend_from_slice(&graph.blocks[block as usize].operations[at as usize].operands);
            }
            Maker::Nothing => {}
        }
    }
    let is_used = |value: &Value| is_used[value.index()];
    for &index in &cfg.order {
        let block = &mut graph.blocks[index];
        block.operations.retain(|it| !it.op.effects().is_optional || it.result.as_ref().is_some_and(is_used));
        if !block.parameters.iter().all(is_used) {
            let before = block.parameters.clone();
            block.parameters.retain(|parameter| is_used(parameter));
            for (from, edge) in cfg.incoming(index) {
                let mut parameters = before.iter();
                graph.blocks[from].end.edges[edge]
                    .arguments
                    .retain(|_| parameters.next().is_some_and(is_used));
            }
        }
    }
}

/// Appends to each block those that only it jumps to, and then numbers the remaining ones in order.
fn merge_chains(graph: &mut Graph, cfg: &Cfg) {
    let mut numbers = vec![None; graph.blocks.len()];
    let mut is_merged = vec![false; graph.blocks.len()];
    let mut count = 0;
    for &index in &cfg.order {
        if is_merged[index] {
            continue;
        }
        numbers[index] = Some(BlockId(count));
        count += 1;
        while let (Transfer::Jump, [Edge { target, .. }]) =
            (&graph.blocks[index].end.transfer, &graph.blocks[index].end.edges[..])
            && cfg.incoming(target.index()).len() == 1
        {
            let next = target.index();
            let [block, follower] =
                graph.blocks.get_disjoint_mut([index, next]).expect("a loop has two ways in");
            if block.landing != follower.landing && follower.throws() {
                if block.throws() || block.operations.first().is_some_and(|it| it.op == Op::Caught) {
                    break;
                }
                block.landing = follower.landing;
            }
            block.operations.append(&mut follower.operations);
            block.end =
                std::mem::replace(&mut follower.end, End::new(Transfer::Unreachable, &[], Source::OUTSIDE));
            is_merged[next] = true;
        }
    }
    let mut blocks: Vec<_> = std::mem::take(&mut graph.blocks).into_iter().map(Some).collect();
    let kept = cfg.order.iter().filter(|&&index| !is_merged[index]);
    graph.blocks.reserve(count as usize);
    graph.blocks.extend(kept.filter_map(|&index| blocks[index].take()));
    for block in &mut graph.blocks {
        block.landing = block.landing.and_then(|landing| numbers[landing.index()]);
        for edge in &mut block.end.edges {
            edge.target = numbers[edge.target.index()].expect("it is reached, and by more than a jump");
        }
    }
}
