//! Built-ins for native memory that is named by its address, and for mapped files.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use gc::Bytes;

use super::files::answer;
use super::memory::{load_word, size_at, store_word, word_width};
use super::{Call, Outcome, give};
use crate::runtime::buffers;
use crate::runtime::faults::guarded;
use crate::runtime::os::{self, Errno};
use crate::runtime::{Address, Data, MapMode, Pages, Status, Throw};

fn address(call: &Call) -> Address {
    Address(call.long(0) as u64)
}

pub(super) fn allocate(call: &mut Call) -> Outcome {
    let size = size_at(call, 0)?;
    give(buffers::new_block(call.thread, size)?.0 as i64)
}

pub(super) fn free(call: &mut Call) -> Outcome {
    let address = address(call);
    give(buffers::free_block(call.thread, address)?)
}

pub(super) fn size(call: &Call) -> Outcome {
    give(buffers::block_size(call.thread, address(call))?.0 as i64)
}

#[inline(always)]
fn word<'c>(call: &'c Call) -> Result<Data<'c>, Throw> {
    buffers::bytes_at(call.thread, address(call), word_width(call, 1)?.into())
}

pub(super) fn load(call: &Call) -> Outcome {
    let word = word(call)?;
    // SAFETY: it only reads the word.
    give(unsafe { guarded(|| load_word(word)) }?)
}

pub(super) fn store(call: &Call) -> Outcome {
    let (word, value) = (word(call)?, call.long(2));
    // SAFETY: it only writes the word.
    give(unsafe { guarded(|| store_word(word, value)) }?)
}

pub(super) fn exchange(call: &Call) -> Outcome {
    let (word, expected, value) = (word(call)?, call.long(2), call.long(3));
    let (place, width) = (word.atomics().as_ptr(), word.len());
    if !width.is_power_of_two() || !place.addr().is_multiple_of(width) {
        return Err(Throw::illegal_argument(format!(
            "address {:#x} is not aligned to {width} bytes",
            call.long(0)
        )));
    }
    macro_rules! exchange {
        ($atomic:ty) => {{
            let (Ok(held) | Err(held)) =
                (*place.cast::<$atomic>()).compare_exchange(expected as _, value as _, SeqCst, SeqCst);
            held as i64
        }};
    }
    // SAFETY: the place is an aligned word of this width, and nothing else is touched.
    let held = unsafe {
        guarded(|| match width {
            1 => exchange!(AtomicU8),
            2 => exchange!(AtomicU16),
            4 => exchange!(AtomicU32),
            _ => exchange!(AtomicU64),
        })
    };
    give(held?)
}

pub(super) fn map(call: &mut Call) -> Outcome {
    let (Bytes(position), size) = (size_at(call, 1)?, size_at(call, 2)?);
    let mode = [MapMode::ReadOnly, MapMode::Shared, MapMode::Private].get(call.int(3) as usize).copied();
    let mapped = match (call.thread.state().files.get(call.int(0)), mode) {
        (Ok(file), Some(mode)) => buffers::new_mapping(call.thread, &file, position as u64, size, mode)?,
        (file, _) => file.and(Err(Errno::INVAL)),
    };
    give(mapped.map_err(|errno| match errno {
        Errno::NOMEM => Throw::out_of_memory("Map failed"),
        _ => Throw::illegal_argument(os::error_text(errno.raw_os_error())),
    })?)
}

/// Works on the range that the arguments give, if that is part of a mapped file.
fn with_pages<R>(call: &mut Call, work: fn(&Pages) -> R) -> Result<Option<R>, Throw> {
    let pages = buffers::pages_at(call.thread, address(call), call.long(1))?;
    pages.map(|pages| call.thread.block(Status::Running, || work(&pages))).transpose()
}

pub(super) fn force(call: &mut Call) -> Outcome {
    let forced = with_pages(call, Pages::force)?.unwrap_or(Ok(()));
    give(answer(forced.map(|()| 0)) as i32)
}

pub(super) fn is_loaded(call: &mut Call) -> Outcome {
    give(with_pages(call, Pages::are_resident)?.unwrap_or(true))
}

pub(super) fn page_in(call: &mut Call) -> Outcome {
    give(with_pages(call, Pages::read_in)?.unwrap_or(Ok(()))?)
}
