//! Which passes run for which back end.

use super::check::check;
use super::graph::Graph;
use super::op::Unit;
use super::passes::{Inliner, Limits, guard_calls, peel_loops, replace_scalars, simplify, split_joins, tidy};
use super::translate::{Context, Knowledge, Purpose, translate_unit};

/// The interpreter's translation is paid for on a method's first call, so it takes in little.
const INTERPRETER: Limits = Limits { callee: 48, budget: 400, depth: 6 };
/// Less again for code that the compiler will take over if it matters.
const PROFILER: Limits = Limits { callee: 10, budget: 60, depth: 2 };
const COMPILER: Limits = Limits { callee: 120, budget: 1400, depth: 14 };

/// Operations. The compiler's time and scratch memory grow faster than a graph does.
const COMPILER_WEIGHT_LIMIT: usize = 12_000;

struct Pipeline<'k> {
    context: Context<'k>,
    graph: Graph,
}

impl<'k> Pipeline<'k> {
    fn start(knowledge: &'k dyn Knowledge, unit: Unit, purpose: Purpose, with_locals: bool) -> Option<Self> {
        let mut context = Context::new(knowledge, purpose);
        let graph = translate_unit(&mut context, unit, with_locals)?;
        let pipeline = Pipeline { context, graph };
        pipeline.check("translation");
        Some(pipeline)
    }

    fn check(&self, stage: &str) {
        if cfg!(debug_assertions)
            && let Err(complaint) = check(self.context.program, &self.graph)
        {
            panic!("after {stage}, {complaint}");
        }
    }

    fn run<R>(&mut self, name: &str, pass: impl FnOnce(&mut Context<'k>, &mut Graph) -> R) -> R {
        let result = pass(&mut self.context, &mut self.graph);
        self.check(name);
        result
    }

    fn tidy(&mut self) {
        self.run("tidy", |_, graph| tidy(graph));
    }

    fn clean(&mut self) {
        self.tidy();
        self.run("simplify", simplify);
        self.tidy();
    }
}

/// `None` if the method is too large to optimise.
pub(crate) fn for_interpreter(
    knowledge: &dyn Knowledge,
    unit: Unit,
    purpose: Purpose,
    may_inline: bool,
) -> Option<Graph> {
    let mut pipeline = Pipeline::start(knowledge, unit, purpose, false)?;
    if pipeline.graph.is_draft {
        pipeline.tidy();
        return Some(pipeline.graph);
    }
    let mut inliner = Inliner::new(if purpose == Purpose::Interpret { INTERPRETER } else { PROFILER });
    while may_inline && pipeline.run("inline", |context, graph| inliner.inline(context, graph)) {}
    pipeline.run("simplify", simplify);
    pipeline.tidy();
    if purpose == Purpose::Interpret && pipeline.run("split_joins", |_, graph| split_joins(graph, 0)) {
        pipeline.clean();
    }
    Some(pipeline.graph)
}

/// Takes time in proportion to the method's length. `None` if its handlers are too tangled even for this.
pub(crate) fn unoptimised(knowledge: &dyn Knowledge, unit: Unit) -> Option<Graph> {
    Some(Pipeline::start(knowledge, unit, Purpose::Interpret, true)?.graph)
}

/// `None` if the method is too large to compile.
pub(crate) fn for_compiler(knowledge: &dyn Knowledge, unit: Unit, analyses_escapes: bool) -> Option<Graph> {
    /// Operations that a join may have and still be copied into the paths that lead to it.
    const JOIN_WEIGHT: usize = 6;
    /// Each round can free the objects that were held by those of the round before.
    const ESCAPE_ROUNDS: usize = 4;

    let mut pipeline = Pipeline::start(knowledge, unit, Purpose::Compile, false)?;
    let mut inliner = Inliner::new(COMPILER);
    let mut escape_rounds = if analyses_escapes { ESCAPE_ROUNDS } else { 0 };
    loop {
        pipeline.clean();
        // Guards come last, since whatever else changes may yet prove a receiver's type.
        let has_changed = pipeline.run("inline", |context, graph| inliner.inline(context, graph))
            || pipeline.run("guard_calls", guard_calls);
        if has_changed {
            continue;
        }
        for _ in 0..2 {
            if pipeline.run("split_joins", |_, graph| split_joins(graph, JOIN_WEIGHT)) {
                pipeline.clean();
            }
        }
        if escape_rounds == 0 || !pipeline.run("replace_scalars", replace_scalars) {
            break;
        }
        escape_rounds -= 1;
    }
    if pipeline.run("peel_loops", |_, graph| peel_loops(graph)) {
        pipeline.clean();
        // What the first run learns about a loop's counter is of use to the second.
        pipeline.clean();
    }
    (pipeline.graph.weight() <= COMPILER_WEIGHT_LIMIT).then_some(pipeline.graph)
}
