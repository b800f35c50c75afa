//! The layout of glibc's malloc, read from outside it.
//!
//! The pool is the `[heap]` area, the heaps of other threads' arenas, and large blocks that are mapped
//! alone. A heap is a row of chunks, and a chunk is a block with two words before it:
//!
//! ```text
//! | the size of the chunk below, if that is free | its own size, and three flags | block …
//! ```
//!
//! The process runs on while it is read, so nothing here trusts a word: a walk that loses its way
//! searches for the next place where the chunks follow each other again.

use super::evidence::{Memory, Runs};
use std::ops::Range;

/// The size and alignment of the address space that an arena's heap reserves.
pub(super) const HEAP_SPAN: usize = 64 << 20;
pub(super) const HEADER: usize = 16;
const MIN_CHUNK: usize = 32;
const BELOW_IS_LIVE: usize = 1;
const IS_MAPPED: usize = 2;
const IN_OTHER_ARENA: usize = 4;
/// This many chunks that follow each other are no accident.
const CONVINCING_CHUNKS: usize = 8;
/// One read costs about as much as copying `LEAP` bytes, so larger chunks are leapt over.
const LEAP: usize = 4 << 10;
const WINDOW: usize = 64 << 10;

/// A block that has not been freed, or that waits in one of malloc's small caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// What `malloc` returned.
    pub address: usize,
    /// The size of its chunk: what was asked for, plus 8 to 23 bytes, or whole pages if mapped alone.
    pub size: usize,
}

/// The size of the heap or lone chunk that starts at `start`, and whether it is a heap.
pub(super) fn mapping_at(memory: &dyn Memory, start: usize, end: usize) -> Option<(usize, bool)> {
    let [first, second, third, fourth] = memory.words(start)?;
    let fits = |size: usize| size > 0 && size.is_multiple_of(memory.page_size()) && size <= end - start;
    // A heap opens with its arena, the heap before it, its size and its accessible size.
    let is_heap =
        start.is_multiple_of(HEAP_SPAN) && first != 0 && second.is_multiple_of(HEAP_SPAN) && third <= fourth;
    if is_heap && fourth <= HEAP_SPAN && fits(third.min(end - start)) {
        return Some((fourth.min(end - start), true));
    }
    (first == 0 && fits(second ^ IS_MAPPED)).then_some((second ^ IS_MAPPED, false))
}

/// The live block at `address`, as far as its own header and the next can tell.
pub fn block_at(memory: &dyn Memory, address: usize) -> Option<Block> {
    let chunk = address.checked_sub(HEADER)?;
    let [_, word] = memory.words(chunk)?;
    let size = word & !7;
    let is_live =
        word & IS_MAPPED != 0 || memory.words::<2>(chunk.checked_add(size)?)?[1] & BELOW_IS_LIVE != 0;
    (is_live && size >= MIN_CHUNK).then_some(Block { address, size })
}

/// Sums over heaps. The resident bytes of each are live, free or unread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeapSurvey {
    /// The sizes of live chunks, resident or not.
    pub live: u64,
    /// Resident bytes in free chunks.
    pub resident_free: u64,
    /// Resident bytes that could not be read, or for which the allowance did not last.
    pub resident_unread: u64,
    /// How many more bytes may be read.
    pub allowance: u64,
}

