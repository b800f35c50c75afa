//! Picks the steps for the operations of a block.
//!
//! Steps that use an object, an index or a divisor check it themselves, at almost no cost. So a check
//! that comes just before such a step gets no cell, and only lends that step its place in stack traces.

use bytecode::{BinaryOp, Builtin, MethodId};
use smallvec::SmallVec;

use super::emitter::Emitter;
use super::{arithmetic, objects};
use crate::builtins::Linked;
use crate::interpreter::steps::arithmetic::SquareRoot;
use crate::interpreter::steps::calls::{self, Call, Native};
use crate::interpreter::steps::control::{Caught, Raise};
use crate::interpreter::steps::counts::{Argument, Count, CountReceiver, HandOver, LeaveDraft};
use crate::interpreter::steps::tracing::Announce;
use crate::ir::{BlockId, Callee, Live, Op, Operation, Place, Slot, Value};
use crate::runtime::code::{Caller, CodeError};
use crate::runtime::{Frame, Link, Shared};

pub(super) fn emit_operations(emitter: &mut Emitter, id: BlockId, live: &mut Live) -> Result<(), CodeError> {
    let block = &emitter.graph[id];
    // The source of the checks that the next step is to make, and whether one is of a stored reference.
    let (mut checked, mut checks_store) = (None, false);
    for (at, operation) in block.operations.iter().enumerate() {
        emitter.release_scratch();
        if operation.op.is_marker() {
            marker(emitter, operation);
        } else if is_made_by_next(operation, &block.operations[at + 1..]) {
            checked.get_or_insert(operation.source);
            checks_store |= operation.op == Op::CheckStore;
        } else {
            let is_site = operation.op.effects().throws || matches!(operation.op, Op::HandOver(_));
            if let Some(source) = checked.take().or(is_site.then_some(operation.source)) {
                let before = emitter.map(live, None);
                live.pass(operation);
                let is_call = matches!(operation.op, Op::Call(_));
                let across = if is_call { emitter.map(live, operation.result) } else { before };
                emitter.open_site(source, [before, across], block.landing);
            } else {
                live.pass(operation);
            }
            step(emitter, operation, std::mem::take(&mut checks_store))?;
            continue;
        }
        live.pass(operation);
    }
    Ok(())
}

fn is_made_by_next(check: &Operation, following: &[Operation]) -> bool {
    let is_passed =
        |it: &&Operation| matches!(it.op, Op::Enter | Op::CountReceiver(_)) || it.op == Op::CheckStore;
    let (Op::CheckNull | Op::CheckIndex | Op::CheckDivisor | Op::CheckStore) = check.op else { return false };
    let Some(next) = following.iter().take(4).find(|it| !is_passed(it)) else { return false };
    let is_here = next.source == check.source;
    let (subject, first) = (check.operands[0], next.operands.first().copied());
    match (check.op, next.op) {
        (Op::CheckStore, _) => true,
        (Op::CheckDivisor, Op::Binary(BinaryOp::Div | BinaryOp::Rem)) => {
            is_here && next.operands[1] == subject
        }
        (
            Op::CheckIndex,
            Op::Load(Place::Element(_)) | Op::Store(Place::Element(_)) | Op::Exchange(Place::Element(_)),
        ) => is_here && next.operands[..2] == [check.operands[1], subject],
        // A field's step throws nothing else, so it can check the receiver of a method that it opens.
        (Op::CheckNull, Op::Load(Place::Field(_)) | Op::Store(Place::Field(_))) => first == Some(subject),
        (Op::CheckNull, Op::CheckIndex) => is_here && next.operands[1] == subject,
        (
            Op::CheckNull,
            Op::Length | Op::TypeOf | Op::CheckInterface(_) | Op::Lock | Op::Unlock | Op::Throw,
        )
        | (Op::CheckNull, Op::Call(Callee::Virtual { .. })) => is_here && first == Some(subject),
        _ => false,
    }
}

