//! The operations of each instruction, with its checks and class initialisation spelled out.

use std::ops::Range;

use bytecode::{
    BinaryOp, Builtin, ClassId, CoreClass, Dispatch, FenceKind, FieldId, Instruction, Kind, Label, MethodId,
    MethodKind, Reg, Type,
};

use super::builder::Builder;
use super::context::Purpose;
use crate::ir::graph::{BlockId, Evident, Transfer, Value, Values};
use crate::ir::op::{Callee, Op, Outcomes, Place, Unit, narrowing};

type Operand = bytecode::Value;

impl Builder<'_, '_> {
    /// What comes before a method's first instruction, once its arguments are in their registers.
    pub(super) fn enter(&mut self) {
        self.perform(Op::Enter, &[]);
        let program = self.context.program;
        if program.module.method(self.method).kind != MethodKind::Static && self.graph.is_draft {
            let receiver = self.read(Reg(0));
            self.note(receiver, Evident::NotNull);
        }
        if program.may_receive_slices(self.method) {
            let last = program.module.argument_types(self.method).count() - 1;
            let message = self.read(Reg(last as _));
            self.perform(Op::Native(Builtin::NoteMessage), &[message]);
        }
    }

    /// `catcher` is the first test of an exception. `continuation` is the block that an inlined method returns to.
    pub(super) fn run(
        &mut self,
        instructions: Range<usize>,
        catcher: Option<usize>,
        continuation: Option<BlockId>,
    ) {
        use Instruction as I;
        let (flow, module) = (self.flow, &self.context.program.module);
        for at in instructions.clone() {
            self.source.line = flow.code.lines[at];
            self.source.instruction = at.try_into().unwrap_or(u16::MAX);
            if let Some(catcher) = catcher.filter(|_| flow.code.instructions[at].can_throw()) {
                self.cover(catcher);
            }
            match flow.code.instructions[at] {
                I::Jump { target } => return self.jump(flow.run_at(target)),
                I::If { condition, left, right, target } => {
                    let operands = [self.read(left), self.operand(right, self.type_of(left))];
                    self.end(Transfer::Branch(Outcomes::of(condition)), &operands);
                    self.connect(flow.run_at(target));
                    return self.connect(flow.run_at(Label(at as u32 + 1)));
                }
                I::Switch { key, ref cases } if !cases.is_empty() => {
                    let key = self.read(key);
                    self.end(Transfer::Switch(cases.iter().map(|&(key, _)| key).collect()), &[key]);
                    cases.iter().for_each(|&(_, target)| self.connect(flow.run_at(target)));
                    return self.connect(flow.run_at(Label(at as u32 + 1)));
                }
                I::Return {} => return self.finish(None, continuation),
                I::ReturnValue { value } => {
                    let result =
                        module.method(self.method).signature.result.map(|ty| self.operand(value, ty));
                    return self.finish(result, continuation);
                }
                I::Throw { exception } => {
                    let exception = self.dereference(exception);
                    return self.perform(Op::Throw, &[exception]);
                }
                ref instruction => {
                    if let (Some(result), Some(dst)) =
                        (self.instruction(instruction, at), instruction.written())
                    {
                        self.write(dst, result);
                    }
                }
            }
        }
        self.jump(flow.run_at(Label(instructions.end as u32)));
    }

    fn operand(&mut self, operand: Operand, ty: Type) -> Value {
        match operand {
            Operand::Reg(register) => self.read(register),
            Operand::Int(value) => self.graph.number(ty.kind(), value),
            Operand::Null => self.graph.constant(Kind::Reference, 0),
        }
    }

    fn dereference(&mut self, register: Reg) -> Value {
        let object = self.read(register);
        self.check_null(object);
        object
    }

    fn check_null(&mut self, object: Value) {
        if self.graph[object].evident == Evident::Nothing {
            self.perform(Op::CheckNull, &[object]);
        }
    }

