//! The raw tier, with an embedder of its own, and faults that the verifier must notice.

use crate::common::*;
use gc::raw::{CONTENDED, Embedder, LOCKED, Mutator, Ref};
use gc::{Cause, Config, Shape};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Default)]
struct Tables {
    strong: Vec<Ref>,
    weak: Vec<Ref>,
    cleared: Vec<Ref>,
}

#[derive(Clone, Default)]
struct Runtime(Arc<Mutex<Tables>>);

// SAFETY: the tests keep references across safepoints only in these tables, or else to provoke the verifier.
unsafe impl Embedder for Runtime {
    fn shapes(&self) -> Vec<Shape> {
        shapes()
    }

    fn visit_roots(&self, visit: &mut dyn FnMut(&mut Ref)) {
        let Tables { strong, cleared, .. } = &mut *self.tables();
        strong.iter_mut().chain(cleared).for_each(visit);
    }

    fn visit_weak_roots(&self, visit: &mut dyn FnMut(&mut Ref)) {
        self.tables().weak.iter_mut().for_each(visit);
    }

    fn weak_field_cleared(&self, holder: Ref) {
        self.tables().cleared.push(holder);
    }
}

impl Runtime {
    fn start(config: Config) -> (Runtime, Mutator) {
        let runtime = Runtime::default();
        let heap = with_workers(config, 3).eager_workers(true).verify(true).build(runtime.clone()).unwrap();
        (runtime, heap.attach(1))
    }

    fn tables(&self) -> std::sync::MutexGuard<'_, Tables> {
        self.0.lock().unwrap()
    }
}

fn collect_young(mutator: &mut Mutator) {
    mutator.stop_the_world(|world| world.collect_young(Cause::Explicit));
}

fn collect_full(mutator: &mut Mutator) {
    mutator.collect(Cause::Explicit);
}

/// Stores into the field at offset 12, which a pair, a node and a weak holder all have, and returns it.
fn store_without_barrier(mutator: &Mutator, holder: Ref, target: Ref) -> *mut u32 {
    let field = mutator.base().address(holder).wrapping_add(12).cast::<u32>();
    // SAFETY: the tests give a current holder.
    unsafe { field.write(target.to_bits()) };
    field
}

#[test]
fn the_verifier_notices_a_missing_write_barrier() {
    let (runtime, mut mutator) = Runtime::start(sized(8, None));
    runtime.tables().strong.push(mutator.allocate_instance(PAIR).unwrap());
    collect_full(&mut mutator);
    let young = mutator.allocate_instance(PAIR).unwrap();
    let old = runtime.tables().strong[0];

    let field = store_without_barrier(&mutator, old, young);
    let finding = mutator.stop_the_world(|world| world.verify()).unwrap_err();
    assert!(finding.to_string().contains("the write barrier did not record it"), "{finding}");

    // SAFETY: nothing has collected since `old` was read.
    unsafe { mutator.write_barrier_range(old, field.wrapping_sub(1), 2) };
    assert_eq!(mutator.stop_the_world(|world| world.verify()), Ok(()));
}

#[test]
fn the_barrier_for_a_range_finds_a_young_reference_anywhere_in_it() {
    const LENGTH: usize = 19;
    let (runtime, mut mutator) = Runtime::start(sized(8, None));
    runtime.tables().strong.push(mutator.allocate_array(REFERENCES, LENGTH as u32).unwrap());
    for index in 0..LENGTH {
        collect_full(&mut mutator);
        let (young, old) = (mutator.allocate_instance(PAIR).unwrap(), runtime.tables().strong[0]);
        let elements = mutator.base().address(old).wrapping_add(gc::Element::Reference.elements_offset());
        // SAFETY: nothing has collected since `old` was read, and it has these elements.
        unsafe {
            elements.cast::<u32>().add(index).write(young.to_bits());
            mutator.write_barrier_range(old, elements.cast(), LENGTH);
        }
        assert_eq!(mutator.stop_the_world(|world| world.verify()), Ok(()), "{index}");
    }
}

#[test]
#[should_panic(expected = "heap verification failed before GC(1): a root points to")]
fn the_verifier_notices_a_root_that_was_hidden_from_a_collection() {
    let (runtime, mut mutator) = Runtime::start(sized(8, None));
    let hidden = mutator.allocate_instance(PAIR).unwrap();
    collect_young(&mut mutator);
    runtime.tables().strong.push(hidden);
    collect_young(&mut mutator);
}

