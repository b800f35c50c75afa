//! Finding glibc's malloc pool in the address space, and splitting its resident bytes.
//!
//! The pool is the `[heap]` area, the heaps of other threads' arenas, and the large blocks that are
//! mapped one by one. The last two are anonymous, and are known by the words that they start with.
//! Memory is read through `/proc/self/mem`, where an address that was just unmapped is only an error.

use crate::malloc::guard::{self, WORD};
use crate::os::{self, HeapUse};
use crate::{Level, Snapshot};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// The size and alignment of the address space that an arena's heap reserves.
const HEAP_SPAN: usize = 64 << 20;
/// A chunk opens with two words. In one that is mapped alone, the first is zero and the second is
/// its size with this flag.
const CHUNK_HEADER: usize = 16;
const IS_MAPPED: usize = 2;

#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(super) struct Pool {
    /// Measured. The next three are derived, and add up to it.
    pub bytes: u64,
    pub tracked: u64,
    pub held_free: u64,
    pub c_code_or_overhead: u64,
    /// What glibc says is free in its heaps, resident or not.
    pub free_by_malloc: Option<u64>,
    /// Tracked bytes that malloc does not have, because the wrapped allocator is another.
    pub tracked_elsewhere: u64,
}

pub(super) struct PoolSurvey {
    memory: File,
    heap_use: Option<HeapUse>,
    /// Tracked bytes with their overhead, less those found so far in blocks that are mapped alone.
    tracked_in_heaps: u64,
    footer: usize,
    /// Resident bytes.
    heaps: u64,
    tracked_alone: u64,
    foreign_alone: u64,
}

impl PoolSurvey {
    pub fn new(summary: &Snapshot) -> io::Result<PoolSurvey> {
        Ok(PoolSurvey {
            heap_use: os::heap_use(),
            memory: File::open("/proc/self/mem")?,
            tracked_in_heaps: summary.total_malloc().bytes,
            footer: if crate::level() == Level::Detail { WORD } else { 0 },
            heaps: 0,
            tracked_alone: 0,
            foreign_alone: 0,
        })
    }

    pub fn add_heap(&mut self, resident: u64) {
        self.heaps += resident;
    }

    /// Takes what is malloc's in an anonymous range, and returns the resident bytes of the rest.
    pub fn claim(&mut self, addresses: Range<usize>, resident: &mut dyn FnMut(Range<usize>) -> u64) -> u64 {
        let page = os::page_size();
        let (mut done, mut unclaimed) = (addresses.start, 0);
        // The page that holds a header has been written, so only resident pages need a look.
        for range in os::resident_ranges(addresses.clone()) {
            let mut start = range.start.max(done).next_multiple_of(page);
            while start < range.end {
                let Some((size, is_heap)) = self.recognise(start, addresses.end) else {
                    start += page;
                    continue;
                };
                unclaimed += resident(done..start);
                let block = start..start + size;
                let bytes = resident(block.clone());
                if is_heap {
                    self.heaps += bytes;
                } else if self.is_tracked(&block) {
                    self.tracked_alone += bytes;
                    self.tracked_in_heaps = self.tracked_in_heaps.saturating_sub(size as u64);
                } else {
                    self.foreign_alone += bytes;
                }
                (start, done) = (block.end, block.end);
            }
        }
        unclaimed + resident(done..addresses.end)
    }

    fn words<const N: usize>(&self, address: usize) -> Option<[[u8; WORD]; N]> {
        let mut words = [[0; WORD]; N];
        self.memory.read_exact_at(words.as_flattened_mut(), address as u64).ok().map(|()| words)
    }

    /// The size of the heap or lone chunk that starts at `start`, and whether it is a heap.
    fn recognise(&self, start: usize, end: usize) -> Option<(usize, bool)> {
        let [first, second, third, fourth] = self.words(start)?.map(|word| u64::from_ne_bytes(word) as usize);
        let fits = |size: usize| size > 0 && size.is_multiple_of(os::page_size()) && size <= end - start;
        // A heap opens with its arena, the heap before it, its size and its accessible size.
        let is_heap = start.is_multiple_of(HEAP_SPAN)
            && first != 0
            && second.is_multiple_of(HEAP_SPAN)
            && third <= fourth;
        if is_heap && fourth <= HEAP_SPAN && fits(third.min(end - start)) {
            return Some((fourth.min(end - start), true));
        }
        (first == 0 && fits(second ^ IS_MAPPED)).then_some((second ^ IS_MAPPED, false))
    }

    /// Whether a lone chunk holds one of the tracker's headers where a block of any alignment has it.
    fn is_tracked(&self, chunk: &Range<usize>) -> bool {
        let payload = chunk.start + CHUNK_HEADER;
        let alignments = (WORD.ilog2()..chunk.len().ilog2()).map(|shift| 1usize << shift);
        let mut headers = alignments.map(|alignment| payload.next_multiple_of(alignment) + alignment - WORD);
        headers.any(|header| {
            header + WORD + self.footer <= chunk.end
                && self.words(header).is_some_and(|[word]| guard::tag_in_header(word).is_some())
        })
    }

    /// Which heap pages are resident is not known block by block, so they go to live blocks first.
    pub fn finish(self) -> Pool {
        let in_use = self.heap_use.map_or(u64::MAX, |heap| heap.in_use);
        let live = in_use.min(self.heaps);
        let tracked = self.tracked_in_heaps.min(live);
        Pool {
            bytes: self.heaps + self.tracked_alone + self.foreign_alone,
            tracked: tracked + self.tracked_alone,
            held_free: self.heaps - live,
            c_code_or_overhead: live - tracked + self.foreign_alone,
            free_by_malloc: self.heap_use.map(|heap| heap.free),
            tracked_elsewhere: self.tracked_in_heaps.saturating_sub(in_use),
        }
    }
}