    fn note(&mut self, value: Value, evident: Evident) -> Value {
        if self.graph.is_draft && !self.has_locals {
            self.graph.values[value.index()].evident = evident;
        }
        value
    }

    /// For one that does not end its run. Gives its result.
    fn instruction(&mut self, instruction: &Instruction, at: usize) -> Option<Value> {
        use Instruction as I;
        let program = self.context.program;
        let unary = |builder: &mut Self, op, source, dst| {
            let source = builder.read(source);
            builder.compute(op, &[source], builder.type_of(dst))
        };
        Some(match *instruction {
            I::Move { dst, value } => self.operand(value, self.type_of(dst)),
            I::Const { literal, .. } => self.graph.constant(literal.kind(), literal.bits()),
            I::TypeId { ty, .. } => self.graph.constant(Kind::Int, program.types.id(ty).0.into()),
            I::String { ref text, .. } => {
                self.graph.texts.push(text.clone());
                let ty = Type::class(program.hierarchy.core(CoreClass::String));
                self.compute(Op::String(self.graph.texts.len() as u32 - 1), &[], ty)
            }
            I::Binary { op, dst, left, right } => {
                let ty = self.type_of(dst);
                let left = self.operand(left, ty);
                let right = self.operand(right, if op.is_shift() { Type::INT } else { ty });
                let divides =
                    matches!((op, ty.kind()), (BinaryOp::Div | BinaryOp::Rem, Kind::Int | Kind::Long));
                if divides && self.graph[right].constant.is_none_or(|divisor| divisor == 0) {
                    self.perform(Op::CheckDivisor, &[right]);
                }
                self.compute(Op::Binary(op), &[left, right], ty)
            }
            I::Negate { dst, source } => unary(self, Op::Negate, source, dst),
            I::Convert { dst, source } if self.type_of(dst).kind() == self.type_of(source).kind() => {
                self.read(source)
            }
            I::Convert { dst, source } => unary(self, Op::Convert(self.type_of(dst).kind()), source, dst),
            I::Narrow { dst, source, ty } => unary(self, Op::Narrow(ty.base), source, dst),
            I::Bitcast { dst, source } => unary(self, Op::Bitcast, source, dst),
            I::Compare { nan, left, right, .. } => {
                let operands = [self.read(left), self.operand(right, self.type_of(left))];
                self.compute(Op::Compare(nan), &operands, Type::INT)
            }
            I::TypeOf { object, .. } => {
                let object = self.dereference(object);
                self.compute(Op::TypeOf, &[object], Type::INT)
            }
            I::Length { array, .. } => {
                let array = self.dereference(array);
                self.compute(Op::Length, &[array], Type::INT)
            }
            I::InstanceOf { dst, object, ty } => {
                unary(self, Op::InstanceOf { ty: program.types.id(ty), nullable: true }, object, dst)
            }
            I::Cast { object, ty, .. } => {
                let object = self.read(object);
                self.perform(Op::CheckCast { ty: program.types.id(ty), nullable: true }, &[object]);
                object
            }
            I::NullCheck { object } => self.dereference(object),
            I::New { class, .. } => {
                self.initialize(class);
                let object = self.compute(Op::New(class), &[], Type::class(class));
                self.note(object, Evident::NotNull)
            }
            I::NewArray { element, length, .. } => {
                let (ty, length) = (element.array()?, self.operand(length, Type::INT));
                let array = self.compute(Op::NewArray(program.types.id(ty)), &[length], ty);
                let length = self.graph.integer(length).and_then(|length| length.try_into().ok());
                self.note(array, length.map_or(Evident::NotNull, Evident::Array))
            }
            I::Call { dispatch, method, ref arguments, .. } => {
                return self.call(dispatch, method, arguments, at);
            }
            I::Native { builtin, ref arguments, .. } => {
                let signature = builtin.signature(&program.hierarchy);
                let arguments = self.arguments(arguments, signature.parameters.into_iter());
                return self.push(Op::Native(builtin), &arguments, signature.result);
            }
            I::Get { object, field, .. } => return self.access_field(Some(object), field, &[]),
            I::GetStatic { field, .. } => return self.access_field(None, field, &[]),
            I::Put { object, field, value } => return self.access_field(Some(object), field, &[value]),
            I::PutStatic { field, value } => return self.access_field(None, field, &[value]),
            I::Cas { object, field, expected, value, .. } => {
                return self.access_field(Some(object), field, &[expected, value]);
            }
            I::CasStatic { field, expected, value, .. } => {
                return self.access_field(None, field, &[expected, value]);
            }
            I::Load { array, index, .. } => return self.access_element(array, index, &[]),
            I::Store { array, index, value } => return self.access_element(array, index, &[value]),
            I::CasElement { array, index, expected, value, .. } => {
                return self.access_element(array, index, &[expected, value]);
            }
            I::Lock { object } | I::Unlock { object } => {
                let object = self.dereference(object);
                let op = if matches!(instruction, I::Lock { .. }) { Op::Lock } else { Op::Unlock };
                return self.push(op, &[object], None);
            }
            I::Fence { kind } => return self.push(Op::Fence(kind), &[], None),
            I::Init { class } => {
                self.initialize(class);
                return None;
            }
            I::Switch { .. } => return None,
            I::Jump { .. } | I::If { .. } | I::Return {} | I::ReturnValue { .. } | I::Throw { .. } => {
                unreachable!("these end their runs")
            }
        })
    }

