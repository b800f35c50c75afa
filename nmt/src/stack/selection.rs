//! Choosing the frames of a site, for either unwinder.

use super::depth::{MAX_DEPTH, depth};
use crate::symbols::kind::CodeKind;

/// The most library frames that are kept above the program's first.
const MAX_HOSTS: usize = 12;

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
    pub fn keeps(&mut self, kind: CodeKind) -> bool {
        // Without symbols, library frames cannot be told from the program's, so keep enough of them.
        if kind == CodeKind::Nameless && !self.started && self.hosts < MAX_HOSTS {
            self.hosts += 1;
            return true;
        }
        if self.started || matches!(kind, CodeKind::Program | CodeKind::Nameless) {
            self.started = true;
            self.wanted -= 1;
            return true;
        }
        self.hosts += usize::from(kind == CodeKind::Host);
        kind == CodeKind::Host && self.hosts <= MAX_HOSTS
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
