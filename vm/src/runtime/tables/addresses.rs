//! The addresses that a guest has for native memory, and how they lead to the host's.
//!
//! An address is a block's number above an offset, so one that strays from its block finds no other. A number
//! leads to the entry that its low bits name, and numbers are given out in turn, so that of a freed block
//! comes round again only after 2^27 others.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use gc::raw::World;
use nmt::Tag;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Address(pub u64);

impl Address {
    pub(crate) const OFFSET_BITS: u32 = 36;
    /// No block has this many bytes.
    pub(crate) const SPAN: u64 = 1 << Address::OFFSET_BITS;
    /// Stands for a block without bytes. It is not zero, which would mean that there is none.
    pub(crate) const EMPTY: Address = Address(4096);
    /// Keeps addresses positive. Number 0 is never used.
    const NUMBERS: u64 = 1 << (63 - Address::OFFSET_BITS);

    /// Where its block begins.
    pub(crate) fn block(self) -> Address {
        Address(self.0 & !(Address::SPAN - 1))
    }

    pub(crate) fn offset(self) -> u64 {
        self.0 % Address::SPAN
    }

    fn of_number(number: u64) -> Address {
        Address(number << Address::OFFSET_BITS)
    }
}

#[repr(C)]
pub(crate) struct AddressEntry {
    /// The address just past the block. Without a block, it is the start of one that would belong here.
    pub end: AtomicU64,
    /// What turns the block's addresses into the host's, by wrapping addition. It is 0 while the entry is vacant.
    pub shift: AtomicU64,
}

/// Any running thread reads this without a lock. Those who change it must take turns.
///
/// A thread that has found an entry's `end` goes on to its `shift` and to the bytes. So a block that is closed
/// keeps both until the world has next been stopped.
#[repr(C)]
pub(crate) struct Addresses {
    /// These two change only with the world stopped.
    pub entries: AtomicPtr<AddressEntry>,
    /// One less than the number of entries, which is a power of two.
    pub mask: AtomicUsize,
    next_number: AtomicU64,
    /// Entries that are not vacant.
    taken: AtomicUsize,
    /// The table is not folded until fewer than this are.
    fold_below: AtomicUsize,
}

impl Default for Addresses {
    fn default() -> Addresses {
        const FIRST_COUNT: usize = 16;
        let entries: Box<[AddressEntry]> = (0..FIRST_COUNT).map(AddressEntry::vacant).collect();
        Addresses {
            entries: AtomicPtr::new(Box::into_raw(entries).cast()),
            mask: AtomicUsize::new(FIRST_COUNT - 1),
            next_number: AtomicU64::new(1),
            taken: AtomicUsize::new(0),
            fold_below: AtomicUsize::new(0),
        }
    }
}

impl AddressEntry {
    fn vacant(index: usize) -> AddressEntry {
        AddressEntry { end: AtomicU64::new(Address::of_number(index as u64).0), shift: AtomicU64::new(0) }
    }
}

impl Addresses {
    /// Each block that is freed holds its entry until a stop, so a smaller table would need them too often.
    const AMPLE_COUNT: usize = 8192;

    fn all(&self) -> NonNull<[AddressEntry]> {
        let first = NonNull::new(self.entries.load(Relaxed)).expect("there are always entries");
        NonNull::slice_from_raw_parts(first, self.mask.load(Relaxed) + 1)
    }

    #[inline(always)]
    fn entry(&self, address: Address) -> &AddressEntry {
        let index = (address.0 >> Address::OFFSET_BITS) as usize & self.mask.load(Relaxed);
        // SAFETY: the mask keeps the index in range. `grow` needs the world stopped and its caller's turn, and
        // no method holds an entry beyond its own end.
        unsafe { &*self.entries.load(Relaxed).add(index) }
    }

    /// The bytes from an address to the end of its block. `None` unless there is at least one.
    #[inline(always)]
    pub(crate) fn rest(&self, address: Address) -> Option<NonNull<[u8]>> {
        let entry = self.entry(address);
        // Neighbouring numbers have different entries, so an address that is this near is of the same block.
        let size = Some(entry.end.load(Acquire).wrapping_sub(address.0))
            .filter(|it| (1..Address::SPAN).contains(it))?;
        let start = address.0.wrapping_add(entry.shift.load(Relaxed));
        let start = NonNull::new(std::ptr::with_exposed_provenance_mut(start as usize))?;
        Some(NonNull::slice_from_raw_parts(start, size as usize))
    }

    /// Whether [`Addresses::open`] would take too long to find a vacant entry.
    pub(super) fn is_full(&self) -> bool {
        self.taken.load(Relaxed) >= self.all().len() / 8 * 7
    }

