//! Steps for arithmetic and branches. A constant on the right goes into the cell.

use std::marker::PhantomData;

use bytecode::{Base, BinaryOp, Kind, NanOrder};

use super::emitter::Emitter;
use super::writer::{CellWriter, Label};
use crate::interpreter::cell::Target;
use crate::interpreter::steps::arithmetic::{
    self as math, Binary, BinaryOperation, Compare, Unary, UnaryOperation,
};
use crate::interpreter::steps::control::Branch;
use crate::interpreter::steps::operands::{Immediate, Source};
use crate::ir::outcome::{AT_LEAST, AT_MOST, EQUAL, GREATER, LESS, NOT_EQUAL, ORDERED, UNORDERED};
use crate::ir::{Op, Operation, Outcomes, Slot, Value};
use crate::runtime::Word;

/// Pushes the [`Branch`] whose set of outcomes is the one given at run time.
macro_rules! push_branch {
    ($cells:expr, $outcomes:expr, $left:expr, $right:expr, $target:expr, <$ty:ty, $polls:tt> [$($set:expr),*]) => {
        match $outcomes {
            $(outcomes if outcomes == $set => {
                let (target, left, right) = (Target::default(), $left, $right);
                $cells.push_jumping(Branch::<$ty, _, { $set }, $polls> { target, left, right, ty: PhantomData }, $target)
            })*
            outcomes => unreachable!("no condition has the outcomes {outcomes:#b}"),
        }
    };
}

pub(super) fn emit(emitter: &mut Emitter, operation: &Operation) {
    use Kind::{Double, Float, Int, Long};
    let (dst, first, last) =
        (emitter.dst(operation), operation.operands[0], operation.operands[operation.operands.len() - 1]);
    match (operation.op, emitter.graph.kind(first)) {
        (Op::Binary(op), _) => binary(emitter, op, dst, [first, last]),
        (Op::CheckDivisor, _) => binary(emitter, BinaryOp::Div, dst, [first, first]),
        (Op::Compare(nan), _) => compare(emitter, nan, dst, [first, last]),
        (Op::Negate, Int) => unary(emitter, dst, first, math::NegateInt),
        (Op::Negate, Long) => unary(emitter, dst, first, math::NegateLong),
        (Op::Negate, Float) => unary(emitter, dst, first, math::NegateFloat),
        (Op::Negate, _) => unary(emitter, dst, first, math::NegateDouble),
        (Op::Narrow(Base::Char), _) => unary(emitter, dst, first, math::IntToChar),
        (Op::Narrow(Base::Short), _) => unary(emitter, dst, first, math::IntToShort),
        (Op::Narrow(_), _) => unary(emitter, dst, first, math::IntToByte),
        (Op::Convert(Long), Int) => unary(emitter, dst, first, math::IntToLong),
        (Op::Convert(Float), Int) => unary(emitter, dst, first, math::IntToFloat),
        (Op::Convert(Double), Int) => unary(emitter, dst, first, math::IntToDouble),
        (Op::Convert(Int), Long) => unary(emitter, dst, first, math::LongToInt),
        (Op::Convert(Float), Long) => unary(emitter, dst, first, math::LongToFloat),
        (Op::Convert(Double), Long) => unary(emitter, dst, first, math::LongToDouble),
        (Op::Convert(Int), Float) => unary(emitter, dst, first, math::FloatToInt),
        (Op::Convert(Long), Float) => unary(emitter, dst, first, math::FloatToLong),
        (Op::Convert(Double), Float) => unary(emitter, dst, first, math::FloatToDouble),
        (Op::Convert(Int), Double) => unary(emitter, dst, first, math::DoubleToInt),
        (Op::Convert(Long), Double) => unary(emitter, dst, first, math::DoubleToLong),
        (Op::Convert(Float), Double) => unary(emitter, dst, first, math::DoubleToFloat),
        _ => emitter.copy(dst, first),
    }
}

pub(super) fn unary<O: UnaryOperation>(emitter: &mut Emitter, dst: Slot, source: Value, _operation: O) {
    let source = emitter.slot(source);
    emitter.cells.push(Unary { dst, source, operation: PhantomData::<O> });
}

fn binary(emitter: &mut Emitter, op: BinaryOp, dst: Slot, operands: [Value; 2]) {
    macro_rules! by_operation {
        ($ty:ty: $($name:ident)*) => {
            match op {
                $(BinaryOp::$name => push_binary::<$ty, math::$name>(emitter, dst, operands),)*
                #[allow(unreachable_patterns)]
                _ => unreachable!("the verifier allows bitwise operations on integers only"),
            }
        };
    }
    match emitter.graph.kind(operands[0]) {
        Kind::Long => by_operation!(i64: Add Sub Mul Div Rem And Or Xor Shl Shr Ushr),
        Kind::Float => by_operation!(f32: Add Sub Mul Div Rem),
        Kind::Double => by_operation!(f64: Add Sub Mul Div Rem),
        _ => by_operation!(i32: Add Sub Mul Div Rem And Or Xor Shl Shr Ushr),
    }
}

