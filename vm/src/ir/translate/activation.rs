//! Walks one copy of a method, joining the values of its registers where paths meet.
//!
//! For the compiler, code that has never run is left out: a call to the [`Span::Rest`] of the method
//! takes its place. That unit starts in the interpreter, and is compiled in turn if it becomes hot.

use bytecode::{Instruction, Kind, MethodId, Reg, Type, limits};
use smallvec::SmallVec;

use super::builder::{Arrival, Builder, Opened};
use super::context::{Context, Purpose};
use super::flow::{Flow, Work};
use crate::ir::cfg::Cfg;
use crate::ir::graph::{BlockId, Graph, Scope, Source, Transfer, Value};
use crate::ir::op::{Callee, Op, Outcomes, Span, Unit, outcome};
use crate::ir::profile::{Callers, Observed};

/// A run this short costs less than the call that would replace it.
const SLIGHT_LENGTH: usize = 5;
/// How often a block runs, beside the start of its method, where no profile says.
const GUESSED_FREQUENCY: f32 = 0.5;

/// A call that is being inlined.
pub(in crate::ir) struct Invocation<'a> {
    pub method: MethodId,
    pub arguments: &'a [Value],
    pub source: Source,
    /// The block that ends with the call, and the one that takes its result.
    pub before: BlockId,
    pub after: BlockId,
}

/// `None` if the method is too large for what is asked.
pub(in crate::ir) fn translate_unit(context: &mut Context, unit: Unit, with_locals: bool) -> Option<Graph> {
    let flow = context.flow(unit.method);
    if flow.is_too_tangled() || (flow.is_huge() && !with_locals) {
        return None;
    }
    if context.purpose == Purpose::Draft && flow.has_loop() {
        // One run may be all that it takes to become hot.
        context.purpose = Purpose::Profile;
    }
    let mut graph = Graph::new(unit);
    graph.is_draft = context.purpose == Purpose::Draft;
    let entry = graph.add_block(1.0, None);
    let (start, registers): (_, SmallVec<[Reg; 8]>) = match unit.span {
        Span::Whole => {
            (0, (0..).map(Reg).take(context.program.module.argument_types(unit.method).count()).collect())
        }
        Span::Rest(label) | Span::Loop(label) => {
            (flow.run_at(label), flow.live_at(flow.run_at(label)).collect())
        }
    };
    let arguments: SmallVec<[_; 8]> =
        registers.iter().map(|it| graph.add_parameter(entry, flow.types[it.index()])).collect();
    let mut builder = builder(context, &mut graph, &flow, unit.method, Source::OUTSIDE, entry);
    builder.source.line = flow.code.lines[flow.label(start).index()];
    if with_locals {
        builder.has_locals = true;
        builder.graph.locals = flow.types.clone();
        for (register, ty) in (0..).map(Reg).zip(&flow.types) {
            let zero = builder.graph.constant(ty.kind(), 0);
            builder.write(register, zero);
        }
    }
    if matches!(builder.context.purpose, Purpose::Draft | Purpose::Profile) {
        builder.perform(Op::HandOver(unit), &arguments);
    }
    registers.into_iter().zip(arguments).for_each(|(register, value)| builder.write(register, value));
    if unit.span == Span::Whole {
        builder.enter();
    }
    let is_loop = matches!(unit.span, Span::Loop(_));
    Activation::new(builder, start, is_loop, None).walk();
    Some(graph)
}

/// Gives the source of the new scope, for the `Leave` that the caller must add.
pub(in crate::ir) fn translate_callee(context: &mut Context, graph: &mut Graph, call: Invocation) -> Source {
    let flow = context.flow(call.method);
    let mut builder = builder(context, graph, &flow, call.method, call.source, call.before);
    (0..).map(Reg).zip(call.arguments).for_each(|(register, &value)| builder.write(register, value));
    builder.enter();
    let source = builder.source;
    Activation::new(builder, 0, false, Some(call.after)).walk();
    source
}

