//! Built-ins that run over strings and arrays, where an interpreted loop would be slow.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::call::checked_range;
use super::{Call, Outcome, give};
use crate::runtime::{Data, Text, Throw};
use bytecode::CoreClass;

const CHAR_SIZE: usize = 2;

/// The bytes of `count` elements of the array at `position`, from the index that the next argument gives.
#[inline]
fn elements<'c>(call: &'c Call, position: usize, count: i32, size: usize) -> Result<Data<'c>, Throw> {
    let (array, start) = (call.data(position)?, call.int(position + 1));
    let class = CoreClass::ArrayIndexOutOfBoundsException;
    let range = checked_range(start.into(), count.into(), array.len() / size, class)?;
    Ok(array.part(range.start * size..range.end * size))
}

fn give_index(index: Option<usize>) -> Outcome {
    give(index.map_or(-1, |index| index as i32))
}

/// The first unit that differs, within the shorter of the two.
#[inline]
fn first_different_unit(left: Text, right: Text) -> Option<usize> {
    let index = if left.is_wide == right.is_wide {
        left.data.mismatch(right.data).map(|byte| byte >> u8::from(left.is_wide))
    } else {
        left.units().zip(right.units()).position(|(left, right)| left != right)
    };
    // A program can give a wide string an odd byte at its end.
    index.filter(|&index| index < left.len().min(right.len()))
}

pub(super) fn hash(call: &Call) -> Outcome {
    give(call.text(0)?.units().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())))
}

pub(super) fn equals(call: &Call) -> Outcome {
    let (left, right) = (call.text(0)?, call.text(1)?);
    give(left.len() == right.len() && first_different_unit(left, right).is_none())
}

pub(super) fn compare(call: &Call) -> Outcome {
    let (left, right) = (call.text(0)?, call.text(1)?);
    give(match first_different_unit(left, right) {
        Some(index) => i32::from(left.unit(index)) - i32::from(right.unit(index)),
        None => left.len() as i32 - right.len() as i32,
    })
}

/// Java takes a start outside the text as its nearer end.
fn start_within(text: Text, from: i32) -> usize {
    (from.max(0) as usize).min(text.len())
}

pub(super) fn find(call: &Call) -> Outcome {
    let (text, part) = (call.text(0)?, call.text(1)?);
    let mut starts = start_within(text, call.int(2))..(text.len() + 1).saturating_sub(part.len());
    give_index(starts.find(|&start| (start..).zip(part.units()).all(|(at, unit)| text.unit(at) == unit)))
}

pub(super) fn find_char(call: &Call) -> Outcome {
    let (text, unit) = (call.text(0)?, call.int(1));
    give_index((start_within(text, call.int(2))..text.len()).find(|&at| i32::from(text.unit(at)) == unit))
}

pub(super) fn count_ascii(call: &Call) -> Outcome {
    let bytes = elements(call, 0, call.int(2), 1)?.atomics();
    give(bytes.iter().take_while(|byte| byte.load(Relaxed).is_ascii()).count() as i32)
}

pub(super) fn crc32(call: &Call) -> Outcome {
    let bytes = elements(call, 1, call.int(3), 1)?;
    let (mut sum, mut chunk) = (crc32fast::Hasher::new_with_initial(call.int(0) as u32), [0; 1024]);
    for start in (0..bytes.len()).step_by(chunk.len()) {
        let part = bytes.part(start..bytes.len().min(start + chunk.len()));
        part.read(&mut chunk[..part.len()]);
        sum.update(&chunk[..part.len()]);
    }
    give(sum.finalize() as i32)
}

fn chars(data: Data<'_>) -> &[[AtomicU8; CHAR_SIZE]] {
    data.atomics().as_chunks().0
}

pub(super) fn widen(call: &Call) -> Outcome {
    let (source, target) = (elements(call, 0, call.int(4), 1)?, elements(call, 2, call.int(4), CHAR_SIZE)?);
    for (byte, halves) in source.atomics().iter().zip(chars(target)) {
        let unit = u16::from(byte.load(Relaxed)).to_ne_bytes();
        halves.iter().zip(unit).for_each(|(half, value)| half.store(value, Relaxed));
    }
    give(())
}

pub(super) fn narrow(call: &Call) -> Outcome {
    let (source, target) = (elements(call, 0, call.int(4), CHAR_SIZE)?, elements(call, 2, call.int(4), 1)?);
    let limit = call.int(5);
    let units =
        chars(source).iter().map(|halves| u16::from_ne_bytes(halves.each_ref().map(|it| it.load(Relaxed))));
    let mut copied = 0;
    for (unit, byte) in units.take_while(|&unit| i32::from(unit) <= limit).zip(target.atomics()) {
        byte.store(unit as u8, Relaxed);
        copied += 1;
    }
    give(copied)
}

pub(super) fn mismatch(call: &Call) -> Outcome {
    let (left, right) = (call.object(0)?, call.object(2)?);
    let element = left.element().filter(|_| left.data().is_some() && left.type_id() == right.type_id());
    let size =
        element.ok_or_else(|| Throw::illegal_argument("these are not arrays of one primitive"))?.size().0;
    let (left, right) = (elements(call, 0, call.int(4), size)?, elements(call, 2, call.int(4), size)?);
    give_index(left.mismatch(right).map(|byte| byte / size))
}