    fn initialize(&mut self, class: ClassId) {
        // Whoever called a static method has passed its class's check already.
        let module = &self.context.program.module;
        let passed = |(method, _): (MethodId, _)| {
            method.class == class && module.method(method).kind == MethodKind::Static
        };
        if !self.context.knowledge.is_initialized(class) && !self.source.chain(&self.graph.scopes).any(passed)
        {
            self.perform(Op::Initialize(class), &[]);
        }
    }

    /// A load, a store or an exchange, as there are no, one or two values after the place's operands.
    fn access(&mut self, place: Place, operands: &[Value], ty: Type) -> Option<Value> {
        match operands.len() - place.operand_count() {
            0 => self.push(Op::Load(place), operands, Some(ty)),
            1 => self.push(Op::Store(place), operands, None),
            _ => self.push(Op::Exchange(place), operands, Some(ty)),
        }
    }

    fn access_field(&mut self, object: Option<Reg>, id: FieldId, values: &[Operand]) -> Option<Value> {
        let field = self.context.program.module.field(id);
        let mut operands: Values = object.map(|object| self.dereference(object)).into_iter().collect();
        if object.is_none() {
            self.initialize(id.class);
            let settled = self.context.settled_bits(id).filter(|&bits| bits == 0 || !field.ty.is_reference());
            if let (Some(bits), []) = (settled, values) {
                return Some(self.graph.constant(field.ty.kind(), bits));
            }
        }
        for &value in values {
            let value = self.operand(value, field.ty);
            // A static takes a whole word, so a narrow one has to be cut to size before it is stored.
            let narrowing = narrowing(field.ty).filter(|_| field.is_static);
            operands.push(narrowing.map_or(value, |op| self.compute(op, &[value], Type::INT)));
        }
        let (before, after) = match values {
            [] if field.volatile => (None, Some(FenceKind::Acquire)),
            [_] if field.volatile => (Some(FenceKind::Release), Some(FenceKind::Full)),
            _ => (None, None),
        };
        before.inspect(|&kind| self.perform(Op::Fence(kind), &[]));
        let result = self.access(
            if field.is_static { Place::Static(id) } else { Place::Field(id) },
            &operands,
            field.ty,
        );
        after.inspect(|&kind| self.perform(Op::Fence(kind), &[]));
        if object.is_some() && values.len() == 1 && self.context.program.is_slice_field(id) {
            self.perform(Op::Native(Builtin::NoteSlice), &operands);
        }
        result
    }

