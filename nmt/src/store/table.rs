//! The hash table that the allocator itself uses: words to words, read without a lock.

use super::own;
use crate::base::lock::{Guard, Lock, Rank};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

/// Maps non-zero keys to values. Keys are never removed, and an outgrown array is never freed,
/// because a reader may still be probing it.
pub(crate) struct Table {
    current: AtomicPtr<View>,
    /// The number of keys.
    writer: Lock<usize>,
}

pub(crate) struct Entry {
    key: AtomicU64,
    pub value: AtomicU64,
}

// SAFETY: both fields are atomic integers, for which zero is valid.
unsafe impl own::Zeroable for Entry {}

/// The table at one size. Its length is a power of two, and at least half of it is empty.
#[derive(Clone, Copy)]
pub(crate) struct View(&'static [Entry]);

static NO_ENTRIES: [Entry; 1] = [Entry { key: AtomicU64::new(0), value: AtomicU64::new(0) }];
static EMPTY: View = View(&NO_ENTRIES);

impl View {
    #[inline(always)]
    pub fn get(self, key: u64) -> Option<&'static Entry> {
        self.probe(key).ok()
    }

    /// The entry that holds `key`, or else the empty one where it belongs.
    #[inline(always)]
    fn probe(self, key: u64) -> Result<&'static Entry, &'static Entry> {
        let mut index = self.home(key);
        loop {
            // SAFETY: the mask keeps the index below the length, which is never zero.
            let entry = unsafe { self.0.get_unchecked(index & (self.0.len() - 1)) };
            match entry.key.load(Ordering::Acquire) {
                found if found == key => return Ok(entry),
                0 => return Err(entry),
                _ => index += 1,
            }
        }
    }

    #[inline(always)]
    fn home(self, key: u64) -> usize {
        (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 33) as usize
    }

    pub fn capacity(self) -> usize {
        self.0.len()
    }

    /// Each key with its value.
    pub fn iter(self) -> impl Iterator<Item = (u64, u64)> {
        let load = |entry: &Entry| (entry.key.load(Ordering::Acquire), entry.value.load(Ordering::Relaxed));
        self.0.iter().map(load).filter(|(key, _)| *key != 0)
    }

    /// For each bucket, how many keys with a wanted value hash to it.
    pub fn chain_lengths(self, wanted: impl Fn(u64) -> bool) -> Vec<usize> {
        let mut lengths = vec![0; self.capacity()];
        self.iter()
            .filter(|(_, value)| wanted(*value))
            .for_each(|(key, _)| lengths[self.home(key) % self.capacity()] += 1);
        lengths
    }

    /// Returns whether the key is new.
    fn set(self, key: u64, value: u64) -> bool {
        let found = self.probe(key);
        let (Ok(entry) | Err(entry)) = found;
        entry.value.store(value, Ordering::Relaxed);
        entry.key.store(key, Ordering::Release);
        found.is_err()
    }
}

impl Table {
    pub const fn new(rank: Rank) -> Table {
        Table { current: AtomicPtr::new(ptr::from_ref(&EMPTY).cast_mut()), writer: Lock::new(rank, 0) }
    }

    #[inline(always)]
    pub fn view(&self) -> View {
        // SAFETY: the pointer is to `EMPTY` or to a view from `own::keep`. Neither is ever changed or freed.
        unsafe { *self.current.load(Ordering::Acquire) }
    }

    pub fn lock(&self) -> Writer<'_> {
        Writer { table: self, keys: self.writer.lock() }
    }
}

/// The sole right to add keys.
pub(crate) struct Writer<'a> {
    table: &'a Table,
    keys: Guard<'a, usize>,
}

impl Writer<'_> {
    /// Adds or replaces an entry. `None` means that there was no memory for it.
    pub fn insert(&mut self, key: u64, value: u64) -> Option<()> {
        let mut view = self.table.view();
        if *self.keys >= view.capacity() / 2 {
            let larger = View(own::zeroed((view.capacity() * 4).max(256))?);
            view.iter().for_each(|(key, value)| _ = larger.set(key, value));
            self.table.current.store(own::keep(larger)?, Ordering::Release);
            view = larger;
        }
        *self.keys += usize::from(view.set(key, value));
        Some(())
    }
}
