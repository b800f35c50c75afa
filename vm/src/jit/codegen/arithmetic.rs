//! Operations on numbers.

use bytecode::{Base, BinaryOp, Builtin, Kind, NanOrder};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};

use super::generator::{Generator, type_of};
use super::safepoints::call_leaf;
use crate::ir::outcome::{AT_LEAST, AT_MOST, EQUAL, GREATER, LESS, NOT_EQUAL, ORDERED, UNORDERED};
use crate::ir::{Op, Operation, Outcomes};
use crate::jit::slow_paths;

pub(super) fn compute(
    generator: &mut Generator,
    operation: &Operation,
    operands: &[clif::Value],
) -> clif::Value {
    let graph = generator.graph;
    let (from, to) =
        (graph.kind(operation.operands[0]), operation.result.map_or(Kind::Int, |it| graph.kind(it)));
    let (first, is_float, ty) = (operands[0], matches!(from, Kind::Float | Kind::Double), type_of(to));
    match operation.op {
        Op::Binary(op) if is_float => float_binary(generator, op, from, first, operands[1]),
        Op::Binary(op) => {
            integer_binary(generator, op, first, operands[1], graph.integer(operation.operands[1]))
        }
        Op::Negate if is_float => generator.ins().fneg(first),
        Op::Negate => generator.ins().ineg(first),
        Op::Bitcast => generator.ins().bitcast(ty, MemFlagsData::new(), first),
        Op::Narrow(base) => {
            let narrow = generator
                .ins()
                .ireduce(if matches!(base, Base::Char | Base::Short) { I16 } else { I8 }, first);
            if base == Base::Char {
                generator.ins().uextend(I32, narrow)
            } else {
                generator.ins().sextend(I32, narrow)
            }
        }
        Op::Compare(nan) => {
            let unordered = |order| if nan == order { UNORDERED } else { 0 };
            let [above, below] = [GREATER | unordered(NanOrder::Greater), LESS | unordered(NanOrder::Less)]
                .map(|outcomes| test(generator, Outcomes(outcomes), first, operands[1]));
            let difference = generator.ins().isub(above, below);
            generator.ins().sextend(I32, difference)
        }
        _ => match (from, to) {
            (Kind::Int, Kind::Long) => generator.ins().sextend(I64, first),
            (Kind::Long, Kind::Int) => generator.ins().ireduce(I32, first),
            (Kind::Float, Kind::Double) => generator.ins().fpromote(F64, first),
            (Kind::Double, Kind::Float) => generator.ins().fdemote(F32, first),
            _ if is_float => generator.ins().fcvt_to_sint_sat(ty, first),
            _ => generator.ins().fcvt_from_sint(ty, first),
        },
    }
}

/// 1 if the two compare with one of the outcomes, and otherwise 0.
pub(super) fn test(
    generator: &mut Generator,
    outcomes: Outcomes,
    left: clif::Value,
    right: clif::Value,
) -> clif::Value {
    let (integer, ordered, or_unordered) = match outcomes.0 & ORDERED {
        LESS => (IntCC::SignedLessThan, FloatCC::LessThan, FloatCC::UnorderedOrLessThan),
        EQUAL => (IntCC::Equal, FloatCC::Equal, FloatCC::UnorderedOrEqual),
        GREATER => (IntCC::SignedGreaterThan, FloatCC::GreaterThan, FloatCC::UnorderedOrGreaterThan),
        AT_MOST => {
            (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual, FloatCC::UnorderedOrLessThanOrEqual)
        }
        AT_LEAST => (
            IntCC::SignedGreaterThanOrEqual,
            FloatCC::GreaterThanOrEqual,
            FloatCC::UnorderedOrGreaterThanOrEqual,
        ),
        NOT_EQUAL => (IntCC::NotEqual, FloatCC::OrderedNotEqual, FloatCC::NotEqual),
        _ => unreachable!("every condition tells some ordered outcomes from others"),
    };
    match generator.cursor.func.dfg.value_type(left).is_float() {
        true => generator.ins().fcmp(
            if outcomes.0 & UNORDERED == 0 { ordered } else { or_unordered },
            left,
            right,
        ),
        false => generator.ins().icmp(integer, left, right),
    }
}

fn float_binary(
    generator: &mut Generator,
    op: BinaryOp,
    kind: Kind,
    left: clif::Value,
    right: clif::Value,
) -> clif::Value {
    match op {
        BinaryOp::Add => generator.ins().fadd(left, right),
        BinaryOp::Sub => generator.ins().fsub(left, right),
        BinaryOp::Mul => generator.ins().fmul(left, right),
        BinaryOp::Div => generator.ins().fdiv(left, right),
        // A remainder is exact, so that of two floats can be found as a double.
        _ => {
            let operands = [left, right].map(|operand| {
                let double =
                    if kind == Kind::Float { generator.ins().fpromote(F64, operand) } else { operand };
                generator.encode(double)
            });
            let [word, _] = call_leaf(generator, slow_paths::remainder, operands);
            let double = generator.decode(word, Kind::Double);
            if kind == Kind::Float { generator.ins().fdemote(F32, double) } else { double }
        }
    }
}