    /// Gives an address to fewer than [`Address::SPAN`] bytes. The table must not be full.
    pub(super) fn open(&self, bytes: NonNull<[u8]>) -> Address {
        assert!((bytes.len() as u64) < Address::SPAN && !self.is_full());
        let host = bytes.expose_provenance().get() as u64;
        let numbers = (self.next_number.load(Relaxed)..Address::NUMBERS).chain(1..Address::NUMBERS);
        let is_suitable = |&it: &Address| self.entry(it).shift.load(Relaxed) == 0 && it.0 != host;
        let address = numbers.map(Address::of_number).find(is_suitable).expect("some entry is vacant");
        self.next_number.store((address.0 >> Address::OFFSET_BITS) + 1, Relaxed);
        self.taken.store(self.taken.load(Relaxed) + 1, Relaxed);
        let entry = self.entry(address);
        entry.shift.store(host.wrapping_sub(address.0), Relaxed);
        entry.end.store(address.0 + bytes.len() as u64, Release);
        address
    }

    /// Makes later accesses fail, and gives the bytes. `None` unless an open block begins at the address.
    pub(super) fn close(&self, address: Address) -> Option<NonNull<[u8]>> {
        let bytes = self.rest(address).filter(|_| address == address.block())?;
        self.entry(address).end.store(address.0, Relaxed);
        Some(bytes)
    }

    /// Lets another block have the entry of a closed one. The world must be stopped.
    pub(super) fn vacate(&self, address: Address) {
        self.entry(address).shift.store(0, Relaxed);
        self.taken.store(self.taken.load(Relaxed) - 1, Relaxed);
    }

    /// How many entries there should be, if more than now.
    pub(super) fn wanted_count(&self) -> Option<usize> {
        let count = self.all().len();
        let is_tight = count < Addresses::AMPLE_COUNT || self.taken.load(Relaxed) > count / 2;
        (is_tight && (count as u64) < Address::NUMBERS).then_some(2 * count)
    }

    /// Changes nothing if there is no memory for that many.
    pub(super) fn grow(&self, _: &mut World<'_>, count: usize) {
        let mut grown = Vec::new();
        if Tag::INTERNAL.scope(|| nmt::fallible(|| grown.try_reserve_exact(count))).is_err() {
            return;
        }
        grown.extend((0..count).map(AddressEntry::vacant));
        // SAFETY: they were boxed, and with the world stopped nobody is reading them. They are replaced below.
        let earlier = unsafe { Box::from_raw(self.all().as_ptr()) };
        for entry in earlier.into_iter().filter(|entry| entry.shift.load(Relaxed) != 0) {
            let index = (entry.end.load(Relaxed) >> Address::OFFSET_BITS) as usize & (count - 1);
            grown[index] = entry;
        }
        self.entries.store(Box::into_raw(grown.into_boxed_slice()).cast(), Relaxed);
        self.mask.store(count - 1, Relaxed);
        self.fold_below.store(count / 16, Relaxed);
    }

    /// Halves a table that is nearly empty, for as long as no two blocks would share an entry. The world must be
    /// stopped.
    pub(super) fn shrink(&self) {
        let taken = self.taken.load(Relaxed);
        if taken >= self.fold_below.load(Relaxed) || self.all().len() <= Addresses::AMPLE_COUNT {
            return;
        }
        // SAFETY: they were boxed, and with the world stopped nobody is reading them. They are replaced below.
        let mut entries = unsafe { Box::from_raw(self.all().as_ptr()) }.into_vec();
        let is_taken = |entry: &AddressEntry| entry.shift.load(Relaxed) != 0;
        while entries.len() > Addresses::AMPLE_COUNT.max(8 * taken) {
            let half = entries.len() / 2;
            let (lower, upper) = entries.split_at_mut(half);
            if lower.iter().zip(&*upper).any(|(lower, upper)| is_taken(lower) && is_taken(upper)) {
                break;
            }
            let moves = lower.iter_mut().zip(upper).filter(|(_, upper)| is_taken(upper));
            moves.for_each(|(lower, upper)| std::mem::swap(lower, upper));
            entries.truncate(half);
        }
        self.mask.store(entries.len() - 1, Relaxed);
        self.fold_below.store(taken.div_ceil(2), Relaxed);
        let entries = Tag::INTERNAL.scope(|| entries.into_boxed_slice());
        self.entries.store(Box::into_raw(entries).cast(), Relaxed);
    }

    /// Where each open block begins.
    pub(super) fn blocks(&mut self) -> Vec<Address> {
        // SAFETY: nothing else can be using the table.
        let ends = unsafe { self.all().as_ref() }.iter().map(|entry| Address(entry.end.load(Relaxed)));
        ends.filter(|&end| end != end.block()).map(Address::block).collect()
    }
}

impl Drop for Addresses {
    fn drop(&mut self) {
        // SAFETY: they were boxed, and this is their only owner.
        drop(unsafe { Box::from_raw(self.all().as_ptr()) });
    }
}
