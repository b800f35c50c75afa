//! Built-ins that read and write files. Bytes are staged outside the heap, which moves while a call waits.

use std::cell::Cell;
use std::ops::Range;

use bytecode::CoreClass;
use nmt::Tag;

use super::call::checked_range;
use super::files::give_int;
use super::{Call, Outcome, memory};
use crate::runtime::faults::guarded;
#[cfg(target_os = "linux")]
use crate::runtime::os::sockets::{Socket, Transfer};
use crate::runtime::os::{self, File, READABLE};
use crate::runtime::{Data, State, Status, Throw, budget};

/// The most that is staged at once.
const CHUNK: usize = 64 << 10;
/// The most when memory is short.
const SMALL_CHUNK: usize = 4 << 10;

/// Finds a call's bytes, which must be done again after each wait.
type Place = for<'c> fn(&'c Call) -> Result<Data<'c>, Throw>;

/// A range of an array, in the arguments after the file's number.
fn in_array<'c>(call: &'c Call) -> Result<Data<'c>, Throw> {
    let (array, class) = (call.data(1)?, CoreClass::ArrayIndexOutOfBoundsException);
    Ok(array.part(checked_range(call.int(2).into(), call.int(3).into(), array.len(), class)?))
}

/// The same for an array or a buffer.
pub(super) fn in_memory<'c>(call: &'c Call) -> Result<Data<'c>, Throw> {
    memory::range(call, 1, call.int(3).into())
}

