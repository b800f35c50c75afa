//! What the runtime needs to know about a call in machine code, given only its return address.

use bytecode::MethodId;
use parking_lot::RwLock;

use crate::ir::Unit;
use crate::runtime::code::{DispatchTable, FrameKind};

/// The entry to a method or, without one, the exit from it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Announcement {
    pub entered: Option<MethodId>,
    /// How deeply the method is inlined.
    pub depth: u16,
}

#[derive(Clone)]
pub(super) enum Link {
    /// This and the next are calls that may find their callee uncompiled.
    Exact(Unit),
    Virtual(MethodId, DispatchTable),
    /// A call that is there only while a method trace runs. At other times it is an instruction that does nothing.
    Hook(FrameKind, Box<[Announcement]>),
}

/// In ascending order of address.
#[derive(Default)]
pub(super) struct Links(pub RwLock<Vec<(usize, Link)>>);

// SAFETY: a dispatch table is a pointer to atomics, which any thread may use.
unsafe impl Sync for Links {}

impl Links {
    pub(super) fn with<R>(&self, return_address: usize, work: impl FnOnce(&Link) -> R) -> R {
        let links = self.0.read();
        work(
            &links[links.binary_search_by_key(&return_address, |link| link.0).expect("the call has a link")]
                .1,
        )
    }
}
