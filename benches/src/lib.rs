//! What several benchmarks share. They are in `benches/`, and the Java programs in `programs/`.

use std::hint::black_box;

use bumpalo::Bump;
use gc::{Config, Heap};

/// Like the heap, each peer delivers a header and a zeroed body.
pub fn new_object<const WORDS: usize>() -> [u64; WORDS] {
    std::array::from_fn(|index| u64::from(index == 0))
}

/// bumpalo, reset as often as a heap collects when nothing survives: then its eden keeps its first size.
pub struct Arena {
    bump: Bump,
    size: usize,
}

impl Default for Arena {
    fn default() -> Arena {
        let heap =
            Heap::with_shapes(Config::default(), Vec::new()).expect("the default heap can be reserved");
        let size = heap.usage().eden.committed.get();
        Arena { bump: Bump::with_capacity(size), size }
    }
}

impl Arena {
    /// Allocates so many objects.
    pub fn allocate<const WORDS: usize>(&mut self, mut count: u64) {
        while count > 0 {
            let cycle = count.min((self.size / (WORDS * 8)) as u64);
            for _ in 0..cycle {
                black_box(self.bump.alloc(new_object::<WORDS>()));
            }
            self.bump.reset();
            count -= cycle;
        }
    }
}
