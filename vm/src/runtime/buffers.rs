//! Native memory: blocks under the tag Other, and mapped files.
//!
//! Each has an [`Address`]. A `Buffer` is a heap object that owns one, which is freed when the object dies.
//! Memory is only released with the world stopped, so a running thread that is using some never sees it go. A
//! thread that blocks can keep only a mapping's, with [`pages_at`].

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use bytecode::CoreClass;
use gc::raw::{Ref, World};
use gc::{Bytes, Cause};
use nmt::{RawBlock, Tag};

use super::allocation::allocate;
use super::budget::{self, Purpose};
use super::faults;
use super::mapped_pages::Pages;
use super::object::{Data, Object};
use super::os::{self, Errno, File};
use super::shortage::Wanted;
use super::signal::Status;
use super::tables::addresses::Address;
use super::tables::buffers::{Block, Books, Freed, Pile};
use super::tables::file_mapping::{FileMapping, MapMode};
use super::tables::origins::Resource;
use super::thread::Thread;
use super::throw::Throw;
use crate::program::{BUFFER_ADDRESS, BUFFER_SIZE, BUFFER_START};

/// Dead buffers prompt collections from this total up, and dead mappings from this number.
const FIRST_COLLECTION: usize = 64 << 20;
const FIRST_MAPPING_COLLECTION: usize = 1024;

impl<'t> Object<'t> {
    /// The bytes of a `Buffer`. One that owns a mapping has none but through its address.
    pub(crate) fn buffer(self) -> Option<Data<'t>> {
        // SAFETY: a buffer has these words, which describe its block until the world is next stopped.
        self.is_a(CoreClass::Buffer).then(|| unsafe {
            let size = self.load::<u64>(BUFFER_SIZE) as usize;
            fence(Ordering::Acquire);
            let start = std::ptr::with_exposed_provenance_mut(self.load::<u64>(BUFFER_START) as usize);
            if size == 0 { Data::default() } else { Data::new(start, size) }
        })
    }

    pub(crate) fn buffer_address(self) -> Option<Address> {
        // SAFETY: a buffer has this word.
        let stored = self.is_a(CoreClass::Buffer).then(|| unsafe { self.load::<u64>(BUFFER_ADDRESS) })?;
        Some(if stored == 0 { Address::EMPTY } else { Address(stored) })
    }
}

/// `size` bytes at an address. They may be a file's, so touch them only inside [`faults::guarded`].
#[inline(always)]
pub(crate) fn bytes_at<'t>(thread: &'t Thread, address: Address, size: i64) -> Result<Data<'t>, Throw> {
    match thread.state().buffers.addresses.rest(address) {
        Some(rest) if size as u64 <= rest.len() as u64 => {
            // SAFETY: the block stays until the world is stopped, which it cannot be while the thread is borrowed.
            Ok(unsafe { Data::new(rest.as_ptr().cast(), size as usize) })
        }
        _ if size == 0 => Ok(Data::default()),
        _ => Err(out_of_bounds(thread, address, size)),
    }
}

#[cold]
fn out_of_bounds(thread: &Thread, address: Address, size: i64) -> Throw {
    let offset = address.offset();
    let message = match thread.state().buffers.addresses.rest(address.block()) {
        Some(block) => {
            format!(
                "Range [{offset}, {offset} + {size}) out of bounds for a native block of {} bytes",
                block.len()
            )
        }
        None => format!("Address {:#x} is in no native block: it was freed or never allocated", address.0),
    };
    Throw::new(CoreClass::IndexOutOfBoundsException, message)
}

/// `None` unless these are some bytes of a mapped file.
pub(crate) fn pages_at(thread: &Thread, address: Address, size: i64) -> Result<Option<Pages>, Throw> {
    let (size, start) = (bytes_at(thread, address, size)?.len(), address.offset() as usize);
    let mapping = thread.state().buffers.mapping_at(address).filter(|_| size > 0);
    Ok(mapping.and_then(|mapping| Pages::around(mapping, start..start + size)))
}

/// A block that stays until it is freed.
pub(crate) fn new_block(thread: &mut Thread, size: Bytes) -> Result<Address, Throw> {
    if size.0 == 0 {
        return Ok(Address::EMPTY);
    }
    let block = zeroed(thread, size)?;
    // SAFETY: there is no owner.
    let (address, _) = unsafe { add(thread, block, Ref::NULL) }?;
    thread.note_block(address, size);
    Ok(address)
}

