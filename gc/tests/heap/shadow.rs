//! Random mutators, compared with a shadow graph in ordinary memory, with the verifier on throughout.

use crate::common::*;
use fastrand::Rng;
use gc::{Config, Context, Global, Heap, Object, ShapeId, TlabConfig};
use nmt::budget::Budget;
use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

const ROOTS: usize = 48;
/// Seeds take these in turn. Several workers all share every collection, however small.
const WORKERS: [usize; 3] = [1, 2, 4];

type Id = usize;

struct Twin {
    shape: ShapeId,
    length: usize,
    references: Vec<Option<Id>>,
    weak: Option<Id>,
}

/// The graph as it should be. Twin 0 is the table of roots.
struct Shadow {
    twins: Vec<Twin>,
}

impl Shadow {
    fn reachable(&self, through_soft: bool) -> HashSet<Id> {
        let (mut seen, mut pending) = (HashSet::new(), vec![0]);
        while let Some(id) = pending.pop() {
            let twin = &self.twins[id];
            if seen.insert(id) {
                pending.extend(twin.references.iter().flatten());
                pending.extend(twin.weak.filter(|_| through_soft && twin.shape == SOFT));
            }
        }
        seen
    }

    /// Checks that the heap has the same graph. After a full collection, unreachable referents must be gone.
    fn compare(&self, table: Object<'_>, after_full_collection: bool) {
        let (strong, kept) = (self.reachable(false), self.reachable(true));
        let (mut seen, mut addresses, mut pending) = (HashMap::new(), HashSet::new(), vec![(0, table)]);
        while let Some((id, object)) = pending.pop() {
            if let Some(known) = seen.insert(id, object) {
                assert_eq!(known, object, "object {id} exists twice");
                continue;
            }
            assert!(addresses.insert(format!("{object:?}")), "object {id} shares its place");
            let twin = &self.twins[id];
            check_data(object, id, twin);
            for (index, &target) in twin.references.iter().enumerate() {
                assert_eq!(target.is_some(), object.reference(index).is_some(), "reference {index} of {id}");
                pending.extend(target.zip(object.reference(index)));
            }
            match (twin.weak, matches!(twin.shape, WEAK | SOFT).then(|| object.weak()).flatten()) {
                (Some(target), Some(referent)) => {
                    assert!(!after_full_collection || kept.contains(&target), "{id} keeps a dead referent");
                    pending.push((target, referent));
                }
                (Some(target), None) => assert!(!strong.contains(&target), "{id} lost a live referent"),
                (None, referent) => assert_eq!(referent, None),
            }
        }
    }

    /// An object found by a short random walk from the roots.
    fn pick<'a>(&self, table: Object<'a>, random: &mut Rng) -> (Id, Object<'a>) {
        let (mut id, mut object) = (0, table);
        for _ in 0..random.usize(..6) {
            let references = &self.twins[id].references;
            let index = random.usize(..references.len().max(1));
            if let Some(&Some(next)) = references.get(index) {
                (id, object) = (next, object.reference(index).unwrap());
            }
        }
        (id, object)
    }

    /// Stores `target` in a random field of a random object.
    fn store(&mut self, table: Object<'_>, target: Option<(Id, Object<'_>)>, random: &mut Rng) {
        let (id, holder) = self.pick(table, random);
        let (twin, (target_id, target)) = (&mut self.twins[id], target.unzip());
        if matches!(twin.shape, WEAK | SOFT) && random.bool() {
            holder.set_weak(target);
            twin.weak = target_id;
        } else if !twin.references.is_empty() {
            let index = random.usize(..twin.references.len());
            holder.set_reference(index, target);
            twin.references[index] = target_id;
        }
    }
}

/// The elements that hold a pattern: both ends, and some between.
fn marked_elements(length: usize) -> impl Iterator<Item = usize> {
    (0..length).step_by(length / 16 + 1).chain(length.checked_sub(1))
}

fn pattern(id: Id, index: usize) -> u64 {
    ((id + index) % 255 + 1) as u64
}

fn check_data(object: Object<'_>, id: Id, twin: &Twin) {
    assert_eq!(object.shape(), twin.shape);
    match twin.shape {
        NODE | WEAK | SOFT => assert_eq!(object.field(NUMBER), id as u32),
        BYTES | LONGS => {
            assert_eq!(object.length(), twin.length);
            assert!(marked_elements(twin.length).all(|index| object.element(index) == pattern(id, index)));
        }
        REFERENCES => assert_eq!(object.length(), twin.length),
        _ => {}
    }
}

/// Gives a new object its data, after checking that it came zeroed.
fn adopt(object: Object<'_>, length: usize, shadow: &mut Shadow) -> Id {
    let (id, shape) = (shadow.twins.len(), object.shape());
    let references = match shape {
        PAIR => 2,
        NODE => 3,
        WEAK | SOFT => 1,
        REFERENCES => length,
        _ => 0,
    };
    assert!((0..references).all(|index| object.reference(index).is_none()));
    match shape {
        NODE | WEAK | SOFT => object.set_field(NUMBER, id as u32),
        BYTES | LONGS => {
            assert!((0..length).step_by(7).all(|index| object.element(index) == 0));
            marked_elements(length).for_each(|index| object.set_element(index, pattern(id, index)));
        }
        _ => {}
    }
    shadow.twins.push(Twin { shape, length, references: vec![None; references], weak: None });
    id
}

