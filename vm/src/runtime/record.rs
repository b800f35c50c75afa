//! The part of a thread that other threads can reach.

use std::any::Any;
use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use gc::raw::Ref;
use parking_lot::Mutex;

use super::code::Translations;
use super::roots::{Roots, Visit};
use super::schedule::Wakeup;
use super::signal::{Signal, Status};

/// Never reused. The main thread is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ThreadId(pub u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// It keeps the program running.
    User,
    Daemon,
    /// A daemon that has no OS thread of its own.
    Virtual,
}

/// What other threads can know of a thread.
pub(crate) struct Record {
    pub id: ThreadId,
    pub kind: Kind,
    pub signal: Signal,
    pub(super) wakeup: Wakeup,
    /// It is inside [`Thread::block`](super::Thread::block), where a virtual thread holds its carrier.
    pub(super) is_in_system: AtomicBool,
    pub(super) must_yield: AtomicBool,
    /// Young collections pass it by.
    pub(super) is_settled: AtomicBool,
    /// What the observer keeps for this thread.
    pub notes: Mutex<Option<Box<dyn Any + Send>>>,
    name: Mutex<String>,
    status: AtomicU8,
    os_id: AtomicU32,
    /// The thread's own while it runs, and otherwise for whoever has stopped the world.
    pub(super) roots: UnsafeCell<Roots>,
}

// SAFETY: the safepoint protocol gives the roots one user at a time, and orders them.
unsafe impl Sync for Record {}

impl Record {
    pub(super) fn new(id: ThreadId, name: String, kind: Kind, roots: Roots) -> Record {
        Record {
            id,
            kind,
            wakeup: Wakeup::default(),
            is_in_system: AtomicBool::new(false),
            must_yield: AtomicBool::new(false),
            is_settled: AtomicBool::new(false),
            signal: Signal::default(),
            notes: Mutex::default(),
            name: Mutex::new(name),
            status: AtomicU8::new(Status::Running as u8),
            os_id: AtomicU32::new(0),
            roots: UnsafeCell::new(roots),
        }
    }

    pub(crate) fn name(&self) -> String {
        self.name.lock().clone()
    }

    pub(crate) fn rename(&self, name: String) {
        *self.name.lock() = name;
    }

    /// The number that `top -H` shows. It is 0 while no OS thread runs this one, and on systems other than Linux.
    pub(crate) fn os_id(&self) -> u32 {
        self.os_id.load(Relaxed)
    }

    pub(super) fn set_os_id(&self, id: u32) {
        self.os_id.store(id, Relaxed);
    }

    pub(crate) fn status(&self) -> Status {
        use Status::{Blocked, Ended, Running, TimedWaiting, Waiting};
        [Running, Blocked, Waiting, TimedWaiting, Ended][usize::from(self.status.load(Relaxed)) - 1]
    }

    pub(crate) fn set_status(&self, status: Status) {
        self.status.store(status as u8, Relaxed);
    }

    /// # Safety
    /// The caller has stopped the world, and drops the result before that ends or a collection starts.
    pub(crate) unsafe fn stopped_roots(&self) -> &Roots {
        // SAFETY: while the world is stopped the thread does not touch its roots, and no collection changes
        // them.
        unsafe { &*self.roots.get() }
    }

    /// Gives the bits of the highest reference that is left.
    ///
    /// # Safety
    /// The world is stopped.
    pub(super) unsafe fn visit(&self, translations: &Translations, visit: Visit) -> u32 {
        let mut highest = 0;
        let mut visit = |root: &mut Ref| {
            visit(root);
            highest = highest.max(root.to_bits());
        };
        // SAFETY: the world is stopped, and a thread clears its frames before its stack goes.
        unsafe { (*self.roots.get()).visit(translations, &mut visit) };
        highest
    }

    /// # Safety
    /// The caller has stopped the world, and holds no other borrow of the roots.
    pub(crate) unsafe fn with_stopped_roots(&self, change: impl FnOnce(&mut Roots)) {
        // SAFETY: while the world is stopped the thread does not touch its roots, and nobody else has
        // borrowed them.
        change(unsafe { &mut *self.roots.get() })
    }
}

/// The threads that wait for some part of the state to change, in `Thread::await_change`.
#[derive(Default)]
pub(crate) struct Waiters(pub(super) Mutex<Vec<Arc<Record>>>);
