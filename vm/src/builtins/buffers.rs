//! Built-ins for native buffers.

use super::call::checked_range;
use super::memory::{load_word, size_at, store_word, word_width};
use super::{Call, Outcome, give};
use crate::runtime::{self, Data, Object, Throw};
use bytecode::CoreClass;

fn buffer<'c>(call: &'c Call) -> Result<Data<'c>, Throw> {
    call.optional(0).and_then(Object::buffer).ok_or_else(Throw::null)
}

/// `count` bytes of the buffer, from the offset that is the second argument.
fn part<'c>(call: &'c Call, count: i32) -> Result<Data<'c>, Throw> {
    let buffer = buffer(call)?;
    Ok(buffer.part(checked_range(
        call.long(1),
        count.into(),
        buffer.len(),
        CoreClass::IndexOutOfBoundsException,
    )?))
}

pub(super) fn allocate(call: &mut Call) -> Outcome {
    let size = size_at(call, 0)?;
    give(runtime::buffers::new_buffer(call.thread, size)?)
}

pub(super) fn free(call: &mut Call) -> Outcome {
    let object = call.object(0)?.reference();
    // SAFETY: the argument is current, and the verifier has seen that it is a buffer.
    unsafe { runtime::buffers::free_buffer(call.thread, object) };
    give(())
}

pub(super) fn address(call: &Call) -> Outcome {
    give(call.optional(0).and_then(Object::buffer_address).ok_or_else(Throw::null)?.0 as i64)
}

pub(super) fn size(call: &Call) -> Outcome {
    give(buffer(call)?.len() as i64)
}

pub(super) fn load(call: &Call) -> Outcome {
    give(load_word(part(call, word_width(call, 2)?)?))
}

pub(super) fn store(call: &Call) -> Outcome {
    store_word(part(call, word_width(call, 2)?)?, call.long(3));
    give(())
}

pub(super) fn transfer(call: &Call, copy: fn(Data, Data)) -> Outcome {
    let (array, count) = (call.data(2)?, call.int(4));
    let range = checked_range(
        call.int(3).into(),
        count.into(),
        array.len(),
        CoreClass::ArrayIndexOutOfBoundsException,
    )?;
    copy(part(call, count)?, array.part(range));
    give(())
}
