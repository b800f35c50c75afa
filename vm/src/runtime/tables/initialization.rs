//! Which classes are initialised, and who is initialising the others.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use bytecode::ClassId;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::program::Program;
use crate::runtime::code::Epoch;
use crate::runtime::record::{ThreadId, Waiters};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::runtime) enum Unfinished {
    Running(ThreadId),
    Failed,
}

pub(crate) struct Initialization {
    /// By class, the epoch at which it finished; zero until then.
    pub(in crate::runtime) done: Box<[AtomicU32]>,
    pub(in crate::runtime) epoch: AtomicU32,
    pub(in crate::runtime) unfinished: Mutex<FxHashMap<ClassId, Unfinished>>,
    pub(in crate::runtime) waiters: Waiters,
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
            waiters: Waiters::default(),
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

    pub(in crate::runtime) fn finish(&self, class: ClassId, succeeded: bool) {
        let mut unfinished = self.unfinished.lock();
        if succeeded {
            unfinished.remove(&class);
            let epoch = self.epoch().0 + 1;
            self.done(class).store(epoch, Release);
            self.epoch.store(epoch, Release);
        } else {
            unfinished.insert(class, Unfinished::Failed);
        }
    }
}
