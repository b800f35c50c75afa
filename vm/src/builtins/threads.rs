//! Built-ins for threads, sleeping and monitors.

use std::sync::Arc;

use gc::Bytes;
use gc::raw::Ref;
use nmt::Tag;

use super::{Call, Outcome, give};
use crate::runtime::life::ThreadPlan;
use crate::runtime::stack_growth::{ask_for_pause, ask_for_thread};
use crate::runtime::{Deadline, Flags, Object, Record, Status, ThreadId, carriers, exception, life, monitor};

/// The live thread that the first argument names.
fn named(call: &Call) -> Option<Arc<Record>> {
    match ThreadId(call.long(0) as u64) {
        id if id == call.thread.id() => Some(call.thread.record().clone()),
        id => call.thread.state().threads.find(id),
    }
}

fn name(call: &Call) -> String {
    Tag::THREAD.scope(|| call.text(1).unwrap_or_default().to_string())
}

pub(super) fn start(call: &mut Call) -> Outcome {
    let stack_size = usize::try_from(call.long(3)).ok().filter(|&size| size > 0).map(Bytes);
    let leave = ask_for_thread(call.thread)?;
    let plan = ThreadPlan { name: name(call), is_daemon: call.boolean(2), stack_size, leave };
    // SAFETY: the argument is current.
    give(unsafe { life::start_thread(call.thread, plan, call.object(0)?.reference()) }?.0 as i64)
}

pub(super) fn start_virtual(call: &mut Call) -> Outcome {
    carriers::ask_for_virtual_thread(call.thread)?;
    // SAFETY: the argument is current.
    give(
        unsafe { carriers::start_virtual_thread(call.thread, name(call), call.object(0)?.reference()) }?.0
            as i64,
    )
}

pub(super) fn join(call: &mut Call) -> Outcome {
    let (threads, id) = (&call.thread.state().threads, ThreadId(call.long(0) as u64));
    give(call.thread.await_change(Status::Waiting, &threads.ended, || threads.find(id).is_none())?)
}

pub(super) fn rename(call: &mut Call) -> Outcome {
    named(call).inspect(|record| record.rename(name(call)));
    give(())
}

pub(super) fn state(call: &mut Call) -> Outcome {
    give(named(call).map_or(Status::Ended, |record| record.status()) as i32)
}

pub(super) fn backtrace(call: &mut Call) -> Outcome {
    named(call).map_or(give(Ref::NULL), |record| give(exception::new_backtrace_of(call.thread, &record)?))
}

pub(super) fn set_local(call: &mut Call) -> Outcome {
    call.thread.roots_mut().local = call.optional(0).map_or(Ref::NULL, Object::reference);
    give(())
}

pub(super) fn offer_processor(call: &mut Call) -> Outcome {
    ask_for_pause(call.thread)?;
    give(call.thread.offer_processor()?)
}

pub(super) fn sleep(call: &mut Call) -> Outcome {
    ask_for_pause(call.thread)?;
    let deadline = Deadline::after_nanos(call.long(0).max(0));
    call.thread.await_signal(Status::TimedWaiting, deadline, |flags| flags.interrupted).and(give(()))
}

pub(super) fn park(call: &mut Call) -> Outcome {
    ask_for_pause(call.thread)?;
    let deadline = Deadline::after_nanos(call.long(0));
    let take = |flags: &mut Flags| std::mem::take(&mut flags.permit) || flags.interrupted;
    call.thread.roots_mut().is_parked = true;
    let outcome = call.thread.await_signal(deadline.status(), deadline, take);
    call.thread.roots_mut().is_parked = false;
    outcome.and(give(()))
}

pub(super) fn signal(call: &mut Call, set: fn(&mut Flags)) -> Outcome {
    named(call).inspect(|record| call.thread.state().threads.signal(record, set));
    give(())
}

pub(super) fn is_interrupted(call: &mut Call) -> Outcome {
    give(named(call).is_some_and(|record| record.signal.with(|flags| flags.interrupted)))
}

pub(super) fn clear_interrupt(call: &mut Call) -> Outcome {
    give(call.thread.record().signal.with(|flags| std::mem::take(&mut flags.interrupted)))
}

pub(super) fn wait(call: &mut Call) -> Outcome {
    ask_for_pause(call.thread)?;
    let (object, deadline) = (call.object(0)?.reference(), Deadline::after_nanos(call.long(1)));
    give(monitor::wait(call.thread, object, deadline)?)
}

pub(super) fn notify(call: &mut Call, count: usize) -> Outcome {
    let object = call.object(0)?.reference();
    give(monitor::notify(call.thread, object, count)?)
}
