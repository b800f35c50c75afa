//! A contender's process. It reads `JOB THREADS ITERATIONS` lines, and answers each in
//! nanoseconds: CPU time for one thread, and for more, the time from the first start to the last end.
//! CPU time would hide contention whenever the threads took turns on one core.

use crate::allocators::{self, with_chosen};
use cpu_time::ThreadTime;
use std::alloc::{GlobalAlloc, Layout};
use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

const BATCH: usize = 1000;

pub fn serve() {
    let source = one_file(env::var("TRACKER_SOURCES").expect("a folder for syn").as_ref());
    allocators::start_counting();
    for request in io::stdin().lines().map_while(Result::ok) {
        let [job, threads, iterations] = request.split(' ').collect::<Vec<_>>()[..] else { return };
        let (threads, iterations) = (threads.parse().expect("a count"), iterations.parse().expect("a count"));
        if job == "handoff" {
            println!("{}", handoff(threads, iterations).as_nanos());
            continue;
        }
        let time = on_threads(threads, || match job {
            "pair" => with_chosen!(allocator => pairs(allocator, iterations)),
            "scattered" => with_chosen!(allocator => scattered_pairs(allocator, iterations)),
            _ => (0..iterations).for_each(|_| drop(black_box(syn::parse_file(&source).expect("Rust")))),
        });
        println!("{}", time.as_nanos());
    }
}

/// The Rust files under `path` as the modules of one large file.
fn one_file(path: &Path) -> String {
    let Ok(entries) = fs::read_dir(path) else {
        return format!("mod file {{\n{}}}\n", fs::read_to_string(path).expect("a source file"));
    };
    entries.map(|entry| one_file(&entry.expect("a directory entry").path())).collect()
}

fn on_threads(count: usize, work: impl Fn() + Sync) -> Duration {
    let ready = AtomicUsize::new(0);
    let timed = || {
        ready.fetch_add(1, Relaxed);
        while ready.load(Relaxed) < count {}
        let (start, clock) = (Instant::now(), ThreadTime::now());
        work();
        (start, if count == 1 { start + clock.elapsed() } else { Instant::now() })
    };
    let spans = thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|_| scope.spawn(timed)).collect();
        threads.into_iter().map(|thread| thread.join().expect("a time")).collect::<Vec<_>>()
    });
    let whole = spans.into_iter().reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
    whole.map_or(Duration::ZERO, |(start, end)| end - start)
}

/// Threads in a ring, each freeing the blocks that the one before it makes. The result is the mean CPU
/// time of a thread, as there may be far more threads than cores. An iteration is [`BATCH`] blocks.
fn handoff(count: usize, iterations: u64) -> Duration {
    let (mut senders, receivers): (Vec<_>, Vec<_>) = (0..count).map(|_| mpsc::sync_channel(2)).unzip();
    senders.rotate_left(1);
    let work = |next: mpsc::SyncSender<Vec<Vec<u8>>>, previous: mpsc::Receiver<_>| {
        let mut time = Duration::ZERO;
        for _ in 0..iterations {
            let clock = ThreadTime::now();
            let blocks = (0..BATCH).map(|_| black_box(vec![1; 64])).collect();
            time += clock.elapsed();
            next.send(blocks).expect("a neighbour");
            let blocks: Vec<Vec<u8>> = previous.recv().expect("a neighbour");
            let clock = ThreadTime::now();
            drop(blocks);
            time += clock.elapsed();
        }
        time
    };
    thread::scope(|scope| {
        let ends = senders.into_iter().zip(receivers);
        let threads: Vec<_> =
            ends.map(|(next, previous)| scope.spawn(move || work(next, previous))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a time")).sum::<Duration>() / count as u32
    })
}

/// The layout is opaque, as it is behind `__rust_alloc`.
#[inline(always)]
fn pair(allocator: &impl GlobalAlloc) {
    let layout = black_box(Layout::new::<[u64; 8]>());
    // SAFETY: the size is not zero, and the block is freed once, with its layout.
    unsafe {
        let block = black_box(allocator.alloc(layout));
        assert!(!block.is_null());
        allocator.dealloc(block, layout);
    }
}

#[inline(never)]
fn pairs(allocator: &impl GlobalAlloc, iterations: u64) {
    (0..iterations).for_each(|_| pair(allocator));
}

/// Pairs from the 256 leaves of a call tree in turn, so that no stack is the same as a recent one.
#[inline(never)]
fn scattered_pairs<A: GlobalAlloc>(allocator: &A, iterations: u64) {
    /// `BRANCH` goes into the result, so that the compiler keeps the four functions apart.
    #[inline(never)]
    fn node<A: GlobalAlloc, const BRANCH: u64>(allocator: &A, levels: u32, path: u64) -> u64 {
        if levels == 0 {
            pair(allocator);
            return BRANCH;
        }
        let children = [node::<A, 0>, node::<A, 1>, node::<A, 2>, node::<A, 3>];
        black_box(children[path as usize % 4](allocator, levels - 1, path / 4)) + BRANCH
    }
    (0..iterations).for_each(|path| _ = black_box(node::<A, 0>(allocator, black_box(4), path)));
}
