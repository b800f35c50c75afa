//! Lazy class initialisation, by Java's rules.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use gc::raw::Ref;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::exception::Throw;
use crate::program::Program;
use crate::thread::{Status, Thread, ThreadId};
use bytecode::{ClassId, CoreClass};

/// A moment, counted in classes that have finished initialising.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Epoch(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unfinished {
    Running(ThreadId),
    Failed,
}

pub(crate) struct Initialization {
    /// By class, the epoch at which it finished; zero until then.
    done: Box<[AtomicU32]>,
    epoch: AtomicU32,
    unfinished: Mutex<FxHashMap<ClassId, Unfinished>>,
    changed: Condvar,
}

impl Initialization {
    pub(crate) fn new(program: &Program) -> Initialization {
        let mut done: Box<[AtomicU32]> = program.module.class_ids().map(|_| AtomicU32::new(0)).collect();
        // Type ids put a superclass before its subclasses.
        for class in program.types.ids().map_while(|id| program.types.get(id).as_class()) {
            let inherited =
                program.module.class(class).superclass.map_or(1, |id| *done[id.index()].get_mut());
            *done[class.index()].get_mut() =
                if program.initializer_of(class).is_some() { 0 } else { inherited };
        }
        Initialization {
            done,
            epoch: AtomicU32::new(1),
            unfinished: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    pub(crate) fn epoch(&self) -> Epoch {
        Epoch(self.epoch.load(Acquire))
    }

    pub(crate) fn done(&self, class: ClassId) -> &AtomicU32 {
        &self.done[class.index()]
    }

    pub(crate) fn was_done_by(&self, class: ClassId, epoch: Epoch) -> bool {
        (1..=epoch.0).contains(&self.done(class).load(Acquire))
    }

    pub(crate) fn wake_all(&self) {
        let _unfinished = self.unfinished.lock();
        self.changed.notify_all();
    }

    fn finish(&self, class: ClassId, succeeded: bool) {
        let mut unfinished = self.unfinished.lock();
        if succeeded {
            unfinished.remove(&class);
            let epoch = self.epoch().0 + 1;
            self.done(class).store(epoch, Release);
            self.epoch.store(epoch, Release);
        } else {
            unfinished.insert(class, Unfinished::Failed);
        }
        self.changed.notify_all();
    }
}

impl Thread<'_> {
    /// Returns when the class is initialised, or at once if this very thread is initialising it.
    pub(crate) fn initialize(&mut self, class: ClassId) -> Result<(), Throw> {
        let state = self.state();
        let mut claimed = Vec::new();
        let mut outcome = Ok(());
        for class in state.program.module.ancestors(class) {
            match self.claim(class) {
                Ok(true) => claimed.push(class),
                ended => {
                    outcome = ended.map(drop);
                    break;
                }
            }
        }
        for &class in claimed.iter().rev() {
            outcome = outcome.and_then(|()| self.run_initializer(class));
            state.initialization.finish(class, outcome.is_ok());
        }
        outcome
    }

    /// Whether it falls to this thread to initialise the class. Waits while another is doing so.
    fn claim(&mut self, class: ClassId) -> Result<bool, Throw> {
        let state = self.state();
        let Initialization { unfinished, changed, .. } = &state.initialization;
        loop {
            let mut classes = unfinished.lock();
            if state.initialization.done(class).load(Acquire) != 0 {
                return Ok(false);
            }
            match classes.get(&class).copied() {
                None => {
                    classes.insert(class, Unfinished::Running(self.id()));
                    return Ok(true);
                }
                Some(Unfinished::Running(owner)) if owner == self.id() => return Ok(false),
                Some(Unfinished::Failed) => {
                    let message =
                        format!("Could not initialize class {}", state.program.module.class(class).name);
                    return Err(Throw::new(CoreClass::NoClassDefFoundError, message));
                }
                running => {
                    drop(classes);
                    self.block(Status::Running, || {
                        changed.wait_while(&mut unfinished.lock(), |classes| {
                            classes.get(&class).copied() == running && !state.threads.is_halted()
                        });
                    })?;
                }
            }
        }
    }

    fn run_initializer(&mut self, class: ClassId) -> Result<(), Throw> {
        let Some(initializer) = self.state().program.initializer_of(class) else { return Ok(()) };
        // SAFETY: an initialiser takes no argument.
        match unsafe { self.call(initializer, Ref::NULL) } {
            Err(Throw::Pending) if !self.pending_exception().is_a(CoreClass::Error) => {
                Err(self.wrap_pending(CoreClass::ExceptionInInitializerError))
            }
            outcome => outcome,
        }
    }
}
