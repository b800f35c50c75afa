//! Built-ins that see an array of primitives or a buffer as plain bytes.

use std::sync::atomic::Ordering::Relaxed;

use super::call::checked_range;
use super::{Call, Outcome, give};
use crate::runtime::{Data, Throw};
use bytecode::CoreClass;

/// How many bytes are swapped at a time, in a private copy.
const CHUNK: usize = 2048;

/// `size` bytes of the object at `position`, from the offset that the next argument gives.
#[inline]
pub(super) fn range<'c>(call: &'c Call, position: usize, size: i64) -> Result<Data<'c>, Throw> {
    let object = call.object(position)?;
    let bytes = object.data().or_else(|| object.buffer()).ok_or_else(|| {
        Throw::illegal_argument(format!("{} is no buffer or array of primitives", object.type_name()))
    })?;
    let class = CoreClass::IndexOutOfBoundsException;
    Ok(bytes.part(checked_range(call.long(position + 1), size, bytes.len(), class)?))
}

/// The third argument of a load or a store.
pub(super) fn word_width(call: &Call) -> Result<i32, Throw> {
    match call.int(2) {
        width @ 1..=8 => Ok(width),
        width => Err(Throw::illegal_argument(format!("width {width} is not 1 to 8"))),
    }
}

pub(super) fn load_word(word: Data) -> Outcome {
    give(word.atomics().iter().rfold(0, |value, byte| value << 8 | i64::from(byte.load(Relaxed))))
}

pub(super) fn store_word(word: Data, value: i64) -> Outcome {
    word.write(&value.to_le_bytes()[..word.len()]);
    give(())
}

fn word<'c>(call: &'c Call) -> Result<Data<'c>, Throw> {
    let (bytes, class) = (call.data(0)?, CoreClass::ArrayIndexOutOfBoundsException);
    Ok(bytes.part(checked_range(call.int(1).into(), word_width(call)?.into(), bytes.len(), class)?))
}

pub(super) fn load(call: &Call) -> Outcome {
    load_word(word(call)?)
}

pub(super) fn store(call: &Call) -> Outcome {
    store_word(word(call)?, call.long(3))
}

fn bad_width(width: i32, size: usize) -> Throw {
    Throw::illegal_argument(format!("width {width} is not 1, 2, 4 or 8, or does not divide {size}"))
}

pub(super) fn copy(call: &Call) -> Outcome {
    let (source, target) = (range(call, 0, call.long(4))?, range(call, 2, call.long(4))?);
    match (call.int(5), target.len().trailing_zeros()) {
        (1, _) => target.copy_from(source),
        (2, 1..) => copy_changed(source, target, |it| u16::from_le_bytes(it).to_be_bytes()),
        (4, 2..) => copy_changed(source, target, |it| u32::from_le_bytes(it).to_be_bytes()),
        (8, 3..) => copy_changed(source, target, |it| u64::from_le_bytes(it).to_be_bytes()),
        (width, _) => return Err(bad_width(width, target.len())),
    }
    give(())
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
    match (call.int(3), target.len().trailing_zeros()) {
        (1, _) => target.fill([value as u8]),
        (2, 1..) => target.fill((value as u16).to_le_bytes()),
        (4, 2..) => target.fill((value as u32).to_le_bytes()),
        (8, 3..) => target.fill(value.to_le_bytes()),
        (width, _) => return Err(bad_width(width, target.len())),
    }
    give(())
}

pub(super) fn mismatch(call: &Call) -> Outcome {
    let (left, right) = (range(call, 0, call.long(4))?, range(call, 2, call.long(4))?);
    give(left.mismatch(right).map_or(-1, |index| index as i64))
}
