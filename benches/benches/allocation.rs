//! The time to allocate a small object, zeroing and young collections included, beside malloc and bumpalo.

use benches::{Arena, new_object};
use criterion::{BenchmarkId, Criterion};
use gc::raw::Mutator;
use gc::{Bytes, Config, Heap, Shape, ShapeId, TlabConfig};
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

const OBJECT: ShapeId = ShapeId::from_index(0);
/// How many blocks malloc hands out before they are all freed.
const BATCH: usize = 1024;

fn heap(size: usize, use_tlabs: bool) -> Heap {
    let shape = Shape::Instance { size: Bytes(size), references: [8].into(), weak: None };
    let tlab = TlabConfig { enabled: use_tlabs, ..TlabConfig::default() };
    Heap::with_shapes(Config { tlab, ..Config::default() }, vec![shape]).unwrap()
}

/// Allocates as an interpreter does: the inlined bump, and a call when that declines.
#[inline(never)]
fn allocate<const SIZE: usize>(mutator: &mut Mutator, count: u64) {
    for _ in 0..count {
        // SAFETY: the heap's one shape is an instance of this size.
        let fast = unsafe { mutator.try_allocate_instance(OBJECT, Bytes(SIZE)) };
        black_box(fast.unwrap_or_else(|| mutator.allocate_instance(OBJECT).unwrap()));
    }
}

/// The wall time that `threads` threads take to allocate `count` objects between them.
fn time_threads<const SIZE: usize>(heap: &Heap, threads: u64, count: u64) -> Duration {
    let ready = Barrier::new(threads as usize);
    let work = |id| {
        ready.wait();
        let start = Instant::now();
        allocate::<SIZE>(&mut heap.attach(id), count.div_ceil(threads));
        start..Instant::now()
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|id| scope.spawn(move || work(id))).collect();
        let spans = workers.into_iter().map(|worker| worker.join().unwrap());
        let whole = spans.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end)).unwrap();
        whole.end - whole.start
    })
}

fn malloc_and_free<const WORDS: usize>(count: u64) {
    let layout = Layout::new::<[u64; WORDS]>();
    let mut blocks = [std::ptr::null_mut(); BATCH];
    for _ in 0..count.div_ceil(BATCH as u64) {
        for block in &mut blocks {
            // SAFETY: the layout is not empty, and the block is checked before it is written.
            unsafe {
                *block = System.alloc(layout);
                assert!(!block.is_null());
                block.cast::<[u64; WORDS]>().write(new_object());
            }
        }
        for &block in black_box(&blocks) {
            // SAFETY: each block came from `System` with this layout.
            unsafe { System.dealloc(block, layout) };
        }
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// A name, and how long that allocator takes for so many objects.
type Contender = (&'static str, Box<dyn FnMut(u64) -> Duration>);

fn contenders<const SIZE: usize, const WORDS: usize>() -> [Contender; 6] {
    let on_heap = |use_tlabs, threads| {
        let heap = heap(SIZE, use_tlabs);
        Box::new(move |count| time_threads::<SIZE>(&heap, threads, count))
    };
    let mut arena = Arena::default();
    [
        ("tlab", on_heap(true, 1)),
        ("tlab, 2 threads", on_heap(true, 2)),
        ("no tlab", on_heap(false, 1)),
        ("no tlab, 2 threads", on_heap(false, 2)),
        ("malloc and free", Box::new(|count| timed(|| malloc_and_free::<WORDS>(count)))),
        ("bumpalo", Box::new(move |count| timed(|| arena.allocate::<WORDS>(count)))),
    ]
}

/// Criterion samples one contender after another. Here they take turns and the fastest run of each
/// counts, so that the ratios hold on a busy machine.
fn print_side_by_side(size: usize, contenders: &mut [Contender; 6]) {
    const ROUNDS: usize = 15;
    let mut least = [f64::MAX; 6];
    for _ in 0..ROUNDS {
        for (least, (name, time)) in least.iter_mut().zip(contenders.iter_mut()) {
            let count = if name.starts_with("no tlab") { 1 << 21 } else { 1 << 24 };
            *least = least.min(time(count).as_secs_f64() * 1e9 / count as f64);
        }
    }
    let times = contenders.iter().zip(least).map(|((name, _), time)| format!("{name} {time:.2}"));
    println!("{size} bytes, ns per object: {}", times.collect::<Vec<_>>().join("; "));
    let [tlab, two_threads, _, _, malloc, bumpalo] = least;
    let [faster, slower, scaling] = [malloc / tlab, tlab / bumpalo, tlab / two_threads];
    println!("  {faster:.1}× faster than malloc, {slower:.2}× bumpalo's time, {scaling:.2}× on 2 threads");
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20)
        .configure_from_args();
    let mut sizes = [(16, contenders::<16, 2>()), (32, contenders::<32, 4>()), (64, contenders::<64, 8>())];
    let mut group = criterion.benchmark_group("allocate");
    for (size, contenders) in &mut sizes {
        for (name, time) in contenders {
            group.bench_function(BenchmarkId::new(*name, *size), |bencher| bencher.iter_custom(&mut *time));
        }
    }
    group.finish();
    if std::env::args().any(|word| word == "--bench") {
        sizes.iter_mut().for_each(|(size, contenders)| print_side_by_side(*size, contenders));
    }
}
