//! Built-ins that work on any object or array.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use gc::Element;
use gc::raw::{FIELDS_OFFSET, Ref};

use super::{Call, Outcome, give};
use crate::program::Offset;
use crate::runtime::{Object, Thread, Throw, allocation};
use bytecode::CoreClass;

pub(super) fn identity_hash(call: &mut Call) -> Outcome {
    let Some(object) = call.optional(0).map(Object::reference) else { return give(0) };
    let mutator = &mut call.thread.mutator;
    // SAFETY: the argument is current.
    give(match unsafe { mutator.base().identity_hash(object) } {
        // SAFETY: the argument is current and not null, and no safepoint has passed.
        0 => unsafe { mutator.assign_identity_hash(object) },
        hash => hash,
    } as i32)
}

pub(super) fn new(call: &mut Call) -> Outcome {
    let (program, element) = (&call.thread.state().program, call.type_id(0)?);
    let array = program.types.array_of(element).ok_or_else(|| {
        Throw::illegal_argument(format!(
            "the program has no type for arrays of {}",
            program.type_name(element)
        ))
    })?;
    give(allocation::allocate(call.thread, array, Some(call.int(1)))?)
}

pub(super) fn clone(call: &mut Call) -> Outcome {
    let (program, original) = (&call.thread.state().program, call.object(0)?);
    let (ty, length) = (original.type_id(), original.length());
    if length.is_none() && original.is_a(CoreClass::Buffer) {
        return Err(Throw::illegal_argument("a buffer cannot be cloned"));
    }
    let copy = allocation::allocate(call.thread, ty, length.map(|length| length as i32))?;
    // SAFETY: it has just been allocated.
    let (original, copy) = (call.object(0)?, unsafe { call.thread.object(copy) }.ok_or_else(Throw::null)?);
    let Some(class) = program.types.get(ty).as_class() else {
        return move_elements(call.thread, original, 0..length.unwrap_or(0), copy, 0)
            .and_then(|()| give(copy));
    };
    // SAFETY: both have these fields. Whole words are copied, so no reference is torn, and the
    // barrier then sees each reference field.
    unsafe {
        for word in FIELDS_OFFSET as u32 / 8..program.layout.instance_size(class).0 as u32 / 8 {
            copy.store::<u64>(Offset(8 * word), original.load::<u64>(Offset(8 * word)));
        }
        if !gc::compiled::is_young(&call.thread.mutator, copy.reference()) {
            for Offset(offset) in program.reference_offsets(class) {
                call.thread
                    .mutator
                    .write_barrier(copy.reference(), copy.address().add(offset as usize).cast());
            }
        }
    }
    give(copy)
}

pub(super) fn copy(call: &Call) -> Outcome {
    let (source, target, count) = (call.object(0)?, call.object(2)?, call.int(4));
    let mismatch = |problem| Err(Throw::new(CoreClass::ArrayStoreException, format!("arraycopy: {problem}")));
    match (source.element(), target.element()) {
        (None, _) => return mismatch(format!("source type {} is not an array", source.type_name())),
        (_, None) => return mismatch(format!("destination type {} is not an array", target.type_name())),
        (Some(Element::Reference), Some(Element::Reference)) => {}
        _ if source.type_id() == target.type_id() => {}
        _ => {
            let [source, target] = [source, target].map(|array| kind_of(call.thread, array));
            return mismatch(format!("type mismatch: can not copy {source}[] into {target}[]"));
        }
    }
    let from = span(call.thread, source, "source", call.int(1), count)?;
    let to = span(call.thread, target, "destination", call.int(3), count)?;
    give(move_elements(call.thread, source, from, target, to.start)?)
}

/// As HotSpot's messages name an array.
fn kind_of(thread: &Thread, array: Object) -> String {
    let program = &thread.state().program;
    let primitive =
        program.types.element(array.type_id()).filter(|_| array.element() != Some(Element::Reference));
    primitive.map_or_else(|| "object array".into(), |element| program.type_name(element))
}

#[inline(always)]
fn span(thread: &Thread, array: Object, role: &str, start: i32, count: i32) -> Result<Range<usize>, Throw> {
    let (length, end) = (array.length().unwrap_or(0), i64::from(start) + i64::from(count));
    if start >= 0 && count >= 0 && end <= length as i64 {
        return Ok(start as usize..end as usize);
    }
    Err(out_of_span(thread, array, role, start, count))
}

#[cold]
fn out_of_span(thread: &Thread, array: Object, role: &str, start: i32, count: i32) -> Throw {
    let (length, end) = (array.length().unwrap_or(0), i64::from(start) + i64::from(count));
    let bounds = format!("out of bounds for {}[{length}]", kind_of(thread, array));
    let problem = match (start < 0, count < 0) {
        (true, _) => format!("{role} index {start} {bounds}"),
        (_, true) => format!("length {count} is negative"),
        _ => format!("last {role} index {end} {bounds}"),
    };
    Throw::new(CoreClass::ArrayIndexOutOfBoundsException, format!("arraycopy: {problem}"))
}

/// Between two arrays of one primitive, or two arrays of references.
#[inline(always)]
fn move_elements(
    thread: &Thread,
    source: Object,
    from: Range<usize>,
    target: Object,
    to: usize,
) -> Result<(), Throw> {
    if let (Some(element), Some(source), Some(target)) = (source.element(), source.data(), target.data()) {
        let bytes = |start: usize| start * element.size().0..(start + from.len()) * element.size().0;
        target.part(bytes(to)).copy_from(source.part(bytes(from.start)));
        return Ok(());
    }
    let (to, from) = (&references(target)[to..to + from.len()], &references(source)[from]);
    let mut outcome = Ok(());
    if !thread.state().program.types.is_subtype(source.type_id(), target.type_id()) {
        // Neighbours are mostly of one type, which then needs no second test.
        let mut accepted = None;
        outcome = from.iter().zip(to).try_for_each(|(from, to)| {
            let bits = from.load(Relaxed);
            // SAFETY: an element of a current array is current.
            let value = unsafe { thread.object(Ref::from_bits(bits)) };
            if let Some(ty) = value.map(Object::type_id).filter(|&ty| Some(ty) != accepted) {
                target.check_storable(value)?;
                accepted = Some(ty);
            }
            to.store(bits, Relaxed);
            Ok(())
        });
    } else {
        gc::racy::copy_references(from, to);
    }
    // SAFETY: these are elements of the target.
    unsafe {
        thread.mutator.write_barrier_range(target.reference(), to.as_ptr().cast_mut().cast(), to.len())
    };
    outcome
}

fn references(array: Object<'_>) -> &[AtomicU32] {
    let length = array.length().filter(|_| array.element() == Some(Element::Reference)).unwrap_or(0);
    // SAFETY: an array of references has that many aligned slots there.
    unsafe {
        std::slice::from_raw_parts(
            array.address().wrapping_add(Element::Reference.elements_offset()).cast(),
            length,
        )
    }
}