fn builder<'b, 'k>(
    context: &'b mut Context<'k>,
    graph: &'b mut Graph,
    flow: &'b Flow,
    method: MethodId,
    caller: Source,
    block: BlockId,
) -> Builder<'b, 'k> {
    let (profiles, words) = (context.knowledge.profiles(), flow.profile_words());
    let callers = || caller.chain(&graph.scopes).collect::<Callers>();
    let (counters, observed) = match context.purpose {
        Purpose::Profile if words > 0 => {
            (Some(profiles.counters(method, callers(), words)), Observed::default())
        }
        Purpose::Compile if words > 0 => (None, profiles.observed(method, &callers())),
        _ => (None, Observed::default()),
    };
    graph.counters.push(counters);
    graph.scopes.push(Scope { method, caller });
    Builder {
        source: Source { scope: graph.scopes.len() as u16 - 1, instruction: 0, line: flow.code.lines[0] },
        outer_landing: graph[block].landing,
        has_locals: false,
        registers: vec![None; flow.types.len()],
        arrivals: vec![SmallVec::new(); flow.nodes.len()],
        opened: flow.nodes.iter().map(|_| None).collect(),
        tries: Vec::new(),
        attempt: None,
        context,
        graph,
        flow,
        method,
        observed,
        block,
    }
}

/// What becomes of a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Translated,
    /// It has never run.
    Cold,
    /// It is not part of the loop that is being translated.
    Outside,
}

struct Activation<'b, 'k> {
    builder: Builder<'b, 'k>,
    start: usize,
    is_loop: bool,
    continuation: Option<BlockId>,
    /// By node, its runs for each run of the start, and its fate.
    plan: Vec<(f32, Fate)>,
}

impl<'b, 'k> Activation<'b, 'k> {
    fn new(builder: Builder<'b, 'k>, start: usize, is_loop: bool, continuation: Option<BlockId>) -> Self {
        let flow = builder.flow;
        let starts = builder.observed.count(start);
        let mut is_inside = SmallVec::<[bool; 64]>::from_elem(!is_loop, flow.nodes.len());
        if is_loop {
            let members = flow.cfg.loop_of(start).unwrap_or_else(|| (0..flow.nodes.len()).collect());
            members.into_iter().for_each(|node| is_inside[node] = true);
        }
        let is_telling = builder.observed.is_telling(flow.run_count);
        let plan = (0..flow.nodes.len()).map(|node| {
            let instructions = flow.instructions(node);
            let is_costly = |it: &Instruction| {
                matches!(it, Instruction::Call { .. } | Instruction::New { .. } | Instruction::Throw { .. })
            };
            let frequency = match instructions.last() {
                _ if node == start => 1.0,
                None => 0.0,
                _ if is_telling => builder.observed.count(node) / starts.max(1.0),
                Some(Instruction::Throw { .. }) => 0.0,
                _ => GUESSED_FREQUENCY,
            };
            let can_leave = (is_loop || is_telling)
                && node < flow.run_count
                && flow.live_at(node).count() <= limits::ARGUMENTS;
            let is_slight = || instructions.len() <= SLIGHT_LENGTH && !instructions.iter().any(is_costly);
            let fate = match can_leave {
                true if !is_inside[node] => Fate::Outside,
                true if is_telling && frequency == 0.0 && !is_slight() => Fate::Cold,
                _ => Fate::Translated,
            };
            (frequency, fate)
        });
        Activation { plan: plan.collect(), builder, start, is_loop, continuation }
    }

    fn walk(mut self) {
        let flow = self.builder.flow;
        let scale = self.builder.graph[self.builder.block].frequency;
        let is_whole = self.start == 0 && self.plan.iter().all(|&(_, fate)| fate == Fate::Translated);
        let partial = (!is_whole).then(|| {
            Cfg::new(flow.nodes.len(), self.start, |node, edge| {
                flow.nodes[node]
                    .successors
                    .get(edge)
                    .copied()
                    .filter(|_| self.plan[node].1 == Fate::Translated)
            })
        });
        let cfg = partial.as_ref().unwrap_or(&flow.cfg);
        self.builder.jump(self.start);
        for &node in &cfg.order {
            self.open(node, scale * self.plan[node].0, cfg);
            self.translate(node);
        }
    }

