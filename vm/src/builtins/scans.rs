//! Built-ins that run over strings and arrays, where an interpreted loop would be slow.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use memchr::{memchr, memchr_iter};

use super::call::checked_range;
use super::{Call, Outcome, give};
use crate::runtime::{Data, Text, Throw};
use bytecode::CoreClass;

const CHAR_SIZE: usize = 2;
/// Up to this many elements, a plain loop is quicker than making a private copy.
const SHORT: usize = 24;
/// The bytes in one private copy.
const CHUNK: usize = 512;
/// The same for checksums, whose libraries take a while to reach full speed.
const LONG_CHUNK: usize = 6144;

/// Shows `visit` one private copy after another, with its offset, until it gives something.
/// Vector instructions can work on those, and not on atomics.
#[inline]
fn scan<const N: usize, T>(bytes: Data, mut visit: impl FnMut(usize, &[u8]) -> Option<T>) -> Option<T> {
    let mut chunk = [0; N];
    (0..bytes.len()).step_by(N).find_map(|start| {
        let chunk = &mut chunk[..N.min(bytes.len() - start)];
        bytes.part(start..start + chunk.len()).read(chunk);
        visit(start, chunk)
    })
}

/// The first element that passes a test. Testing all of them first, with no early exit, is vectorised.
#[inline]
fn position<T: Copy>(elements: &[T], test: impl Fn(T) -> bool) -> Option<usize> {
    let is_there = elements.iter().fold(false, |any, &element| any | test(element));
    if is_there { elements.iter().position(|&element| test(element)) } else { None }
}

/// The bytes of `count` elements of the array at `position`, from the index that the next argument gives.
#[inline(always)]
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
    let (text, step) = (call.text(0)?, |hash: i32, unit: i32| hash.wrapping_mul(31).wrapping_add(unit));
    if text.is_wide {
        return give(text.units().map(i32::from).fold(0, step));
    }
    // Blocks do not wait for each other, so the processor hashes several at once.
    let (blocks, rest) = text.data.atomics().as_chunks::<4>();
    let extend = |hash, bytes: &[AtomicU8]| bytes.iter().map(|it| it.load(Relaxed).into()).fold(hash, step);
    let append = |hash: i32, block: &[_; 4]| hash.wrapping_mul(31i32.pow(4)).wrapping_add(extend(0, block));
    give(extend(blocks.iter().fold(0, append), rest))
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

/// Where a unit first occurs, from an index that is within the text.
fn find_unit(text: Text, unit: u16, from: usize) -> Option<usize> {
    let near = text.len().min(from + SHORT);
    let found = (from..near).find(|&at| text.unit(at) == unit);
    if found.is_some() || near == text.len() {
        return found;
    }
    let distance = if text.is_wide {
        scan::<CHUNK, _>(text.data.part(near * CHAR_SIZE..text.data.len()), |start, chunk| {
            Some(start / CHAR_SIZE + position(chunk.as_chunks().0, |it| u16::from_le_bytes(it) == unit)?)
        })
    } else {
        let byte = u8::try_from(unit).ok()?;
        scan::<CHUNK, _>(text.data.part(near..text.len()), |start, chunk| Some(start + memchr(byte, chunk)?))
    };
    distance.map(|distance| near + distance)
}

pub(super) fn find(call: &Call) -> Outcome {
    let (text, part) = (call.text(0)?, call.text(1)?);
    let starts = start_within(text, call.int(2))..(text.len() + 1).saturating_sub(part.len());
    let is_at = |start: &usize| (*start..).zip(part.units()).all(|(at, unit)| text.unit(at) == unit);
    if starts.len() <= SHORT || text.is_wide || part.is_wide || part.len() == 0 {
        return give_index(starts.into_iter().find(is_at));
    }
    // Few places have both the first and the last byte right.
    let (last, mut ends) = (part.len() - 1, [0; CHUNK]);
    let wanted = [0, last].map(|index| part.unit(index) as u8);
    give_index(scan::<CHUNK, _>(text.data.part(starts.clone()), |offset, firsts| {
        let (start, ends) = (starts.start + offset, &mut ends[..firsts.len()]);
        text.data.part(start + last..start + last + firsts.len()).read(ends);
        ends.iter_mut().zip(firsts).for_each(|(end, first)| *end = first ^ wanted[0] | *end ^ wanted[1]);
        memchr_iter(0, ends).map(|index| start + index).find(is_at)
    }))
}

pub(super) fn find_char(call: &Call) -> Outcome {
    let (text, unit) = (call.text(0)?, u16::try_from(call.int(1)).ok());
    give_index(unit.and_then(|unit| find_unit(text, unit, start_within(text, call.int(2)))))
}

