//! Lazy class initialisation, by Java's rules.

use std::sync::atomic::Ordering::Acquire;

use bytecode::{ClassId, CoreClass};
use gc::raw::Ref;

use super::exception::wrap_pending;
use super::signal::Status;
use super::tables::initialization::{Initialization, Unfinished};
use super::thread::Thread;
use super::throw::Throw;

/// How deeply initialisers may need each other. Unlike interpreted calls, each takes native stack.
const NESTING_LIMIT: u32 = 512;

/// Returns when the class is initialised, or at once if this very thread is initialising it.
pub(crate) fn initialize(thread: &mut Thread, class: ClassId) -> Result<(), Throw> {
    let state = thread.state();
    let mut claimed = Vec::new();
    let mut outcome = Ok(());
    for class in state.program.module.ancestors(class) {
        match claim(thread, class) {
            Ok(true) => claimed.push(class),
            ended => {
                outcome = ended.map(drop);
                break;
            }
        }
    }
    for &class in claimed.iter().rev() {
        outcome = outcome.and_then(|()| run_initializer(thread, class));
        state.initialization.finish(class, outcome.is_ok());
        state.threads.nudge(&state.initialization.waiters);
    }
    outcome
}

/// Whether it falls to this thread to initialise the class. Waits while another is doing so.
fn claim(thread: &mut Thread, class: ClassId) -> Result<bool, Throw> {
    let state = thread.state();
    let Initialization { unfinished, waiters, .. } = &state.initialization;
    loop {
        let mut classes = unfinished.lock();
        if state.initialization.done(class).load(Acquire) != 0 {
            return Ok(false);
        }
        match classes.get(&class).copied() {
            None => {
                classes.insert(class, Unfinished::Running(thread.id()));
                return Ok(true);
            }
            Some(Unfinished::Running(owner)) if owner == thread.id() => return Ok(false),
            Some(Unfinished::Failed) => {
                let message =
                    format!("Could not initialize class {}", state.program.module.class(class).name);
                return Err(Throw::new(CoreClass::NoClassDefFoundError, message));
            }
            running => {
                drop(classes);
                thread.await_change(Status::Running, waiters, || {
                    unfinished.lock().get(&class).copied() != running
                })?;
            }
        }
    }
}

fn run_initializer(thread: &mut Thread, class: ClassId) -> Result<(), Throw> {
    let Some(initializer) = thread.state().program.initializer_of(class) else { return Ok(()) };
    if thread.running_initializers >= NESTING_LIMIT {
        return Err(Throw::stack_overflow());
    }
    thread.running_initializers += 1;
    // SAFETY: an initialiser takes no argument.
    let outcome = unsafe { thread.call(initializer, Ref::NULL) };
    thread.running_initializers -= 1;
    match outcome {
        Err(Throw::Pending) if !thread.pending_exception().is_a(CoreClass::Error) => {
            Err(wrap_pending(thread, CoreClass::ExceptionInInitializerError))
        }
        outcome => outcome,
    }
}
