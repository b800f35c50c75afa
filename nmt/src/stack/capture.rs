//! Capturing the caller's stack, with the tracker's own unwinder where it can be used.

use super::bounds::Bounds;
#[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
use super::memo::Memo;
use super::sites::{self, Context, SiteId};
use crate::base::scope::{self, Role};
use crate::{GuestFrame, Tag};

/// What one thread keeps in order to unwind its own stack. All zeroes is an empty one.
pub(crate) struct Unwinder {
    pub bounds: Bounds,
    #[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
    memo: Memo,
}

impl Unwinder {
    /// Readies this for a new thread at detail level.
    pub fn prepare(&self) {
        #[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
        self.memo.prepare();
    }
}

/// The site of the caller. `unwinder` must be this thread's.
#[inline(always)]
#[allow(unused_variables, reason = "some platforms have only the system's unwinder")]
pub(crate) fn site_here(tag: Tag, unwinder: Option<&Unwinder>) -> SiteId {
    if scope::role() >= Role::Tracker {
        return sites::reports_and_bookkeeping(tag);
    }
    let context = Context { tag, guest: GuestFrame::current() };
    #[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
    if let Some(site) = unwinder.and_then(|it| it.memo.site_here(context, &it.bounds)) {
        return site;
    }
    site_by_system_unwinder(context)
}

/// Works on any platform and on any stack, such as a coroutine's, but takes some forty times as long.
#[cfg(feature = "detail")]
#[inline(never)]
fn site_by_system_unwinder(context: Context) -> SiteId {
    use super::rule::Rule;
    use super::selection::{Frames, Selection};
    let (mut selection, mut frames) = (Selection::new(), Frames::new());
    crate::os::backtrace(&mut |address| {
        if selection.keeps(Rule::at(address).kind()) {
            frames.push(address);
        }
        !selection.is_complete()
    });
    sites::intern(context, frames.as_slice())
}

/// Without the feature, the level is never detail and this is not reached.
#[cfg(not(feature = "detail"))]
fn site_by_system_unwinder(context: Context) -> SiteId {
    sites::intern(context, &[])
}

/// The return addresses of all the caller's frames, innermost first. `unwinder` must be this thread's.
#[inline(never)]
#[allow(unused, reason = "how much of this is used depends on the platform and the features")]
pub(crate) fn whole_stack(unwinder: &Unwinder) -> Box<[usize]> {
    /// A deeper stack loses its outermost frames.
    const MAX_FRAMES: usize = 256;
    let (mut frames, mut len) = ([0; MAX_FRAMES], 0);
    let mut keep = |address| {
        frames[len] = address;
        len += 1;
        len < MAX_FRAMES
    };
    #[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
    {
        let (registers, stack) = (super::unwind::Registers::here(), unwinder.bounds.get());
        if stack.contains(&registers.rsp) {
            // SAFETY: the stack pointer was just found to lie within the bounds of this thread's stack.
            unsafe { super::unwind::walk(registers, stack.end, |caller| keep(caller.address)) };
            return frames[..len].into();
        }
    }
    #[cfg(feature = "detail")]
    crate::os::backtrace(&mut keep);
    frames[..len].into()
}
