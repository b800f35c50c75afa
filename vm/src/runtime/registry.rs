//! The list of live threads, and the end of the program.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock};

use nmt::Tag;
use parking_lot::{Condvar, Mutex};

use super::code::Translations;
use super::record::{Kind, Record, ThreadId, Waiters};
use super::roots::{Roots, Visit};
use super::schedule::{Scheduler, StackId};
use super::signal::{Flags, Status};
use super::stack::SharedStack;

pub(super) type VirtualScheduler = Scheduler<Arc<Record>, SharedStack>;

#[derive(Default)]
struct Table {
    live: BTreeMap<ThreadId, Arc<Record>>,
    /// Those that young collections must visit. A virtual thread settles when it is paused and all that it refers
    /// to is old, so a million that sleep cost them nothing.
    unsettled: Vec<ThreadId>,
    /// The bits of the highest reference that a settled thread holds.
    highest_settled: u32,
    started: u64,
    non_daemons: usize,
    /// What the program exits with when its last thread ends.
    has_failed: bool,
    exit_status: Option<i32>,
    /// The thread that ends the program when asked to, and the status that was asked for.
    closer: Option<ThreadId>,
    requested_status: i32,
}

impl Table {
    fn unsettle(&mut self, id: ThreadId) {
        // Without collections, nothing else would take out the threads that have ended.
        if self.unsettled.len() > 2 * self.live.len() + 1024 {
            self.unsettled.retain(|id| self.live.contains_key(id));
        }
        self.unsettled.push(id);
    }
}

#[derive(Default)]
pub(crate) struct Threads {
    table: Mutex<Table>,
    pub ended: Waiters,
    scheduler: OnceLock<Arc<VirtualScheduler>>,
    program_ended: Condvar,
    is_halted: AtomicBool,
}

impl Threads {
    /// Unless the roots are empty, the caller is a running thread.
    pub(super) fn add(&self, name: String, kind: Kind, roots: Roots) -> Arc<Record> {
        let mut table = self.table.lock();
        table.started += 1;
        table.non_daemons += usize::from(kind == Kind::User);
        let record = Arc::new(Record::new(ThreadId(table.started), name, kind, roots));
        table.live.insert(record.id, record.clone());
        table.unsettle(record.id);
        record
    }

    pub(super) fn remove(&self, record: &Record) {
        let mut table = self.table.lock();
        record.set_status(Status::Ended);
        table.live.remove(&record.id);
        table.non_daemons -= usize::from(record.kind == Kind::User);
        if table.non_daemons == 0 {
            let status = table.has_failed.into();
            self.halt_locked(&mut table, status);
        }
        drop(table);
        self.nudge(&self.ended);
    }

    /// For a carrier, before it runs the thread.
    pub(super) fn note_running(&self, record: &Record) {
        record.must_yield.store(false, Relaxed);
        if record.is_settled.load(Relaxed) {
            record.is_settled.store(false, Relaxed);
            self.table.lock().unsettle(record.id);
        }
    }

    /// The scheduler of virtual threads, which the first of them opens.
    pub(super) fn scheduler_or(
        &self,
        open: impl FnOnce() -> io::Result<Arc<VirtualScheduler>>,
    ) -> io::Result<&VirtualScheduler> {
        if self.scheduler.get().is_none() {
            let _table = self.table.lock();
            if self.scheduler.get().is_none() {
                let opened = open()?;
                self.is_halted().then(|| opened.close());
                _ = self.scheduler.set(opened);
            }
        }
        Ok(self.scheduler())
    }

    pub(super) fn scheduler(&self) -> &VirtualScheduler {
        self.scheduler.get().expect("a virtual thread has been started")
    }

    /// Changes a thread's flags, and has it look at them.
    pub(crate) fn signal(&self, record: &Arc<Record>, set: impl FnOnce(&mut Flags)) {
        record.signal.with(set);
        self.rouse(record);
    }

    /// Makes a sleeping thread look at its flags and its deadline again.
    pub(super) fn rouse(&self, record: &Arc<Record>) {
        if record.kind != Kind::Virtual {
            record.signal.rouse();
        } else if let Some(stack) = record.wakeup.rouse() {
            super::stack::tag().scope(|| self.scheduler().make_ready(record.clone(), Some(StackId(stack))));
        }
    }

    /// Comes after the change that they wait for.
    pub(super) fn nudge(&self, waiters: &Waiters) {
        let waiters = std::mem::take(&mut *waiters.0.lock());
        waiters.iter().for_each(|record| self.signal(record, |flags| flags.nudged = true));
    }

    pub(crate) fn find(&self, id: ThreadId) -> Option<Arc<Record>> {
        self.table.lock().live.get(&id).cloned()
    }

    /// In order of id.
    pub(crate) fn all(&self) -> Vec<Arc<Record>> {
        self.table.lock().live.values().cloned().collect()
    }

    pub(super) fn has_started(&self) -> bool {
        self.table.lock().started != 0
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
            Some(closer) => self.signal(closer, |flags| flags.permit = true),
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
        self.scheduler.get().inspect(|scheduler| scheduler.close());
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

    /// After a halt, lets sleeping platform threads end. Paused virtual threads go with the list.
    pub(crate) fn wake_all(&self) {
        for record in self.table.lock().live.values().filter(|record| record.kind != Kind::Virtual) {
            self.signal(record, |flags| flags.halted = true);
        }
    }

    /// # Safety
    /// The world is stopped.
    pub(crate) unsafe fn visit_roots(&self, translations: &Translations, visit: Visit) {
        let (mut table, mut highest_settled) = (self.table.lock(), 0);
        for record in table.live.values() {
            // SAFETY: the world is stopped.
            let highest = unsafe { record.visit(translations, visit) };
            if record.is_settled.load(Relaxed) {
                highest_settled = highest.max(highest_settled);
            }
        }
        table.highest_settled = highest_settled;
    }

    /// Leaves out threads that hold nothing from `first_young` up.
    ///
    /// # Safety
    /// The world is stopped.
    pub(crate) unsafe fn visit_young_roots(
        &self,
        translations: &Translations,
        first_young: u64,
        visit: Visit,
    ) {
        let Table { live, unsettled, highest_settled, .. } = &mut *self.table.lock();
        if u64::from(*highest_settled) >= first_young {
            live.values().for_each(|record| record.is_settled.store(false, Relaxed));
            (*unsettled, *highest_settled) = (Tag::THREAD.scope(|| live.keys().copied().collect()), 0);
        }
        unsettled.retain(|id| {
            let Some(record) = live.get(id) else { return false };
            // SAFETY: the world is stopped.
            let (highest, is_paused) =
                unsafe { (record.visit(translations, visit), record.stopped_roots().is_paused()) };
            let settles = is_paused && u64::from(highest) < first_young;
            if settles {
                record.is_settled.store(true, Relaxed);
                *highest_settled = highest.max(*highest_settled);
            }
            !settles
        });
        Tag::THREAD.scope(|| unsettled.shrink_to(2 * unsettled.len() + 1024));
    }
}
