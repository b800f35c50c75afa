//! Built-ins that see an array of primitives, a buffer or the memory at an address as plain bytes.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use gc::Bytes;

use super::call::checked_range;
use super::{Call, Outcome, give};
use crate::runtime::faults::guarded;
use crate::runtime::{Address, Data, Throw, buffers};
use bytecode::CoreClass;

/// How many bytes are swapped at a time, in a private copy.
const CHUNK: usize = 2048;

/// `size` bytes of the object at `position`, from the offset that the next argument gives. Without an object that is
/// an address, so the bytes may be a file's.
#[inline(always)]
pub(super) fn range<'c>(call: &'c Call, position: usize, size: i64) -> Result<Data<'c>, Throw> {
    let offset = call.long(position + 1);
    let Some(object) = call.optional(position) else {
        return buffers::bytes_at(call.thread, Address(offset as u64), size);
    };
    let bytes = object.data().or_else(|| object.buffer()).ok_or_else(|| {
        Throw::illegal_argument(format!("{} is no buffer or array of primitives", object.type_name()))
    })?;
    Ok(bytes.part(checked_range(offset, size, bytes.len(), CoreClass::IndexOutOfBoundsException)?))
}

pub(super) fn size_at(call: &Call, position: usize) -> Result<Bytes, Throw> {
    let size = call.long(position);
    usize::try_from(size).map(Bytes).map_err(|_| Throw::illegal_argument(format!("size {size} is negative")))
}

#[inline(always)]
pub(super) fn word_width(call: &Call, position: usize) -> Result<i32, Throw> {
    match call.int(position) {
        width @ 1..=8 => Ok(width),
        width => Err(Throw::illegal_argument(format!("width {width} is not 1 to 8"))),
    }
}

/// The word as one atomic, if it is aligned and has that size. Such a word is never torn, as in compiled code.
#[inline(always)]
fn whole<A>(word: Data<'_>) -> Option<&A> {
    let place = word.atomics().as_ptr().cast::<A>();
    // SAFETY: the callers' `A` is an atomic integer, which these shared bytes can be if they fit it.
    (word.len() == size_of::<A>() && place.is_aligned()).then(|| unsafe { &*place })
}

#[inline]
pub(super) fn load_word(word: Data) -> i64 {
    if let Some(word) = whole::<AtomicU64>(word) {
        u64::from_le(word.load(Relaxed)) as i64
    } else if let Some(word) = whole::<AtomicU32>(word) {
        u32::from_le(word.load(Relaxed)).into()
    } else if let Some(word) = whole::<AtomicU16>(word) {
        u16::from_le(word.load(Relaxed)).into()
    } else {
        word.atomics().iter().rfold(0, |value, byte| value << 8 | i64::from(byte.load(Relaxed)))
    }
}

#[inline]
pub(super) fn store_word(word: Data, value: i64) {
    if let Some(word) = whole::<AtomicU64>(word) {
        word.store((value as u64).to_le(), Relaxed);
    } else if let Some(word) = whole::<AtomicU32>(word) {
        word.store((value as u32).to_le(), Relaxed);
    } else if let Some(word) = whole::<AtomicU16>(word) {
        word.store((value as u16).to_le(), Relaxed);
    } else {
        word.atomics().iter().zip(value.to_le_bytes()).for_each(|(place, byte)| place.store(byte, Relaxed));
    }
}

fn word<'c>(call: &'c Call) -> Result<Data<'c>, Throw> {
    let (bytes, class) = (call.data(0)?, CoreClass::ArrayIndexOutOfBoundsException);
    Ok(bytes.part(checked_range(call.int(1).into(), word_width(call, 2)?.into(), bytes.len(), class)?))
}

pub(super) fn load(call: &Call) -> Outcome {
    give(load_word(word(call)?))
}

pub(super) fn store(call: &Call) -> Outcome {
    store_word(word(call)?, call.long(3));
    give(())
}

#[inline(always)]
fn group_width(width: i32, size: usize) -> Result<i32, Throw> {
    let is_valid = matches!(width, 1 | 2 | 4 | 8) && size.trailing_zeros() >= width.trailing_zeros();
    is_valid.then_some(width).ok_or_else(|| {
        Throw::illegal_argument(format!("width {width} is not 1, 2, 4 or 8, or does not divide {size}"))
    })
}

pub(super) fn copy(call: &Call) -> Outcome {
    let (source, target) = (range(call, 0, call.long(4))?, range(call, 2, call.long(4))?);
    let width = group_width(call.int(5), target.len())?;
    let copy = || match width {
        1 => target.copy_from(source),
        2 => copy_changed(source, target, |it| u16::from_le_bytes(it).to_be_bytes()),
        4 => copy_changed(source, target, |it| u32::from_le_bytes(it).to_be_bytes()),
        _ => copy_changed(source, target, |it| u64::from_le_bytes(it).to_be_bytes()),
    };
    // SAFETY: the two ranges are equally long, and the work owns nothing.
    give(unsafe { guarded(copy) }?)
}

fn copy_changed<const N: usize>(source: Data, target: Data, change: impl Fn([u8; N]) -> [u8; N]) {
    let mut chunk = [0; CHUNK];
    let copy_chunk = |start: usize| {
        let range = start..source.len().min(start + CHUNK);
        let chunk = &mut chunk[..range.len()];
        source.part(range.clone()).read(chunk);
        chunk.as_chunks_mut().0.iter_mut().for_each(|element| *element = change(*element));
        target.part(range).write(chunk);
    };
    let starts = (0..source.len()).step_by(CHUNK);
    // Where the two overlap, each byte must be read before it is overwritten.
    if target.atomics().as_ptr() < source.atomics().as_ptr() {
        starts.for_each(copy_chunk);
    } else {
        starts.rev().for_each(copy_chunk);
    }
}

pub(super) fn fill(call: &Call) -> Outcome {
    let (target, value) = (range(call, 0, call.long(2))?, call.long(4));
    let width = group_width(call.int(3), target.len())?;
    let fill = || match width {
        1 => target.fill([value as u8]),
        2 => target.fill((value as u16).to_le_bytes()),
        4 => target.fill((value as u32).to_le_bytes()),
        _ => target.fill(value.to_le_bytes()),
    };
    // SAFETY: the width divides the range, and the work owns nothing.
    give(unsafe { guarded(fill) }?)
}

pub(super) fn mismatch(call: &Call) -> Outcome {
    let (left, right) = (range(call, 0, call.long(4))?, range(call, 2, call.long(4))?);
    // SAFETY: comparing cannot panic, and owns nothing.
    give(unsafe { guarded(|| left.mismatch(right)) }?.map_or(-1, |index| index as i64))
}
