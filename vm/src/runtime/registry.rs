//! The list of live threads, and the end of the program.

use std::any::Any;
use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use parking_lot::{Condvar, Mutex};

use super::code::Translations;
use super::roots::{Roots, Visit};
use super::signal::{Signal, Status};

/// Never reused. The main thread is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ThreadId(pub u64);

/// What other threads can know of a thread.
pub(crate) struct Record {
    pub id: ThreadId,
    pub is_daemon: bool,
    pub signal: Signal,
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
    pub(crate) fn name(&self) -> String {
        self.name.lock().clone()
    }

    pub(crate) fn rename(&self, name: String) {
        *self.name.lock() = name;
    }

    /// The number that `top -H` shows. It is 0 until the thread runs, and on systems other than Linux.
    pub(crate) fn os_id(&self) -> u32 {
        self.os_id.load(Relaxed)
    }

    pub(super) fn adopt_current_os_thread(&self) {
        self.os_id.store(super::os::thread_id(), Relaxed);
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

    /// # Safety
    /// The caller has stopped the world, and holds no other borrow of the roots.
    pub(crate) unsafe fn with_stopped_roots(&self, change: impl FnOnce(&mut Roots)) {
        // SAFETY: while the world is stopped the thread does not touch its roots, and nobody else has
        // borrowed them.
        change(unsafe { &mut *self.roots.get() })
    }
}

#[derive(Default)]
struct Table {
    live: BTreeMap<ThreadId, Arc<Record>>,
    started: u64,
    non_daemons: usize,
    /// What the program exits with when its last thread ends.
    has_failed: bool,
    exit_status: Option<i32>,
    /// The thread that ends the program when asked to, and the status that was asked for.
    closer: Option<ThreadId>,
    requested_status: i32,
}

#[derive(Default)]
pub(crate) struct Threads {
    table: Mutex<Table>,
    thread_ended: Condvar,
    program_ended: Condvar,
    is_halted: AtomicBool,
}

impl Threads {
    /// Unless the roots are empty, the caller is a running thread.
    pub(super) fn add(&self, name: String, is_daemon: bool, roots: Roots) -> Arc<Record> {
        let mut table = self.table.lock();
        table.started += 1;
        table.non_daemons += usize::from(!is_daemon);
        let record = Arc::new(Record {
            id: ThreadId(table.started),
            is_daemon,
            signal: Signal::default(),
            notes: Mutex::default(),
            name: Mutex::new(name),
            status: AtomicU8::new(Status::Running as u8),
            os_id: AtomicU32::new(0),
            roots: UnsafeCell::new(roots),
        });
        table.live.insert(record.id, record.clone());
        record
    }

    pub(super) fn remove(&self, record: &Record) {
        let mut table = self.table.lock();
        record.set_status(Status::Ended);
        table.live.remove(&record.id);
        table.non_daemons -= usize::from(!record.is_daemon);
        if table.non_daemons == 0 {
            let status = table.has_failed.into();
            self.halt_locked(&mut table, status);
        }
        self.thread_ended.notify_all();
    }

    pub(crate) fn find(&self, id: ThreadId) -> Option<Arc<Record>> {
        self.table.lock().live.get(&id).cloned()
    }

    /// In order of id.
    pub(crate) fn all(&self) -> Vec<Arc<Record>> {
        self.table.lock().live.values().cloned().collect()
    }

    pub(crate) fn wait_for_end_of(&self, id: ThreadId) {
        self.thread_ended
            .wait_while(&mut self.table.lock(), |table| table.live.contains_key(&id) && !self.is_halted());
    }

    pub(super) fn mark_failed(&self) {
        self.table.lock().has_failed = true;
    }

    /// Ends the program. The first status counts.
    pub(crate) fn halt(&self, status: i32) {
        self.halt_locked(&mut self.table.lock(), status);
    }

    /// Ends the program, or wakes the thread that has offered to.
    pub(crate) fn request_exit(&self, status: i32) {
        let mut table = self.table.lock();
        table.requested_status = status;
        match table.closer.and_then(|closer| table.live.get(&closer)).filter(|_| status != 0) {
            Some(closer) => closer.signal.send(|flags| flags.permit = true),
            None => self.halt_locked(&mut table, status),
        }
    }

    /// Gives the status that has been requested, or 0.
    pub(crate) fn leave_exit_to(&self, closer: ThreadId) -> i32 {
        let mut table = self.table.lock();
        table.closer = Some(closer);
        table.requested_status
    }

    fn halt_locked(&self, table: &mut Table, status: i32) {
        table.exit_status.get_or_insert(status);
        self.is_halted.store(true, SeqCst);
        self.program_ended.notify_all();
    }

    #[inline(always)]
    pub(crate) fn is_halted(&self) -> bool {
        self.is_halted.load(Relaxed)
    }

    pub(crate) fn wait_for_halt(&self) -> i32 {
        let mut table = self.table.lock();
        loop {
            match table.exit_status {
                Some(status) => return status,
                None => self.program_ended.wait(&mut table),
            }
        }
    }

    /// After a halt, lets sleeping threads end.
    pub(crate) fn wake_all(&self) {
        self.all().iter().for_each(|record| record.signal.send(|flags| flags.halted = true));
        self.thread_ended.notify_all();
    }

    /// # Safety
    /// The world is stopped.
    pub(crate) unsafe fn visit_roots(&self, translations: &Translations, visit: Visit) {
        for record in self.table.lock().live.values() {
            // SAFETY: the world is stopped, and a thread clears its frames before its stack goes.
            unsafe { (*record.roots.get()).visit(translations, visit) };
        }
    }
}
