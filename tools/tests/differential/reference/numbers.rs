//! Values, and Java's arithmetic on them.

use std::cmp::Ordering;

use bytecode::{Base, BinaryOp, Condition, Kind, Literal, Type};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Datum {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// A position in the list of all objects.
    Reference(Option<usize>),
}

use Datum::{Double, Float, Int, Long, Reference};

impl From<Literal> for Datum {
    fn from(literal: Literal) -> Datum {
        match literal {
            Literal::Int(value) => Int(value),
            Literal::Long(value) => Long(value),
            Literal::Float(bits) => Float(f32::from_bits(bits)),
            Literal::Double(bits) => Double(f64::from_bits(bits)),
        }
    }
}

impl Datum {
    pub fn zero(ty: Type) -> Datum {
        if ty.is_reference() { Reference(None) } else { Int(0).convert(ty) }
    }

    pub fn int(self) -> i32 {
        let Int(value) = self else { panic!("{self:?} is not an int") };
        value
    }

    pub fn convert(self, to: Type) -> Datum {
        macro_rules! cast {
            ($value:expr) => {
                match to.kind() {
                    Kind::Int => Int($value as i32),
                    Kind::Long => Long($value as i64),
                    Kind::Float => Float($value as f32),
                    _ => Double($value as f64),
                }
            };
        }
        match self {
            Int(value) => cast!(value),
            Long(value) => cast!(value),
            Float(value) => cast!(value),
            Double(value) => cast!(value),
            Reference(_) => self,
        }
    }

    /// What a field or an element of this type keeps.
    pub fn stored_as(self, ty: Type) -> Datum {
        match (self, ty.base) {
            (Int(value), Base::Boolean | Base::Byte) => Int((value as i8).into()),
            (Int(value), Base::Short) => Int((value as i16).into()),
            (Int(value), Base::Char) => Int((value as u16).into()),
            _ => self,
        }
    }

    pub fn negated(self) -> Datum {
        match self {
            Int(value) => Int(value.wrapping_neg()),
            Long(value) => Long(value.wrapping_neg()),
            Float(value) => Float(-value),
            Double(value) => Double(-value),
            Reference(_) => panic!("a reference is not a number"),
        }
    }

    pub fn bitcast(self) -> Datum {
        match self {
            Int(value) => Float(f32::from_bits(value as u32)),
            Long(value) => Double(f64::from_bits(value as u64)),
            Float(value) => Int(value.to_bits() as i32),
            Double(value) => Long(value.to_bits() as i64),
            Reference(_) => panic!("a reference is not a number"),
        }
    }
}

pub fn holds(condition: Condition, ordering: Option<Ordering>) -> bool {
    ordering.map_or(
        condition == Condition::Ne,
        match condition {
            Condition::Eq => Ordering::is_eq,
            Condition::Ne => Ordering::is_ne,
            Condition::Lt => Ordering::is_lt,
            Condition::Le => Ordering::is_le,
            Condition::Gt => Ordering::is_gt,
            Condition::Ge => Ordering::is_ge,
        },
    )
}

/// `None` for a division by zero.
pub fn binary(op: BinaryOp, left: Datum, right: Datum) -> Option<Datum> {
    macro_rules! real {
        ($a:expr, $b:expr) => {
            match op {
                BinaryOp::Add => $a + $b,
                BinaryOp::Sub => $a - $b,
                BinaryOp::Mul => $a * $b,
                BinaryOp::Div => $a / $b,
                _ => $a % $b,
            }
        };
    }
    Some(match (left, right) {
        (Int(a), Int(b)) => Int(integer(op, a.into(), b.into(), 32)? as i32),
        (Long(a), Int(b)) => Long(integer(op, a.into(), b.into(), 64)? as i64),
        (Long(a), Long(b)) => Long(integer(op, a.into(), b.into(), 64)? as i64),
        (Float(a), Float(b)) => Float(real!(a, b)),
        (Double(a), Double(b)) => Double(real!(a, b)),
        _ => panic!("{left:?} does not go with {right:?}"),
    })
}

/// Exact, for the caller to cut to `width` bits.
fn integer(op: BinaryOp, a: i128, b: i128, width: i128) -> Option<i128> {
    let distance = b.rem_euclid(width);
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << distance,
        BinaryOp::Shr => a >> distance,
        BinaryOp::Ushr => a.rem_euclid(1 << width) >> distance,
    })
}
