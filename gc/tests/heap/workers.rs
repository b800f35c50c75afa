//! Graphs that are large and tangled enough for several workers to meet in them.

use crate::common::*;
use fastrand::Rng;
use gc::{CollectionKind, Config, Context, Handle};

const NODES: usize = 40_000;

/// Each node has a random target for each of its three references, and is watched by a weak holder. The last
/// fifth of the nodes are nobody's target.
struct Tangle {
    nodes: Handle,
    watchers: Handle,
    targets: Vec<[usize; 3]>,
}

impl Tangle {
    fn new(context: &mut Context, seed: u64) -> Tangle {
        let mut random = Rng::with_seed(seed);
        let [nodes, watchers] =
            [(); 2].map(|()| context.allocate_array(REFERENCES, NODES as u32).unwrap().root());
        for index in 0..NODES {
            let node = context.allocate(NODE).unwrap();
            node.set_field(NUMBER, index as u32);
            node.context().get(&nodes).set_reference(index, Some(node));
            let watcher = context.allocate(WEAK).unwrap();
            watcher.set_weak(watcher.context().get(&nodes).reference(index));
            watcher.context().get(&watchers).set_reference(index, Some(watcher));
        }
        let targets: Vec<_> = (0..NODES).map(|_| [(); 3].map(|()| random.usize(..NODES / 5 * 4))).collect();
        let table = context.get(&nodes);
        for (index, targets) in targets.iter().enumerate() {
            for (field, &target) in targets.iter().enumerate() {
                table.reference(index).unwrap().set_reference(field, table.reference(target));
            }
        }
        (NODES / 5 * 4..NODES).for_each(|index| table.set_reference(index, None));
        Tangle { nodes, watchers, targets }
    }

    /// A node that two workers had both copied would differ from what some reference leads to.
    fn check(&self, context: &Context, after_full_collection: bool) {
        let [table, watchers] = [&self.nodes, &self.watchers].map(|array| context.get(array));
        for index in 0..NODES {
            let watched = watchers.reference(index).unwrap().weak();
            let Some(node) = table.reference(index) else {
                assert!(
                    watched.is_none_or(|node| !after_full_collection && node.field(NUMBER) == index as u32)
                );
                continue;
            };
            assert_eq!(watched, Some(node));
            assert_eq!(node.field(NUMBER), index as u32);
            for (field, &target) in self.targets[index].iter().enumerate() {
                assert_eq!(node.reference(field), table.reference(target));
            }
        }
    }
}

/// Collects a tangle three times, and returns the kinds of collection that it took.
fn collect_tangle(config: Config, workers: usize, eager: bool, seed: u64) -> Vec<CollectionKind> {
    let (heap, recorder) =
        Recorder::heap_from(with_workers(config, workers).eager_workers(eager).verify(true));
    let mut context = heap.enter();
    let tangle = Tangle::new(&mut context, seed);
    for _ in 0..2 {
        context.collect_young();
        tangle.check(&context, false);
    }
    context.collect();
    tangle.check(&context, true);
    assert_eq!(heap.usage().used().get(), NODES / 5 * 4 * 40 + NODES * 24 + 2 * (16 + 4 * NODES));
    recorder.collections.lock().unwrap().iter().map(|collection| collection.kind).collect()
}

#[test]
fn each_object_of_a_tangle_is_copied_once() {
    for seed in seeds() {
        collect_tangle(sized(64, Some(16 * 1024)), 2 + seed as usize % 7, seed % 3 != 0, seed);
        collect_tangle(sized(64, Some(512)), 2 + seed as usize % 7, true, seed);
    }
}

#[test]
fn workers_that_run_out_of_room_leave_a_heap_that_a_full_collection_mends() {
    for seed in seeds() {
        let kinds = collect_tangle(sized(6, Some(5 * 1024)), 2 + seed as usize % 7, true, seed);
        assert_eq!(kinds[..2], [CollectionKind::Young, CollectionKind::Full]);
    }
}
