//! The figures that a program's own monitoring asks for.

use bytecode::Type;
use rustc_hash::FxHashMap;

use super::{Call, Outcome, give};
use crate::runtime::allocation::new_data;
use crate::runtime::{Status, Vm};

pub(super) fn gauge(call: &mut Call) -> Outcome {
    give(measure(call.thread.vm(), &call.text(0)?.to_string()).map_or(-1, |figure| figure as i64))
}

fn measure(vm: &Vm, name: &str) -> Option<u64> {
    let (state, heap) = (&vm.state, vm.heap.usage());
    let (subject, figure) = name.split_once('.').unwrap_or((name, ""));
    let pick =
        |names: [&str; 2], figures: [u64; 2]| Some(figures[names.iter().position(|&it| it == figure)?]);
    let size = |figures: [usize; 2]| pick(["used", "committed"], figures.map(|it| it as u64));
    let space = |space: gc::SpaceUsage| size([space.used.0, space.committed.0]);
    let collections =
        |it: gc::CollectionTotals| pick(["count", "millis"], [it.count, it.time.as_millis() as u64]);
    match subject {
        "eden" => space(heap.eden),
        "survivor" => space(heap.from),
        "old" => space(heap.old),
        "young" => collections(heap.young_collections),
        "full" => collections(heap.full_collections),
        "code" => {
            let [start, end, _] = vm.back_ends.compiler.as_ref().map_or([0; 3], |it| it.statistics().bounds);
            let (used, committed) = state.code.usage();
            size([used.0 + (end - start), committed.0 + (end - start).next_multiple_of(nmt::page_size())])
        }
        "direct" | "mapped" => {
            let (count, bytes) = state.buffers.owned_totals(subject == "mapped");
            pick(["count", "used"], [count as u64, bytes.0 as u64])
        }
        "budget" => state.budget.as_ref().map(|budget| budget.process.limit() as u64),
        _ => None,
    }
}

pub(super) fn blocked_threads(call: &mut Call) -> Outcome {
    let threads = &call.thread.state().threads;
    let pairs: Vec<[u8; 8]> = call.thread.mutator.stop_the_world(|_| {
        let records = threads.all();
        // SAFETY: the world is stopped, and nothing collects while these borrows last.
        let stopped = || records.iter().map(|record| (record, unsafe { record.stopped_roots() }));
        let held =
            stopped().flat_map(|(record, roots)| roots.locks.iter().map(|lock| (lock.object, record.id)));
        let owners: FxHashMap<_, _> = held.collect();
        let blocked = stopped().filter(|(record, _)| record.status() == Status::Blocked);
        let pairs = blocked.filter_map(|(record, roots)| Some([record.id, *owners.get(&roots.subject)?]));
        pairs.flatten().map(|id| id.0.to_ne_bytes()).collect()
    });
    give(new_data(call.thread, Type::LONG, pairs.len(), |_, data| data.write(pairs.as_flattened()))?)
}
