//! Arithmetic on constants, and the identities that make an operation one of its operands.

use bytecode::{Base, BinaryOp, Kind};

use crate::ir::graph::{Graph, Operation, Value};
use crate::ir::op::Op;

/// Gives the operation's result if that is known. Otherwise it may still bring the operation to its
/// standard form: a constant on the right, and a subtraction of one as an addition.
pub(super) fn fold(graph: &mut Graph, operation: &mut Operation) -> Option<Value> {
    let kind = graph.kind(operation.result?);
    let first = *operation.operands.first()?;
    let bits = match operation.op {
        Op::Binary(op) if matches!(kind, Kind::Int | Kind::Long) => {
            return fold_binary(graph, operation, op, kind);
        }
        Op::Bitcast => graph[first].constant?,
        Op::Negate => graph.integer(first)?.wrapping_neg() as u64,
        Op::Narrow(Base::Char) => (graph.integer(first)? as u16).into(),
        Op::Narrow(Base::Short) => graph.integer(first)? as i16 as u64,
        Op::Narrow(_) => graph.integer(first)? as i8 as u64,
        Op::Compare(_) => graph.integer(first)?.cmp(&graph.integer(operation.operands[1])?) as i64 as u64,
        Op::Convert(_) => match (graph.integer(first)?, kind) {
            (value, Kind::Float) => (value as f32).to_bits().into(),
            (value, Kind::Double) => (value as f64).to_bits(),
            (value, _) => value as u64,
        },
        _ => return None,
    };
    Some(graph.constant(kind, bits))
}

fn fold_binary(graph: &mut Graph, operation: &mut Operation, op: BinaryOp, kind: Kind) -> Option<Value> {
    use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
    if matches!(op, Add | Mul | And | Or | Xor) && graph[operation.operands[0]].constant.is_some() {
        operation.operands.swap(0, 1);
    }
    let (left, right) = (operation.operands[0], graph.integer(operation.operands[1])?);
    let width: u32 = if kind == Kind::Int { 32 } else { 64 };
    let right = if op.is_shift() { right & i64::from(width - 1) } else { right };
    let result = match (graph.integer(left), op, right) {
        (_, Div | Rem, 0) => return None,
        (Some(left), Add, _) => left.wrapping_add(right),
        (Some(left), Sub, _) => left.wrapping_sub(right),
        (Some(left), Mul, _) => left.wrapping_mul(right),
        (Some(left), Div, _) => left.wrapping_div(right),
        (Some(left), Rem, _) => left.wrapping_rem(right),
        (Some(left), And, _) => left & right,
        (Some(left), Or, _) => left | right,
        (Some(left), Xor, _) => left ^ right,
        (Some(left), Shl, _) => left << right,
        (Some(left), Shr, _) => left >> right,
        (Some(left), Ushr, _) => ((left as u64 & u64::MAX >> (64 - width)) >> right) as i64,
        (_, Add | Sub | Or | Xor | Shl | Shr | Ushr, 0) | (_, Mul | Div, 1) | (_, And, -1) => {
            return Some(left);
        }
        (_, Mul | And, 0) | (_, Rem, 1 | -1) => 0,
        (_, Sub, _) => {
            operation.op = Op::Binary(Add);
            operation.operands[1] = graph.constant(kind, right.wrapping_neg() as u64);
            return None;
        }
        _ => return None,
    };
    Some(graph.constant(kind, result as u64))
}
