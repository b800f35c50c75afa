//! What the tracker keeps for each thread.
//!
//! A thread claims a [`Slot`] at its first allocation or free, which is also how its stack and its
//! existence come to be counted, and returns it when it ends. Slots are reused and never freed, so
//! a reader needs no lock and their number is that of the most threads alive at once.

use crate::level::{Level, Mode};
use crate::lock::Lock;
use crate::malloc::ledger::ThreadLedger;
use crate::malloc::own;
use crate::sites::{self, SiteId};
use crate::{GuestFrame, Tag, os};
use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use std::{iter, ptr};

/// On whose behalf a thread allocates. Each role has the privileges of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Making an allocation whose failure the program will handle.
    Fallible,
    Program,
    /// Free of MallocLimits.
    Unlimited,
    /// Working for the tracker: no call stack is captured.
    Tracker,
    /// Allocating from the reports' working memory.
    Scratch,
}

/// Has no destructor, so it is usable while other thread-locals are being destroyed.
pub(crate) struct Local {
    slot: Cell<Option<&'static Slot>>,
    pub tag: Cell<Tag>,
    pub guest: Cell<GuestFrame>,
    role: Cell<Role>,
    /// Set by the first attempt to claim a slot. A thread that has returned its slot gets no other.
    has_claimed: Cell<bool>,
}

thread_local! {
    pub(crate) static LOCAL: Local = const {
        Local {
            slot: Cell::new(None),
            tag: Cell::new(Tag::UNKNOWN),
            guest: Cell::new(GuestFrame::NONE),
            role: Cell::new(Role::Program),
            has_claimed: Cell::new(false),
        }
    };
}

/// Puts a value back in a field of [`Local`] when dropped, so that a panic ends a scope too.
pub(crate) struct Restore<T: Copy, F: Fn(&Local) -> &Cell<T>> {
    field: F,
    outer: T,
}

#[inline(always)]
pub(crate) fn replace<T: Copy, F: Fn(&Local) -> &Cell<T>>(field: F, value: T) -> Restore<T, F> {
    let outer = LOCAL.with(|local| field(local).replace(value));
    Restore { field, outer }
}

impl<T: Copy, F: Fn(&Local) -> &Cell<T>> Drop for Restore<T, F> {
    #[inline(always)]
    fn drop(&mut self) {
        LOCAL.with(|local| (self.field)(local).set(self.outer));
    }
}

#[inline(always)]
pub(crate) fn role() -> Role {
    LOCAL.with(|local| local.role.get())
}

#[inline(always)]
pub(crate) fn with_role<R>(role: Role, tag: Tag, work: impl FnOnce() -> R) -> R {
    let _restore = replace(|local| &local.role, role);
    tag.scope(work)
}

/// Runs the tracker's own bookkeeping, whose memory is counted under its own tag.
pub(crate) fn as_tracker<R>(work: impl FnOnce() -> R) -> R {
    with_role(role().max(Role::Tracker), Tag::NMT, work)
}

/// One thread's counters and stack.
pub(crate) struct Slot {
    pub ledger: ThreadLedger,
    pub memo: crate::stack::Memo,
    next: AtomicPtr<Slot>,
    in_use: AtomicBool,
    /// Both are zero until the stack is measured.
    stack_start: AtomicUsize,
    stack_end: AtomicUsize,
    /// Where the thread registered itself; `SiteId::TABLES` if it did not.
    origin: AtomicU32,
}

// SAFETY: every field is made of atomics, for which zero means empty.
unsafe impl own::Zeroable for Slot {}

static FIRST_SLOT: AtomicPtr<Slot> = AtomicPtr::new(ptr::null_mut());
static SLOT_COUNT: AtomicUsize = AtomicUsize::new(0);
/// Finding the main thread's stack means parsing the memory map, so start-up leaves that to a report.
static MAIN_THREAD: OnceLock<(&Slot, os::Thread)> = OnceLock::new();
/// The C library locks a thread's descriptor to measure its stack, and `fork` would leave it locked.
pub(crate) static MEASURING: Lock<()> = Lock::new(());

#[inline(always)]
pub(crate) fn claimed_slot() -> Option<&'static Slot> {
    LOCAL.with(|local| local.slot.get())
}

/// This thread's slot. There is none in the last moments of a thread, or without memory for one.
#[inline(always)]
pub(crate) fn slot() -> Option<&'static Slot> {
    claimed_slot().or_else(thread_start)
}

