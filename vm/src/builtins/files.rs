//! Built-ins for files and paths. Bytes are staged outside the heap, which moves while a call waits.

use super::call::checked_range;
use super::{Call, Outcome, give};
use crate::exception::Throw;
use crate::host::{self, File};
use crate::object::{Data, Text};
use crate::thread::Status;
use bytecode::CoreClass;

/// A number, or a negated `errno`.
fn answer(result: host::Result<u64>) -> i64 {
    result.map_or_else(|errno| (-errno.raw_os_error()).into(), |value| value as i64)
}

fn give_int(result: host::Result<usize>) -> Outcome {
    give(answer(result.map(|value| value as u64)) as i32)
}

/// Works on the file whose number is the first argument.
fn with_file<R>(
    call: &mut Call,
    work: impl FnOnce(&File) -> host::Result<R>,
) -> Result<host::Result<R>, Throw> {
    let file = call.thread.state().files.get(call.int(0));
    call.thread.block(Status::Running, || work(&file?))
}

/// Works on the path that is the first argument.
fn with_path<R>(call: &mut Call, work: impl FnOnce(&str) -> R) -> Result<R, Throw> {
    let path = call.text(0)?.to_string();
    call.thread.block(Status::Running, || work(&path))
}

pub(super) fn measure(call: &mut Call, work: impl FnOnce(&File) -> host::Result<u64>) -> Outcome {
    give(answer(with_file(call, work)?))
}

pub(super) fn change(call: &mut Call, work: impl FnOnce(&File) -> host::Result<()>) -> Outcome {
    give_int(with_file(call, work)?.map(|()| 0))
}

/// `work` also gets the second argument.
pub(super) fn change_path<T>(call: &mut Call, second: T, work: fn(&str, T) -> host::Result<()>) -> Outcome {
    give_int(with_path(call, |path| work(path, second))?.map(|()| 0))
}

pub(super) fn describe_path(call: &mut Call, work: fn(&str) -> Option<String>) -> Outcome {
    let text = with_path(call, work)?;
    call.give_optional_string(text.as_deref())
}

pub(super) fn open(call: &mut Call) -> Outcome {
    let flags = call.int(1);
    let file = with_path(call, |path| File::open(path, flags))?;
    give_int(file.map(|file| call.thread.state().files.add(file)))
}

pub(super) fn close(call: &mut Call) -> Outcome {
    let file = call.thread.state().files.remove(call.int(0));
    give_int(call.thread.block(Status::Running, || file.map(|_| 0))?)
}

/// The range that the arguments after the file's number give.
fn bytes<'c>(call: &'c Call) -> Result<Data<'c>, Throw> {
    let (array, class) = (call.data(1)?, CoreClass::ArrayIndexOutOfBoundsException);
    Ok(array.part(checked_range(call.int(2).into(), call.int(3).into(), array.len(), class)?))
}

pub(super) fn read(call: &mut Call) -> Outcome {
    let most = bytes(call)?.len();
    let read = with_file(call, |file| file.read(most))?;
    let target = bytes(call)?;
    give_int(read.inspect(|read| target.part(0..read.len()).write(read)).map(|read| read.len()))
}

pub(super) fn write(call: &mut Call) -> Outcome {
    let bytes = bytes(call)?.to_vec();
    change(call, |file| file.write_all(&bytes))
}

pub(super) fn print(call: &mut Call) -> Outcome {
    let bytes = encode(call.text(1)?, call.boolean(2));
    change(call, |file| file.write_all(&bytes))
}

fn encode(text: Text, newline: bool) -> Vec<u8> {
    let mut encoded = String::with_capacity(text.len() + 1);
    encoded.extend(char::decode_utf16(text.units()).map(|decoded| decoded.unwrap_or('?')));
    encoded.extend(newline.then_some('\n'));
    encoded.into()
}

pub(super) fn seek(call: &mut Call) -> Outcome {
    let (offset, is_relative) = (call.long(1), call.int(2) != 0);
    measure(call, |file| file.seek(offset, is_relative))
}

pub(super) fn resize(call: &mut Call) -> Outcome {
    let size = call.long(1);
    change(call, |file| file.resize(size))
}

pub(super) fn status(call: &mut Call) -> Outcome {
    let follow_links = call.boolean(1);
    let status = with_path(call, |path| host::status(path, follow_links))?;
    if let Ok(values) = status {
        let (values, array) = (values.map(i64::to_ne_bytes), call.data(2)?);
        let values = values.as_flattened();
        if array.len() < values.len() {
            return Err(Throw::illegal_argument("a path's status needs six elements"));
        }
        array.part(0..values.len()).write(values);
    }
    give_int(status.map(|_| 0))
}

pub(super) fn rename(call: &mut Call) -> Outcome {
    let target = call.text(1)?.to_string();
    change_path(call, target.as_str(), host::rename)
}
