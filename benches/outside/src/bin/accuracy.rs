//! How near a profile's estimates come to a site's true size, over many rounds.

use std::hint::black_box;

#[global_allocator]
static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::new(std::alloc::System);

const ROUNDS: usize = 400;
const SITE_BYTES: usize = 50 << 20;

/// The relative error for one site, which shares its thread with `garbage` times as many bytes.
fn error(block_size: usize, garbage: usize) -> f64 {
    let tag = nmt::Tag::named("Site");
    let make = |_| {
        (0..garbage).for_each(|_| drop(black_box(Vec::<u8>::with_capacity(block_size))));
        black_box(tag.scope(|| Vec::<u8>::with_capacity(block_size)))
    };
    let blocks: Vec<_> = (0..SITE_BYTES / block_size).map(make).collect();
    let stacks = nmt::Profile::take().stacks.into_iter().filter(|stack| stack.tag == tag.name());
    stacks.map(|stack| stack.estimated_bytes as f64).sum::<f64>() / (blocks.len() * block_size) as f64 - 1.0
}

fn main() {
    nmt::set_sample_interval(512 << 10).expect("tracking");
    println!("\n| A site of 50 MB, {ROUNDS} times | Mean error | Worst | Within 25% |\n|---|--:|--:|--:|");
    for (block_size, garbage) in [(4000, 0), (4000, 1), (4000, 20), (300_000, 20)] {
        let errors: Vec<f64> = (0..ROUNDS).map(|_| 100.0 * error(block_size, garbage)).collect();
        let mean = errors.iter().sum::<f64>() / ROUNDS as f64;
        let worst = errors.iter().map(|error| error.abs()).fold(0.0, f64::max);
        let near = errors.iter().filter(|error| error.abs() <= 25.0).count();
        println!(
            "| blocks of {block_size} bytes, among {garbage}× garbage | {mean:+.2}% | {worst:.1}% | {near} |"
        );
    }
}
