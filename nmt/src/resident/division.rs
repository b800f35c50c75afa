//! Cutting the kernel's areas into pieces that each have one holder.

use super::chunks;
use super::evidence::{Area, Claim, Evidence, Memory, Runs};
use std::ops::Range;

/// A guard below a stack is at most this many pages. Longer gaps are address space kept in reserve.
const MAX_GUARD_PAGES: usize = 8;
/// How many pages in a row, and in all, are tried in vain for the header of a block that is mapped
/// alone. After that it is looked for only where resident pages begin and where another block ends.
const MAX_MISSES_IN_A_ROW: usize = 4096;
const MAX_MISSES: usize = 40_000;

/// Who holds a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder<Owner> {
    /// The owner of a claim.
    Claimed(Owner),
    /// A thread's stack, known by its shape.
    Stack,
    /// The file that the area names.
    File,
    /// One of glibc's heaps, which hold many blocks.
    MallocHeap,
    /// A large block that glibc has mapped alone.
    MallocAlone,
    /// Anonymous memory of which nothing is known.
    Nobody,
}

/// A part of an area.
#[derive(Clone, Debug)]
pub struct Piece<'a, Owner> {
    /// The area that it lies in.
    pub area: &'a Area,
    /// Where it lies.
    pub addresses: Range<usize>,
    /// Its part of the RSS.
    pub resident: u64,
    /// Who holds it.
    pub holder: Holder<Owner>,
}

/// The pieces that have resident pages, ascending. They add up to at most the areas' resident bytes,
/// and to less only if pages went away while they were counted.
pub fn divide<'a, Owner: Copy>(evidence: &Evidence<'a, Owner>) -> Vec<Piece<'a, Owner>> {
    let Evidence { areas, claims, memory } = *evidence;
    let is_guarded = |index: usize| is_guarded(areas, index, memory.page_size());
    let stacks_are_flagged = (0..areas.len()).any(|index| is_guarded(index) && areas[index].no_huge_pages);
    let (mut pieces, mut misses_left) = (Vec::new(), MAX_MISSES);
    for (index, area) in areas.iter().enumerate().filter(|(_, area)| area.resident > 0) {
        let is_stack = is_guarded(index) && (area.no_huge_pages || !stacks_are_flagged);
        let mut cutter = Cutter { area, memory, runs: None, left: area.resident, pieces: &mut pieces };
        for (addresses, owner) in split_by_claims(area.addresses.clone(), claims) {
            match owner {
                _ if area.name == "[stack]" => cutter.cut(addresses, Holder::Stack),
                Some(owner) => cutter.cut(addresses, Holder::Claimed(owner)),
                None if area.is_file() => cutter.cut(addresses, Holder::File),
                None if area.name == "[heap]" => cutter.cut(addresses, Holder::MallocHeap),
                None if !area.is_anonymous_data() => cutter.cut(addresses, Holder::Nobody),
                // An unflagged stack shares its area with whatever was mapped above it.
                None if is_stack && addresses.start == area.addresses.start => {
                    if stacks_are_flagged {
                        cutter.cut(addresses, Holder::Stack);
                    } else {
                        cutter.cut_out_malloc(addresses, Holder::Stack, &mut misses_left);
                    }
                }
                None => {
                    let reserved_end = reserved_end(areas, index);
                    let rest = cutter.cut_leading_heaps(addresses, reserved_end);
                    cutter.cut_out_malloc(rest, Holder::Nobody, &mut misses_left);
                }
            }
        }
    }
    pieces
}

fn is_guarded(areas: &[Area], index: usize, page_size: usize) -> bool {
    let area = &areas[index];
    let is_guard = |below: &Area| {
        below.addresses.end == area.addresses.start
            && below.is_inaccessible()
            && (below.no_huge_pages || below.addresses.len() <= MAX_GUARD_PAGES * page_size)
    };
    area.is_anonymous_data()
        && !area.no_reserve
        && (area.has_guard || areas[..index].last().is_some_and(is_guard))
}

/// Where an area ends, with the inaccessible pages that follow it.
fn reserved_end(areas: &[Area], index: usize) -> usize {
    let end = areas[index].addresses.end;
    let tail = areas.get(index + 1).filter(|next| next.addresses.start == end && next.is_inaccessible());
    tail.map_or(end, |tail| tail.addresses.end)
}

