//! Call stacks: captured as return addresses when allocating, and given names when reporting.
//!
//! A stack starts in the program's own code. Frames of the allocator and of the standard library's
//! containers are passed over, which takes a look at the symbol table once for each return address.

#[cfg(feature = "detail")]
mod capture;
#[cfg(all(feature = "detail", target_os = "linux"))]
mod dwarf;
#[cfg(all(feature = "detail", target_os = "linux"))]
mod elf;
#[cfg(feature = "detail")]
mod origin;
#[cfg(feature = "detail")]
mod rule;
#[cfg(feature = "detail")]
mod symbols;
#[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
mod unwind;

#[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
pub(crate) use unwind::Memo;
#[cfg(not(feature = "detail"))]
pub(crate) use without_detail::*;
#[cfg(feature = "detail")]
pub(crate) use {capture::capture, symbols::Symbols};

use crate::table::Table;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// From a return address to what is known about its frame.
pub(crate) static RULES: Table = Table::new();

const MAX_DEPTH: usize = 64;
static DEPTH: AtomicUsize = AtomicUsize::new(4);

/// Sets how many frames tell sites apart and are shown, from 1 to 64; the default is 4. Call it
/// early, because sites that already exist keep the frames that they have.
pub fn set_stack_depth(frames: usize) {
    DEPTH.store(frames.clamp(1, MAX_DEPTH), Relaxed);
}

/// Called once, before the level becomes detail.
pub(crate) fn prepare() {
    #[cfg(all(feature = "detail", target_os = "linux"))]
    elf::prepare();
}

#[inline(always)]
pub(crate) fn depth() -> usize {
    DEPTH.load(Relaxed)
}

/// Only the tracker's own unwinder remembers stacks.
#[cfg(not(all(feature = "detail", target_os = "linux", target_arch = "x86_64")))]
pub(crate) struct Memo;

#[cfg(not(all(feature = "detail", target_os = "linux", target_arch = "x86_64")))]
impl Memo {
    pub fn prepare(&self) {}
}

/// Without the feature, the level is never detail and none of this is reached.
#[cfg(not(feature = "detail"))]
mod without_detail {
    use crate::sites::{self, Context, SiteId};

    pub fn capture(context: Context, _: Option<&crate::thread::Slot>) -> SiteId {
        sites::intern(context, &[])
    }

    pub struct Symbols;

    impl Symbols {
        pub fn of(_: impl IntoIterator<Item = usize>) -> Symbols {
            Symbols
        }

        pub fn frames(&self, _: &[usize]) -> Vec<crate::snapshot::Frame> {
            Vec::new()
        }
    }
}
