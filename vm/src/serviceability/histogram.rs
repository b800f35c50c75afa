//! `GC.class_histogram`: instances and bytes by class.

use std::cmp::Reverse;
use std::fmt::Write;

use gc::Cause;
use gc::raw::World;

use super::arguments::Arguments;
use super::arguments::Reply;
use crate::program::Program;
use crate::runtime::Vm;

pub(super) const HELP: &str = "Count the objects of each class, after a full collection.\n\n\
    Impact: High: depends on the objects in the heap\n\n\
    Syntax: GC.class_histogram [-all]\n\n\
    \t-all : do not collect first, and so count unreachable objects too";

#[derive(Clone, Copy, Default)]
pub(super) struct Population {
    pub instances: usize,
    pub bytes: usize,
}

/// By type id.
pub(super) fn census(program: &Program, world: &mut World<'_>) -> Vec<Population> {
    let mut populations = vec![Population::default(); program.types.count()];
    world.for_each_object(|_, shape, size| {
        populations[shape.index()].instances += 1;
        populations[shape.index()].bytes += size.0;
    });
    populations
}

pub(super) fn run(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let keeps_garbage = arguments.flag("-all")?;
    // The most threads to use, which one always satisfies.
    arguments.number("-parallel")?;
    arguments.finish()?;

    let program = &vm.state.program;
    let populations = vm.stop_the_world(|world| {
        if !keeps_garbage {
            world.collect(Cause::HeapInspection);
        }
        census(program, world)
    });
    let present = program.types.ids().zip(populations).filter(|(_, population)| population.instances != 0);
    let mut rows: Vec<_> =
        present.map(|(id, it)| (Reverse(it.bytes), program.type_name(id), it.instances)).collect();
    rows.sort_unstable();

    let mut text = format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    let mut total = Population::default();
    for (rank, (Reverse(bytes), name, instances)) in (1..).zip(rows) {
        _ = writeln!(text, "{rank:4}: {instances:13} {bytes:14}  {name}");
        total = Population { instances: total.instances + instances, bytes: total.bytes + bytes };
    }
    _ = writeln!(text, "Total {:13} {:14}", total.instances, total.bytes);
    Ok(text)
}