/// Collections run outside the lock, so they race with whatever the other threads are doing.
fn mutate(context: &mut Context, table: &Global, shadow: &Mutex<Shadow>, seed: u64, steps: usize) {
    let mut random = Rng::with_seed(seed);
    for _ in 0..steps {
        let shape = ShapeId::from_index(random.usize(..shapes().len()));
        let length = match (shape, random.u32(..100)) {
            (BYTES | LONGS, 0) => random.usize(..60_000),
            (BYTES | LONGS | REFERENCES, 1..10) => random.usize(..2_000),
            (BYTES | LONGS | REFERENCES, _) => random.usize(..12),
            _ => 0,
        };
        let fresh = match shape {
            BYTES | LONGS | REFERENCES => context.allocate_array(shape, length as u32),
            _ => context.allocate(shape),
        };
        let fresh = fresh.ok().map(Object::root);
        let mut shadow = context.blocking(|| shadow.lock().unwrap());
        let roll = random.u32(..2000);
        match roll {
            0 => context.collect(),
            1..4 => context.collect_young(),
            _ => {}
        }
        let table = context.get_global(table);
        if roll < 12 {
            shadow.compare(table, roll == 0);
        }
        // When the heap is full, `fresh` is `None`, and storing that frees something.
        let fresh =
            fresh.map(|fresh| context.pop(fresh)).map(|fresh| (adopt(fresh, length, &mut shadow), fresh));
        if let Some((id, object)) = fresh.filter(|&(id, _)| !shadow.twins[id].references.is_empty()) {
            let (child_id, child) = shadow.pick(table, &mut random);
            object.set_reference(0, Some(child));
            shadow.twins[id].references[0] = Some(child_id);
        }
        shadow.store(table, fresh, &mut random);
        let other = shadow.pick(table, &mut random);
        shadow.store(table, (random.u32(..8) != 0).then_some(other), &mut random);
    }
}

/// Takes native memory from the heap until the budget refuses, and gives it all back.
fn squeeze(heap: &Heap) {
    let (mut mutator, mut blocks) = (heap.attach(u64::MAX), Vec::new());
    while let Some(_promise) = mutator.stop_the_world(|world| world.make_room(MB)) {
        blocks.push(std::hint::black_box(vec![1u8; MB]));
        assert!(blocks.len() < 100, "the budget refuses nothing");
    }
    assert!(blocks.len() > 8, "the heap has given up only {} MB", blocks.len());
}

fn run(config: Config, seed: u64, threads: u64, steps: usize) -> (Heap, Arc<Recorder>) {
    run_within(None, config, seed, threads, steps)
}

fn run_within(
    budget: Option<Arc<Budget>>,
    config: Config,
    seed: u64,
    threads: u64,
    steps: usize,
) -> (Heap, Arc<Recorder>) {
    let workers = WORKERS[seed as usize % WORKERS.len()];
    println!("seed {seed}, {workers} workers");
    let builder = with_workers(config, workers).eager_workers(workers > 1).verify(true);
    let (heap, recorder) = Recorder::heap_from(builder.budget(budget.clone()));
    let mut shadow = Shadow { twins: Vec::new() };
    let table = {
        let mut context = heap.enter();
        let table = context.allocate_array(REFERENCES, ROOTS as u32).unwrap();
        adopt(table, ROOTS, &mut shadow);
        table.global()
    };
    let shadow = Mutex::new(shadow);
    std::thread::scope(|scope| {
        for thread in 0..threads {
            let (heap, table, shadow) = (&heap, &table, &shadow);
            scope.spawn(move || mutate(&mut heap.enter(), table, shadow, seed * 100 + thread, steps));
        }
        if budget.is_some() {
            (0..3).for_each(|_| squeeze(&heap));
        }
    });
    let mut context = heap.enter();
    context.collect();
    shadow.lock().unwrap().compare(context.get_global(&table), true);
    assert!(heap.usage().young_collections.count > 0);
    let shared = recorder.lines_with(&format!("Using {workers} workers")).len();
    assert_eq!(shared, if workers == 1 { 0 } else { recorder.collections.lock().unwrap().len() });
    (heap, recorder)
}

#[test]
fn one_thread_matches_its_shadow() {
    for seed in seeds() {
        run(sized(16, Some(256)), seed, 1, 12_000);
        run(sized(64, None), seed, 1, 12_000);
    }
}

#[test]
fn a_heap_that_is_often_full_matches_its_shadow() {
    for seed in seeds() {
        run(sized(2, Some(1800)), seed, 1, 12_000);
        run(sized(2, None), seed, 1, 12_000);
    }
}

#[test]
fn threads_that_share_a_graph_match_its_shadow() {
    for seed in seeds() {
        run(sized(4, Some(256)), seed, 4, 3_000);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_heap_that_native_memory_squeezes_matches_its_shadow() {
    alone(|| {
        for seed in seeds() {
            run_within(Some(Budget::new(64 * MB).unwrap()), Config::default(), seed, 2, 6_000);
        }
    });
}

#[test]
fn without_tlabs_the_graph_matches_its_shadow() {
    for seed in seeds() {
        let tlab = TlabConfig { enabled: false, ..TlabConfig::default() };
        let (heap, _) = run(Config { tlab, ..sized(4, Some(256)) }, seed, 2, 3_000);
        assert_eq!(heap.tlab_totals().refills, 0);
    }
}

#[test]
fn under_stress_the_graph_matches_its_shadow() {
    for seed in seeds() {
        let (_, recorder) = run(Config { stress: NonZeroU32::new(1), ..sized(8, None) }, seed, 1, 1_000);
        let (young, full) =
            (recorder.lines_with("Young (Stress) ").len(), recorder.lines_with("Full (Stress) ").len());
        assert!(young + full >= 1_000 && full > 0 && young > 10 * full, "{young} young, {full} full");
        run(Config { stress: NonZeroU32::new(3), ..sized(8, None) }, seed, 3, 500);
    }
}