/// Claims a slot. Reports show this function as the site of a stack that was not registered by hand.
#[cold]
#[inline(never)]
fn thread_start() -> Option<&'static Slot> {
    static ON_EXIT: OnceLock<Option<os::ExitHook>> = OnceLock::new();
    extern "C" fn on_exit(_: *mut c_void) {
        LOCAL.with(|local| local.slot.take()).into_iter().for_each(Slot::release);
    }
    if LOCAL.with(|local| local.has_claimed.replace(true)) {
        return None;
    }
    ON_EXIT.get_or_init(|| os::ExitHook::new(on_exit)).as_ref()?.arm()?;
    let is_free = |slot: &&Slot| !slot.in_use.load(Relaxed) && !slot.in_use.swap(true, Acquire);
    let slot = slots().find(is_free).or_else(Slot::create)?;
    let (thread, detail) = (os::Thread::current(), Mode::get().level() == Level::Detail);
    if detail {
        slot.ledger.prepare_for_detail();
        slot.memo.prepare();
    }
    if detail || !os::is_main_thread() || MAIN_THREAD.set((slot, thread)).is_err() {
        // SAFETY: the thread is this one.
        slot.set_stack(unsafe { thread.stack() });
    }
    LOCAL.with(|local| local.slot.set(Some(slot)));
    Some(slot)
}

/// Every slot, in use or not.
pub(crate) fn slots() -> impl Iterator<Item = &'static Slot> {
    // SAFETY: a link is null or points to a slot, and slots are never freed.
    let follow = |link: &AtomicPtr<Slot>| unsafe { link.load(Acquire).as_ref() };
    iter::successors(follow(&FIRST_SLOT), move |slot| follow(&slot.next))
}

pub(crate) fn slot_count() -> usize {
    SLOT_COUNT.load(Relaxed)
}

/// Each live thread's stack, which is empty if unknown, and at detail level its site.
pub(crate) fn stacks() -> impl Iterator<Item = (Range<usize>, Option<SiteId>)> {
    if let Some((slot, thread)) = MAIN_THREAD.get()
        && slot.in_use.load(Relaxed)
        && slot.stack().is_empty()
    {
        let _measuring = MEASURING.lock();
        // SAFETY: the main thread's descriptor is never freed.
        slot.set_stack(unsafe { thread.stack() });
    }
    slots().filter(|slot| slot.in_use.load(Relaxed)).map(|slot| {
        let site = (Mode::get().level() == Level::Detail).then(|| {
            match SiteId::from_bits(slot.origin.load(Relaxed)) {
                SiteId::TABLES => sites::marked(thread_start as *const (), Tag::THREAD_STACK),
                registered => registered,
            }
        });
        (slot.stack(), site)
    })
}

/// In the child of a `fork`, returns the slots of the threads that were left behind.
pub(crate) fn forget_other_threads() {
    slots().filter(|slot| !claimed_slot().is_some_and(|own| ptr::eq(own, *slot))).for_each(Slot::release);
}

impl Slot {
    fn create() -> Option<&'static Slot> {
        let slot = &own::zeroed::<Slot>(1)?[0];
        slot.in_use.store(true, Relaxed);
        SLOT_COUNT.fetch_add(1, Relaxed);
        FIRST_SLOT.update(Release, Relaxed, |first| {
            slot.next.store(first, Relaxed);
            ptr::from_ref(slot).cast_mut()
        });
        Some(slot)
    }

    fn release(&self) {
        self.ledger.publish_all();
        self.set_stack(0..0);
        self.origin.store(SiteId::TABLES.bits(), Relaxed);
        self.in_use.store(false, Release);
    }

    fn set_stack(&self, stack: Range<usize>) {
        self.stack_end.store(0, Release);
        self.stack_start.store(stack.start, Release);
        self.stack_end.store(stack.end, Release);
    }

    /// The stack as its own thread sees it.
    #[inline(always)]
    #[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64", feature = "detail")), allow(dead_code))]
    pub fn own_stack(&self) -> Range<usize> {
        self.stack_start.load(Relaxed)..self.stack_end.load(Relaxed)
    }

    /// The stack as any thread sees it: empty while the slot changes hands.
    fn stack(&self) -> Range<usize> {
        let (end, start) = (self.stack_end.load(Acquire), self.stack_start.load(Acquire));
        if start != 0 && start < end && self.stack_end.load(Acquire) == end { start..end } else { 0..0 }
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
            && let Some(slot) = slot()
            && level == Level::Detail
        {
            slot.origin.store(sites::here(Tag::THREAD_STACK, Some(slot)).bits(), Relaxed);
        }
        ThreadStack {}
    }
}
