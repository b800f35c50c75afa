//! Hands each operation to the code that knows it.

use std::sync::atomic::AtomicU32;

use bytecode::{FenceKind, Kind};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use smallvec::{SmallVec, smallvec};

use super::generator::{Generator, TRUSTED};
use super::safepoints::{announce, call_leaf, take_slow_path, throw, throw_unless, with_slow_path};
use super::{arithmetic, calls, objects};
use crate::ir::{Live, Op, Operation, Span};
use crate::jit::links::Announcement;
use crate::jit::slow_paths::{self, LeafFunction, SlowPath};
use crate::runtime::code::CodeError;

pub(super) fn generate_operation(
    generator: &mut Generator,
    operation: &Operation,
    live: &mut Live,
) -> Result<(), CodeError> {
    generator.source = operation.source;
    // No operation uses an operand after its safepoint, so those that die here need not be saved for it.
    let operands: SmallVec<[_; 4]> =
        operation.operands.iter().map(|&operand| generator.get(operand)).collect();
    let dead = live.pass(operation);
    generator.path.references.retain(|held| !dead.contains(&held.value));
    if let (Some(register), Some(result)) = (perform(generator, operation, &operands)?, operation.result)
        && !dead.contains(&result)
    {
        generator.set(result, register);
    }
    Ok(())
}

fn perform(
    generator: &mut Generator,
    operation: &Operation,
    operands: &[clif::Value],
) -> Result<Option<clif::Value>, CodeError> {
    let (state, graph, first) = (generator.state, generator.graph, || operands[0]);
    match operation.op {
        Op::Binary(_) | Op::Negate | Op::Convert(_) | Op::Narrow(_) | Op::Bitcast | Op::Compare(_) => {
            return Ok(Some(arithmetic::compute(generator, operation, operands)));
        }
        Op::TypeOf => {
            let id = objects::type_id(generator, first());
            return Ok(Some(generator.decode(id, Kind::Int)));
        }
        Op::Length => return Ok(Some(objects::length(generator, first()))),
        Op::InstanceOf { ty, nullable } => {
            return Ok(Some(objects::instance_of(generator, first(), ty, nullable)));
        }
        Op::New(class) => return Ok(objects::new_object(generator, class)),
        Op::NewArray(ty) => return Ok(objects::new_array(generator, ty, first())),
        Op::Load(place) | Op::Store(place) | Op::Exchange(place) => {
            return Ok(objects::access(generator, operation, place, operands));
        }
        Op::Native(builtin) => return calls::native(generator, operation, builtin, operands),
        Op::Call(callee) => {
            let word = calls::call(generator, callee, operands)?;
            return Ok(operation.result.map(|result| generator.decode(word, graph.kind(result))));
        }
        Op::String(text) => {
            // SAFETY: the literal is in the arena of the runtime that this code is compiled for.
            let literal = unsafe { state.strings.add_literal(&graph.texts[text as usize]).get() };
            let operand = std::ptr::from_ref(literal).expose_provenance() as u64;
            return Ok(Some(unless_set(generator, &literal.string, SlowPath::String, operand)));
        }
        Op::Caught => {
            let is_loop = matches!(graph.unit.span, Span::Loop(_));
            let operands =
                [operation.source.depth(&graph.scopes).into(), is_loop.into()].map(|it| generator.word(it));
            return Ok(Some(take_slow_path(generator, SlowPath::Catch, &operands, &[])));
        }

        Op::CheckNull => throw_unless(generator, first(), SlowPath::ThrowNull, |_| smallvec![]),
        Op::CheckDivisor => throw_unless(generator, first(), SlowPath::ThrowDivision, |_| smallvec![]),
        Op::CheckIndex => {
            let is_within = generator.ins().icmp(IntCC::UnsignedGreaterThan, operands[1], operands[0]);
            throw_unless(generator, is_within, SlowPath::ThrowIndex, |_| operands.into());
        }
        Op::CheckCast { ty, nullable } => {
            objects::check_type(generator, first(), ty, nullable, SlowPath::ThrowCast)
        }
        Op::CheckInterface(ty) => {
            objects::check_type(generator, first(), ty, false, SlowPath::ThrowInterface)
        }
        Op::CheckStore => objects::check_store(generator, operation, [operands[0], operands[1]]),
        Op::Initialize(class) => {
            announce(generator);
            unless_set(generator, state.initialization.done(class), SlowPath::Initialize, class.0.into());
        }
        Op::Lock => monitor(generator, first(), slow_paths::try_lock, SlowPath::Lock),
        Op::Unlock => monitor(generator, first(), slow_paths::try_unlock, SlowPath::Unlock),
        Op::Throw => {
            throw(generator, SlowPath::Throw, operands);
            let beyond = generator.new_block(true);
            generator.go_to(beyond);
        }
        Op::Fence(FenceKind::Full) => _ = generator.ins().fence(),
        // The processor keeps these orders by itself, and Cranelift moves no access past another.
        Op::Fence(FenceKind::Acquire | FenceKind::Release) => {}
        Op::Enter | Op::Leave => {
            let method = graph.scopes[usize::from(operation.source.scope)].method;
            if !state.program.module.method(method).hidden {
                let (entered, depth) =
                    ((operation.op == Op::Enter).then_some(method), operation.source.depth(&graph.scopes));
                generator.path.unannounced.push(Announcement { entered, depth });
            }
        }
        Op::Count(_) | Op::CountReceiver(_) | Op::HandOver(_) => unreachable!("only the interpreter counts"),
    }
    Ok(None)
}

/// Gives a word that a slow path sets once, taking that path while the word is zero.
fn unless_set(generator: &mut Generator, word: &AtomicU32, path: SlowPath, operand: u64) -> clif::Value {
    let fast = |generator: &mut Generator, detour| {
        let address = generator.address_of(word);
        let value = generator.ins().uload32(TRUSTED, address, 0);
        generator.continue_if(value, true, detour);
        Some(value)
    };
    let slow = |generator: &mut Generator| {
        let operand = generator.word(operand);
        take_slow_path(generator, path, &[operand], &[])
    };
    with_slow_path(generator, fast, slow).expect("the fast path gives a value")
}

fn monitor(generator: &mut Generator, object: clif::Value, attempt: LeafFunction, path: SlowPath) {
    let fast = |generator: &mut Generator, detour| {
        let [_, status] = call_leaf(generator, attempt, [object, object]);
        generator.continue_if(status, false, detour);
        None
    };
    with_slow_path(generator, fast, |generator| take_slow_path(generator, path, &[object], &[]));
}
