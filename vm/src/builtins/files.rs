//! Built-ins for files and paths.

use super::{Call, Outcome, give};
use crate::runtime::os::{self, File};
use crate::runtime::{Resource, Status, Throw};

/// A number, or a negated `errno`.
pub(super) fn answer(result: os::Result<u64>) -> i64 {
    result.map_or_else(|errno| (-errno.raw_os_error()).into(), |value| value as i64)
}

pub(super) fn give_int(result: os::Result<usize>) -> Outcome {
    give(answer(result.map(|value| value as u64)) as i32)
}

/// Gives a guest the number of a descriptor. Every one that it opens, of any kind, comes through here.
pub(super) fn adopt(call: &Call, file: File) -> usize {
    let resource = if file.kind() == os::Kind::Socket { Resource::Socket } else { Resource::File };
    let number = call.thread.state().files.add(file);
    call.thread.note_opened(resource, number as u64);
    number
}

/// Works on the file whose number is the first argument.
pub(super) fn with_file<R>(
    call: &mut Call,
    work: impl FnOnce(&File) -> os::Result<R>,
) -> Result<os::Result<R>, Throw> {
    let file = call.thread.state().files.get(call.int(0));
    call.thread.block(Status::Running, || work(&file?))
}

/// Works on the path that is the first argument.
fn with_path<R>(call: &mut Call, work: impl FnOnce(&str) -> R) -> Result<R, Throw> {
    let path = call.text(0)?.to_string();
    call.thread.block(Status::Running, || work(&path))
}

pub(super) fn measure(call: &mut Call, work: impl FnOnce(&File) -> os::Result<u64>) -> Outcome {
    give(answer(with_file(call, work)?))
}

pub(super) fn change(call: &mut Call, work: impl FnOnce(&File) -> os::Result<()>) -> Outcome {
    give_int(with_file(call, work)?.map(|()| 0))
}

/// `work` also gets the second argument.
pub(super) fn change_path<T>(call: &mut Call, second: T, work: fn(&str, T) -> os::Result<()>) -> Outcome {
    give_int(with_path(call, |path| work(path, second))?.map(|()| 0))
}

pub(super) fn describe_path(call: &mut Call, work: fn(&str) -> Option<String>) -> Outcome {
    let text = with_path(call, work)?;
    call.give_optional_string(text.as_deref())
}

pub(super) fn open(call: &mut Call) -> Outcome {
    let flags = call.int(1);
    let file = with_path(call, |path| File::open(path, flags))?;
    give_int(file.map(|file| adopt(call, file)))
}

pub(super) fn close(call: &mut Call) -> Outcome {
    // In this order, since the number may be given out again at once.
    call.thread.state().origins.close(Resource::File, call.int(0) as u64);
    let file = call.thread.state().files.remove(call.int(0));
    give_int(call.thread.block(Status::Running, || file.inspect(File::end_waits).map(|_| 0))?)
}

pub(super) fn wait(call: &mut Call) -> Outcome {
    let (events, millis) = (call.int(1) as i16, call.int(2));
    give_int(with_file(call, |file| file.wait(events, millis))?.map(|found| found as u16 as usize))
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
    let status = with_path(call, |path| os::status(path, follow_links))?;
    if let Ok(values) = status {
        let (values, array) = (values.map(i64::to_ne_bytes), call.data(2)?);
        let values =
            values[..if array.len() < size_of_val(&values) { 6 } else { values.len() }].as_flattened();
        if array.len() < values.len() {
            return Err(Throw::illegal_argument("a path's status needs six elements"));
        }
        array.part(0..values.len()).write(values);
    }
    give_int(status.map(|_| 0))
}

pub(super) fn rename(call: &mut Call) -> Outcome {
    let target = call.text(1)?.to_string();
    change_path(call, target.as_str(), os::rename)
}

pub(super) fn link(call: &mut Call) -> Outcome {
    let target = call.text(1)?.to_string();
    change_path(call, target.as_str(), if call.boolean(2) { os::link_symbolically } else { os::link })
}

pub(super) fn space(call: &mut Call) -> Outcome {
    let kind = call.int(1);
    give(answer(with_path(call, |path| os::space(path, kind))?))
}

pub(super) fn open_directory(call: &mut Call) -> Outcome {
    let file = with_path(call, File::open_directory)?;
    give_int(file.map(|file| adopt(call, file)))
}

pub(super) fn duplicate(call: &mut Call) -> Outcome {
    give_int(call.thread.state().files.get(call.int(0)).map(|file| adopt(call, file.duplicate())))
}

pub(super) fn pipe(call: &mut Call) -> Outcome {
    let add = |file| adopt(call, file) as u64;
    give(answer(File::pipe().map(|[reader, writer]| add(reader) | add(writer) << 32)))
}

pub(super) fn lock(call: &mut Call) -> Outcome {
    let (start, size, mode) = (call.long(1), call.long(2), call.int(3));
    give_int(with_file(call, |file| file.try_lock(start, size, mode))?.map(usize::from))
}
