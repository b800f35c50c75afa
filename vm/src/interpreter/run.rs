//! The interpreter's loop: slow paths, unwinding, and handing a frame over to compiled code.

use std::num::NonZeroU32;
use std::ptr::NonNull;

use super::cell::{Cell, Resume, Step};
use super::emit::cells_of;
use crate::ir::{Slot, Span, Unit};
use crate::runtime::code::Entry;
use crate::runtime::exception::raise;
use crate::runtime::{Ending, Frame, Ip, Link, Position, Thread, Throw};

/// Each entry into a compiled loop counts as this many calls of its method, so that the method follows.
const LOOP_ENTRY_WEIGHT: u32 = 10;

/// What the outermost frame of a segment returns to.
#[derive(Clone, Copy)]
struct Finish;

impl Step for Finish {
    unsafe fn slow(&self, _: &mut Thread) -> Result<Resume, Throw> {
        Ok(Resume::Finished)
    }
}

pub(super) fn finish() -> Ip {
    static FINISH: Cell<Finish> = Cell::new(Finish);
    Ip::new(NonNull::from_ref(&FINISH).cast())
}

/// Runs a unit in a new segment of frames.
///
/// # Safety
/// The thread's `arguments` hold current values of the unit's argument types.
pub(crate) unsafe fn interpret(thread: &mut Thread, entry: &Entry) -> Result<u64, Throw> {
    let (link, base) = (Link { distance: 1 + Frame::HEADER, result: Slot(0) }, thread.free_stack());
    let frame = base.above(link.distance);
    let allowance = entry.unit.stack_allowance();
    let (stack_limit, native_limit) = thread.last_stack_limits();
    let has_room = frame.as_ptr().addr() < stack_limit + allowance
        && (&raw const frame).addr() + allowance >= native_limit;
    let cells = if has_room {
        cells_of(thread.state(), entry).map_err(Throw::from)
    } else {
        Err(Throw::stack_overflow())
    };
    let cells = match cells {
        Ok(cells) => cells,
        Err(throw) => return raise(thread, throw).and(Err(Throw::Pending)),
    };
    thread.roots_mut().suspend(false);
    // SAFETY: the frame lies above all that is in use on this thread's stack, and below the limit and
    // its allowance, beyond which there is room for any frame.
    unsafe {
        frame.set_return(finish());
        frame.set_link(link);
        begin(thread, entry, Position { ip: cells, frame });
    }
    let outcome = run(thread);
    thread.roots_mut().resume();
    // SAFETY: the link named this slot, which lies on the stack, for the result.
    outcome.map(|()| unsafe { base.get(link.result) })
}

/// # Safety
/// The position is the start of the entry's cells, with a frame that is free for them.
unsafe fn begin(thread: &mut Thread, entry: &Entry, position: Position) {
    for slot in 0..entry.arity {
        // SAFETY: the frame is on this thread's stack, and has a slot for each argument.
        unsafe { position.frame.set(Slot(slot), thread.arguments[usize::from(slot)]) };
    }
    thread.roots_mut().top = Some(position);
}

fn run(thread: &mut Thread) -> Result<(), Throw> {
    let (heap, state) = (thread.mutator.base(), thread.state());
    loop {
        let Position { ip, frame } = thread.position();
        // SAFETY: the position is a cell with its own frame, and a routine returns only its own step's
        // slow path, having saved that step's position.
        let outcome = unsafe {
            let Some(slow_path) = (ip.cell::<()>().routine)(ip, frame, thread, heap) else { continue };
            slow_path(thread)
        };
        let thrown = match outcome {
            _ if state.threads.is_halted() => return Err(Throw::Halt),
            Ok(Resume::Next | Resume::Retry) => continue,
            Ok(Resume::Finished) => return Ok(()),
            // SAFETY: the entry is in this runtime's code cache.
            Ok(Resume::Translate(entry)) => cells_of(state, unsafe { entry.get() }).err().map(Throw::from),
            Ok(Resume::HandOver(entry, code)) => {
                // SAFETY: the entry is in this runtime's code cache, and its step has put its arguments in place.
                if unsafe { hand_over(thread, entry.get(), code) }.is_err() {
                    unwind(thread, 1)?;
                }
                continue;
            }
            Err(throw) => Some(throw),
        };
        if let Some(throw) = thrown {
            raise(thread, throw)?;
            unwind(thread, 0)?;
        }
    }
}

/// Lets machine code do the top frame's work. If that fails, an exception is pending or the program has
/// ended, and the frame must be dropped before the next safepoint: collections have passed it over.
///
/// # Safety
/// The thread's `arguments` hold current values of the unit's argument types, and `code` is the unit's.
unsafe fn hand_over(thread: &mut Thread, entry: &Entry, code: NonZeroU32) -> Result<(), Throw> {
    let (state, frame) = (thread.state(), thread.position().frame);
    let compiler = thread.vm().back_ends.compiler.as_ref().expect("only the compiler makes machine code");
    thread.roots_mut().suspend(true);
    // SAFETY: the code belongs to the unit whose arguments are in place, and the top segment is empty.
    let outcome = unsafe { compiler.run(thread, code) }.and_then(|ending| {
        if let Ending::Left { rest, .. } = ending {
            cells_of(state, rest)?;
        }
        Ok(ending)
    });
    let outcome = outcome.or_else(|throw| raise(thread, throw).and(Err(Throw::Pending)));
    thread.roots_mut().resume();
    match outcome? {
        Ending::Left { rest, is_surprise } => {
            let ip = rest.cells().expect("they have just been made");
            // SAFETY: the vacated frame is free, and the loop has left the arguments of its rest in the thread.
            unsafe { begin(thread, rest, Position { ip, frame }) };
            if is_surprise {
                entry.note_surprise();
            }
        }
        // SAFETY: the call that made the frame linked it to a slot of its caller, which is still live.
        Ending::Returned(bits) => unsafe {
            let (caller, result) = frame.caller();
            caller.frame.set(result, bits);
            thread.roots_mut().top = Some(caller);
        },
    }
    if let Unit { method, span: Span::Loop(_) } = entry.unit {
        state.entry_of(method).count_down(LOOP_ENTRY_WEIGHT);
    }
    Ok(())
}

/// Moves to the nearest landing in the top segment, after `skipped` frames. If there is none, the
/// exception stays pending for whoever began the segment.
fn unwind(thread: &mut Thread, skipped: usize) -> Result<(), Throw> {
    if thread.state().threads.is_halted() {
        return Err(Throw::Halt);
    }
    let translations = thread.state().code.translations();
    let catcher =
        thread.roots().innermost_frames(&translations).skip(skipped).find(|it| it.site.landing != 0);
    let landing =
        catcher.map(|it| Position { ip: it.translation.start.offset(it.site.landing as i32), ..it.position });
    drop(translations);
    if landing.is_none() {
        thread.announce_unwinding(thread.roots().floor());
    }
    thread.roots_mut().top = Some(landing.ok_or(Throw::Pending)?);
    Ok(())
}
