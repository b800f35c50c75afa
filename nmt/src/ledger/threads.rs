//! What the tracker keeps for each thread.
//!
//! A thread claims a [`ThreadRecord`] at its first allocation or free, which is also how its stack and its
//! existence come to be counted, and returns it when it ends. Records are reused and never freed, so
//! a reader needs no lock and their number is that of the most threads alive at once.

use super::pending::ThreadLedger;
use super::sampler::Sampler;
use crate::base::level::{Level, Mode};
use crate::base::lock::{Lock, Rank};
use crate::stack::sites::{self, SiteId};
use crate::stack::{self, Unwinder};
use crate::store::own;
use crate::{Tag, os};
use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use std::{iter, ptr};

struct Local {
    record: Cell<Option<&'static ThreadRecord>>,
    /// Set by the first attempt to claim a record. A thread that has returned its record gets no other.
    has_claimed: Cell<bool>,
    #[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
    frees_without_record: Cell<u8>,
}

os::zeroed_thread_local! {
    // SAFETY: Rust guarantees that zero is `None` for an optional reference; the rest are plain numbers and
    // flags.
    unsafe static LOCAL: Local = "thread";
}

/// One thread's counters and stack. It shares no cache line with blocks that other threads may free, and
/// what every allocation writes lies in its first.
#[repr(C, align(64))]
pub(crate) struct ThreadRecord {
    pub sampler: Sampler,
    pub ledger: ThreadLedger,
    pub unwinder: Unwinder,
    pub is_audited: AtomicBool,
    next: AtomicPtr<ThreadRecord>,
    in_use: AtomicBool,
    /// Where the thread registered itself; `SiteId::TABLES` if it did not.
    registered_at: AtomicU32,
}

// SAFETY: every field is made of atomic integers, flags and pointers, for which zero is valid.
unsafe impl own::Zeroable for ThreadRecord {}

static FIRST_RECORD: AtomicPtr<ThreadRecord> = AtomicPtr::new(ptr::null_mut());
static RECORD_COUNT: AtomicUsize = AtomicUsize::new(0);
/// Finding the main thread's stack means parsing the memory map, so start-up leaves that to a report.
static MAIN_THREAD: OnceLock<(&ThreadRecord, os::Thread)> = OnceLock::new();
/// The C library locks a thread's descriptor to measure its stack, and `fork` would leave it locked.
static MEASURING: Lock<()> = Lock::new(Rank::StackMeasuring, ());

#[inline(always)]
pub(crate) fn claimed() -> Option<&'static ThreadRecord> {
    LOCAL.with(|local| local.record.get())
}

/// This thread's record. There is none in the last moments of a thread, or without memory for one.
#[inline(always)]
pub(crate) fn current() -> Option<&'static ThreadRecord> {
    claimed().or_else(thread_start)
}

/// As [`current`], for C's `free`. The C library frees a few blocks after a thread's exit hooks have
/// run, and a record that was claimed then would never be returned. So it takes many frees to claim one.
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
pub(crate) fn current_for_free() -> Option<&'static ThreadRecord> {
    claimed().or_else(|| {
        let frees = LOCAL.with(|local| {
            local.frees_without_record.replace(local.frees_without_record.get().wrapping_add(1))
        });
        if frees == u8::MAX { thread_start() } else { None }
    })
}

/// Claims a record. Reports show this function as the site of a stack that was not registered by hand.
#[cold]
#[inline(never)]
fn thread_start() -> Option<&'static ThreadRecord> {
    static ON_EXIT: OnceLock<Option<os::ExitHook>> = OnceLock::new();
    extern "C" fn on_exit(_: *mut c_void) {
        LOCAL.with(|local| local.record.take()).into_iter().for_each(ThreadRecord::release);
    }
    if LOCAL.with(|local| local.has_claimed.replace(true)) {
        return None;
    }
    let install = || {
        os::in_forked_child(forget_other_threads);
        os::ExitHook::new(on_exit)
    };
    ON_EXIT.get_or_init(install).as_ref()?.arm()?;
    let is_free = |record: &&ThreadRecord| !record.in_use.load(Relaxed) && !record.in_use.swap(true, Acquire);
    let record = all().find(is_free).or_else(ThreadRecord::create)?;
    let (thread, detail) = (os::Thread::current(), Mode::get().level() == Level::Detail);
    if detail {
        record.unwinder.prepare();
    }
    if detail || !os::is_main_thread() || MAIN_THREAD.set((record, thread)).is_err() {
        // SAFETY: the thread has not ended, since it is the one that runs this.
        record.unwinder.bounds.set(unsafe { thread.stack() });
    }
    LOCAL.with(|local| local.record.set(Some(record)));
    Some(record)
}

