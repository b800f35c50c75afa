//! Arithmetic. Operations on known integers are done here rather than emitted.

use anyhow::Context;
use bytecode::{BinaryOp, Condition, Instruction, Kind, Literal, NanOrder, Reg, Type};

use super::Lowerer;
use super::values::Operand;
use crate::classfile::Op;
use crate::table::Outcome;

fn number_type(operand: Operand) -> Outcome<Type> {
    Ok(operand.ty.filter(|ty| !ty.is_reference()).context("an operand is not a number")?)
}

fn integer_literal(kind: Kind, value: i64) -> Literal {
    if kind == Kind::Int { Literal::Int(value as i32) } else { Literal::Long(value) }
}

/// An `int` is given and returned sign-extended, and cut down by the caller.
fn evaluate(op: BinaryOp, kind: Kind, left: i64, right: i64) -> Option<i64> {
    let (distance, unsigned) = match kind {
        Kind::Int => (right & 31, u64::from(left as u32)),
        _ => (right & 63, left as u64),
    };
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div => left.checked_div(right)?,
        BinaryOp::Rem => left.checked_rem(right)?,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left << distance,
        BinaryOp::Shr => left >> distance,
        BinaryOp::Ushr => (unsigned >> distance) as i64,
    })
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn binary(&mut self, op: BinaryOp) -> Outcome {
        let (right, left) = (self.pop()?, self.pop()?);
        let ty = number_type(left)?;
        let operands = left.integer().zip(right.integer());
        if let Some(value) = operands.and_then(|(left, right)| evaluate(op, ty.kind(), left, right)) {
            return self.push_number(integer_literal(ty.kind(), value));
        }
        match (op, left.integer(), right.integer()) {
            (BinaryOp::Add, _, Some(0)) => self.push(left),
            (BinaryOp::Add, Some(0), _) => self.push(right),
            _ => {
                self.produce(ty, |dst| Instruction::Binary { op, dst, left: left.value, right: right.value })?
            }
        }
        Ok(())
    }

    /// The result has the operand's type unless one is given.
    pub(super) fn unary(
        &mut self,
        result: Option<Type>,
        instruction: impl FnOnce(Reg, Reg) -> Instruction,
    ) -> Outcome {
        let operand = self.pop()?;
        let (ty, source) = (number_type(operand)?, self.in_register(operand)?);
        self.produce(result.unwrap_or(ty), |dst| instruction(dst, source))
    }

    pub(super) fn convert(&mut self, ty: Type) -> Outcome {
        match (self.peek(1)?[0].integer(), ty.kind()) {
            (Some(value), kind @ (Kind::Int | Kind::Long)) => {
                self.pop()?;
                self.push_number(integer_literal(kind, value))
            }
            _ => self.unary(Some(ty), |dst, source| Instruction::Convert { dst, source }),
        }
    }

    pub(super) fn bitcast(&mut self) -> Outcome {
        let ty = match self.peek(1)?[0].kind() {
            Kind::Int => Type::FLOAT,
            Kind::Float => Type::INT,
            Kind::Long => Type::DOUBLE,
            Kind::Double | Kind::Reference => Type::LONG,
        };
        self.unary(Some(ty), |dst, source| Instruction::Bitcast { dst, source })
    }

    /// Joins the branch that follows, unless NaN would then go the other way.
    pub(super) fn compare(&mut self, nan: NanOrder) -> Outcome {
        let next = self.pass.op + 1;
        if self.flow.blocks[self.pass.block].ops.contains(&next)
            && let Op::IfZero(condition, target) = self.body.ops[next]
        {
            let nan_fails = match condition {
                Condition::Eq | Condition::Ne => true,
                Condition::Lt | Condition::Le => nan == NanOrder::Greater,
                Condition::Gt | Condition::Ge => nan == NanOrder::Less,
            };
            if nan_fails || self.peek(1)?[0].kind() == Kind::Long {
                self.pass.op = next;
                return self.branch(condition, target);
            }
        }
        let (right, left) = (self.pop()?, self.pop()?);
        let left = self.in_register(left)?;
        self.produce(Type::INT, |dst| Instruction::Compare { nan, dst, left, right: right.value })
    }
}
