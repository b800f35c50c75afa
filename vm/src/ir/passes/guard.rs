//! Puts exact calls, behind tests of the receiver's type, ahead of a virtual call that has favourites.

use bytecode::{Kind, MethodId, Type};
use smallvec::smallvec;

use crate::ir::graph::{BlockId, Edge, End, Graph, Operation, Transfer};
use crate::ir::op::outcome::EQUAL;
use crate::ir::op::{Callee, Op, Outcomes, Unit};
use crate::ir::profile::Likely;
use crate::ir::translate::Context;

/// Of the calls that the tests before it have left, the share that a type needs.
const WORTHWHILE_SHARE: f32 = 0.4;

/// Whether any call got a guard.
pub(in crate::ir) fn guard_calls(context: &mut Context, graph: &mut Graph) -> bool {
    let mut has_changed = false;
    for block in graph.ids() {
        for at in (0..graph[block].operations.len()).rev() {
            if let Op::Call(Callee::Virtual { method, receivers }) =
                &mut graph.blocks[block.index()].operations[at].op
                && let Some(receivers) = receivers.take()
            {
                let (method, mut left) = (*method, 1.0);
                let favourites = graph.receivers[usize::from(receivers)].iter().map_while(|&likely| {
                    let is_worthwhile = likely.share >= WORTHWHILE_SHARE * left;
                    left -= likely.share;
                    Some((likely, context.program.select(likely.ty, method).ok().filter(|_| is_worthwhile)?))
                });
                let favourites: Vec<_> = favourites.collect();
                if !favourites.is_empty() && graph[block].frequency > 0.0 {
                    guard(graph, block, at, &favourites);
                    has_changed = true;
                }
            }
        }
    }
    has_changed
}

fn guard(graph: &mut Graph, mut block: BlockId, at: usize, favourites: &[(Likely, MethodId)]) {
    /// What is left below this is rounding.
    const NEGLIGIBLE: f32 = 0.001;
    let after = graph.split(block, at + 1);
    let call = graph[block].operations.pop().expect("the call is last");
    graph[after].parameters.extend(call.result);
    let (source, frequency, landing) = (call.source, graph[block].frequency, graph[block].landing);
    let finish = |graph: &mut Graph, block: BlockId, op: Op| {
        let result = call.result.map(|result| graph.add_value(graph[result].ty));
        graph[block].operations.push(Operation { op, result, ..call.clone() });
        graph[block].end = End::jump(Edge { target: after, arguments: result.into_iter().collect() }, source);
    };

    let ty = graph.add_value(Type::INT);
    let operands = call.operands[..1].into();
    graph[block].operations.push(Operation { op: Op::TypeOf, result: Some(ty), operands, source });
    let mut left = 1.0;
    for &(likely, target) in favourites {
        left = Some(left - likely.share).filter(|&left| left > NEGLIGIBLE).unwrap_or(0.0);
        let [hit, miss] = [likely.share, left].map(|share| graph.add_block(frequency * share, landing));
        let expected = graph.constant(Kind::Int, likely.ty.0.into());
        let test = End::new(Transfer::Branch(Outcomes(EQUAL)), &[ty, expected], source);
        graph[block].end = End { edges: smallvec![Edge::to(hit), Edge::to(miss)], ..test };
        finish(graph, hit, Op::Call(Callee::Exact(Unit::whole(target))));
        block = miss;
    }
    finish(graph, block, call.op);
}