    /// Starts a node's block, with a parameter for each register that may differ between its edges.
    fn open(&mut self, node: usize, frequency: f32, cfg: &Cfg) {
        let (flow, builder) = (self.builder.flow, &mut self.builder);
        let arrivals = std::mem::take(&mut builder.arrivals[node]);
        let live: SmallVec<[Reg; 16]> = flow.live_at(node).filter(|_| !builder.has_locals).collect();
        // `None` if later edges can bring anything at all.
        let in_loop = match cfg.is_header(node) {
            false => Some(Vec::new()),
            true if builder.has_locals => None,
            true => cfg.loop_of(node),
        };
        let mut is_parameter: SmallVec<[bool; 16]> = SmallVec::from_elem(in_loop.is_none(), live.len());
        for &member in in_loop.iter().flatten() {
            flow.for_each_written(member, |written| {
                _ = live.binary_search(&written).map(|at| is_parameter[at] = true)
            });
        }

        let block = builder.graph.add_block(frequency, builder.outer_landing);
        for (at, &register) in live.iter().enumerate() {
            let value_from = |it: &Arrival| builder.graph[it.from].end.edges[it.edge].arguments[at];
            let first = value_from(&arrivals[0]);
            is_parameter[at] |= arrivals.iter().any(|arrival| value_from(arrival) != first);
            let ty = builder.type_of(register);
            let value = if is_parameter[at] { builder.graph.add_parameter(block, ty) } else { first };
            builder.write(register, value);
        }
        for arrival in &arrivals {
            let edge = &mut builder.graph[arrival.from].end.edges[arrival.edge];
            let mut is_parameter = is_parameter.iter();
            edge.arguments.retain(|_| is_parameter.next() == Some(&true));
            edge.target = block;
        }
        let is_shared =
            |attempt: &usize| in_loop.is_some() && arrivals.iter().all(|it| it.attempt == Some(*attempt));
        (builder.block, builder.attempt) = (block, arrivals[0].attempt.filter(is_shared));
        builder.opened[node] = Some(Opened { block, is_parameter });
        builder.source.line = flow.code.lines[flow.label(node).index()];
    }

    fn translate(&mut self, node: usize) {
        let (fate, flow, builder) = (self.plan[node].1, self.builder.flow, &mut self.builder);
        let rest = Unit { method: builder.method, span: Span::Rest(flow.label(node)) };
        match (fate, &flow.nodes[node].work) {
            (Fate::Translated, Work::Run { instructions, catcher }) => {
                self.count(node);
                self.builder.run(instructions.clone(), *catcher, self.continuation);
            }
            (Fate::Translated, &Work::Test { handler, next }) => self.test(handler, next),
            _ if self.is_loop => {
                let arguments = builder.live_values(node);
                builder.end(Transfer::Exit { rest, is_surprise: fate == Fate::Cold }, &arguments);
            }
            _ => {
                // The frame of the rest stands for this scope in stack traces.
                let (arguments, own) = (builder.live_values(node), builder.source);
                builder.source = builder.graph.scopes[usize::from(own.scope)].caller;
                let ty = builder.context.program.module.method(builder.method).signature.result;
                let result = builder.push(Op::Call(Callee::Exact(rest)), &arguments, ty);
                builder.source = own;
                if flow.nodes[node].can_return {
                    builder.finish(result, self.continuation);
                }
            }
        }
    }

    fn count(&mut self, node: usize) {
        let (is_outermost, flow, builder) =
            (self.continuation.is_none(), self.builder.flow, &mut self.builder);
        if builder.context.purpose != Purpose::Profile {
            return;
        }
        if is_outermost && flow.cfg.is_header(node) && flow.live_at(node).count() <= limits::ARGUMENTS {
            let arguments = builder.live_values(node);
            builder.perform(
                Op::HandOver(Unit { method: builder.method, span: Span::Loop(flow.label(node)) }),
                &arguments,
            );
        }
        if flow.profile_words() > 0 {
            builder.perform(Op::Count(node as u32), &[]);
        }
    }

    fn test(&mut self, handler: bytecode::Handler, next: Option<usize>) {
        let builder = &mut self.builder;
        let exception = builder.read(builder.flow.exception());
        let ty = builder.context.program.types.of_class(handler.class);
        let matches = builder.compute(Op::InstanceOf { ty, nullable: false }, &[exception], Type::INT);
        let zero = builder.graph.constant(Kind::Int, 0);
        builder.end(Transfer::Branch(Outcomes(outcome::EQUAL)), &[matches, zero]);
        let (missed, taken) = (builder.branch_off(0.0, builder.outer_landing), builder.branch_off(0.0, None));
        builder.block = missed;
        match next {
            Some(next) => builder.jump(next),
            None => builder.perform(Op::Throw, &[exception]),
        }
        builder.block = taken;
        builder.write(handler.dst, exception);
        builder.jump(builder.flow.run_at(handler.target));
    }
}
