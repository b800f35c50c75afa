//! The cells, sites and frame of the unit that is being emitted.

use std::ptr::NonNull;

use bytecode::{Reg, limits};
use gc::Bytes;

use super::writer::CellWriter;
use crate::interpreter::steps::arithmetic::Move;
use crate::interpreter::steps::operands::Immediate;
use crate::ir::{BlockId, Graph, Live, Op, Operation, Slot, Slots, Source, Value};
use crate::program::Program;
use crate::runtime::code::{Assumptions, CodeError, Form, Map, Maps, Site, Translation};
use crate::runtime::{Frame, Shared, State};

/// Scratch slots that any operation but a call may need for its constants.
const MINIMUM_SCRATCH: usize = 5;

/// A frame has the slots of the values, then those of any locals, then scratch slots.
pub(super) struct Emitter<'g> {
    pub state: &'g State,
    pub program: &'g Program,
    pub graph: &'g Graph,
    pub assumptions: Assumptions,
    pub cells: CellWriter,
    pub frame_slots: u16,
    slots: &'g Slots,
    first_scratch: u16,
    /// Scratch slots hold no references but null, and last for one operation.
    next_scratch: u16,
    /// Until the end, a site's `landing` is the number of its block.
    sites: Vec<Site>,
    maps: Maps,
}

impl<'g> Emitter<'g> {
    /// `None` if the frame would be too large.
    pub(super) fn new(
        state: &'g State,
        graph: &'g Graph,
        slots: &'g Slots,
        assumptions: Assumptions,
    ) -> Option<Self> {
        let operations = graph.blocks.iter().flat_map(|block| &block.operations);
        let calls =
            operations.filter(|it| it.operands.len() > MINIMUM_SCRATCH && !matches!(it.op, Op::HandOver(_)));
        let constants =
            |call: &Operation| call.operands.iter().filter(|&&it| graph[it].constant.is_some()).count();
        let first_scratch = slots.count + graph.locals.len();
        let frame_slots = first_scratch + calls.map(constants).fold(MINIMUM_SCRATCH, usize::max);
        if frame_slots + limits::ARGUMENTS + usize::from(Frame::HEADER) > Frame::LARGEST {
            return None;
        }
        let mut maps = Maps::default();
        let locals = (slots.count as u16..).map(Slot).zip(&graph.locals);
        maps.pinned = locals.filter(|(_, ty)| ty.is_reference()).map(|(slot, _)| slot).collect();
        Some(Emitter {
            program: &state.program,
            cells: CellWriter::default(),
            frame_slots: frame_slots as u16,
            first_scratch: first_scratch as u16,
            next_scratch: first_scratch as u16,
            sites: Vec::with_capacity(graph.values.len()),
            state,
            graph,
            assumptions,
            slots,
            maps,
        })
    }

    /// `labels` gives each label's offset, and so first each block's.
    pub(super) fn finish(mut self, labels: &[u32]) -> Result<Translation, CodeError> {
        self.sites.iter_mut().for_each(|site| site.landing = labels[site.landing as usize]);
        Ok(Translation {
            unit: self.graph.unit,
            form: Form::Cells(self.assumptions),
            size: self.cells.offset(),
            start: self.cells.install(&self.state.code, labels)?,
            frame_slots: self.frame_slots,
            scopes: self.graph.scopes.as_slice().into(),
            sites: self.sites.as_slice().into(),
            maps: self.maps.compacted(),
        })
    }

    /// Of the live references, but for one that has yet to be made.
    pub(super) fn map(&mut self, live: &Live, unmade: Option<Value>) -> Map {
        self.maps.add(live.values.iter().filter(|&&it| Some(it) != unmade).map(|&it| self.slots.of(it)))
    }

    pub(super) fn open_site(&mut self, source: Source, [before, across]: [Map; 2], landing: Option<BlockId>) {
        let landing = landing.unwrap_or(BlockId::ENTRY).0;
        self.sites.push(Site { offset: self.cells.offset(), source, before, across, landing });
    }

    /// The slot of a value that is no constant.
    pub(super) fn home(&self, value: Value) -> Slot {
        self.slots.of(value)
    }

    pub(super) fn local(&self, register: Reg) -> Slot {
        Slot(self.slots.count as u16 + register.0)
    }

    pub(super) fn release_scratch(&mut self) {
        self.next_scratch = self.first_scratch;
    }

    pub(super) fn scratch(&mut self) -> Slot {
        assert!(self.next_scratch < self.frame_slots, "the frame has scratch slots for every operation");
        self.next_scratch += 1;
        Slot(self.next_scratch - 1)
    }

    /// Where an operation puts its result, which may be unwanted.
    pub(super) fn dst(&self, operation: &Operation) -> Slot {
        operation.result.map_or(Slot(self.first_scratch), |result| self.home(result))
    }

    /// The slot that holds a value. A constant is loaded into a scratch slot first.
    pub(super) fn slot(&mut self, value: Value) -> Slot {
        if self.graph[value].constant.is_none() {
            return self.home(value);
        }
        let dst = self.scratch();
        self.copy(dst, value);
        dst
    }

    pub(super) fn copy(&mut self, dst: Slot, value: Value) {
        match self.graph[value].constant {
            Some(bits) => self.cells.push(Move { dst, source: Immediate(bits) }),
            None if self.home(value) == dst => {}
            None => self.cells.push(Move { dst, source: self.home(value) }),
        }
    }

    /// A copy of a list in the code cache.
    pub(super) fn share<T: Copy>(&self, items: &[T]) -> Result<Shared<[T]>, CodeError> {
        const { assert!(align_of::<T>() <= 8) };
        let start = self.state.code.allocate(Bytes(size_of_val(items)))?.cast::<T>();
        // SAFETY: the cache has just set this much memory aside, aligned to 8 bytes, and keeps it for good.
        unsafe {
            start.copy_from_nonoverlapping(NonNull::from_ref(items).cast(), items.len());
            Ok(Shared::new(NonNull::slice_from_raw_parts(start, items.len()).as_ref()))
        }
    }
}