/// Every record, in use or not.
pub(crate) fn all() -> impl Iterator<Item = &'static ThreadRecord> {
    // SAFETY: a link is null or points to a record, and records are never freed.
    let follow = |link: &AtomicPtr<ThreadRecord>| unsafe { link.load(Acquire).as_ref() };
    iter::successors(follow(&FIRST_RECORD), move |record| follow(&record.next))
}

#[inline]
pub(crate) fn count() -> usize {
    RECORD_COUNT.load(Relaxed)
}

pub(crate) fn measure_main_stack() {
    if let Some((record, thread)) = MAIN_THREAD.get()
        && record.in_use.load(Relaxed)
        && record.unwinder.bounds.get().is_empty()
    {
        let _measuring = MEASURING.lock();
        // SAFETY: the main thread's descriptor is never freed.
        record.unwinder.bounds.set(unsafe { thread.stack() });
    }
}

/// Each live thread's stack, which is empty if unknown, and at detail level its site.
pub(crate) fn stacks() -> impl Iterator<Item = (Range<usize>, Option<SiteId>)> {
    measure_main_stack();
    all().filter(|record| record.in_use.load(Relaxed)).map(|record| {
        let site = (Mode::get().level() == Level::Detail).then(|| {
            match SiteId::from_bits(record.registered_at.load(Relaxed)) {
                SiteId::TABLES => sites::marked(thread_start as *const (), Tag::THREAD_STACK),
                registered => registered,
            }
        });
        (record.unwinder.bounds.get(), site)
    })
}

/// In the child of a `fork`, returns the records of the threads that were left behind.
extern "C" fn forget_other_threads() {
    claimed().into_iter().for_each(|record| record.sampler.reset());
    all()
        .filter(|record| !claimed().is_some_and(|own| ptr::eq(own, *record)))
        .for_each(ThreadRecord::release);
}

impl ThreadRecord {
    fn create() -> Option<&'static ThreadRecord> {
        let record = &own::zeroed::<ThreadRecord>(1)?[0];
        record.in_use.store(true, Relaxed);
        RECORD_COUNT.fetch_add(1, Relaxed);
        FIRST_RECORD.update(Release, Relaxed, |first| {
            record.next.store(first, Relaxed);
            ptr::from_ref(record).cast_mut()
        });
        Some(record)
    }

    fn release(&self) {
        self.ledger.publish_all();
        self.sampler.reset();
        self.is_audited.store(false, Relaxed);
        self.unwinder.bounds.set(0..0);
        self.registered_at.store(SiteId::TABLES.bits(), Relaxed);
        self.in_use.store(false, Release);
    }
}

/// A thread's native stack, which is counted under "Thread" until the thread ends.
///
/// Every thread that allocates or frees through [`Tracking`](crate::Tracking) is counted without this.
#[derive(Debug)]
#[non_exhaustive]
pub struct ThreadStack {}

impl ThreadStack {
    /// Counts the calling thread from now on. At detail level, the caller becomes the site of its stack.
    #[inline(never)]
    pub fn register_current() -> ThreadStack {
        let level = crate::level();
        if level > Level::Off
            && let Some(record) = current()
            && level == Level::Detail
        {
            record
                .registered_at
                .store(stack::site_here(Tag::THREAD_STACK, Some(&record.unwinder)).bits(), Relaxed);
        }
        ThreadStack {}
    }
}