/// Cuts `addresses` into the parts that a claim covers, with its owner, and those between.
fn split_by_claims<Owner: Copy>(
    addresses: Range<usize>,
    claims: &[Claim<Owner>],
) -> Vec<(Range<usize>, Option<Owner>)> {
    let first = claims.partition_point(|claim| claim.addresses.end <= addresses.start);
    let (mut parts, mut done) = (Vec::new(), addresses.start);
    for claim in claims[first..].iter().take_while(|claim| claim.addresses.start < addresses.end) {
        let start = claim.addresses.start.max(done);
        let end = claim.addresses.end.clamp(start, addresses.end);
        parts.extend([(done..start, None), (start..end, Some(claim.owner))]);
        done = end;
    }
    parts.push((done..addresses.end, None));
    parts.retain(|(part, _)| !part.is_empty());
    parts
}

/// Hands out one area's resident bytes to its pieces.
struct Cutter<'a, 'b, Owner> {
    area: &'a Area,
    memory: &'a dyn Memory,
    runs: Option<Runs>,
    /// Pages that were only read look resident but are no part of the RSS, so this caps the pieces.
    left: u64,
    pieces: &'b mut Vec<Piece<'a, Owner>>,
}

impl<Owner: Copy> Cutter<'_, '_, Owner> {
    fn runs(&mut self) -> &Runs {
        let Area { addresses, resident, .. } = self.area;
        self.runs.get_or_insert_with(|| match *resident == addresses.len() as u64 {
            true => Runs(vec![addresses.clone()]),
            false => self.memory.resident(addresses.clone()),
        })
    }

    fn cut(&mut self, addresses: Range<usize>, holder: Holder<Owner>) {
        let is_whole = addresses == self.area.addresses;
        let resident =
            if is_whole { self.left } else { self.runs().bytes_within(addresses.clone()).min(self.left) };
        self.left -= resident;
        if resident > 0 {
            self.pieces.push(Piece { area: self.area, addresses, resident, holder });
        }
    }

    /// Where the process's memory may not be read, heaps are known by their shape alone. Returns the rest.
    fn cut_leading_heaps(&mut self, addresses: Range<usize>, reserved_end: usize) -> Range<usize> {
        let has_the_shape = self.area.no_reserve
            && addresses.start.is_multiple_of(chunks::HEAP_SPAN)
            && addresses.end.next_multiple_of(chunks::HEAP_SPAN) <= reserved_end;
        if !has_the_shape || self.memory.words::<1>(addresses.start).is_some() {
            return addresses;
        }
        self.cut(addresses.clone(), Holder::MallocHeap);
        addresses.end..addresses.end
    }

    /// Two small 16-bit numbers, as HotSpot's metadata is full of, read as the header of a lone block whose
    /// size is a multiple of 64 KB. So such a block counts only if it adjoins an edge or another block.
    fn malloc_at(&self, start: usize, is_at_edge: bool, end: usize) -> Option<(usize, bool)> {
        chunks::mapping_at(self.memory, start, end).filter(|&(size, is_heap)| {
            let is_followed =
                || start + size == end || chunks::mapping_at(self.memory, start + size, end).is_some();
            is_heap || is_at_edge || !size.is_multiple_of(1 << 16) || is_followed()
        })
    }

    /// Cuts out malloc's heaps and lone blocks. What lies before the first of them is `leader`'s.
    fn cut_out_malloc(&mut self, addresses: Range<usize>, leader: Holder<Owner>, misses_left: &mut usize) {
        let (mut done, mut holder, mut misses) = (addresses.start, leader, 0);
        let page = self.memory.page_size();
        // The page that holds a header has been written, so only resident pages need a look.
        for run in Vec::from_iter(self.runs().within(addresses.clone())) {
            let mut start = run.start.max(done).next_multiple_of(page);
            while start < run.end {
                let Some((size, is_heap)) = self.malloc_at(start, start == done, addresses.end) else {
                    (misses, *misses_left) = (misses + 1, misses_left.saturating_sub(1));
                    let gives_up = misses >= MAX_MISSES_IN_A_ROW || *misses_left == 0;
                    start = (start + page).next_multiple_of(if gives_up { chunks::HEAP_SPAN } else { page });
                    continue;
                };
                self.cut(done..start, holder);
                self.cut(start..start + size, if is_heap { Holder::MallocHeap } else { Holder::MallocAlone });
                (start, done, holder, misses) = (start + size, start + size, Holder::Nobody, 0);
            }
        }
        self.cut(done..addresses.end, holder);
    }
}
