//! How a [`Throw`] becomes an object with a stack trace, even when the heap is full.

use std::time::Instant;

use bytecode::{CoreClass, Type};
use gc::raw::Ref;

use super::allocation::{HEAP_FULL, allocate, new_data};
use super::object::Data;
use super::record::Record;
use super::roots::{Height, Roots};
use super::state::State;
use super::strings::new_string;
use super::thread::Thread;
use super::throw::Throw;
use crate::program::{MethodNumber, Program};

const BACKTRACE_LIMIT: usize = 1024;
const SPARE_COUNT: usize = 5;
/// The frames that a spare error has room for. A shorter backtrace ends at a method number of -1.
const SPARE_FRAMES: usize = 64;

/// Makes the exception pending, with a stack trace. Fails only if the program has ended.
pub(crate) fn raise(thread: &mut Thread, throw: Throw) -> Result<(), Throw> {
    match throw {
        Throw::Halt => return Err(Throw::Halt),
        Throw::Pending => {}
        Throw::HeapFull => return raise_heap_full(thread),
        Throw::Shortage(message) => return raise_shortage(thread, &message),
        Throw::New(new) => match new_throwable(thread, new.0, new.1.as_deref()) {
            Ok(exception) => {
                thread.roots_mut().exception = exception;
                if new.0 == CoreClass::NullPointerException {
                    record_null_site(thread);
                }
            }
            Err(_) => return raise_heap_full(thread),
        },
    }
    record_backtrace(thread);
    Ok(())
}

/// Gives the pending `NullPointerException` its method's number plus 1, above the position of its instruction.
fn record_null_site(thread: &Thread) {
    let (program, translations) = (&thread.state().program, thread.state().code.translations());
    if let Some(field) = program.layout.core.null_site
        && let Some(top) = thread.roots().innermost_frames(&translations).next()
        && let Some((method, _)) = top.site.source.chain(&top.translation.scopes).next()
    {
        let site =
            u64::from(program.number_of(method).0 + 1) << u16::BITS | u64::from(top.site.source.instruction);
        // SAFETY: its class has this field, which is a `long`.
        unsafe { thread.pending_exception().store::<u64>(field, site) };
    }
}

pub(crate) fn null_message(program: &Program, site: u64) -> Option<String> {
    let method = program.method_numbered(MethodNumber(((site >> u16::BITS) as u32).checked_sub(1)?))?;
    program.module.null_message(method, (site as u16).into(), |method| program.code(method))
}

/// Makes the pending exception the cause of a new one.
pub(crate) fn wrap_pending(thread: &mut Thread, class: CoreClass) -> Throw {
    if let Ok(wrapper) = new_throwable(thread, class, None) {
        let cause = std::mem::replace(&mut thread.roots_mut().exception, wrapper);
        // SAFETY: both are current throwables.
        unsafe { thread.store_reference(wrapper, thread.state().program.layout.core.cause, cause) };
    }
    Throw::Pending
}

fn new_throwable(thread: &mut Thread, class: CoreClass, message: Option<&str>) -> Result<Ref, Throw> {
    let program = &thread.state().program;
    let message = message.map_or(Ok(Ref::NULL), |message| new_string(thread, message))?;
    // SAFETY: both are current where they are used, and a throwable has this field.
    unsafe {
        let (exception, message) =
            thread.keeping(message, |thread| allocate(thread, program.core_type(class), None));
        exception
            .inspect(|&exception| thread.store_reference(exception, program.layout.core.message, message))
    }
}

/// Gives the pending exception a backtrace, if it has none and there is room.
fn record_backtrace(thread: &mut Thread) {
    let field = thread.state().program.layout.core.backtrace;
    // SAFETY: a throwable has this field, and the root is read after the allocation.
    unsafe {
        if thread.pending_exception().object_at(field).is_none()
            && let Ok(backtrace) = new_backtrace(thread)
        {
            thread.store_reference(thread.roots().exception, field, backtrace);
        }
    }
}

/// An `int[]` of method numbers and lines.
pub(crate) fn new_backtrace(thread: &mut Thread) -> Result<Ref, Throw> {
    let words = backtrace_words(thread.state(), thread.roots(), BACKTRACE_LIMIT);
    new_data(thread, Type::INT, words.len(), |_, data| data.write(words.as_flattened()))
}

/// The same for any thread.
pub(crate) fn new_backtrace_of(thread: &mut Thread, other: &Record) -> Result<Ref, Throw> {
    let state = thread.state();
    // SAFETY: the world is stopped, and nothing here collects.
    let words = thread
        .mutator
        .stop_the_world(|_| backtrace_words(state, unsafe { other.stopped_roots() }, BACKTRACE_LIMIT));
    new_data(thread, Type::INT, words.len(), |_, data| data.write(words.as_flattened()))
}

fn backtrace_words(state: &State, roots: &Roots, frame_limit: usize) -> Vec<[u8; 4]> {
    let translations = state.code.translations();
    let locations = roots.locations(&state.program, &translations).take(frame_limit);
    locations
        .flat_map(|(method, line)| [state.program.number_of(method).0, line].map(u32::to_ne_bytes))
        .collect()
}

