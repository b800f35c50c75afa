//! The record at the end of a block that C code allocated.
//!
//! ```text
//! | the bytes asked for | slack | site, 8 bytes, at detail level | seal, 8 bytes |
//! ```
//!
//! C's `free` is not told a size, and may be given a block that the interposer never saw. So the pointer
//! stays the allocator's own, and the record lies where the allocator says that the block ends. The seal is
//! mixed with the block's address, so that other bytes pass for one less than once in 2^24 times, and
//! then must still name a size that fits.

use super::guard::{Seal, WORD};
use crate::ledger::pending::Owner;
use crate::os;
use crate::stack::sites::SiteId;

const _: () = assert!(size_of::<usize>() == WORD, "the interposer needs a 64-bit target");

/// What a trailer says.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub owner: Owner,
    pub size: usize,
    pub is_sampled: bool,
}

/// The end of a block, which may or may not hold a record.
#[derive(Clone, Copy)]
pub(super) struct Trailer {
    block: *mut u8,
    usable: usize,
    detail: bool,
}

#[inline(always)]
pub(super) const fn size(detail: bool) -> usize {
    if detail { 2 * WORD } else { WORD }
}

#[inline(always)]
fn mask(block: usize) -> u64 {
    (block as u64).rotate_left(16)
}

impl Trailer {
    /// # Safety
    /// `block` must have `usable` bytes that no other thread writes, for as long as the value is used. Both
    /// must be multiples of 8, as they are with any `malloc` for 64 bits.
    #[inline(always)]
    pub unsafe fn new(block: *mut u8, usable: usize, detail: bool) -> Trailer {
        Trailer { block, usable, detail }
    }

    /// The word that starts `back` bytes before the end, if the block is that large.
    #[inline(always)]
    fn word(self, back: usize) -> Option<*mut u64> {
        Some(self.block.wrapping_add(self.usable.checked_sub(back)?).cast())
    }

    #[inline(always)]
    fn load(self, back: usize) -> Option<u64> {
        // SAFETY: the word lies within the block, and is aligned as the block is. In a block without a
        // record it may never have been written; the read is volatile, so the compiler takes whatever bits
        // are there.
        Some(unsafe { self.word(back)?.read_volatile() })
    }

    #[inline(always)]
    fn store(self, back: usize, bits: u64) {
        // SAFETY: the word lies within the block, and is aligned as the block is. The write is volatile,
        // since the compiler may drop one that `free` follows.
        self.word(back).into_iter().for_each(|word| unsafe { word.write_volatile(bits) });
    }

    #[inline(always)]
    pub fn write_seal(self, seal: Seal) {
        self.store(WORD, seal.0 ^ mask(self.block.addr()));
    }

    /// What would be the seal, if there is a record.
    #[inline(always)]
    pub fn seal(self) -> Option<Seal> {
        Some(Seal(self.load(WORD)? ^ mask(self.block.addr())))
    }

    #[inline(always)]
    pub fn write(self, Record { owner, size, is_sampled }: Record) {
        self.write_seal(Seal::live(owner.tag, size as u32).with_sample(is_sampled));
        owner.site.into_iter().for_each(|site| self.store(2 * WORD, site.bits().into()));
    }

    #[inline(always)]
    pub fn read(self) -> Option<Record> {
        let (seal, is_sampled) = self.seal()?.without_sample();
        let (tag, low_size) = seal.open()?;
        // The seal has only the low half of the size, which is enough as the slack is less than 4 GB.
        let room = self.usable.checked_sub(size(self.detail))?;
        let size = room.checked_sub((room as u32).wrapping_sub(low_size) as usize)?;
        let site = if self.detail { Some(SiteId::from_bits(self.load(2 * WORD)? as u32)) } else { None };
        Some(Record { owner: Owner { tag, site }, size, is_sampled })
    }

    /// Wipes the record, so that it is not taken for that of a later block.
    #[inline(always)]
    pub fn erase(self) {
        self.store(WORD, 0);
    }
}

/// Whether the block that glibc has mapped alone, from `block` to `end`, has a record. It may be gone by now.
pub(crate) fn ends_mapped_chunk(block: usize, end: usize) -> bool {
    let mut word = [0; WORD];
    os::read_own_memory(end - WORD, &mut word).is_some()
        && Seal(u64::from_ne_bytes(word) ^ mask(block)).without_sample().0.open().is_some()
}
