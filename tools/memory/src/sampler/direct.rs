//! A JVM's direct buffers when its tracker is off, found without the pause of a class histogram.
//!
//! A `java.nio.Buffer` has the address of its memory, then perhaps its mark, then its position, limit and
//! capacity. Where such fields name a live malloc block of that capacity, the block is a direct buffer.

use std::ops::Range;

use nmt::resident::{Memory, Runs, block_at};
use rustc_hash::FxHashSet;

const WINDOW: usize = 1 << 20;
/// The address, and the four `int`s after it.
const FIELDS: usize = 24;
/// A chunk is at most this much larger than what was asked for, unless it is mapped alone.
const SLACK: usize = 48;

/// The bytes of the blocks in `pool` that buffers in `heap` own.
pub fn direct_bytes(memory: &dyn Memory, heap: &Runs, pool: &Runs) -> u64 {
    let span = pool.0.first().zip(pool.0.last()).map_or(0..0, |(first, last)| first.start..last.end);
    // A collection leaves old copies of a buffer behind, and a slice shares its parent's block.
    let mut found = FxHashSet::default();
    let (mut window, mut bytes) = (vec![0; WINDOW + FIELDS], 0);
    for Range { start, end } in heap.0.iter().cloned() {
        for start in (start..end).step_by(WINDOW) {
            let window = &mut window[..(end - start).min(WINDOW + FIELDS - 8)];
            if memory.read(start, window).is_none() {
                continue;
            }
            for &[address, first, second] in window.as_chunks().0.array_windows() {
                let address = u64::from_ne_bytes(address) as usize;
                if !span.contains(&address)
                    || pool.bytes_within(address..address + 1) == 0
                    || found.contains(&address)
                {
                    continue;
                }
                let size = owned_size(memory, address, [first, second].as_flattened());
                bytes += size.inspect(|_| _ = found.insert(address)).unwrap_or(0) as u64;
            }
        }
    }
    bytes
}

fn owned_size(memory: &dyn Memory, address: usize, fields: &[u8]) -> Option<usize> {
    let ints = fields.as_chunks().0.first_chunk::<4>()?.map(i32::from_ne_bytes);
    let is_buffer =
        |&&[position, limit, capacity]: &&[i32; 3]| (0..=limit).contains(&position) && limit <= capacity;
    ints.array_windows().filter(is_buffer).find_map(|&[.., capacity]| {
        let size = block_at(memory, address).filter(|_| capacity > 0)?.size;
        let slack = SLACK + if size.is_multiple_of(memory.page_size()) { memory.page_size() } else { 0 };
        (size.checked_sub(capacity as usize)? <= slack).then_some(size)
    })
}
