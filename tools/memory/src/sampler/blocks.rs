//! A census of malloc's live blocks in another process.

use std::cmp::Reverse;
use std::ops::Range;

use nmt::resident::{Block, HeapSurvey, Holder, Memory, Piece};
use rustc_hash::FxHashMap;

const LISTED_SIZES: usize = 12;
/// Blocks below this size are counted in a table, which is quicker than a map.
const SMALL: usize = 8192;
const GRANULE: usize = 16;
/// The chunks of zlib's `deflate_state` and `inflate_state`, with room for other versions.
const DEFLATE_STATE: Range<usize> = 5800..6200;
const INFLATE_STATE: Range<usize> = 7100..7300;
/// Each state starts with the address of its `z_stream`, whose eighth word points back to it.
const STATE_IN_STREAM: usize = 7 * 8;
/// HotSpot keeps the references that keep classes and JNI objects alive in blocks of these sizes.
const HANDLE_BLOCKS: Range<usize> = 256..1024;
/// Each of these takes reads of its own.
const MAX_INSPECTED: usize = 50_000;

#[derive(Default)]
pub struct Census {
    /// Resident bytes of the whole pool.
    pub pool: u64,
    /// With the blocks that are mapped alone among its live ones.
    pub survey: HeapSurvey,
    pub deflaters: u64,
    pub inflaters: u64,
    /// The sizes that hold the most bytes, each with its number of blocks.
    pub sizes: Vec<(u64, u64)>,
    pub handle_blocks: Vec<Range<usize>>,
}

impl Census {
    /// Reads about `allowance` bytes at most.
    pub fn take<Owner>(pieces: &[Piece<Owner>], memory: &dyn Memory, allowance: u64) -> Self {
        let mut census =
            Self { survey: HeapSurvey { allowance, ..HeapSurvey::default() }, ..Self::default() };
        let (mut small, mut large) = (vec![0; SMALL / GRANULE], FxHashMap::default());
        let mut states = Vec::new();
        let mut count = |block @ Block { address, size }| {
            *small.get_mut(size / GRANULE).unwrap_or_else(|| large.entry(size).or_default()) += 1;
            if HANDLE_BLOCKS.contains(&size) && census.handle_blocks.len() < MAX_INSPECTED {
                census.handle_blocks.push(address..address + size - GRANULE);
            } else if (DEFLATE_STATE.contains(&size) || INFLATE_STATE.contains(&size))
                && states.len() < MAX_INSPECTED
            {
                states.push(block);
            }
        };
        for Piece { addresses, resident, holder, .. } in pieces {
            match holder {
                Holder::MallocHeap => census.survey.add(memory, addresses.clone(), &mut count),
                Holder::MallocAlone => {
                    census.survey.live += addresses.len() as u64;
                    count(Block { address: addresses.start + GRANULE, size: addresses.len() });
                }
                _ => continue,
            }
            census.pool += resident;
        }
        for state in states.iter().filter(|state| is_zlib_state(memory, state.address)) {
            *if DEFLATE_STATE.contains(&state.size) {
                &mut census.deflaters
            } else {
                &mut census.inflaters
            } += 1;
        }
        let sizes = (0..).step_by(GRANULE).zip(small).chain(large).filter(|&(_, count)| count > 0);
        census.sizes = sizes.map(|(size, count)| (size as u64, count)).collect();
        census.sizes.sort_by_key(|&(size, count)| Reverse(size * count));
        census.sizes.truncate(LISTED_SIZES);
        census
    }

    /// Whether so little was left unread that the figures stand for the whole pool.
    pub fn is_whole(&self) -> bool {
        self.survey.resident_unread <= self.pool / 16
    }
}

fn is_zlib_state(memory: &dyn Memory, address: usize) -> bool {
    let back = memory.words(address).and_then(|[stream]| {
        let field = stream.checked_add(STATE_IN_STREAM).filter(|field| *field < 1 << 56)?;
        memory.resident(field..field + 8).0.first()?;
        memory.words(field)
    });
    back == Some([address])
}