/// The method numbers and lines in a backtrace. A program can put any array there.
pub(super) fn backtrace_pairs(data: Data) -> Vec<(u32, u32)> {
    let bytes = data.part(0..data.len().min(BACKTRACE_LIMIT * size_of::<[u32; 2]>())).to_vec();
    let pairs = bytes.as_chunks::<4>().0.as_chunks::<2>().0;
    pairs.iter().map(|&[method, line]| (u32::from_ne_bytes(method), u32::from_ne_bytes(line))).collect()
}

/// Must come before any guest code.
pub(crate) fn make_spare_errors(thread: &mut Thread) -> Result<(), Throw> {
    let state = thread.state();
    for index in 0..SPARE_COUNT {
        let error = new_throwable(thread, CoreClass::OutOfMemoryError, Some(HEAP_FULL))?;
        let length = if index == 0 { 0 } else { 2 * SPARE_FRAMES };
        // SAFETY: both are current where they are used, and a throwable has this field.
        unsafe {
            let (backtrace, error) =
                thread.keeping(error, |thread| new_data(thread, Type::INT, length, |_, _| ()));
            thread.store_reference(error, state.program.layout.core.backtrace, backtrace?);
            state.spare_errors.lock().push(error);
        }
    }
    Ok(())
}

/// Other threads may take the last of the heap first. The error then repeats the message of an earlier one.
#[cold]
fn raise_shortage(thread: &mut Thread, message: &str) -> Result<(), Throw> {
    let state = thread.state();
    let budget = state.budget.as_ref().expect("only a budget refuses");
    let (last_message, asker, began) = (&budget.last_message, thread.id().0, Instant::now());
    // A new error can take collections of its own, which thousands of virtual threads cannot each have.
    let is_in_crowd = thread.handover.is_some()
        && budget.futile.lock().is_some_and(|futile| futile.by != asker && futile.is_lull())
        && !last_message.lock().is_null();
    let message = if is_in_crowd { Err(Throw::HeapFull) } else { new_string(thread, message) };
    let fresh = message.and_then(|message| {
        *last_message.lock() = message;
        allocate(thread, state.program.core_type(CoreClass::OutOfMemoryError), None)
    });
    match fresh {
        Ok(error) => {
            thread.roots_mut().exception = error;
            record_backtrace(thread);
        }
        Err(_) if take_spare_error(thread) => {}
        Err(_) => take_last_error(thread)?,
    }
    // The time of those collections must not use up a lull, nor part one futile collection from the next.
    if let Some(futile) = budget.futile.lock().as_mut().filter(|_| !is_in_crowd) {
        futile.ended = Instant::now().min(futile.ended + began.elapsed());
    }
    let message = *last_message.lock();
    if !message.is_null() {
        // SAFETY: both are roots, and a throwable has this field.
        unsafe {
            thread.store_reference(thread.roots().exception, state.program.layout.core.message, message)
        };
    }
    Ok(())
}

fn raise_heap_full(thread: &mut Thread) -> Result<(), Throw> {
    if take_spare_error(thread) {
        return Ok(());
    }
    let Ok(fresh) = new_throwable(thread, CoreClass::OutOfMemoryError, Some(HEAP_FULL)) else {
        return take_last_error(thread);
    };
    thread.roots_mut().exception = fresh;
    record_backtrace(thread);
    Ok(())
}

fn take_last_error(thread: &mut Thread) -> Result<(), Throw> {
    thread.roots_mut().exception = thread.state().spare_errors.lock().first().copied().ok_or(Throw::Halt)?;
    Ok(())
}

/// Makes one pending, with a backtrace, if any is left.
fn take_spare_error(thread: &mut Thread) -> bool {
    let spares = &thread.state().spare_errors;
    let spare = Some(spares.lock()).filter(|spares| spares.len() > 1).and_then(|mut spares| spares.pop());
    if let Some(spare) = spare {
        thread.roots_mut().exception = spare;
        let mut words = backtrace_words(thread.state(), thread.roots(), SPARE_FRAMES);
        words.resize(2 * SPARE_FRAMES, (-1i32).to_ne_bytes());
        // SAFETY: a throwable has this field.
        let backtrace =
            unsafe { thread.pending_exception().object_at(thread.state().program.layout.core.backtrace) };
        backtrace.and_then(|array| array.data()).inspect(|data| data.write(words.as_flattened()));
    }
    spare.is_some()
}

/// Takes the pending exception, in the landing of a frame whose inlined calls from `ended` up are over.
pub(crate) fn catch(thread: &mut Thread, ended: Height) -> Result<Ref, Throw> {
    // A loop made of handlers need have no backward jump, so this is its safepoint.
    thread.safepoint()?;
    thread.announce_unwinding(ended);
    Ok(std::mem::take(&mut thread.roots_mut().exception))
}
