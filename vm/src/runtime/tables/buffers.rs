//! Who owns each block of native memory, and when it can be released.
//!
//! Freeing a block closes its address at once. Its memory is *retired*: a thread that had already looked the address
//! up may still touch it, so it is released at the next stop of the world, in which no thread is between the two.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;

use gc::raw::{Ref, World};
use nmt::{RawBlock, Tag};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::addresses::{Address, AddressEntry, Addresses};
use super::file_mapping::FileMapping;
use crate::runtime::roots::Visit;

/// Retired memory is worth a stop once there is this much.
const RETIRED_LIMIT: usize = 4 << 20;
/// About what a block takes beyond its size while it is retired.
const RETIRED_OVERHEAD: usize = 64;

pub(in crate::runtime) enum Block {
    Allocated(RawBlock),
    Mapped(Arc<FileMapping>),
}

impl Block {
    pub(in crate::runtime) fn bytes(&self) -> NonNull<[u8]> {
        match self {
            Block::Allocated(block) => block.bytes(),
            Block::Mapped(mapping) => mapping.bytes(),
        }
    }
}

/// A block that goes when a heap object does.
struct Owned {
    /// Held weakly.
    owner: Ref,
    mapping: Option<Arc<FileMapping>>,
}

/// What dead owners hardly fill the heap with, so that it must prompt collections of its own.
#[derive(Clone, Copy, Default)]
pub(in crate::runtime) struct Pile {
    pub amount: usize,
    pub collect_above: usize,
}

impl Pile {
    /// After a full collection: the next can wait until what is left has doubled.
    pub(in crate::runtime) fn note_collection(&mut self) {
        self.collect_above = self.amount.saturating_mul(2);
    }
}

impl Books {
    pub(in crate::runtime) const OWNED_SIZE: usize = size_of::<(Address, Owned)>();

    /// The length and capacity of the table of owners.
    pub(in crate::runtime) fn owned_fill(&self) -> (usize, usize) {
        (self.owned.len(), self.owned.capacity())
    }

    pub(in crate::runtime) fn reserve_owned(&mut self, more: usize) {
        Tag::INTERNAL.scope(|| self.owned.reserve(more));
    }
}

#[derive(Default)]
pub(in crate::runtime) struct Books {
    owned: FxHashMap<Address, Owned>,
    /// Bytes in the allocated blocks that have an owner, and in those that are about to.
    pub buffer_bytes: Pile,
    /// How many mappings there are.
    pub mappings: Pile,
    /// Bytes in the blocks that have no owner.
    loose_bytes: usize,
    retired: Vec<(Address, Block)>,
    retired_weight: usize,
}

/// An allocated block that is open is owned by its entry in `addresses`, so a small one takes nothing more.
#[derive(Default)]
pub(crate) struct Buffers {
    pub addresses: Addresses,
    /// Also gives the turn to change `addresses`.
    pub(in crate::runtime) books: Mutex<Books>,
}

/// What is left to do after freeing a block.
#[must_use]
#[derive(PartialEq, Eq)]
pub(in crate::runtime) enum Freed {
    Done,
    NeedsStop,
}

impl Buffers {
    /// Gives the block back if there is no entry for it until [`Buffers::make_room`]. A mapping must have an owner.
    pub(in crate::runtime) fn add(&self, block: Block, owner: Ref) -> Result<Address, Block> {
        let mut books = self.books.lock();
        if self.addresses.is_full() {
            return Err(block);
        }
        let (address, size) = (self.addresses.open(block.bytes()), block.bytes().len());
        let mapping = match block {
            Block::Allocated(block) => {
                _ = ManuallyDrop::new(block);
                None
            }
            Block::Mapped(mapping) => Some(mapping),
        };
        if owner.is_null() {
            assert!(mapping.is_none());
            books.loose_bytes += size;
        } else {
            books.mappings.amount += usize::from(mapping.is_some());
            Tag::INTERNAL.scope(|| books.owned.insert(address, Owned { owner, mapping }));
        }
        Ok(address)
    }

    /// `None` unless a block of this owner, which may be null, begins at the address.
    pub(in crate::runtime) fn free(&self, address: Address, owner: Ref) -> Option<Freed> {
        let books = &mut *self.books.lock();
        if books.owned.get(&address).map_or(Ref::NULL, |owned| owned.owner) != owner {
            return None;
        }
        let owned = if owner.is_null() { None } else { books.owned.remove(&address) };
        let mut block = self.close(books, address, owned)?;
        books.retired_weight += match &mut block {
            Block::Allocated(block) => {
                block.set_tag(Tag::INTERNAL);
                block.bytes().len() + RETIRED_OVERHEAD
            }
            // Whoever unmaps a file expects to be rid of it.
            Block::Mapped(_) => RETIRED_LIMIT,
        };
        Tag::INTERNAL.scope(|| books.retired.push((address, block)));
        Some(if books.retired_weight < RETIRED_LIMIT { Freed::Done } else { Freed::NeedsStop })
    }

