//! Built-ins for child processes.

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::files::answer;
use super::{Call, Outcome, give};
use crate::runtime::Status;
use crate::runtime::os::{self, Errno};

/// The guest's children that have not been waited for. It can signal no other process, and the system gives none
/// of these ids to another.
#[derive(Default)]
struct Children(FxHashSet<i64>);

fn children<'c>(call: &'c Call) -> &'c Mutex<Children> {
    call.thread.state().extensions.get()
}

pub(super) fn start(call: &mut Call) -> Outcome {
    let (command, environment, directory) =
        (call.text(0)?.to_string(), call.text(1)?.to_string(), call.text(2)?.to_string());
    let [input, output, error] = [3, 4, 5].map(|position| call.thread.state().files.get(call.int(position)));
    let start = || os::start_child(&command, &environment, &directory, [input?, output?, error?]);
    let id = answer(call.thread.block(Status::Running, start)?);
    children(call).lock().0.extend((id > 0).then_some(id));
    give(id)
}

pub(super) fn wait(call: &mut Call) -> Outcome {
    let id = call.long(0);
    if !children(call).lock().0.contains(&id) {
        return give(answer(Err(Errno::CHILD)) as i32);
    }
    let ended = call.thread.block(Status::Running, || os::await_child(id))?;
    children(call).lock().0.remove(&id);
    give(answer(ended.and_then(|()| os::reap_child(id))) as i32)
}

pub(super) fn stop(call: &mut Call) -> Outcome {
    let children = children(call).lock();
    if children.0.contains(&call.long(0)) {
        os::stop_child(call.long(0), call.boolean(1));
    }
    give(())
}
