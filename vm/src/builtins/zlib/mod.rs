//! Built-ins for zlib. Its memory is under the tag Zlib, with the guest's line as the site.

mod stream;

use std::sync::Arc;

use bytecode::CoreClass;
use nmt::Tag;
use parking_lot::Mutex;
use stream::{Direction, Progress, Step, Stream};

use super::call::checked_range;
use super::{Call, Outcome, give};
use crate::runtime::budget::{self, Purpose};
use crate::runtime::{Data, Resource, Throw};

/// The most that one call reads and writes, which bounds how long it can delay a safepoint.
const MOST_AT_ONCE: usize = 1 << 16;
const NO_MEMORY: i32 = -4;

/// A guest's streams by number, and the numbers that are free.
#[derive(Default)]
struct Streams {
    open: Vec<Option<Arc<Mutex<Stream>>>>,
    free: Vec<usize>,
}

fn table<'c>(call: &'c Call) -> &'c Mutex<Streams> {
    call.thread.state().extensions.get()
}

fn accounted<T>(call: &Call, work: impl FnOnce() -> T) -> T {
    call.thread.guest_frame().scope(|| Tag::named("Zlib").scope(work))
}

fn stream(call: &Call) -> Result<Arc<Mutex<Stream>>, Throw> {
    let stream = table(call).lock().open.get(call.int(0) as usize).and_then(Option::clone);
    stream.ok_or_else(|| Throw::illegal_argument(format!("no zlib stream has the number {}", call.int(0))))
}

/// The array at a position, cut to the start and count that follow it.
fn range<'c>(call: &'c Call, position: usize) -> Result<Data<'c>, Throw> {
    let (array, class) = (call.data(position)?, CoreClass::ArrayIndexOutOfBoundsException);
    Ok(array.part(checked_range(
        call.int(position + 1).into(),
        call.int(position + 2).into(),
        array.len(),
        class,
    )?))
}

fn open(call: &mut Call, direction: Direction, is_raw: bool) -> Outcome {
    let leave = budget::ask(call.thread, Purpose::Zlib, direction.memory())?;
    let held = call.thread.state().budget.as_ref().map(|it| it.hold(Purpose::Zlib, direction.memory()));
    match accounted(call, || Stream::new(direction, is_raw, leave, held)) {
        Ok(stream) => {
            let Streams { open, free } = &mut *table(call).lock();
            let number = free.pop().unwrap_or(open.len());
            open.resize(open.len().max(number + 1), None);
            open[number] = Some(Arc::new(Mutex::new(stream)));
            call.thread.note_opened(Resource::Zlib, number as u64);
            give(number as i32)
        }
        Err(NO_MEMORY) => Err(Throw::out_of_memory("Unable to allocate a zlib stream".to_owned())),
        Err(status) => give(status),
    }
}

pub(super) fn open_inflater(call: &mut Call) -> Outcome {
    open(call, Direction::Inflate, call.boolean(0))
}

pub(super) fn open_deflater(call: &mut Call) -> Outcome {
    open(call, Direction::Deflate { level: call.int(0), strategy: call.int(1) }, call.boolean(2))
}

pub(super) fn run(call: &mut Call) -> Outcome {
    let (stream, input, output) = (stream(call)?, range(call, 1)?, range(call, 4)?);
    let input = input.part(0..input.len().min(MOST_AT_ONCE)).to_vec();
    let mut staged = vec![0; output.len().min(MOST_AT_ONCE)];
    let step = match call.int(8) {
        ..0 => Step::Process { flush: call.int(7) },
        parameters => Step::SetParameters { level: (parameters >> 8) - 1, strategy: parameters & 0xff },
    };
    let Progress { read, written, status } = accounted(call, || stream.lock().run(step, &input, &mut staged));
    if status == NO_MEMORY {
        return Err(Throw::out_of_memory("Unable to allocate zlib's window".to_owned()));
    }
    output.part(0..written).write(&staged[..written]);
    give(read as i64 | (written as i64) << 24 | i64::from(status as u8) << 48)
}

pub(super) fn dictionary(call: &mut Call) -> Outcome {
    let (stream, bytes) = (stream(call)?, range(call, 1)?.to_vec());
    give(accounted(call, || stream.lock().set_dictionary(&bytes)))
}

pub(super) fn adler(call: &mut Call) -> Outcome {
    give(stream(call)?.lock().adler())
}

pub(super) fn message(call: &mut Call) -> Outcome {
    let message = stream(call)?.lock().message();
    call.give_optional_string(message.as_deref())
}

pub(super) fn reset(call: &mut Call) -> Outcome {
    stream(call)?.lock().reset();
    give(())
}

pub(super) fn close(call: &mut Call) -> Outcome {
    let (Streams { open, free }, number) = (&mut *table(call).lock(), call.int(0) as usize);
    call.thread.state().origins.close(Resource::Zlib, number as u64);
    free.extend(open.get_mut(number).and_then(Option::take).map(|_| number));
    give(())
}