#[test]
fn the_verifier_notices_a_damaged_header() {
    let (_, mut mutator) = Runtime::start(sized(8, None));
    let object = mutator.allocate_instance(PAIR).unwrap();
    // SAFETY: the object is current, and the heap is only verified afterwards.
    unsafe { mutator.base().header(object) }.store(99 << 40, Relaxed);
    assert!(mutator.stop_the_world(|world| world.verify()).unwrap_err().to_string().contains("header"));
}

#[test]
fn weak_roots_and_fields_follow_survivors_and_lose_the_dead() {
    fn fail_to_promote(mutator: &mut Mutator) {
        let ballast = mutator.allocate_array(BYTES, 2 * MB as u32).unwrap();
        // SAFETY: the array is new.
        let ballast = unsafe { mutator.push_root(ballast) };
        collect_young(mutator);
        assert_eq!(mutator.heap().usage().full_collections.count, 1);
        mutator.pop_root(ballast);
    }
    for collect in [collect_young, collect_full, fail_to_promote] {
        let (runtime, mut mutator) = Runtime::start(sized(8, Some(7 * 1024)));
        let [dead, live, keeps, loses] =
            [PAIR, PAIR, WEAK, WEAK].map(|shape| mutator.allocate_instance(shape).unwrap());
        store_without_barrier(&mutator, keeps, live);
        store_without_barrier(&mutator, loses, dead);
        *runtime.tables() =
            Tables { strong: vec![live, keeps, loses], weak: vec![dead, Ref::NULL, live], cleared: vec![] };
        collect(&mut mutator);

        let tables = runtime.tables();
        assert_ne!(tables.strong[0], live);
        assert_eq!(tables.weak, [Ref::NULL, Ref::NULL, tables.strong[0]]);
        assert_eq!(tables.cleared, [tables.strong[2]]);
    }
}

#[test]
fn hashes_and_lock_bits_survive_every_kind_of_move() {
    let (_, mut mutator) = Runtime::start(sized(8, None));
    let (base, array) = (mutator.base(), mutator.allocate_array(LONGS, 5).unwrap());
    // SAFETY: the array is always read afresh from its handle.
    unsafe {
        assert_eq!(base.identity_hash(array), 0);
        let hash = mutator.assign_identity_hash(array);
        assert!((1..1 << 31).contains(&hash));
        base.header(array).fetch_or(LOCKED | CONTENDED, Relaxed);
        let handle = mutator.push_root(array);
        for collect in [collect_young, collect_young, collect_full] {
            collect(&mut mutator);
            let array = mutator.root(&handle);
            assert_eq!((base.identity_hash(array), mutator.assign_identity_hash(array)), (hash, hash));
            assert_eq!(base.header(array).load(Relaxed) & (LOCKED | CONTENDED), LOCKED | CONTENDED);
            assert_eq!((base.shape_of(array), base.array_length(array)), (LONGS, 5));
        }
    }
}

#[test]
fn a_walk_sees_each_object_once_and_no_filler() {
    let (runtime, mut mutator) = Runtime::start(sized(64, Some(32 * 1024)));
    for round in 1..=3 {
        for length in 0..500 {
            mutator.allocate_array(BYTES, length).unwrap();
        }
        let (mut count, mut bytes) = (0, 0);
        mutator.stop_the_world(|world| {
            world.for_each_object(|_, shape, size| {
                assert_eq!(shape, BYTES);
                (count, bytes) = (count + 1, bytes + size.get() as u64);
            });
        });
        assert_eq!((count, bytes), (round * 500, mutator.allocated_bytes()));
    }

    let object = mutator.allocate_instance(PAIR).unwrap();
    runtime.tables().strong = vec![Ref::NULL, object];
    let mut roots = Vec::new();
    mutator.stop_the_world(|world| world.for_each_root(|root| roots.push(root)));
    assert_eq!(roots, [object]);
}

#[test]
fn a_stream_of_stops_starves_neither_a_polling_thread_nor_another_stopper() {
    let heap = heap(sized(8, None));
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for behaviour in [collect_young, Mutator::safepoint] {
            let (heap, done) = (&heap, &done);
            scope.spawn(move || {
                let mut mutator = heap.attach(2);
                while !done.load(Relaxed) {
                    behaviour(&mut mutator);
                }
            });
        }
        while heap.usage().young_collections.count == 0 {
            std::thread::yield_now();
        }
        for _ in 0..20 {
            collect_full(&mut heap.attach(3));
        }
        done.store(true, Relaxed);
    });
    assert_eq!(heap.usage().full_collections.count, 20);
}
