//! How pauses scale with live data: full collections, and young ones beside old data that is not written.

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use gc::{Bytes, Config, Context, Global, Handle, Heap, Shape, ShapeId};
use std::time::Duration;

const NODE: ShapeId = ShapeId::from_index(0);
const NODE_SIZE: usize = 16;
const LIVE_MEGABYTES: [usize; 2] = [16, 160];
/// What survives each young collection.
const YOUNG_NODES: usize = 4096;

fn tree(context: &mut Context, nodes: usize) -> Handle {
    let node = context.allocate(NODE).unwrap().root();
    for (side, nodes) in [(nodes - 1) / 2, nodes / 2].into_iter().enumerate().filter(|child| child.1 != 0) {
        let child = tree(context, nodes);
        context.get(&node).set_reference(side, Some(context.pop(child)));
    }
    node
}

/// Objects at the bottom of the heap. Dropping one makes the next full collection move everything above.
fn doomed_objects(context: &mut Context) -> Vec<Global> {
    let doomed = (0..10_000).map(|_| context.allocate(NODE).unwrap().global()).collect();
    context.collect();
    doomed
}

fn scaling(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pause");
    group.sampling_mode(SamplingMode::Flat);
    for megabytes in LIVE_MEGABYTES {
        let config = Config {
            max_size: Some(Bytes::megabytes(1024)),
            young_size: Some(Bytes::megabytes(8)),
            ..Config::default()
        };
        let node = Shape::Instance { size: Bytes(NODE_SIZE), references: [8, 12].into(), weak: None };
        let heap = Heap::with_shapes(config, vec![node]).unwrap();
        let mut context = heap.enter();
        let mut doomed = doomed_objects(&mut context);
        let live = tree(&mut context, (megabytes << 20) / NODE_SIZE);
        context.collect();

        group.bench_function(BenchmarkId::new("young, by MB of old data", megabytes), |bencher| {
            bencher.iter_custom(|count| {
                let before = heap.usage().young_collections.time;
                for _ in 0..count {
                    let survivors = tree(&mut context, YOUNG_NODES);
                    context.collect_young();
                    context.pop(survivors);
                }
                heap.usage().young_collections.time - before
            });
        });

        group.bench_function(BenchmarkId::new("full, by MB of live data", megabytes), |bencher| {
            bencher.iter_custom(|count| {
                let before = heap.usage().full_collections.time;
                for _ in 0..count {
                    doomed.pop().expect("there are more doomed objects than collections");
                    context.collect();
                }
                heap.usage().full_collections.time - before
            });
        });
        context.pop(live);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(2))
        .sample_size(10);
    targets = scaling
}
criterion_main!(benches);
