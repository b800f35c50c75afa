//! What the VM remembers about translated code in order to walk, scan and unwind its frames.

use std::ops::Range;

use crate::interpreter::{Ip, Slot};
use crate::program::TypeId;
use crate::translate::Assumptions;
use bytecode::MethodId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScopeId(pub u16);

impl ScopeId {
    pub(crate) const ROOT: ScopeId = ScopeId(0);
}

/// The translated method itself, or one inlined copy of a callee.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub method: MethodId,
    pub caller: Option<Origin>,
}

/// The source line that some cells came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub scope: ScopeId,
    pub line: u32,
}

impl Origin {
    /// The methods and lines that are active here, innermost first.
    pub(crate) fn chain(self, scopes: &[Scope]) -> impl Iterator<Item = (MethodId, u32)> + use<'_> {
        let scope = |origin: &Origin| scopes[usize::from(origin.scope.0)];
        std::iter::successors(Some(self), move |origin| scope(origin).caller)
            .map(move |origin| (scope(&origin).method, origin.line))
    }
}

/// Where in [`Translation::maps`] one bit per slot says which hold live references.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MapIndex(pub u32);

/// Cells at which a frame can be seen: those of one instruction that can call, throw or stop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    /// Bytes from the start of the translation.
    pub offset: u32,
    pub origin: Origin,
    /// For a frame stopped at this instruction.
    pub before: MapIndex,
    /// For a frame whose call is under way, which no longer needs the arguments.
    pub across: MapIndex,
}

#[derive(Clone, Debug)]
pub(crate) struct Catch {
    pub covered: Range<u32>,
    pub target: u32,
    pub class: TypeId,
    pub dst: Slot,
}

pub(crate) struct Translation {
    pub start: Ip,
    pub assumptions: Assumptions,
    /// Scratch slots included.
    pub frame_slots: u16,
    pub scopes: Box<[Scope]>,
    /// In ascending order of offset.
    pub sites: Box<[Site]>,
    pub maps: Box<[u8]>,
    pub map_length: usize,
    pub catches: Box<[Catch]>,
}

impl Translation {
    pub(crate) fn method(&self) -> MethodId {
        self.scopes[0].method
    }

    /// The position in `sites` of the one that covers a byte.
    pub(crate) fn site_index(&self, offset: u32) -> usize {
        self.sites.partition_point(|site| site.offset <= offset) - 1
    }

    pub(crate) fn references(&self, map: MapIndex) -> impl Iterator<Item = Slot> {
        let bytes = self.maps[map.0 as usize..][..self.map_length].iter().zip((0..).step_by(8));
        bytes.filter(|(byte, _)| **byte != 0).flat_map(|(byte, first): (_, u16)| {
            (0..8).filter(move |bit| byte >> bit & 1 == 1).map(move |bit| Slot(first + bit))
        })
    }
}
