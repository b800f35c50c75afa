//! What is known about the frame at a return address, worked out once and cached in one word.

use crate::base::lock::Rank;
use crate::store::table::{Table, View};
use crate::symbols::kind::{self, CodeKind};
use std::sync::atomic::Ordering::Relaxed;

/// From a return address to its [`Rule`].
pub(super) static RULES: Table = Table::new(Rank::FrameRules);

/// Bits 0 and 1 are the frame's [`CodeKind`]. The rest say how to reach its caller, or are zero
/// where the tracker has no unwinder of its own.
#[derive(Clone, Copy)]
pub(super) struct Rule(pub u64);

impl Rule {
    pub fn at(address: usize) -> Rule {
        Rule::cached(RULES.view(), address)
    }

    /// As [`Rule::at`], for a caller that holds a view across many frames.
    #[inline(always)]
    pub fn cached(rules: View, address: usize) -> Rule {
        rules
            .get(address as u64)
            .map_or_else(|| Rule::learn(address), |entry| Rule(entry.value.load(Relaxed)))
    }

    /// No lock is held while the loader's tables are read: a thread that is printing a backtrace
    /// may hold the loader's lock and be waiting for ours.
    #[cold]
    #[inline(never)]
    fn learn(address: usize) -> Rule {
        // The call is the instruction before the return address, which may be in another function.
        let call = address - 1;
        let rule = kind::of(call) as u64;
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        let rule = rule | super::step::at(call);
        RULES.lock().insert(address as u64, rule);
        Rule(rule)
    }

    #[inline(always)]
    pub fn kind(self) -> CodeKind {
        match self.0 % 4 {
            0 => CodeKind::Program,
            1 => CodeKind::Host,
            2 => CodeKind::Plumbing,
            _ => CodeKind::Nameless,
        }
    }
}