fn push_binary<T: Word, O: BinaryOperation<T>>(emitter: &mut Emitter, dst: Slot, [left, right]: [Value; 2]) {
    let (left, operation) = (emitter.slot(left), PhantomData::<(T, O)>);
    match emitter.graph[right].constant {
        Some(bits) => {
            emitter.cells.push(Binary { dst, left, right: Immediate(T::from_slot(bits)), operation })
        }
        None => emitter.cells.push(Binary { dst, left, right: emitter.home(right), operation }),
    }
}

fn compare(emitter: &mut Emitter, nan: NanOrder, dst: Slot, operands: [Value; 2]) {
    let [left, right] = operands.map(|operand| emitter.slot(operand));
    let (cells, if_unordered) = (&mut emitter.cells, if nan == NanOrder::Less { -1 } else { 1 });
    match emitter.graph.kind(operands[0]) {
        Kind::Long => cells.push(Compare::<i64> { dst, left, right, if_unordered, ty: PhantomData }),
        Kind::Float => cells.push(Compare::<f32> { dst, left, right, if_unordered, ty: PhantomData }),
        Kind::Double => cells.push(Compare::<f64> { dst, left, right, if_unordered, ty: PhantomData }),
        _ => cells.push(Compare::<i32> { dst, left, right, if_unordered, ty: PhantomData }),
    }
}

/// Only a branch on `int`s or references can poll.
pub(super) fn branch(
    emitter: &mut Emitter,
    mut outcomes: Outcomes,
    [mut left, mut right]: [Value; 2],
    target: Label,
    polls: bool,
) {
    let (graph, kind) = (emitter.graph, emitter.graph.kind(left));
    if !matches!(kind, Kind::Float | Kind::Double) {
        outcomes.0 &= ORDERED;
    }
    // Fewer distinct steps make fewer pairs to fuse: `a > b` becomes `b < a`.
    if graph[right].constant.is_none() && outcomes.0 & NOT_EQUAL == GREATER {
        (outcomes, left, right) = (outcomes.mirrored(), right, left);
    }
    let (Outcomes(outcomes), left) = (outcomes, emitter.slot(left));
    match (kind, graph[right].constant) {
        (Kind::Long, Some(bits)) => {
            branch_on_long(&mut emitter.cells, outcomes, left, Immediate(bits as i64), target)
        }
        (Kind::Int | Kind::Reference, Some(bits)) => {
            let (outcomes, constant) = match (outcomes, (bits as i32).checked_add(1)) {
                (AT_MOST, Some(above)) => (LESS, above),
                (GREATER, Some(above)) => (AT_LEAST, above),
                _ => (outcomes, bits as i32),
            };
            branch_on_int(&mut emitter.cells, outcomes, left, Immediate(constant), target, polls);
        }
        _ => {
            let (right, cells) = (emitter.slot(right), &mut emitter.cells);
            match kind {
                Kind::Long => branch_on_long(cells, outcomes, left, right, target),
                Kind::Float => branch_on_float::<f32>(cells, outcomes, left, right, target),
                Kind::Double => branch_on_float::<f64>(cells, outcomes, left, right, target),
                _ => branch_on_int(cells, outcomes, left, right, target, polls),
            }
        }
    }
}

fn branch_on_int(
    cells: &mut CellWriter,
    outcomes: u8,
    left: Slot,
    right: impl Source<i32>,
    target: Label,
    polls: bool,
) {
    if polls {
        push_branch!(cells, outcomes, left, right, target, <i32, true> [EQUAL, NOT_EQUAL, LESS, AT_MOST, GREATER, AT_LEAST]);
    } else {
        push_branch!(cells, outcomes, left, right, target, <i32, false> [EQUAL, NOT_EQUAL, LESS, AT_MOST, GREATER, AT_LEAST]);
    }
}

fn branch_on_long(cells: &mut CellWriter, outcomes: u8, left: Slot, right: impl Source<i64>, target: Label) {
    push_branch!(cells, outcomes, left, right, target, <i64, false> [EQUAL, NOT_EQUAL, LESS, AT_MOST, GREATER, AT_LEAST]);
}

fn branch_on_float<T: Word + PartialOrd>(
    cells: &mut CellWriter,
    outcomes: u8,
    left: Slot,
    right: Slot,
    target: Label,
) {
    push_branch!(cells, outcomes, left, right, target, <T, false> [
        EQUAL, NOT_EQUAL, LESS, AT_MOST, GREATER, AT_LEAST,
        EQUAL | UNORDERED, NOT_EQUAL | UNORDERED, LESS | UNORDERED,
        AT_MOST | UNORDERED, GREATER | UNORDERED, AT_LEAST | UNORDERED
    ]);
}