impl HeapSurvey {
    /// Adds the heap at `addresses`, and passes each of its live blocks to `visit`.
    pub fn add(&mut self, memory: &dyn Memory, addresses: Range<usize>, mut visit: impl FnMut(Block)) {
        let runs = memory.resident(addresses.clone());
        // An arena's heap that has shrunk keeps accessible pages past its last chunk.
        let is_arena_heap =
            mapping_at(memory, addresses.start, addresses.end).is_some_and(|(_, is_heap)| is_heap);
        let size = memory.words(addresses.start).filter(|_| is_arena_heap).map(|[_, _, size]| size);
        let end = size.map_or(addresses.end, |size| addresses.end.min(addresses.start.saturating_add(size)));
        let mut heap =
            Heap { memory, runs: &runs, end, window: Vec::new(), start: 0, allowance: self.allowance };
        let mut done = addresses.start;
        while let Some(mut chunk) = heap.find_chunk(done) {
            // What lies before it is the arena itself, or has just been allocated over an old header.
            self.live += (chunk - done) as u64;
            while let Some((size, is_live)) = heap.chunk_at(chunk) {
                if is_live {
                    self.live += size as u64;
                    visit(Block { address: chunk + HEADER, size });
                } else {
                    self.resident_free += runs.bytes_within(chunk..chunk + size);
                }
                chunk += size;
            }
            done = chunk + HEADER;
        }
        self.resident_unread += runs.bytes_within(done.saturating_add(MIN_CHUNK)..end);
        self.resident_free += runs.bytes_within(end..addresses.end);
        self.allowance = heap.allowance;
    }
}

/// One heap, seen through a window. Only resident pages are read: reading others would map them.
struct Heap<'a> {
    memory: &'a dyn Memory,
    runs: &'a Runs,
    end: usize,
    window: Vec<u8>,
    /// The address of the window.
    start: usize,
    allowance: u64,
}

impl Heap<'_> {
    /// The two words at `chunk`. If they are outside the window, it moves there and takes `ahead` bytes.
    #[inline]
    fn header(&mut self, chunk: usize, ahead: usize) -> Option<[usize; 2]> {
        if chunk < self.start || chunk + HEADER > self.start + self.window.len() {
            self.move_window(chunk, ahead)?;
        }
        let (words, _) = self.window[chunk - self.start..].as_chunks();
        Some(words.first_chunk()?.map(|word| u64::from_ne_bytes(word) as usize))
    }

    fn move_window(&mut self, address: usize, length: usize) -> Option<()> {
        let run = self.runs.within(address..address + length).next().filter(|run| run.start == address)?;
        self.allowance = self.allowance.saturating_sub(run.len().max(LEAP) as u64);
        self.start = address;
        self.window.resize(run.len(), 0);
        if self.allowance == 0 || self.memory.read(address, &mut self.window).is_none() {
            self.allowance = 0;
            self.window.clear();
            return None;
        }
        Some(())
    }

    /// The size of the chunk and whether it is live, if it and the next agree.
    #[inline]
    fn chunk_at(&mut self, chunk: usize) -> Option<(usize, bool)> {
        let room = self.end.checked_sub(chunk).filter(|&room| room >= MIN_CHUNK)?;
        let [_, word] = self.header(chunk, WINDOW)?;
        let size = word & !(BELOW_IS_LIVE | IN_OTHER_ARENA);
        if size < MIN_CHUNK || !size.is_multiple_of(HEADER) {
            return None;
        }
        if size >= room {
            // The last chunk is the free space, which may have grown since the heap's end was read.
            let is_last = (chunk.wrapping_add(size)).is_multiple_of(self.memory.page_size())
                && word & 7 == BELOW_IS_LIVE
                && size - room < HEAP_SPAN;
            return is_last.then_some((room, false));
        }
        let [below, next] = self.header(chunk + size, if size > LEAP { LEAP / 8 } else { WINDOW })?;
        let is_live = next & BELOW_IS_LIVE != 0;
        (is_live || below == size).then_some((size, is_live))
    }

    /// The first chunk from `from` on.
    fn find_chunk(&mut self, from: usize) -> Option<usize> {
        for candidate in self.runs.within(from..self.end).flat_map(|run| run.step_by(HEADER)) {
            let (mut chunk, mut count) = (candidate, 0);
            while count < CONVINCING_CHUNKS
                && let Some((size, _)) = self.chunk_at(chunk)
            {
                (chunk, count) = (chunk + size, count + 1);
            }
            if count == CONVINCING_CHUNKS || (count > 0 && self.end - chunk <= MIN_CHUNK) {
                return Some(candidate);
            } else if self.allowance == 0 {
                break;
            }
        }
        None
    }
}
