//! Picks the steps for each node, and records the sites and reference maps that go with them.

use std::ptr::NonNull;

use gc::Bytes;
use smallvec::SmallVec;

use super::Assumptions;
use super::body::{Body, Op};
use super::liveness::Liveness;
use super::slots::Slots;
use super::writer::CellWriter;
use crate::builtins::Linked;
use crate::code::{Catch, CodeError, MapIndex, Site, Translation};
use crate::interpreter::steps::arithmetic::{Move, SquareRoot};
use crate::interpreter::steps::calls::{Call, Callee, Native, Return};
use crate::interpreter::steps::control::{Case, Jump, Poll, Raise, Switch};
use crate::interpreter::steps::{Immediate, Shared};
use crate::interpreter::{Frame, Link, Slot, Target};
use crate::program::Program;
use crate::state::State;
use bytecode::{Builtin, Dispatch, Instruction, Kind, Label, MethodId, Reg, Type, Value};

/// Scratch slots that any instruction but a call may need for its constants.
const MINIMUM_SCRATCH: u16 = 5;

pub(super) fn emit(
    state: &State,
    body: &Body,
    liveness: &Liveness,
    slots: &Slots,
    assumptions: Assumptions,
) -> Result<Translation, CodeError> {
    let mut emitter = Emitter {
        state,
        program: &state.program,
        body,
        slots,
        cells: CellWriter::default(),
        frame_slots: slots.count + scratch_needed(body),
        next_scratch: slots.count,
    };
    let mut maps =
        Maps { body, liveness, slots, bytes: Vec::new(), length: usize::from(slots.count).div_ceil(8) };
    let mut sites = Vec::new();
    let mut offsets = Vec::with_capacity(body.nodes.len() + 1);

    if assumptions.traced {
        emitter.trace_entry(body.method, 0);
    }
    for register in liveness.at(0).filter(|register| register.index() >= body.argument_count) {
        emitter.cells.push(Move { dst: slots.of(register), source: Immediate(0) });
    }
    for (index, node) in body.nodes.iter().enumerate() {
        let offset = emitter.cells.offset();
        offsets.push(offset);
        let mut goes_back = false;
        node.op.for_each_target(|target| goes_back |= target.index() <= index);
        if goes_back || node.op.can_throw() {
            let before = maps.before(index);
            let is_call = matches!(node.op, Op::Plain(Instruction::Call { .. }));
            sites.push(Site {
                offset,
                origin: node.origin,
                before,
                across: if is_call { maps.across(index) } else { before },
            });
        }
        if assumptions.traced {
            emitter.trace_node(node);
        }
        emitter.next_scratch = slots.count;
        emitter.node(&node.op, goes_back)?;
    }
    offsets.push(emitter.cells.offset());

    let catches = body.handlers.iter().map(|handler| Catch {
        covered: offsets[handler.start.index()]..offsets[handler.end.index()],
        target: offsets[handler.target.index()],
        class: state.program.types.of_class(handler.class),
        dst: slots.of(handler.dst),
    });
    Ok(Translation {
        start: emitter.cells.install(&state.code, &offsets)?,
        assumptions,
        frame_slots: emitter.frame_slots,
        scopes: body.scopes.as_slice().into(),
        sites: sites.into(),
        maps: maps.bytes.into(),
        map_length: maps.length,
        catches: catches.collect(),
    })
}

/// Each constant argument of a call takes a scratch slot.
fn scratch_needed(body: &Body) -> u16 {
    let counts = body.nodes.iter().filter_map(|node| match &node.op {
        Op::Plain(Instruction::Call { arguments, .. } | Instruction::Native { arguments, .. }) => {
            Some(arguments.iter().filter(|&&argument| body.constant(argument, Kind::Int).is_some()).count()
                as u16)
        }
        _ => None,
    });
    counts.fold(MINIMUM_SCRATCH, u16::max)
}

/// Builds the bitmaps of slots that hold live references.
struct Maps<'b> {
    body: &'b Body,
    liveness: &'b Liveness,
    slots: &'b Slots,
    bytes: Vec<u8>,
    length: usize,
}

impl Maps<'_> {
    fn before(&mut self, node: usize) -> MapIndex {
        self.add(node, |_| true)
    }

    fn across(&mut self, node: usize) -> MapIndex {
        let Maps { body, liveness, .. } = *self;
        let result = body.nodes[node].op.written();
        let handlers: SmallVec<[_; 4]> =
            body.handlers.iter().filter(|handler| handler.covers(node)).collect();
        let mut arguments: SmallVec<[Reg; 8]> = SmallVec::new();
        body.nodes[node].op.for_each_read(|register| arguments.push(register));
        arguments.sort_unstable();
        // Whatever else is live before the call is live for the sake of what follows it.
        self.add(node, |register| {
            arguments.binary_search(&register).is_err()
                || (Some(register) != result && liveness.is_live(node + 1, register))
                || handlers
                    .iter()
                    .any(|it| it.dst != register && liveness.is_live(it.target.index(), register))
        })
    }

    /// Neighbouring sites mostly agree, and then share one map.
    fn add(&mut self, node: usize, is_needed: impl Fn(Reg) -> bool) -> MapIndex {
        let start = self.bytes.len();
        self.bytes.resize(start + self.length, 0);
        for register in
            self.liveness.at(node).filter(|&it| self.body.type_of(it).is_reference() && is_needed(it))
        {
            let Slot(slot) = self.slots.of(register);
            self.bytes[start + usize::from(slot / 8)] |= 1 << (slot % 8);
        }
        if self.bytes[..start].ends_with(&self.bytes[start..]) {
            self.bytes.truncate(start);
        }
        MapIndex((self.bytes.len() - self.length) as u32)
    }
}

