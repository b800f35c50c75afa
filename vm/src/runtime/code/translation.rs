//! What the VM remembers about a unit's cells or machine code, in order to walk, scan and unwind its frames.

use crate::ir::{Purpose, Scope, Slot, Source, Span, Unit};
use crate::runtime::frame::{Frame, Ip};

/// A moment, counted in classes that have finished initialising.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Epoch(pub u32);

/// All that a unit's cells depend on besides the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Assumptions {
    /// Classes initialised by then need no check.
    pub epoch: Epoch,
    /// Whether entries and exits are announced. This adds cells and changes nothing else.
    pub traced: bool,
    /// False once the code cache is filling up, so that inlining cannot crowd out later methods.
    pub may_inline: bool,
    pub purpose: Purpose,
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Cells(Assumptions),
    /// Its slots start this many bytes from the frame pointer.
    MachineCode {
        slots_offset: i32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FrameKind {
    Interpreted,
    Compiled,
    /// Always the first of its segment.
    CompiledLoop,
}

/// A run of [`Maps`]: the slots that hold live references at some point.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Map {
    start: u32,
    length: u16,
}

#[derive(Default)]
pub(crate) struct Maps {
    slots: Vec<Slot>,
    /// Slots that hold a live reference at every site.
    pub pinned: Box<[Slot]>,
}

impl Maps {
    /// Neighbouring sites mostly agree, and then share one run.
    pub(crate) fn add(&mut self, slots: impl Iterator<Item = Slot>) -> Map {
        let start = self.slots.len();
        self.slots.extend(slots);
        let length = self.slots.len() - start;
        if self.slots[..start].ends_with(&self.slots[start..]) {
            self.slots.truncate(start);
        }
        Map { start: (self.slots.len() - length) as u32, length: length as u16 }
    }

    pub(crate) fn compacted(&self) -> Maps {
        Maps { slots: self.slots.clone(), pinned: self.pinned.clone() }
    }
}

/// Code at which a frame can be seen, because it can call, throw or stop there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    /// Bytes from the start of the translation. The site reaches to the next one.
    pub offset: u32,
    pub source: Source,
    /// For a frame stopped at this operation.
    pub before: Map,
    /// For a frame whose call is under way, which no longer needs the arguments.
    pub across: Map,
    /// The offset of the cells that catch its exceptions, or 0. Machine code goes to its landings by itself.
    pub landing: u32,
}

pub(crate) struct Translation {
    pub unit: Unit,
    pub form: Form,
    pub start: Ip,
    pub size: u32,
    /// Scratch slots included.
    pub frame_slots: u16,
    pub scopes: Box<[Scope]>,
    /// In ascending order of offset.
    pub sites: Box<[Site]>,
    pub maps: Maps,
}

impl Translation {
    pub(crate) fn kind(&self) -> FrameKind {
        match (self.form, self.unit.span) {
            (Form::Cells(_), _) => FrameKind::Interpreted,
            (_, Span::Loop(_)) => FrameKind::CompiledLoop,
            _ => FrameKind::Compiled,
        }
    }

    /// The position in `sites` of the one that covers a byte.
    pub(crate) fn site_index(&self, offset: u32) -> usize {
        self.sites.partition_point(|site| site.offset <= offset) - 1
    }

    /// Where the slots are, given the frame of a [`Position`](crate::runtime::frame::Position).
    pub(crate) fn slots_of(&self, frame: Frame) -> Frame {
        match self.form {
            Form::Cells(_) => frame,
            Form::MachineCode { slots_offset } => {
                Frame::new(frame.as_ptr().wrapping_offset(slots_offset as isize))
            }
        }
    }

    pub(crate) fn references(&self, Map { start, length }: Map) -> impl Iterator<Item = Slot> {
        self.maps.slots[start as usize..][..length.into()].iter().chain(&self.maps.pinned).copied()
    }
}