pub(crate) fn new_buffer(thread: &mut Thread, Bytes(size): Bytes) -> Result<Ref, Throw> {
    if size == 0 {
        return allocate(thread, thread.state().program.core_type(CoreClass::Buffer), None);
    }
    let books = &thread.state().buffers.books;
    let reserve = |more| books.lock().reserve_owned(more);
    budget::ask_for_entry(thread, Books::OWNED_SIZE, || books.lock().owned_fill(), reserve)?;
    reserve_buffer_memory(thread, size)?;
    let made = zeroed(thread, Bytes(size)).and_then(|block| new_owner(thread, block, 0));
    made.inspect_err(|_| books.lock().buffer_bytes.amount -= size)
}

/// A `Buffer` whose address is that of the file's byte at `position`.
pub(crate) fn new_mapping(
    thread: &mut Thread,
    file: &File,
    position: u64,
    Bytes(size): Bytes,
    mode: MapMode,
) -> Result<os::Result<Ref>, Throw> {
    let before = position % nmt::page_size() as u64;
    if before.saturating_add(size as u64) >= Address::SPAN {
        return Ok(Err(Errno::NOMEM));
    }
    faults::start_handling();
    let (site, length) = (thread.guest_frame(), before as usize + size);
    let (state, purpose) = (thread.state(), Purpose::Mapping);
    let budget = state.budget.as_ref().filter(|_| mode.takes_memory(file));
    let leave = budget.map(|_| budget::ask(thread, purpose, length)).transpose()?;
    let map = |thread: &mut Thread| {
        if state.address_space.as_ref().is_some_and(|space| {
            (!space.is_of_data() || matches!(mode, MapMode::Private)) && !space.can_map(length)
        }) {
            return Ok(Err(Errno::NOMEM));
        }
        let map = || FileMapping::new(file, position - before, length, mode);
        thread.block(Status::Running, || site.scope(map))
    };
    let books = &thread.state().buffers.books;
    let Pile { amount, collect_above } = books.lock().mappings;
    let mut mapped =
        if amount < collect_above.max(FIRST_MAPPING_COLLECTION) { map(thread)? } else { Err(Errno::NOMEM) };
    if matches!(mapped, Err(Errno::NOMEM)) {
        thread.mutator.collect(Cause::AllocationFailure);
        books.lock().mappings.note_collection();
        mapped = map(thread)?;
    }
    match mapped {
        Ok(mut mapping) => {
            if let Some((budget, leave)) = budget.zip(leave) {
                mapping.charge(mode, leave, budget.hold(purpose, length));
            }
            new_owner(thread, Block::Mapped(Tag::INTERNAL.scope(|| Arc::new(mapping))), before).map(Ok)
        }
        Err(errno) => Ok(Err(errno)),
    }
}

fn zeroed(thread: &mut Thread, Bytes(size): Bytes) -> Result<Block, Throw> {
    if size as u64 >= Address::SPAN {
        let limit = Address::SPAN >> 30;
        return Err(Throw::out_of_memory(format!(
            "Unable to allocate {size} bytes: a block must be under {limit} GiB"
        )));
    }
    let mut leave = budget::ask(thread, Purpose::Buffer, size)?;
    let site = thread.guest_frame_of_block(size);
    let attempt = || site.scope(|| Tag::OTHER.scope(|| nmt::fallible(|| RawBlock::zeroed(size))));
    let block = attempt().or_else(|| {
        release_retired(thread);
        attempt()
    });
    let block = Block::Allocated(
        block.ok_or_else(|| Throw::out_of_memory(format!("Unable to allocate {size} bytes")))?,
    );
    // SAFETY: the block has this size.
    unsafe { leave.touch(block.bytes().as_ptr().cast(), size) };
    Ok(block)
}

/// The buffer's address is `offset` bytes into the block.
fn new_owner(thread: &mut Thread, block: Block, offset: u64) -> Result<Ref, Throw> {
    let bytes = matches!(block, Block::Allocated(_)).then(|| block.bytes());
    let owner = allocate(thread, thread.state().program.core_type(CoreClass::Buffer), None)?;
    // SAFETY: the owner has just been allocated, as a buffer, and `add` gives where it is now.
    unsafe {
        let (address, owner) = add(thread, block, owner)?;
        let buffer = thread.object(owner).expect("it is not null");
        buffer.store::<u64>(BUFFER_ADDRESS, address.0 + offset);
        if let Some(bytes) = bytes {
            buffer.store::<u64>(BUFFER_START, bytes.expose_provenance().get() as u64);
            fence(Ordering::Release);
            buffer.store::<u64>(BUFFER_SIZE, bytes.len() as u64);
            thread.note_buffer(owner, bytes.len());
        } else {
            thread.note_opened(Resource::Mapping, address.0);
        }
        Ok(owner)
    }
}