    /// `owned` is what the books had for the address, and no longer have.
    fn close(&self, books: &mut Books, address: Address, owned: Option<Owned>) -> Option<Block> {
        let bytes = self.addresses.close(address)?;
        match owned {
            Some(Owned { mapping: Some(mapping), .. }) => {
                books.mappings.amount -= 1;
                return Some(Block::Mapped(mapping));
            }
            Some(_) => books.buffer_bytes.amount -= bytes.len(),
            None => books.loose_bytes -= bytes.len(),
        }
        // SAFETY: it is no mapping, so `add` forgot an allocated block with these bytes. An entry closes only once.
        Some(Block::Allocated(unsafe { RawBlock::from_bytes(bytes) }))
    }

    /// The retired blocks, to be dropped once the world runs again.
    pub(in crate::runtime) fn take_retired(&self, _: &mut World<'_>) -> Vec<(Address, Block)> {
        self.vacate_retired(&mut self.books.lock())
    }

    /// The world must be stopped.
    fn vacate_retired(&self, books: &mut Books) -> Vec<(Address, Block)> {
        books.retired_weight = 0;
        books.retired.iter().for_each(|&(address, _)| self.addresses.vacate(address));
        std::mem::take(&mut books.retired)
    }

    pub(in crate::runtime) fn has_retired(&self) -> bool {
        self.books.lock().retired_weight != 0
    }

    /// Follows [`Buffers::take_retired`]. Gives whether there is now an entry for another block. `ask` is for the
    /// bytes of a larger table, and may collect.
    pub(in crate::runtime) fn make_room<L>(
        &self,
        world: &mut World<'_>,
        ask: impl FnOnce(&mut World<'_>, usize) -> Option<L>,
    ) -> bool {
        if let Some(count) = self.addresses.wanted_count()
            && let Some(_leave) = ask(world, count * size_of::<AddressEntry>())
        {
            let _turn = self.books.lock();
            self.addresses.grow(world, count);
        }
        !self.addresses.is_full()
    }

    /// For a collection: releases the blocks of dead owners, and the retired ones.
    pub(crate) fn sweep(&self, visit: Visit) {
        let books = &mut *self.books.lock();
        let mut owned = std::mem::take(&mut books.owned);
        let dead = owned.extract_if(|_, owned| {
            visit(&mut owned.owner);
            owned.owner.is_null()
        });
        for (address, owned) in dead {
            self.close(books, address, Some(owned)).expect("an owned block is open");
            self.addresses.vacate(address);
        }
        if owned.len() < owned.capacity() / 8 {
            Tag::INTERNAL.scope(|| owned.shrink_to_fit());
        }
        books.owned = owned;
        self.vacate_retired(books);
        self.addresses.shrink();
    }

    /// Of all allocated blocks that have not been freed.
    pub(crate) fn bytes(&self) -> usize {
        let books = self.books.lock();
        books.buffer_bytes.amount + books.loose_bytes
    }

    /// How many mappings, or else other buffers, there are, and their size.
    pub(crate) fn owned_totals(&self, of_mappings: bool) -> (usize, gc::Bytes) {
        let books = self.books.lock();
        let mapped =
            || books.owned.values().flat_map(|owned| &owned.mapping).map(|it| it.bytes().len()).sum();
        match of_mappings {
            true => (books.mappings.amount, gc::Bytes(mapped())),
            false => (books.owned.len() - books.mappings.amount, gc::Bytes(books.buffer_bytes.amount)),
        }
    }

    /// Of those that no object owns.
    pub(crate) fn loose_bytes(&self) -> usize {
        self.books.lock().loose_bytes
    }

    pub(in crate::runtime) fn mapping_at(&self, address: Address) -> Option<Arc<FileMapping>> {
        self.books.lock().owned.get(&address.block())?.mapping.clone()
    }
}

impl Drop for Buffers {
    fn drop(&mut self) {
        let mut books = std::mem::take(self.books.get_mut());
        for address in self.addresses.blocks() {
            let owned = books.owned.remove(&address);
            self.close(&mut books, address, owned);
        }
    }
}