pub(super) fn count_ascii(call: &Call) -> Outcome {
    let bytes = elements(call, 0, call.int(2), 1)?;
    // A decoder of mixed text asks again after every short run.
    let near = bytes.len().min(SHORT);
    let mut other = bytes.atomics()[..near].iter().position(|byte| !byte.load(Relaxed).is_ascii());
    if other.is_none() && near < bytes.len() {
        other = scan::<CHUNK, _>(bytes, |start, chunk| Some(start + position(chunk, |it| !it.is_ascii())?));
    }
    give(other.unwrap_or(bytes.len()) as i32)
}

pub(super) fn checksum(call: &Call, extend: fn(u32, &[u8]) -> u32) -> Outcome {
    let (bytes, mut sum) = (elements(call, 1, call.int(3), 1)?, call.int(0) as u32);
    let visit = |_, chunk: &[u8]| {
        sum = extend(sum, chunk);
        None::<()>
    };
    _ = if bytes.len() <= CHUNK {
        scan::<CHUNK, _>(bytes, visit)
    } else {
        scan::<LONG_CHUNK, _>(bytes, visit)
    };
    give(sum as i32)
}

pub(super) fn crc32(sum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(sum);
    hasher.update(bytes);
    hasher.finalize()
}

pub(super) fn adler32(sum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = simd_adler32::Adler32::from_checksum(sum);
    hasher.write(bytes);
    hasher.finish()
}

/// Copies Latin-1 bytes to twice as many of UTF-16.
pub(super) fn copy_widened(source: Data, target: Data) {
    if source.len() <= SHORT {
        for (byte, [low, high]) in source.atomics().iter().zip(target.atomics().as_chunks().0) {
            low.store(byte.load(Relaxed), Relaxed);
            high.store(0, Relaxed);
        }
        return;
    }
    let mut units = [[0; CHAR_SIZE]; CHUNK];
    scan::<CHUNK, ()>(source, |start, chunk| {
        let units = &mut units[..chunk.len()];
        units.iter_mut().zip(chunk).for_each(|(unit, &byte)| *unit = u16::from(byte).to_le_bytes());
        target.part(start * CHAR_SIZE..(start + chunk.len()) * CHAR_SIZE).write(units.as_flattened());
        None
    });
}

pub(super) fn widen(call: &Call) -> Outcome {
    copy_widened(elements(call, 0, call.int(4), 1)?, elements(call, 2, call.int(4), CHAR_SIZE)?);
    give(())
}

pub(super) fn narrow(call: &Call) -> Outcome {
    /// Both give where they stopped, if they did.
    fn short(source: Data, target: Data, limit: u16) -> Option<usize> {
        source.atomics().as_chunks::<CHAR_SIZE>().0.iter().zip(target.atomics()).position(|(unit, byte)| {
            let unit = u16::from_le_bytes(unit.each_ref().map(|half| half.load(Relaxed)));
            if unit <= limit {
                byte.store(unit as u8, Relaxed);
            }
            unit > limit
        })
    }
    fn long(source: Data, target: Data, limit: u16) -> Option<usize> {
        let mut bytes = [0; CHUNK];
        scan::<CHUNK, _>(source, |start, chunk| {
            let (start, units) = (start / CHAR_SIZE, chunk.as_chunks::<CHAR_SIZE>().0);
            let misfit = position(units, |unit| u16::from_le_bytes(unit) > limit);
            let bytes = &mut bytes[..misfit.unwrap_or(units.len())];
            bytes.iter_mut().zip(units).for_each(|(byte, &unit)| *byte = u16::from_le_bytes(unit) as u8);
            target.part(start..start + bytes.len()).write(bytes);
            Some(start + misfit?)
        })
    }
    let (source, target) = (elements(call, 0, call.int(4), CHAR_SIZE)?, elements(call, 2, call.int(4), 1)?);
    let stop = match u16::try_from(call.int(5).min(u16::MAX.into())) {
        Ok(limit) if target.len() <= SHORT => short(source, target, limit),
        Ok(limit) => long(source, target, limit),
        Err(_) => Some(0),
    };
    give(stop.unwrap_or(target.len()) as i32)
}

pub(super) fn mismatch(call: &Call) -> Outcome {
    let (left, right) = (call.object(0)?, call.object(2)?);
    let element = left.element().filter(|_| left.data().is_some() && left.type_id() == right.type_id());
    let size =
        element.ok_or_else(|| Throw::illegal_argument("these are not arrays of one primitive"))?.size().0;
    let (left, right) = (elements(call, 0, call.int(4), size)?, elements(call, 2, call.int(4), size)?);
    give_index(left.mismatch(right).map(|byte| byte / size))
}