/// Gives the block's address, and where its owner is afterwards.
///
/// # Safety
/// `owner` is null or current.
unsafe fn add(thread: &mut Thread, mut block: Block, mut owner: Ref) -> Result<(Address, Ref), Throw> {
    let (vm, buffers) = (thread.vm(), &thread.state().buffers);
    loop {
        match buffers.add(block, owner) {
            Ok(address) => return Ok((address, owner)),
            Err(refused) => block = refused,
        }
        let make_room = |thread: &mut Thread| {
            let ask = |world: &mut World<'_>, bytes| budget::ask_while_stopped(vm, world, bytes);
            thread
                .mutator
                .stop_the_world(|world| (buffers.take_retired(world), buffers.make_room(world, ask)))
                .1
        };
        // SAFETY: the owner is null or current, on entry and after each round.
        let (has_room, moved) = unsafe { thread.keeping(owner, make_room) };
        if !has_room {
            return Err(match vm.state.budget {
                Some(_) => budget::refuse(thread, Wanted::Native(Purpose::Buffer), block.bytes().len()),
                None => Throw::out_of_memory("Unable to allocate another native block"),
            });
        }
        owner = moved;
    }
}

/// Collects first if buffers have piled up: young objects, and then everything.
fn reserve_buffer_memory(thread: &mut Thread, size: usize) -> Result<(), Throw> {
    let state = thread.state();
    let limit = state.options.max_buffer_memory.unwrap_or(thread.mutator.heap().max_size()).0;
    let threshold = |books: &Books| books.buffer_bytes.collect_above.max(FIRST_COLLECTION).min(limit);
    let reserve = |bound: &dyn Fn(&Books) -> usize| {
        let mut books = state.buffers.books.lock();
        let total = books.buffer_bytes.amount.checked_add(size).filter(|&total| total <= bound(&books));
        total.inspect(|&total| books.buffer_bytes.amount = total).is_some()
    };
    if reserve(&threshold) {
        return Ok(());
    }
    thread.mutator.stop_the_world(|world| {
        world.collect_young(Cause::AllocationFailure);
        if reserve(&|books| threshold(books) / 2) {
            return Ok(());
        }
        world.collect(Cause::AllocationFailure);
        let is_reserved = reserve(&|_| limit);
        let pile = &mut state.buffers.books.lock().buffer_bytes;
        pile.note_collection();
        let allocated = pile.amount;
        is_reserved.then_some(()).ok_or_else(|| {
            Throw::out_of_memory(format!(
                "Cannot reserve {size} bytes of direct buffer memory (allocated: {allocated}, limit: {limit})"
            ))
        })
    })
}

fn release_retired(thread: &mut Thread) {
    let buffers = &thread.state().buffers;
    drop(thread.mutator.stop_the_world(|world| buffers.take_retired(world)));
}

/// The size of the block that begins at an address.
pub(crate) fn block_size(thread: &Thread, address: Address) -> Result<Bytes, Throw> {
    let block = thread.state().buffers.addresses.rest(address).filter(|_| address == address.block());
    let size = block.map(NonNull::len).or((address == Address::EMPTY).then_some(0));
    size.map(Bytes).ok_or_else(|| no_block(address))
}

fn no_block(Address(address): Address) -> Throw {
    Throw::illegal_argument(format!("No allocated block starts at address {address:#x}"))
}

/// For a block from [`new_block`].
pub(crate) fn free_block(thread: &mut Thread, address: Address) -> Result<(), Throw> {
    thread.state().origins.close(Resource::Block, address.0);
    match thread.state().buffers.free(address, Ref::NULL) {
        Some(Freed::NeedsStop) => release_retired(thread),
        None if address != Address::EMPTY => return Err(no_block(address)),
        _ => {}
    }
    Ok(())
}

/// Does nothing the second time.
///
/// # Safety
/// `buffer` is a current reference to a `Buffer`.
pub(crate) unsafe fn free_buffer(thread: &mut Thread, buffer: Ref) {
    // SAFETY: it is a current buffer, which has these words.
    let address = unsafe {
        let buffer = thread.object(buffer).expect("it is not null");
        buffer.store::<u64>(BUFFER_SIZE, 0);
        Address(buffer.load::<u64>(BUFFER_ADDRESS))
    };
    if thread.state().buffers.free(address.block(), buffer) == Some(Freed::NeedsStop) {
        release_retired(thread);
    }
}
