//! Steps for objects, arrays, statics and monitors.

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use bytecode::{Base, FenceKind};

use super::emitter::Emitter;
use crate::interpreter::steps::arithmetic::Move;
use crate::interpreter::steps::arrays::{CheckedStore, Length, Load, NewArray, Store};
use crate::interpreter::steps::objects::{
    Cast, CheckInterface, Get, InRange, InSet, InstanceOf, New, NullCheck, Put, TypeOf,
};
use crate::interpreter::steps::operands::Immediate;
use crate::interpreter::steps::statics::{GetStatic, Initialize, LoadString, PutStatic};
use crate::interpreter::steps::threads::{CompareExchange, Fence, Lock, Operands, Unlock};
use crate::ir::{Op, Operation, Place, Slot, Value};
use crate::program::{Program, TypeId, width_of};
use crate::runtime::{Shared, with_stored};

/// `checks_store` is for the store of a reference that may not fit its array.
pub(super) fn emit(emitter: &mut Emitter, operation: &Operation, checks_store: bool) {
    let (state, program, dst) = (emitter.state, emitter.program, emitter.dst(operation));
    let operands = &operation.operands[..];
    match operation.op {
        Op::Load(place) => return load(emitter, place, dst, operands),
        Op::Store(place) => return store(emitter, place, operands, checks_store),
        Op::Exchange(place) => return exchange(emitter, place, dst, operands),
        // Any array has at least as many bytes as elements.
        Op::CheckIndex => {
            return load(emitter, Place::Element(bytecode::Type::BYTE), dst, &[operands[1], operands[0]]);
        }
        _ => {}
    }
    let object = operands.first().map_or(Slot(0), |&operand| emitter.slot(operand));
    let cells = &mut emitter.cells;
    match operation.op {
        Op::String(text) => {
            cells.push(LoadString {
                dst,
                literal: state.strings.add_literal(&emitter.graph.texts[text as usize]),
            });
        }
        Op::Initialize(class) => {
            cells.push(Initialize { class, done: Shared::new(state.initialization.done(class)) })
        }
        Op::New(class) => {
            cells.push(New {
                dst,
                class: program.types.of_class(class),
                size: program.layout.instance_size(class).0 as u32,
            });
        }
        Op::NewArray(array) => {
            let element = program.types.get(array).element().expect("it is an array's type");
            with_stored!(element, S => cells.push(NewArray::<S> { dst, length: object, array, ty: PhantomData }));
        }
        Op::CheckNull => cells.push(NullCheck { object }),
        Op::TypeOf => cells.push(TypeOf { dst, object }),
        Op::Length => cells.push(Length { dst, array: object }),
        Op::InstanceOf { ty, .. } => match in_range(program, ty) {
            Some(test) => cells.push(InstanceOf { dst, object, test }),
            None => cells.push(InstanceOf { dst, object, test: in_set(program, ty) }),
        },
        Op::CheckCast { ty, .. } => match in_range(program, ty) {
            Some(test) => cells.push(Cast { object, test }),
            None => cells.push(Cast { object, test: in_set(program, ty) }),
        },
        Op::CheckInterface(ty) => cells.push(CheckInterface { object, test: in_set(program, ty) }),
        Op::Lock => cells.push(Lock { object }),
        Op::Unlock => cells.push(Unlock { object }),
        Op::Fence(FenceKind::Acquire | FenceKind::Release) if cfg!(target_arch = "x86_64") => {}
        Op::Fence(FenceKind::Acquire) => cells.push(Fence { ordering: Ordering::Acquire }),
        Op::Fence(FenceKind::Release) => cells.push(Fence { ordering: Ordering::Release }),
        Op::Fence(FenceKind::Full) => cells.push(Fence { ordering: Ordering::SeqCst }),
        op => unreachable!("{op:?} is emitted elsewhere"),
    }
}

