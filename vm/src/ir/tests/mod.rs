//! What each pass does. A case is a file beside this one: a program, the graph of its `Main.subject` before
//! the pass, and the graph after it. `UPDATE=1 cargo test -p vm --lib` writes the graphs anew.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use bytecode::{ClassId, FieldId, MethodId};

use super::check::check;
use super::graph::{BlockId, Graph, Transfer};
use super::op::Unit;
use super::passes::{Inliner, Limits, guard_calls, peel_loops, replace_scalars, simplify, split_joins, tidy};
use super::profile::{Callers, Profiles};
use super::text::Listing;
use super::translate::{Context, Knowledge, Purpose, translate_unit};
use crate::program::Program;

const BEFORE: &str = "=== before\n";
const AFTER: &str = "=== after\n";

type Pass = fn(&mut Context, &mut Graph);

const TIDY: Pass = |_, graph| tidy(graph);
const SIMPLIFY: Pass = |context, graph| simplify(context, graph);
const INLINE: Pass =
    |context, graph| _ = Inliner::new(Limits { callee: 50, budget: 100, depth: 3 }).inline(context, graph);
const PEEL: Pass = |_, graph| assert!(peel_loops(graph));

struct Case {
    name: &'static str,
    source: String,
    program: Program,
    profiles: Profiles,
}

impl Knowledge for Case {
    fn program(&self) -> &Program {
        &self.program
    }

    fn profiles(&self) -> &Profiles {
        &self.profiles
    }

    fn is_initialized(&self, _: ClassId) -> bool {
        true
    }

    fn static_bits(&self, _: FieldId) -> u64 {
        0
    }

    fn compiled_size(&self, _: Unit) -> usize {
        0
    }
}

fn path(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/ir/tests").join(name).with_extension("txt")
}

impl Case {
    fn named(name: &'static str) -> Case {
        let text = std::fs::read_to_string(path(name)).expect("the case exists");
        let source = text.split(BEFORE).next().unwrap_or_default().to_owned();
        let whole = source.replacen("class Main\n", "class Main\nstatic method main()\nret\nend\n", 1);
        let bytes =
            bytecode::assembly::assemble(&path(name), whole.as_bytes()).unwrap_or_else(|it| panic!("{it}"));
        Case {
            name,
            source,
            program: Program::load(&bytes).expect("it verifies"),
            profiles: Profiles::default(),
        }
    }

    fn subject(&self) -> MethodId {
        self.program
            .module
            .methods()
            .find(|(_, method)| &*method.name == "subject")
            .expect("it has a subject")
            .0
    }

    fn with_profile(self, words: &[u32]) -> Case {
        let counters = self.profiles.counters(self.subject(), Callers::new(), words.len());
        counters.iter().zip(words).for_each(|(counter, &count)| counter.store(count, Relaxed));
        self
    }

    fn translate(&self) -> (Context<'_>, Graph) {
        let mut context = Context::new(self, Purpose::Compile);
        let graph = translate_unit(&mut context, Unit::whole(self.subject()), false).expect("it is small");
        (context, graph)
    }

    /// `earlier` makes the graph that is shown before, and `tested` the one after.
    fn compare(&self, earlier: &[Pass], tested: &[Pass]) {
        let (mut context, mut graph) = self.translate();
        let [before, after] = [earlier, tested].map(|passes| {
            for pass in passes {
                pass(&mut context, &mut graph);
                check(&self.program, &graph).unwrap_or_else(|complaint| panic!("{complaint}"));
            }
            Listing::new(&self.program, &graph).to_string()
        });
        let found = format!("{}{BEFORE}{before}{AFTER}{after}", self.source);
        if std::env::var_os("UPDATE").is_some() {
            std::fs::write(path(self.name), &found).expect("the case is writable");
        }
        assert!(found == std::fs::read_to_string(path(self.name)).unwrap_or_default(), "{found}");
    }
}

#[test]
fn tidy_drops_unused_work_and_a_try_in_which_nothing_throws() {
    Case::named("tidy").compare(&[SIMPLIFY], &[TIDY]);
}

#[test]
fn simplify_folds_and_reuses_loads_until_a_fence() {
    Case::named("simplify_loads").compare(&[TIDY], &[SIMPLIFY, TIDY]);
}

#[test]
fn simplify_drops_the_checks_of_a_counted_loop_and_a_tested_cast() {
    Case::named("simplify_checks").compare(&[TIDY], &[SIMPLIFY, TIDY, SIMPLIFY, TIDY]);
}

#[test]
fn a_callee_is_inlined_with_its_handler() {
    Case::named("inline").compare(&[TIDY], &[INLINE, TIDY]);
}

#[test]
fn the_returns_of_a_predicate_go_straight_to_their_sides() {
    Case::named("split")
        .compare(&[INLINE, TIDY], &[|_, graph| assert!(split_joins(graph, 0)), SIMPLIFY, TIDY]);
}

#[test]
fn a_favourite_receiver_gets_a_guard() {
    let case = Case::named("guard");
    let square =
        case.program.types.of_class(case.program.module.find_class("Square").expect("it is declared"));
    let case = case.with_profile(&[100, 100, square.0, 100, 0, 0, 0, 0]);
    case.compare(&[TIDY], &[|context, graph| assert!(guard_calls(context, graph)), TIDY]);
}

#[test]
fn an_object_is_allocated_only_on_the_cold_path_where_it_leaves() {
    let pass: Pass = |context, graph| assert!(replace_scalars(context, graph));
    Case::named("escape").compare(&[SIMPLIFY, TIDY], &[pass, TIDY]);
}

#[test]
fn peeling_takes_invariant_checks_and_loads_out_of_a_loop() {
    Case::named("peel").compare(&[SIMPLIFY, TIDY], &[PEEL, TIDY, SIMPLIFY, TIDY]);
}

#[test]
fn code_that_has_never_run_becomes_a_call_of_the_rest() {
    Case::named("cold").with_profile(&[100, 100, 0]).compare(&[], &[TIDY]);
}

#[test]
fn the_checker_names_the_rule_that_a_graph_breaks() {
    type Damage = fn(&mut Graph);
    let damages: [(Damage, &str); 4] = [
        (|graph| graph[BlockId::ENTRY].parameters.clear(), "dominates its uses"),
        (|graph| graph[BlockId::ENTRY].end.edges[0].arguments.clear(), "fills its target's parameters"),
        (|graph| graph[BlockId::ENTRY].end.transfer = Transfer::Return, "edges of its kind"),
        (|graph| graph.values[0].ty = bytecode::Type::LONG, "their operation's kinds"),
    ];
    let case = Case::named("peel");
    for (damage, rule) in damages {
        let (_, mut graph) = case.translate();
        damage(&mut graph);
        let complaint = check(&case.program, &graph).expect_err(rule);
        assert!(complaint.contains(rule), "{complaint}");
    }
}
