//! Choosing the frames of a site, with either unwinder.

use super::origin::Origin;
use super::rule::Rule;
use super::{MAX_DEPTH, depth};
use crate::os;
use crate::sites::{self, Context, SiteId};
use crate::thread::Slot;

/// The most library frames that are kept above the program's first.
const MAX_HOSTS: usize = 12;

/// The site of the caller. `slot` must be this thread's.
#[inline(always)]
#[allow(unused_variables, reason = "only the tracker's own unwinder uses the slot")]
pub(crate) fn capture(context: Context, slot: Option<&Slot>) -> SiteId {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    if let Some(site) = slot.and_then(|slot| super::unwind::capture(context, slot)) {
        return site;
    }
    capture_with_system_unwinder(context)
}

/// Works on any platform and on any stack, such as a coroutine's, but takes some forty times as long.
#[inline(never)]
fn capture_with_system_unwinder(context: Context) -> SiteId {
    let (mut selection, mut frames) = (Selection::new(), Frames::new());
    os::backtrace(&mut |address| {
        if selection.keeps(Rule::at(address).origin()) {
            frames.push(address);
        }
        !selection.is_complete()
    });
    sites::intern(context, frames.as_slice())
}

/// Decides, from the innermost frame outwards, which frames make a site.
pub(super) struct Selection {
    wanted: usize,
    hosts: usize,
    started: bool,
}

impl Selection {
    #[inline(always)]
    pub fn new() -> Selection {
        Selection { wanted: depth(), hosts: 0, started: false }
    }

    #[inline(always)]
    pub fn keeps(&mut self, origin: Origin) -> bool {
        if self.started || origin == Origin::Program {
            self.started = true;
            self.wanted -= 1;
            return true;
        }
        self.hosts += usize::from(origin == Origin::Host);
        origin == Origin::Host && self.hosts <= MAX_HOSTS
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.wanted == 0
    }
}

/// The frames that one [`Selection`] keeps.
pub(super) struct Frames {
    addresses: [usize; MAX_HOSTS + MAX_DEPTH],
    len: usize,
}

impl Frames {
    pub fn new() -> Frames {
        Frames { addresses: [0; _], len: 0 }
    }

    pub fn push(&mut self, address: usize) {
        self.addresses[self.len] = address;
        self.len += 1;
    }

    pub fn as_slice(&self) -> &[usize] {
        &self.addresses[..self.len]
    }
}
