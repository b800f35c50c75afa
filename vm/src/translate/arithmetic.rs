//! Steps for arithmetic and branches. A constant on the right goes into the cell.

use std::marker::PhantomData;

use super::body::Outcomes;
use super::emit::Emitter;
use crate::interpreter::outcome::{AT_LEAST, AT_MOST, EQUAL, GREATER, LESS, NOT_EQUAL, UNORDERED};
use crate::interpreter::steps::arithmetic::{
    self as math, Binary, BinaryOperation, Compare, Move, Unary, UnaryOperation,
};
use crate::interpreter::steps::control::{Branch, Poll};
use crate::interpreter::steps::{Immediate, Source};
use crate::interpreter::{Slot, Target, Word};
use bytecode::{Base, BinaryOp, Kind, Label, NanOrder, Reg, Type, Value};

/// The slots and constants of a binary operation.
#[derive(Clone, Copy)]
struct Operands {
    dst: Slot,
    left: Slot,
    right: Result<Slot, u64>,
}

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

impl Emitter<'_> {
    pub(super) fn binary(&mut self, mut op: BinaryOp, dst: Reg, mut left: Value, mut right: Value) {
        use BinaryOp::{Add, And, Mul, Or, Sub, Xor};
        let kind = self.body.kind_of(dst);
        if matches!(op, Add | Mul | And | Or | Xor) && self.body.constant(left, kind).is_some() {
            std::mem::swap(&mut left, &mut right);
        }
        let mut constant = self.body.constant(right, kind);
        if let (Sub, Kind::Int | Kind::Long, Some(bits)) = (op, kind, constant) {
            (op, constant) = (Add, Some(bits.wrapping_neg()));
        }
        let left = self.slot(left, kind);
        let right = constant.map_or_else(|| Ok(self.slot(right, kind)), Err);
        let operands = Operands { dst: self.dst(dst), left, right };

        macro_rules! by_operation {
            ($ty:ty: $($name:ident)*) => {
                match op {
                    $(BinaryOp::$name => self.push_binary::<$ty, math::$name>(operands),)*
                    #[allow(unreachable_patterns)]
                    _ => unreachable!("the verifier allows bitwise operations on integers only"),
                }
            };
        }
        match kind {
            Kind::Long => by_operation!(i64: Add Sub Mul Div Rem And Or Xor Shl Shr Ushr),
            Kind::Float => by_operation!(f32: Add Sub Mul Div Rem),
            Kind::Double => by_operation!(f64: Add Sub Mul Div Rem),
            _ => by_operation!(i32: Add Sub Mul Div Rem And Or Xor Shl Shr Ushr),
        }
    }

    fn push_binary<T: Word, O: BinaryOperation<T>>(&mut self, Operands { dst, left, right }: Operands) {
        let operation = PhantomData::<(T, O)>;
        match right {
            Ok(right) => self.cells.push(Binary { dst, left, right, operation }),
            Err(bits) => {
                self.cells.push(Binary { dst, left, right: Immediate(T::from_slot(bits)), operation })
            }
        }
    }

    pub(super) fn unary<O: UnaryOperation>(&mut self, dst: Slot, source: Slot, _operation: O) {
        self.cells.push(Unary { dst, source, operation: PhantomData::<O> });
    }

    pub(super) fn negate(&mut self, dst: Reg, source: Reg) {
        let (kind, dst, source) = (self.body.kind_of(dst), self.dst(dst), self.source(source));
        match kind {
            Kind::Long => self.unary(dst, source, math::NegateLong),
            Kind::Float => self.unary(dst, source, math::NegateFloat),
            Kind::Double => self.unary(dst, source, math::NegateDouble),
            _ => self.unary(dst, source, math::NegateInt),
        }
    }

    pub(super) fn convert(&mut self, dst: Reg, source: Reg) {
        use Kind::{Double, Float, Int, Long};
        let kinds = (self.body.kind_of(source), self.body.kind_of(dst));
        let (dst, source) = (self.dst(dst), self.source(source));
        match kinds {
            (Int, Long) => self.unary(dst, source, math::IntToLong),
            (Int, Float) => self.unary(dst, source, math::IntToFloat),
            (Int, Double) => self.unary(dst, source, math::IntToDouble),
            (Long, Int) => self.unary(dst, source, math::LongToInt),
            (Long, Float) => self.unary(dst, source, math::LongToFloat),
            (Long, Double) => self.unary(dst, source, math::LongToDouble),
            (Float, Int) => self.unary(dst, source, math::FloatToInt),
            (Float, Long) => self.unary(dst, source, math::FloatToLong),
            (Float, Double) => self.unary(dst, source, math::FloatToDouble),
            (Double, Int) => self.unary(dst, source, math::DoubleToInt),
            (Double, Long) => self.unary(dst, source, math::DoubleToLong),
            (Double, Float) => self.unary(dst, source, math::DoubleToFloat),
            _ => self.cells.push(Move { dst, source }),
        }
    }

    /// Cuts an `int` to what a field of a type narrower than `int` would keep of it.
    pub(super) fn narrow(&mut self, dst: Slot, source: Slot, ty: Type) {
        match ty.base {
            Base::Char => self.unary(dst, source, math::IntToChar),
            Base::Short => self.unary(dst, source, math::IntToShort),
            _ => self.unary(dst, source, math::IntToByte),
        }
    }

    pub(super) fn compare(&mut self, nan: NanOrder, dst: Reg, left: Reg, right: Value) {
        let kind = self.body.kind_of(left);
        let (dst, left, right) = (self.dst(dst), self.source(left), self.slot(right, kind));
        let if_unordered = if nan == NanOrder::Less { -1 } else { 1 };
        match kind {
            Kind::Long => self.cells.push(Compare::<i64> { dst, left, right, if_unordered, ty: PhantomData }),
            Kind::Float => {
                self.cells.push(Compare::<f32> { dst, left, right, if_unordered, ty: PhantomData })
            }
            Kind::Double => {
                self.cells.push(Compare::<f64> { dst, left, right, if_unordered, ty: PhantomData })
            }
            _ => self.cells.push(Compare::<i32> { dst, left, right, if_unordered, ty: PhantomData }),
        }
    }

    pub(super) fn branch(
        &mut self,
        mut outcomes: Outcomes,
        left: Reg,
        mut right: Value,
        target: Label,
        goes_back: bool,
    ) {
        let kind = self.body.kind_of(left);
        let mut left = Value::Reg(left);
        if !matches!(kind, Kind::Float | Kind::Double) {
            outcomes.0 &= !UNORDERED;
        }
        // Fewer distinct steps make fewer pairs to fuse: `a > b` becomes `b < a`.
        let is_constant = |value| self.body.constant(value, kind).is_some();
        let is_descending = outcomes.0 & NOT_EQUAL == GREATER;
        if !is_constant(right) && (is_constant(left) || is_descending) {
            (outcomes, left, right) = (outcomes.mirrored(), right, left);
        }
        let is_int = matches!(kind, Kind::Int | Kind::Reference);
        if goes_back && !is_int {
            self.cells.push(Poll);
        }
        let (Outcomes(outcomes), left) = (outcomes, self.slot(left, kind));
        match (kind, self.body.constant(right, kind)) {
            (Kind::Long, Some(bits)) => self.branch_on_long(outcomes, left, Immediate(bits as i64), target),
            (_, Some(bits)) if is_int => {
                let (outcomes, constant) = match (outcomes, (bits as i32).checked_add(1)) {
                    (AT_MOST, Some(above)) => (LESS, above),
                    (GREATER, Some(above)) => (AT_LEAST, above),
                    _ => (outcomes, bits as i32),
                };
                self.branch_on_int(outcomes, left, Immediate(constant), target, goes_back);
            }
            _ => {
                let right = self.slot(right, kind);
                match kind {
                    Kind::Long => self.branch_on_long(outcomes, left, right, target),
                    Kind::Float => self.branch_on_float::<f32>(outcomes, left, right, target),
                    Kind::Double => self.branch_on_float::<f64>(outcomes, left, right, target),
                    _ => self.branch_on_int(outcomes, left, right, target, goes_back),
                }
            }
        }
    }

    fn branch_on_int(
        &mut self,
        outcomes: u8,
        left: Slot,
        right: impl Source<i32>,
        target: Label,
        polls: bool,
    ) {
        if polls {
            push_branch!(self.cells, outcomes, left, right, target, <i32, true> [EQUAL, NOT_EQUAL, LESS, AT_MOST, GREATER, AT_LEAST]);
        } else {
            push_branch!(self.cells, outcomes, left, right, target, <i32, false> [EQUAL, NOT_EQUAL, LESS, AT_MOST, GREATER, AT_LEAST]);
        }
    }

    fn branch_on_long(&mut self, outcomes: u8, left: Slot, right: impl Source<i64>, target: Label) {
        push_branch!(self.cells, outcomes, left, right, target, <i64, false> [EQUAL, NOT_EQUAL, LESS, AT_MOST, GREATER, AT_LEAST]);
    }

    fn branch_on_float<T: Word + PartialOrd>(
        &mut self,
        outcomes: u8,
        left: Slot,
        right: Slot,
        target: Label,
    ) {
        push_branch!(self.cells, outcomes, left, right, target, <T, false> [
            EQUAL, NOT_EQUAL, LESS, AT_MOST, GREATER, AT_LEAST,
            EQUAL | UNORDERED, NOT_EQUAL | UNORDERED, LESS | UNORDERED,
            AT_MOST | UNORDERED, GREATER | UNORDERED, AT_LEAST | UNORDERED
        ]);
    }
}