    fn access_element(&mut self, array: Reg, index: Operand, values: &[Operand]) -> Option<Value> {
        let element = self.type_of(array).element().expect("the verifier requires an array");
        let mut operands = Values::from_slice(&[self.read(array), self.operand(index, Type::INT)]);
        operands.extend(values.iter().map(|&value| self.operand(value, element)));
        let (array, index) = (operands[0], operands[1]);
        self.check_null(array);
        let is_evident = matches!(
            (self.graph[array].evident, self.graph.integer(index)),
            (Evident::Array(length), Some(index)) if (0..length.into()).contains(&index)
        );
        if !is_evident {
            let limit = match self.context.purpose {
                Purpose::Compile => self.compute(Op::Length, &[array], Type::INT),
                // The interpreter checks an index in the step that uses it.
                Purpose::Interpret | Purpose::Draft | Purpose::Profile => array,
            };
            self.perform(Op::CheckIndex, &[index, limit]);
        }
        if !element.is_reference() {
            return self.access(Place::Element(element), &operands, element);
        }
        let hierarchy = &self.context.program.hierarchy;
        let object = Type::class(hierarchy.core(CoreClass::Object));
        if let [_, _, .., stored] = operands[..] {
            // A value of a class's type is one, which does not hold for an interface's.
            let held = self.graph[array]
                .ty
                .element()
                .and_then(Type::as_class)
                .filter(|&it| !hierarchy.is_interface(it));
            let fits = |held| hierarchy.is_assignable(self.graph[stored].ty, Type::class(held));
            if !(is_evident && held.is_some_and(fits)) {
                self.perform(Op::CheckStore, &[array, stored]);
            }
        }
        self.access(Place::Element(object), &operands, element)
    }

    fn arguments(&mut self, arguments: &[Operand], types: impl Iterator<Item = Type>) -> Values {
        arguments.iter().zip(types).map(|(&argument, ty)| self.operand(argument, ty)).collect()
    }

    fn call(
        &mut self,
        dispatch: Dispatch,
        method: MethodId,
        operands: &[Operand],
        at: usize,
    ) -> Option<Value> {
        let program = self.context.program;
        let arguments = self.arguments(operands, program.module.argument_types(method));
        match program.module.method(method).kind {
            MethodKind::Static => self.initialize(method.class),
            _ => self.check_null(arguments[0]),
        }
        let callee = match (dispatch, operands) {
            (Dispatch::Virtual, &[Operand::Reg(receiver), ..]) => {
                self.dispatch(method, self.type_of(receiver).as_class(), arguments[0], at)
            }
            (Dispatch::Virtual, _) => Callee::Virtual { method, receivers: None },
            (Dispatch::Exact, _) => Callee::Exact(Unit::whole(method)),
        };
        self.push(Op::Call(callee), &arguments, program.module.method(method).signature.result)
    }

    /// Makes a virtual call exact where it has only one target, and otherwise sees to its profile.
    fn dispatch(&mut self, method: MethodId, bound: Option<ClassId>, receiver: Value, at: usize) -> Callee {
        if let Some((target, has_method)) = self.context.sole_target(method, bound) {
            if !has_method {
                self.perform(
                    Op::CheckInterface(self.context.program.types.of_class(method.class)),
                    &[receiver],
                );
            }
            return Callee::Exact(Unit::whole(target));
        }
        let word = self.flow.receivers_word(at);
        if self.context.purpose == Purpose::Profile {
            self.perform(Op::CountReceiver(word as u32), &[receiver]);
        }
        let likely = self.observed.receivers(word);
        let receivers = (!likely.is_empty()).then(|| {
            self.graph.receivers.push(likely);
            self.graph.receivers.len() as u16 - 1
        });
        Callee::Virtual { method, receivers }
    }
}