/// `constant` is the value of `right`, if that is known.
fn integer_binary(
    generator: &mut Generator,
    op: BinaryOp,
    left: clif::Value,
    right: clif::Value,
    constant: Option<i64>,
) -> clif::Value {
    match (op, constant) {
        (BinaryOp::Add, _) => generator.ins().iadd(left, right),
        (BinaryOp::Sub, _) => generator.ins().isub(left, right),
        (BinaryOp::Mul, Some(factor @ 1..)) if factor.count_ones() == 1 => {
            generator.ins().ishl_imm_u(left, i64::from(factor.ilog2()))
        }
        (BinaryOp::Mul, _) => generator.ins().imul(left, right),
        (BinaryOp::And, _) => generator.ins().band(left, right),
        (BinaryOp::Or, _) => generator.ins().bor(left, right),
        (BinaryOp::Xor, _) => generator.ins().bxor(left, right),
        (BinaryOp::Shl, _) => generator.ins().ishl(left, right),
        (BinaryOp::Shr, _) => generator.ins().sshr(left, right),
        (BinaryOp::Ushr, _) => generator.ins().ushr(left, right),
        (BinaryOp::Div, Some(divisor @ (..-1 | 2..))) => divide_by_constant(generator, left, divisor),
        (BinaryOp::Rem, Some(divisor @ (..-1 | 2..))) => {
            let quotient = divide_by_constant(generator, left, divisor);
            let product = integer_binary(generator, BinaryOp::Mul, quotient, right, constant);
            generator.ins().isub(left, product)
        }
        (BinaryOp::Rem, _) => generator.ins().srem(left, right),
        (BinaryOp::Div, _) => {
            // The processor traps when the least integer is divided by -1.
            let (negating, done) = (generator.new_block(true), generator.new_block(false));
            let is_minus_one = generator.ins().icmp_imm_s(IntCC::Equal, right, -1);
            generator.continue_if(is_minus_one, false, negating);
            let quotient = generator.ins().sdiv(left, right);
            generator.jump(done, &[quotient]);
            generator.go_to(negating);
            let negated = generator.ins().ineg(left);
            generator.jump(done, &[negated]);
            generator.go_to(done);
            generator.add_parameter(done, generator.cursor.func.dfg.value_type(left))
        }
    }
}

/// Multiplies by the divisor's reciprocal, rounded up and scaled by a power of two that is large enough for
/// the error to stay below one part in the divisor. That rounds down, so a negative dividend then adds one.
fn divide_by_constant(generator: &mut Generator, dividend: clif::Value, divisor: i64) -> clif::Value {
    let (width, magnitude) =
        (generator.cursor.func.dfg.value_type(dividend).bits(), u128::from(divisor.unsigned_abs()));
    let scale = width + (magnitude - 1).ilog2();
    let reciprocal = generator.word(((1 << scale) / magnitude + 1) as u64);
    let floor = if width == 32 {
        let wide = generator.ins().sextend(I64, dividend);
        let product = generator.ins().imul(wide, reciprocal);
        let floor = generator.ins().sshr_imm_u(product, i64::from(scale));
        generator.ins().ireduce(I32, floor)
    } else {
        // As a signed number the reciprocal is 2⁶⁴ too small, which adding the dividend makes good.
        let high = generator.ins().smulhi(dividend, reciprocal);
        let high = generator.ins().iadd(high, dividend);
        generator.ins().sshr_imm_u(high, i64::from(scale - 64))
    };
    let sign = generator.ins().sshr_imm_u(dividend, i64::from(width - 1));
    if divisor > 0 { generator.ins().isub(floor, sign) } else { generator.ins().isub(sign, floor) }
}

/// The built-ins that are one instruction.
pub(super) fn intrinsic(
    generator: &mut Generator,
    builtin: Builtin,
    operands: &[clif::Value],
) -> Option<clif::Value> {
    let (first, can_round) = (*operands.first()?, is_x86_feature_detected!("sse4.1"));
    let count = match builtin {
        Builtin::Sqrt => return Some(generator.ins().sqrt(first)),
        Builtin::Floor if can_round => return Some(generator.ins().floor(first)),
        Builtin::Ceil if can_round => return Some(generator.ins().ceil(first)),
        Builtin::Rint if can_round => return Some(generator.ins().nearest(first)),
        Builtin::Fma | Builtin::FmaFloat if is_x86_feature_detected!("fma") => {
            return Some(generator.ins().fma(first, operands[1], operands[2]));
        }
        Builtin::ReverseBytes => return Some(generator.ins().bswap(first)),
        Builtin::MultiplyHigh => return Some(generator.ins().smulhi(first, operands[1])),
        Builtin::BitCount => generator.ins().popcnt(first),
        Builtin::LeadingZeros => generator.ins().clz(first),
        Builtin::TrailingZeros => generator.ins().ctz(first),
        _ => return None,
    };
    Some(generator.ins().ireduce(I32, count))
}
