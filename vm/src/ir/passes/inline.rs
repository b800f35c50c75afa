//! Replaces calls with copies of their callees, one level of calls at a time.

use std::cmp::Reverse;

use bytecode::{INITIALIZER, MethodId};

use crate::ir::graph::{BlockId, Graph, Operation, Values};
use crate::ir::op::{Callee, Op, Span, Unit};
use crate::ir::translate::{Context, Invocation, Purpose, translate_callee};

/// A method this short is no longer than its call, and is inlined even when the budget is spent.
const TRIVIAL: usize = 6;
/// The longest callee at a call that is neither hot nor cold.
const LUKEWARM: usize = 25;
/// A callee may be this many times too long if the rest of it has never run.
const COLD_FACTOR: usize = 4;
/// A call is hot if it is made at least this often for each run of the unit.
const HOT_FREQUENCY: f32 = 0.1;
/// More than an ordinary instruction takes in the file, so that long callees need not be unpacked.
const PACKED_BYTES: usize = 16;
/// Trivial callees can multiply without end, so all callees have a limit too.
const SCOPE_LIMIT: usize = 1024;
/// A callee that is this many bytes of machine code already gains little from another copy.
const LARGE_CODE: usize = 4000;

/// Lengths are in bytecode instructions, without those that are known never to have run.
#[derive(Clone, Copy)]
pub(in crate::ir) struct Limits {
    pub callee: usize,
    /// For all callees that are not trivial.
    pub budget: usize,
    pub depth: usize,
}

pub(in crate::ir) struct Inliner {
    limits: Limits,
    /// Of the budget.
    left: usize,
}

struct Candidate {
    block: BlockId,
    at: usize,
    method: MethodId,
    length: usize,
}

impl Inliner {
    pub(in crate::ir) fn new(limits: Limits) -> Inliner {
        Inliner { limits, left: limits.budget }
    }

    /// Whether anything was inlined.
    pub(in crate::ir) fn inline(&mut self, context: &mut Context, graph: &mut Graph) -> bool {
        let mut candidates = Vec::new();
        for block in graph.ids() {
            for (at, operation) in graph[block].operations.iter().enumerate() {
                if let Op::Call(Callee::Exact(Unit { method, span: Span::Whole })) = operation.op
                    && let Some(length) = self.length_if_suitable(context, graph, block, operation, method)
                {
                    candidates.push(Candidate { block, at, method, length });
                }
            }
        }
        let worth = |it: &Candidate| graph[it.block].frequency / it.length as f32;
        candidates.sort_by(|one, other| worth(other).total_cmp(&worth(one)));
        candidates.truncate(SCOPE_LIMIT.saturating_sub(graph.scopes.len()));
        candidates.retain(|candidate| {
            let cost = if candidate.length <= TRIVIAL { 0 } else { candidate.length };
            // The calls within a callee are seen only in the next round, so the long ones leave them room.
            let is_affordable = cost <= LUKEWARM || cost + self.limits.budget / 2 <= self.left;
            self.left.checked_sub(cost).filter(|_| is_affordable).inspect(|&left| self.left = left).is_some()
        });
        // From the back, so that splitting a block moves no call that is still to come.
        candidates.sort_by_key(|candidate| Reverse((candidate.block, candidate.at)));
        candidates.iter().for_each(|candidate| expand(context, graph, candidate));
        !candidates.is_empty()
    }

    fn length_if_suitable(
        &self,
        context: &mut Context,
        graph: &Graph,
        block: BlockId,
        call: &Operation,
        method: MethodId,
    ) -> Option<usize> {
        let (program, purpose, frequency) = (context.program, context.purpose, graph[block].frequency);
        let runs_once =
            purpose != Purpose::Compile && &*program.module.method(graph.unit.method).name == INITIALIZER;
        let longest = match purpose {
            _ if frequency == 0.0 || runs_once => TRIVIAL,
            Purpose::Compile if frequency < HOT_FREQUENCY => LUKEWARM,
            Purpose::Compile if context.knowledge.compiled_size(Unit::whole(method)) > LARGE_CODE => LUKEWARM,
            _ => self.limits.callee,
        };
        let callers = || call.source.chain(&graph.scopes);
        let with_cold_parts = if purpose == Purpose::Compile { COLD_FACTOR * longest } else { longest };
        let is_worth_a_look = program.packed_size(method) <= with_cold_parts * PACKED_BYTES
            && (purpose == Purpose::Compile || program.length_of(method) <= longest)
            && callers().count() <= self.limits.depth
            && callers().filter(|&(caller, _)| caller == method).count() < 2;
        let flow = is_worth_a_look.then(|| context.flow(method))?;
        // Only a unit's own loops can be handed over to the compiler.
        let is_possible = !(flow.is_huge() || purpose == Purpose::Profile && flow.has_loop());
        Some(context.warm_weight(method, &callers().collect()))
            .filter(|&length| is_possible && length <= longest)
    }
}

fn expand(context: &mut Context, graph: &mut Graph, &Candidate { block, at, method, .. }: &Candidate) {
    let after = graph.split(block, at + 1);
    let call = graph[block].operations.pop().expect("the call is last");
    graph[after].parameters.extend(call.result);
    let invocation =
        Invocation { method, arguments: &call.operands, source: call.source, before: block, after };
    let source = translate_callee(context, graph, invocation);
    graph[after]
        .operations
        .insert(0, Operation { op: Op::Leave, result: None, operands: Values::new(), source });
}