pub(super) struct Emitter<'b> {
    pub state: &'b State,
    pub program: &'b Program,
    pub body: &'b Body,
    slots: &'b Slots,
    pub cells: CellWriter,
    frame_slots: u16,
    /// Scratch slots follow the registers. They hold no references but null, and last for one node.
    next_scratch: u16,
}

impl Emitter<'_> {
    pub(super) fn dst(&self, register: Reg) -> Slot {
        self.slots.of(register)
    }

    /// A slot for a result, which may be unwanted.
    fn result(&self, register: Option<Reg>) -> Slot {
        register.map_or(Slot(self.slots.count), |register| self.dst(register))
    }

    pub(super) fn scratch(&mut self) -> Slot {
        assert!(self.next_scratch < self.frame_slots, "the frame has scratch slots for every node");
        self.next_scratch += 1;
        Slot(self.next_scratch - 1)
    }

    /// The slot that holds a value taken as `kind`. A constant is loaded into a scratch slot first.
    pub(super) fn slot(&mut self, value: Value, kind: Kind) -> Slot {
        match (self.body.constant(value, kind), value) {
            (None, Value::Reg(register)) => self.slots.of(register),
            (bits, _) => {
                let dst = self.scratch();
                self.cells.push(Move { dst, source: Immediate(bits.unwrap_or(0)) });
                dst
            }
        }
    }

    pub(super) fn source(&mut self, register: Reg) -> Slot {
        self.slot(register.into(), self.body.kind_of(register))
    }

    pub(super) fn copy(&mut self, dst: Reg, value: Value) {
        let (kind, dst) = (self.body.kind_of(dst), self.dst(dst));
        match self.body.constant(value, kind) {
            Some(bits) => self.cells.push(Move { dst, source: Immediate(bits) }),
            None => {
                let source = self.slot(value, kind);
                self.cells.push(Move { dst, source });
            }
        }
    }

    fn node(&mut self, op: &Op, goes_back: bool) -> Result<(), CodeError> {
        match *op {
            Op::Plain(ref instruction) => {
                if goes_back {
                    self.cells.push(Poll);
                }
                self.instruction(instruction)?;
            }
            Op::Branch { outcomes, left, right, target } => {
                self.branch(outcomes, left, right, target, goes_back)
            }
            Op::CheckInterface { object, interface } => self.check_interface(object, interface),
            Op::Enter(_) | Op::Leave | Op::Nothing => {}
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<(), CodeError> {
        use Instruction as I;
        match *instruction {
            I::Move { dst, value } => self.copy(dst, value),
            I::Const { dst, literal } => {
                self.cells.push(Move { dst: self.dst(dst), source: Immediate(literal.bits()) })
            }
            I::String { dst, ref text } => self.string(dst, text),
            I::TypeId { dst, ty } => self.copy(dst, Value::Int(self.program.types.id(ty).0 as i32)),
            I::TypeOf { dst, object } => self.type_of(dst, object),

            I::Binary { op, dst, left, right } => self.binary(op, dst, left, right),
            I::Negate { dst, source } => self.negate(dst, source),
            I::Convert { dst, source } => self.convert(dst, source),
            I::Narrow { dst, source, ty } => {
                let source = self.source(source);
                self.narrow(self.dst(dst), source, ty);
            }
            I::Bitcast { dst, source } => self.copy(dst, source.into()),
            I::Compare { nan, dst, left, right } => self.compare(nan, dst, left, right),

            I::Jump { target } => self.cells.push_jumping(Jump { target: Target::default() }, target),
            I::If { .. } => unreachable!("expansion turns every `if` into a branch"),
            I::Switch { key, ref cases } => self.switch(key, cases),
            I::Call { dispatch: Dispatch::Exact, dst, method, ref arguments } => {
                self.call(Shared::new(self.state.code.entry(self.program, method)), dst, method, arguments)?;
            }
            I::Call { dispatch: Dispatch::Virtual, dst, method, ref arguments } => {
                self.call(self.state.code.dispatch_table(self.program, method)?, dst, method, arguments)?;
            }
            I::Native { dst, builtin, ref arguments } => self.native(dst, builtin, arguments)?,
            I::Return {} => self.cells.push(Return { value: Slot(0) }),
            I::ReturnValue { value } => {
                let result = self.program.module.method(self.body.method).signature.result;
                let value = self.slot(value, result.map_or(Kind::Int, Type::kind));
                self.cells.push(Return { value });
            }
            I::Throw { exception } => {
                let exception = self.source(exception);
                self.cells.push(Raise { exception });
            }

            I::New { dst, class } => self.new_object(dst, class),
            I::Get { dst, object, field } => self.get(dst, Some(object), field),
            I::GetStatic { dst, field } => self.get(dst, None, field),
            I::Put { object, field, value } => self.put(Some(object), field, value),
            I::PutStatic { field, value } => self.put(None, field, value),
            I::Init { class } => self.initialize(class),
            I::InstanceOf { dst, object, ty } => self.instance_of(dst, object, ty),
            I::Cast { dst, object, ty } => self.cast(dst, object, ty),
            I::NullCheck { object } => self.null_check(object),

            I::NewArray { dst, element, length } => self.new_array(dst, element, length),
            I::Length { dst, array } => self.length(dst, array),
            I::Load { dst, array, index } => self.load(dst, array, index),
            I::Store { array, index, value } => self.store(array, index, value),

            I::Lock { object } => self.lock(object),
            I::Unlock { object } => self.unlock(object),
            I::Cas { dst, object, field, expected, value } => {
                self.exchange_field(dst, Some(object), field, [expected, value])
            }
            I::CasStatic { dst, field, expected, value } => {
                self.exchange_field(dst, None, field, [expected, value])
            }
            I::CasElement { dst, array, index, expected, value } => {
                self.exchange_element(dst, array, index, [expected, value])
            }
            I::Fence { kind } => self.fence(kind),
        }
        Ok(())
    }

    /// A table indexed by the key if few entries would be gaps; otherwise one that is searched.
    fn switch(&mut self, key: Reg, cases: &[(i32, Label)]) {
        let (Some(&(lowest, _)), Some(&(highest, _))) = (cases.first(), cases.last()) else { return };
        let key = self.source(key);
        let span = highest.abs_diff(lowest) as usize + 1;
        let is_dense = span <= 2 * cases.len() + 8;
        match is_dense {
            true => self.cells.push(Switch::<true> { key, lowest, count: span as u32 }),
            false => self.cells.push(Switch::<false> { key, lowest, count: cases.len() as u32 }),
        }
        let mut previous = lowest;
        for &(key, target) in cases {
            for gap in (previous..key).skip(1).take_while(|_| is_dense) {
                let to_default =
                    (highest.abs_diff(gap) as usize + 1) * size_of::<crate::interpreter::Cell<Case>>();
                self.cells.push(Case { target: Target(to_default as i32), key: gap });
            }
            self.cells.push_jumping(Case { target: Target::default(), key }, target);
            previous = key;
        }
    }

    fn argument_slots(
        &mut self,
        arguments: &[Value],
        types: impl Iterator<Item = Type>,
    ) -> SmallVec<[Slot; 8]> {
        arguments.iter().zip(types).map(|(&argument, ty)| self.slot(argument, ty.kind())).collect()
    }

    /// A copy of a list in the code cache.
    fn share(&self, slots: &[Slot]) -> Result<Shared<[Slot]>, CodeError> {
        let start = self.state.code.allocate(Bytes(size_of_val(slots)))?.cast::<Slot>();
        // SAFETY: the cache has just set this much zeroed memory aside, and keeps it for good.
        let shared = unsafe { NonNull::slice_from_raw_parts(start, slots.len()).as_mut() };
        shared.copy_from_slice(slots);
        Ok(Shared::new(shared))
    }

    fn call(
        &mut self,
        callee: impl Callee,
        dst: Option<Reg>,
        method: MethodId,
        arguments: &[Value],
    ) -> Result<(), CodeError> {
        let slots = self.argument_slots(arguments, self.program.module.argument_types(method));
        let link = Link { distance: self.frame_slots + Frame::HEADER, result: self.result(dst) };
        let at = |index: usize| slots.get(index).copied().unwrap_or_default();
        match slots.len() {
            0..=1 => self.cells.push(Call { callee, method, link, arguments: [at(0)] }),
            2 => self.cells.push(Call { callee, method, link, arguments: [at(0), at(1)] }),
            3..=4 => self.cells.push(Call { callee, method, link, arguments: [at(0), at(1), at(2), at(3)] }),
            _ => self.cells.push(Call { callee, method, link, arguments: self.share(&slots)? }),
        }
        Ok(())
    }

    fn native(&mut self, dst: Option<Reg>, builtin: Builtin, arguments: &[Value]) -> Result<(), CodeError> {
        let slots =
            self.argument_slots(arguments, builtin.signature(&self.program.hierarchy).parameters.into_iter());
        let dst = self.result(dst);
        match (builtin, Linked::new(builtin)) {
            (Builtin::Sqrt, _) => self.unary(dst, slots[0], SquareRoot),
            (_, builtin) if builtin.is_leaf() => {
                self.cells.push(Native::<true> { builtin, dst, arguments: self.share(&slots)? })
            }
            (_, builtin) => self.cells.push(Native::<false> { builtin, dst, arguments: self.share(&slots)? }),
        }
        Ok(())
    }
}
