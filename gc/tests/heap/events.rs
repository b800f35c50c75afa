//! Allocation events, tied to the TLAB counts and to the bytes really allocated.

use crate::common::*;
use gc::raw::Mutator;
use gc::{AllocationEvent, Cause, Element, EventSettings, ShapeId};

/// Allocates as an interpreter does, so that only the slow path can produce events.
fn allocate(mutator: &mut Mutator, shape: ShapeId, length: u32, events: &mut Vec<AllocationEvent>) -> usize {
    let size = if shape == BYTES { Element::Bytes1 } else { Element::Bytes8 }.array_size(length);
    // SAFETY: the shape is one of the two arrays of data, and the size is its own.
    if unsafe { mutator.try_allocate_array(shape, size, length) }.is_none() {
        mutator.allocate_array(shape, length).unwrap();
        events.extend(mutator.take_events());
    }
    size.get()
}

#[test]
fn events_agree_with_the_tlab_totals_and_the_collections() {
    let heap = heap(sized(32, None));
    heap.set_events(EventSettings::ALL);
    let (mut mutator, mut random, mut events) = (heap.attach(1), fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..2_000 {
        let bits = random.u32(..22);
        allocate(&mut mutator, BYTES, random.u32(..1 << bits), &mut events);
    }
    let (allocated, usage) = (mutator.allocated_bytes(), heap.usage());
    mutator.collect(Cause::Explicit);

    let (mut refills, mut outside, mut covered, mut collections) = (0, 0, 0, Vec::new());
    for event in events {
        match event {
            AllocationEvent::InNewTlab { tlab_size, .. } => {
                (refills, covered) = (refills + 1, covered + tlab_size.get())
            }
            AllocationEvent::OutsideTlab { size, .. } => {
                (outside, covered) = (outside + 1, covered + size.get())
            }
            AllocationEvent::RequiringGc { gc_id, .. } => collections.push(gc_id),
            _ => {}
        }
    }
    let totals = heap.tlab_totals();
    assert_eq!((refills, outside), (totals.refills, totals.outside_allocations));
    assert_eq!(covered as u64, allocated + totals.gc_waste + totals.refill_waste);
    assert_eq!(collections, Vec::from_iter(0..usage.young_collections.count + usage.full_collections.count));
    assert!(refills > 0 && outside > 0 && !collections.is_empty());
}

#[test]
fn sample_weights_are_fair_to_small_and_large_objects_and_ignore_the_past() {
    let heap = heap(sized(64, None));
    let (mut mutator, mut events) = (heap.attach(1), Vec::new());
    let mut alternate = |rounds, events: &mut Vec<_>| {
        let mut bytes = [0, 0];
        for _ in 0..rounds {
            bytes[0] += (0..1024).map(|_| allocate(&mut mutator, BYTES, 244, events)).sum::<usize>();
            bytes[1] += allocate(&mut mutator, LONGS, (32 << 10) - 2, events);
        }
        bytes
    };
    alternate(200, &mut events);
    assert_eq!(events, []);

    heap.set_events(EventSettings { samples: true, ..EventSettings::default() });
    let bytes = alternate(4_000, &mut events);
    let mut weights = [0, 0];
    for event in events {
        let AllocationEvent::Sample { shape, weight, .. } = event else {
            panic!("{event:?} is switched off")
        };
        weights[usize::from(shape == LONGS)] += weight.get();
    }
    assert!((weights[0] + weights[1]).abs_diff(bytes[0] + bytes[1]) <= MB);
    assert!(weights[0].abs_diff(bytes[0]) < bytes[0] / 20, "{weights:?} for {bytes:?}");
}