/// Lends out this thread's stage, which is as large as its largest transfer, up to a chunk.
fn with_stage<R>(state: &State, size: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    thread_local!(static STAGE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
    let (mut stage, mut size) = (STAGE.take(), size.min(CHUNK));
    if stage.len() < size {
        let leave = budget::try_ask(state, size.next_power_of_two());
        size = if leave.is_some() { size } else { size.min(stage.len().max(SMALL_CHUNK)) };
        stage = Tag::INTERNAL.scope(|| vec![0; size.next_power_of_two()]);
        // SAFETY: the stage has that many bytes.
        leave.into_iter().for_each(|mut leave| unsafe { leave.touch(stage.as_mut_ptr(), stage.len()) });
    }
    let result = work(&mut stage[..size]);
    STAGE.set(stage);
    result
}

/// Has `step` move a chunk at a time, until it falls short. Gives how many bytes were moved, and fails only if none.
fn in_chunks(
    call: &mut Call,
    size: usize,
    mut step: impl FnMut(&mut Call, &File, Range<usize>, &mut [u8]) -> Result<os::Result<usize>, Throw>,
) -> Result<os::Result<usize>, Throw> {
    let file = match call.thread.state().files.get(call.int(0)) {
        Ok(file) => file,
        Err(errno) => return Ok(Err(errno)),
    };
    with_stage(call.thread.state(), size, |stage| {
        let mut done = 0;
        loop {
            let wanted = stage.len().min(size - done);
            match step(call, &file, done..done + wanted, &mut stage[..wanted])? {
                Ok(count) if count == wanted && done + count < size => done += count,
                Ok(count) => return Ok(Ok(done + count)),
                Err(errno) => return Ok((done > 0).then_some(done).ok_or(errno)),
            }
        }
    })
}

/// `read` gets the number of bytes before its own.
fn read_with(
    call: &mut Call,
    place: Place,
    read: impl Fn(&File, &mut [u8], usize) -> os::Result<usize>,
) -> Result<os::Result<usize>, Throw> {
    in_chunks(call, place(call)?.len(), |call, file, Range { start, .. }, stage| {
        let count = call.thread.block(Status::Running, || read(file, stage, start))?;
        if let Ok(count) = count {
            let target = place(call)?.part(start..start + count);
            // SAFETY: the two are equally long, and the work owns nothing.
            unsafe { guarded(|| target.write(&stage[..count])) }?;
        }
        Ok(count)
    })
}

fn write_with(
    call: &mut Call,
    place: Place,
    mut write: impl FnMut(&File, &[u8], usize) -> os::Result<usize>,
) -> Result<os::Result<usize>, Throw> {
    in_chunks(call, place(call)?.len(), |call, file, range, stage| {
        let source = place(call)?.part(range.clone());
        // SAFETY: the two are equally long, and the work owns nothing.
        unsafe { guarded(|| source.read(stage)) }?;
        call.thread.block(Status::Running, || write(file, stage, range.start))
    })
}

/// Gives 0 only if every chunk was written.
fn write_whole(call: &mut Call, write: impl Fn(&File, &[u8], usize) -> os::Result<()>) -> Outcome {
    let mut last = Ok(0);
    let written = write_with(call, in_array, |file, bytes, done| {
        last = write(file, bytes, done).map(|()| bytes.len());
        last
    })?;
    give_int(written.and(last).map(|_| 0))
}

/// A socket never waits, and so needs no stage. `None` for any other file.
#[cfg(target_os = "linux")]
fn unstaged(call: &Call, work: Transfer) -> Result<Option<os::Result<usize>>, Throw> {
    let Ok(socket) = call.thread.state().files.get(call.int(0)).and_then(Socket::of) else { return Ok(None) };
    Ok(Some(work(&socket, in_memory(call)?, false, Data::default())))
}

pub(super) fn read(call: &mut Call) -> Outcome {
    give_int(read_with(call, in_array, |file, bytes, done| match done {
        0 => file.when_ready(READABLE, || file.read_some(bytes)),
        _ => file.read_some(bytes),
    })?)
}

pub(super) fn read_some(call: &mut Call) -> Outcome {
    #[cfg(target_os = "linux")]
    if let Some(moved) = unstaged(call, Socket::receive)? {
        return give_int(moved);
    }
    give_int(read_with(call, in_memory, |file, bytes, _| file.read_some(bytes))?)
}

pub(super) fn read_at(call: &mut Call) -> Outcome {
    let (position, size) = (call.long(4), in_array(call)?.len());
    let read = read_with(call, in_array, |file, bytes, done| {
        file.read_exact_at(bytes, position.wrapping_add(done as i64)).map(|()| bytes.len())
    })?;
    give_int(read.and_then(|count| (count == size).then_some(0).ok_or(os::Errno::IO)))
}

pub(super) fn write(call: &mut Call) -> Outcome {
    write_whole(call, |file, bytes, _| file.write_all(bytes))
}

pub(super) fn write_some(call: &mut Call) -> Outcome {
    #[cfg(target_os = "linux")]
    if let Some(moved) = unstaged(call, Socket::send)? {
        return give_int(moved);
    }
    give_int(write_with(call, in_memory, |file, bytes, _| file.write_some(bytes))?)
}

pub(super) fn write_at(call: &mut Call) -> Outcome {
    let position = call.long(4);
    write_whole(call, |file, bytes, done| file.write_all_at(bytes, position.wrapping_add(done as i64)))
}

pub(super) fn print(call: &mut Call) -> Outcome {
    let (length, newline) = (call.text(1)?.len(), call.boolean(2));
    let file = call.thread.state().files.get(call.int(0));
    // A unit takes at most three bytes, and a character four.
    with_stage(call.thread.state(), 3 * length + 4, |stage| {
        let mut next = 0;
        loop {
            let (text, mut size) = (call.text(1)?, 0);
            let mut characters = char::decode_utf16((next..length).map(|index| text.unit(index)));
            while size + 4 < stage.len()
                && let Some(character) = characters.next().map(|decoded| decoded.unwrap_or('?'))
            {
                size += character.encode_utf8(&mut stage[size..]).len();
                next += character.len_utf16();
            }
            if newline && next == length {
                stage[size] = b'\n';
                size += 1;
            }
            let write = || file.as_ref().map_err(|errno| *errno)?.write_all(&stage[..size]);
            let written = call.thread.block(Status::Running, write)?;
            if next == length || written.is_err() {
                return give_int(written.map(|()| 0));
            }
        }
    })
}
