//! What is in scope on a thread: the tag, the guest frame and the role that its allocations get.

use super::guest::GuestFrame;
use super::level::{Level, level, sample_interval};
use super::tag::Tag;
use crate::os;
use std::cell::Cell;
use std::pin::Pin;
use std::task::{Context, Poll};

/// On whose behalf a thread allocates. Each role has the privileges of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i8)]
pub(crate) enum Role {
    /// Making an allocation whose failure the program will handle.
    Fallible = -1,
    Program,
    /// Free of MallocLimits.
    Unlimited,
    /// Working for the tracker: no call stack is captured.
    Tracker,
    /// Allocating from the reports' working memory.
    Scratch,
}

struct Local {
    tag: Cell<StoredTag>,
    guest: Cell<GuestFrame>,
    role: Cell<Role>,
    /// Set while calls of C's `malloc` are the tracker's own, or make a block that it counts already.
    #[cfg(feature = "malloc")]
    is_beneath_tracker: Cell<bool>,
}

os::zeroed_thread_local! {
    // SAFETY: zero stands for the tag Unknown, no guest frame, the role `Program`, and false.
    unsafe static LOCAL: Local = "scope";
}

/// A tag, in a form in which zero is the one that a thread starts with.
#[derive(Clone, Copy)]
struct StoredTag(u8);

impl StoredTag {
    #[inline(always)]
    fn new(tag: Tag) -> StoredTag {
        StoredTag((tag.index() ^ Tag::UNKNOWN.index()) as u8)
    }

    #[inline(always)]
    fn tag(self) -> Tag {
        Tag::from_index(self.0 ^ Tag::UNKNOWN.index() as u8)
    }
}

/// Puts a value back in a field of [`Local`] when dropped, so that a panic ends a scope too.
struct Restore<T: Copy, F: Fn(&Local) -> &Cell<T>> {
    field: F,
    outer: T,
}

#[inline(always)]
fn replace<T: Copy, F: Fn(&Local) -> &Cell<T>>(field: F, value: T) -> Restore<T, F> {
    Restore { outer: exchange(&field, value), field }
}

/// Finds the thread anew each time. Between two scopes in one function, a coroutine may have moved to another
/// thread, and the compiler would otherwise use the first thread's address for both.
#[inline(always)]
fn exchange<T: Copy>(field: impl Fn(&Local) -> &Cell<T>, value: T) -> T {
    LOCAL.with_afresh(|local| field(local).replace(value))
}

impl<T: Copy, F: Fn(&Local) -> &Cell<T>> Drop for Restore<T, F> {
    #[inline(always)]
    fn drop(&mut self) {
        exchange(&self.field, self.outer);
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

/// Runs `work`, whose calls of C's `malloc` the interposer must pass on without counting them.
#[inline(always)]
pub(crate) fn beneath_tracker<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(feature = "malloc")]
    let _restore = replace(|local| &local.is_beneath_tracker, true);
    work()
}

#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
#[inline(always)]
pub(crate) fn is_beneath_tracker() -> bool {
    LOCAL.with(|local| local.is_beneath_tracker.get())
}

/// Whether no tag is in scope, and the thread is not beneath the tracker.
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
#[inline(always)]
pub(crate) fn is_plain() -> bool {
    LOCAL.with(|local| local.tag.get().0 | u8::from(local.is_beneath_tracker.get()) == 0)
}

/// Puts `tag` in scope until further notice, and returns the tag that was.
#[cfg(feature = "tracing")]
pub(crate) fn swap_tag(tag: Tag) -> Tag {
    LOCAL.with(|local| local.tag.replace(StoredTag::new(tag)).tag())
}

/// Runs the work of a diagnostic command. No MallocLimit applies: when one is reached is just when a
/// report is wanted.
pub(crate) fn as_service<R>(work: impl FnOnce() -> R) -> R {
    with_role(Role::Unlimited, Tag::SERVICEABILITY, work)
}

impl Tag {
    /// The tag with this name, which is defined if it is new.
    ///
    /// Names that differ only in letter case are one tag. Control characters and `( ) # =` would
    /// break the lines of a report, and become `_`. A program can define 227 tags; any more share
    /// one named "Excess Tags".
    pub fn named(name: &str) -> Tag {
        Tag::find(name).unwrap_or_else(|| as_tracker(|| Tag::define(name)))
    }

    /// The tag that this thread's allocations go to now.
    #[inline(always)]
    pub fn current() -> Tag {
        LOCAL.with(|local| local.tag.get().tag())
    }

    /// Runs `work`, charging what this thread allocates meanwhile to this tag. Scopes nest.
    #[inline(always)]
    pub fn scope<R>(self, work: impl FnOnce() -> R) -> R {
        let _restore = replace(|local| &local.tag, StoredTag::new(self));
        work()
    }

    /// Wraps a future so that each poll runs in this tag's scope, on whichever thread polls it.
    ///
    /// ```
    /// # use std::task::{Context, Poll, Waker};
    /// let requests = nmt::Tag::named("Requests");
    /// let task = std::pin::pin!(requests.future(async { nmt::Tag::current() }));
    /// assert_eq!(task.poll(&mut Context::from_waker(Waker::noop())), Poll::Ready(requests));
    /// ```
    pub fn future<F: IntoFuture>(self, future: F) -> Tagged<F::IntoFuture> {
        Tagged { tag: self, future: future.into_future() }
    }
}

impl GuestFrame {
    /// Whether call stacks are being recorded, for detail or for samples. An embedder need not work
    /// out its frame otherwise.
    #[inline]
    pub fn is_wanted() -> bool {
        match level() {
            Level::Unknown | Level::Detail => true,
            Level::Summary => sample_interval() > 0,
            Level::Off => false,
        }
    }

    /// The frame with this label, such as `Leak.grow(leak.vasm:12)`. Each distinct label is kept for
    /// the life of the process. This does nothing unless a frame [is wanted](GuestFrame::is_wanted).
    pub fn register(label: &str) -> GuestFrame {
        GuestFrame::register_lines(&[label])
    }

    /// The same for a label of several lines: the place that matters most, and then such as its callers.
    pub fn register_lines(lines: &[impl AsRef<str>]) -> GuestFrame {
        if !GuestFrame::is_wanted() {
            return GuestFrame::NONE;
        }
        as_tracker(|| GuestFrame::intern(lines))
    }

    /// Runs `work` with this as the thread's guest frame.
    #[inline(always)]
    pub fn scope<R>(self, work: impl FnOnce() -> R) -> R {
        let _restore = replace(|local| &local.guest, self);
        work()
    }

    #[inline(always)]
    pub(crate) fn current() -> GuestFrame {
        LOCAL.with(|local| local.guest.get())
    }
}

/// A future that keeps its tag as it moves between threads. See [`Tag::future`].
#[derive(Debug)]
#[must_use = "futures do nothing unless polled"]
pub struct Tagged<F> {
    tag: Tag,
    future: F,
}

impl<F: Future> Future for Tagged<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let tag = self.tag;
        // SAFETY: the inner future is never moved out, and this type has no destructor that could move it.
        let future = unsafe { self.map_unchecked_mut(|tagged| &mut tagged.future) };
        tag.scope(|| future.poll(context))
    }
}