fn marker(emitter: &mut Emitter, operation: &Operation) {
    let (graph, scope) = (emitter.graph, usize::from(operation.source.scope));
    let counters =
        |word: u32| &graph.counters[scope].as_deref().expect("what counts has counters")[word as usize..];
    match operation.op {
        Op::Count(word) => emitter.cells.push(Count(Shared::new(&counters(word)[0]))),
        Op::CountReceiver(word) => {
            let counts = Shared::new(counters(word).first_chunk().expect("each call has its own words"));
            let receiver = emitter.slot(operation.operands[0]);
            emitter.cells.push(CountReceiver { receiver, counts });
        }
        op if emitter.assumptions.traced
            && !emitter.program.module.method(graph.scopes[scope].method).hidden =>
        {
            let entered = (op == Op::Enter).then_some(graph.scopes[scope].method);
            emitter.cells.push(Announce { entered, depth: operation.source.depth(&graph.scopes) });
        }
        _ => {}
    }
}

fn step(emitter: &mut Emitter, operation: &Operation, checks_store: bool) -> Result<(), CodeError> {
    let (state, graph, dst) = (emitter.state, emitter.graph, emitter.dst(operation));
    let operands = &operation.operands[..];
    match operation.op {
        Op::Binary(_)
        | Op::CheckDivisor
        | Op::Negate
        | Op::Convert(_)
        | Op::Narrow(_)
        | Op::Bitcast
        | Op::Compare(_) => {
            arithmetic::emit(emitter, operation);
        }
        Op::Call(Callee::Exact(unit)) => {
            call(emitter, Shared::new(state.entry(unit, operands.len())), unit.method, operation)?;
        }
        Op::Call(Callee::Virtual { method, .. }) => {
            call(
                emitter,
                state.code.dispatch_table(&state.program, method, Caller::Interpreter)?,
                method,
                operation,
            )?;
        }
        Op::Native(Builtin::Sqrt) => arithmetic::unary(emitter, dst, operands[0], SquareRoot),
        Op::Native(builtin) => {
            let (slots, builtin) = (slots(emitter, operation), Linked::new(builtin));
            let arguments = emitter.share(&slots)?;
            match builtin.is_leaf() {
                true => emitter.cells.push(Native::<true> { builtin, dst, arguments }),
                false => emitter.cells.push(Native::<false> { builtin, dst, arguments }),
            }
        }
        Op::HandOver(unit) if graph.is_draft => {
            emitter.cells.push(LeaveDraft { entry: Shared::new(state.entry(unit, operands.len())) });
        }
        Op::HandOver(unit) => {
            let argument = |&value: &Value| {
                graph[value].constant.map_or_else(|| Argument::Slot(emitter.home(value)), Argument::Constant)
            };
            let arguments = emitter.share(&operands.iter().map(argument).collect::<SmallVec<[_; 8]>>())?;
            emitter.cells.push(HandOver { entry: Shared::new(state.entry(unit, operands.len())), arguments });
        }
        Op::Throw => {
            let exception = emitter.slot(operands[0]);
            emitter.cells.push(Raise { exception });
        }
        Op::Caught => emitter.cells.push(Caught { dst, depth: operation.source.depth(&graph.scopes) }),
        _ => objects::emit(emitter, operation, checks_store),
    }
    Ok(())
}

fn slots(emitter: &mut Emitter, operation: &Operation) -> SmallVec<[Slot; 8]> {
    operation.operands.iter().map(|&operand| emitter.slot(operand)).collect()
}

fn call(
    emitter: &mut Emitter,
    callee: impl calls::Callee,
    method: MethodId,
    operation: &Operation,
) -> Result<(), CodeError> {
    let slots = slots(emitter, operation);
    let link = Link { distance: emitter.frame_slots + Frame::HEADER, result: emitter.dst(operation) };
    let at = |index: usize| slots.get(index).copied().unwrap_or_default();
    match slots.len() {
        0..=1 => emitter.cells.push(Call { callee, method, link, arguments: [at(0)] }),
        2 => emitter.cells.push(Call { callee, method, link, arguments: [at(0), at(1)] }),
        3..=4 => emitter.cells.push(Call { callee, method, link, arguments: [at(0), at(1), at(2), at(3)] }),
        _ => emitter.cells.push(Call { callee, method, link, arguments: emitter.share(&slots)? }),
    }
    Ok(())
}