fn in_range(program: &Program, ty: TypeId) -> Option<InRange> {
    program
        .types
        .subtype_range(ty)
        .map(|range| InRange { first: range.start as u16, count: range.len() as u16 })
}

fn in_set(program: &Program, tested: TypeId) -> InSet {
    InSet { words: Shared::new(program.types.subtypes(tested).words()), tested }
}

fn load(emitter: &mut Emitter, place: Place, dst: Slot, operands: &[Value]) {
    let (state, program) = (emitter.state, emitter.program);
    match place {
        Place::Local(register) => emitter.cells.push(Move { dst, source: emitter.local(register) }),
        Place::Static(field) => {
            emitter.cells.push(GetStatic { dst, field: Shared::new(state.static_field(field)) })
        }
        Place::Field(field) => {
            let (object, offset) = (emitter.slot(operands[0]), program.layout.offset(field));
            with_stored!(program.module.field(field).ty, S => emitter.cells.push(Get::<S> { dst, object, offset, ty: PhantomData }));
        }
        Place::Element(element) => {
            let array = emitter.slot(operands[0]);
            if let Some(index) = emitter.graph[operands[1]].constant.map(|bits| Immediate(bits as i32)) {
                with_stored!(element, S => emitter.cells.push(Load::<S, _> { dst, array, index, ty: PhantomData }));
            } else {
                let index = emitter.home(operands[1]);
                with_stored!(element, S => emitter.cells.push(Load::<S, _> { dst, array, index, ty: PhantomData }));
            }
        }
    }
}

fn store(emitter: &mut Emitter, place: Place, operands: &[Value], is_checked: bool) {
    let (state, program, stored) = (emitter.state, emitter.program, operands[operands.len() - 1]);
    if let Place::Local(register) = place {
        return emitter.copy(emitter.local(register), stored);
    }
    let (value, is_reference) = (emitter.slot(stored), emitter.graph[stored].ty.is_reference());
    match place {
        Place::Static(field) => {
            emitter.cells.push(PutStatic { value, field: Shared::new(state.static_field(field)) })
        }
        Place::Field(field) => {
            let (object, offset) = (emitter.slot(operands[0]), program.layout.offset(field));
            if is_reference {
                return emitter.cells.push(Put::<u32, true> { object, value, offset, ty: PhantomData });
            }
            with_stored!(program.module.field(field).ty, S => emitter.cells.push(Put::<S, false> { object, value, offset, ty: PhantomData }));
        }
        Place::Element(element) => {
            let (array, index) = (emitter.slot(operands[0]), emitter.slot(operands[1]));
            let store = Store { array, value, index, ty: PhantomData };
            if !is_reference {
                with_stored!(element, S => emitter.cells.push(Store::<S, _, false> { array, value, index, ty: PhantomData }));
            } else if is_checked {
                emitter.cells.push(CheckedStore { store, storable: Shared::new(program.types.storable()) });
            } else {
                emitter.cells.push(store);
            }
        }
        Place::Local(_) => {}
    }
}

fn exchange(emitter: &mut Emitter, place: Place, dst: Slot, operands: &[Value]) {
    let (state, program) = (emitter.state, emitter.program);
    let slots: Vec<_> = operands.iter().map(|&operand| emitter.slot(operand)).collect();
    let (place, ty) = match place {
        Place::Field(field) => (
            Operands::Field { object: slots[0], offset: program.layout.offset(field) },
            program.module.field(field).ty,
        ),
        Place::Static(field) => {
            (Operands::Static(Shared::new(state.static_field(field))), program.module.field(field).ty)
        }
        Place::Element(element) => (Operands::Element { array: slots[0], index: slots[1] }, element),
        Place::Local(_) => unreachable!("no instruction exchanges a register"),
    };
    let (expected, value) = (slots[slots.len() - 2], slots[slots.len() - 1]);
    emitter.cells.push(CompareExchange { dst, expected, value, ty, width: width_of(ty), place });
}
