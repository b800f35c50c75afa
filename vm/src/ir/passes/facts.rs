//! What is known about a value at some point: the range of an `int`, or the type of a reference.

use bytecode::{Base, BinaryOp, CoreClass, Type};

use crate::ir::op::outcome::{EQUAL, GREATER, LESS};
use crate::program::{Program, TypeId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub min: i32,
    pub max: i32,
}

impl Range {
    pub(super) const ALL: Range = Range { min: i32::MIN, max: i32::MAX };
    pub(super) const NATURAL: Range = Range { min: 0, max: i32::MAX };

    /// Of what a field or element of this type holds.
    pub(super) fn of(ty: Type) -> Range {
        let (min, max) = match ty {
            Type::BOOLEAN | Type::BYTE => (i8::MIN.into(), i8::MAX.into()),
            Type::SHORT => (i16::MIN.into(), i16::MAX.into()),
            Type::CHAR => (0, u16::MAX.into()),
            _ => return Range::ALL,
        };
        Range { min, max }
    }

    pub(super) fn contains(self, other: Range) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    /// Where the two have nothing in common, the code cannot be reached, and any range will do.
    pub(super) fn within(self, other: Range) -> Range {
        let common = Range { min: self.min.max(other.min), max: self.max.min(other.max) };
        if common.min <= common.max { common } else { self }
    }

    /// The ways in which a value of this range can compare with one of the other.
    pub(super) fn outcomes(self, other: Range) -> u8 {
        let possible = |is_possible, outcome| if is_possible { outcome } else { 0 };
        possible(self.min < other.max, LESS)
            | possible(self.max > other.min, GREATER)
            | possible(self.min <= other.max && other.min <= self.max, EQUAL)
    }

    /// What is left of it, given that it compares with the other in one of these ways.
    pub(super) fn given(self, outcomes: u8, other: Range) -> Range {
        let gap = i32::from(outcomes & EQUAL == 0);
        let excludes = |end: i32| gap == 1 && other == Range { min: end, max: end };
        let min = match outcomes & LESS {
            0 => other.min.saturating_add(gap),
            _ => self.min.saturating_add(excludes(self.min).into()),
        };
        let max = match outcomes & GREATER {
            0 => other.max.saturating_sub(gap),
            _ => self.max.saturating_sub(excludes(self.max).into()),
        };
        self.within(Range { min, max })
    }

    /// `None` if nothing is known, as when the operation may overflow.
    pub(super) fn combined(self, op: BinaryOp, right: Range) -> Option<Range> {
        let exact = (right.min == right.max).then_some(right.min);
        let (min, max) = match (op, exact) {
            (BinaryOp::Add, _) => (self.min.checked_add(right.min)?, self.max.checked_add(right.max)?),
            (BinaryOp::Sub, _) => (self.min.checked_sub(right.max)?, self.max.checked_sub(right.min)?),
            (BinaryOp::Mul, _) if self.min >= 0 && right.min >= 0 => (0, self.max.checked_mul(right.max)?),
            (BinaryOp::And, _) => (0, [self, right].iter().filter(|it| it.min >= 0).map(|it| it.max).min()?),
            (BinaryOp::Div, Some(divisor @ 1..)) => (self.min / divisor, self.max / divisor),
            (BinaryOp::Rem, _) if right.min > 0 => {
                (if self.min >= 0 { 0 } else { 1 - right.max }, right.max - 1)
            }
            (BinaryOp::Shr, Some(distance)) => (self.min >> (distance & 31), self.max >> (distance & 31)),
            (BinaryOp::Ushr, Some(distance @ 1..32)) => {
                (0, if self.min >= 0 { self.max >> distance } else { (u32::MAX >> distance) as i32 })
            }
            _ => return None,
        };
        Some(Range { min, max })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fact {
    pub range: Range,
    /// A reference is null, or has this type or a subtype.
    pub bound: TypeId,
    /// It has no subtype.
    pub is_exact: bool,
    pub is_not_null: bool,
}

impl Fact {
    pub(super) const NOTHING: Fact =
        Fact { range: Range::ALL, bound: TypeId::OBJECT, is_exact: false, is_not_null: false };

    pub(super) fn in_range(range: Range) -> Fact {
        Fact { range, ..Fact::NOTHING }
    }

    pub(super) fn new_object(ty: TypeId) -> Fact {
        Fact { bound: ty, is_exact: true, is_not_null: true, ..Fact::NOTHING }
    }

    /// The verifier lets any object pass for an interface, so declaring one promises nothing.
    pub(super) fn declared(program: &Program, mut ty: Type) -> Fact {
        if !ty.is_reference() {
            return Fact::NOTHING;
        }
        if matches!(ty.base, Base::Class(class) if program.hierarchy.is_interface(class)) {
            ty.base = Base::Class(program.hierarchy.core(CoreClass::Object));
        }
        program.types.find(ty).map_or(Fact::NOTHING, |bound| Fact::tested(program, bound))
    }

    /// Of a reference that has passed a test for this type.
    pub(super) fn tested(program: &Program, bound: TypeId) -> Fact {
        let is_exact = match program.types.get(bound).base {
            Base::Class(class) => program
                .types
                .subtype_range(program.types.of_class(class))
                .is_some_and(|range| range.len() == 1),
            _ => true,
        };
        Fact { bound, is_exact, ..Fact::NOTHING }
    }

    /// Both hold. Of two unrelated types the first is kept, unless only the second is exact.
    pub(super) fn and(self, program: &Program, other: Fact) -> Fact {
        let is_sharper = !self.is_exact && (other.is_exact || other.is_a(program, self.bound));
        Fact {
            range: self.range.within(other.range),
            is_not_null: self.is_not_null || other.is_not_null,
            ..if is_sharper { other } else { self }
        }
    }

    /// One of the two holds.
    pub(super) fn or(self, other: Fact) -> Fact {
        let is_same = self.bound == other.bound;
        Fact {
            range: Range {
                min: self.range.min.min(other.range.min),
                max: self.range.max.max(other.range.max),
            },
            bound: if is_same { self.bound } else { TypeId::OBJECT },
            is_exact: is_same && self.is_exact && other.is_exact,
            is_not_null: self.is_not_null && other.is_not_null,
        }
    }

    pub(super) fn is_a(self, program: &Program, ty: TypeId) -> bool {
        ty == TypeId::OBJECT
            || (self.bound != TypeId::OBJECT || self.is_exact) && program.types.is_subtype(self.bound, ty)
    }

    /// Whether an object of this kind is sure to pass or sure to fail a test.
    pub(super) fn passes(self, program: &Program, ty: TypeId) -> Option<bool> {
        let ranges = program.types.subtype_range(self.bound).zip(program.types.subtype_range(ty));
        let is_apart = ranges.is_some_and(|(own, tested)| own.end <= tested.start || tested.end <= own.start);
        let passes = self.is_a(program, ty);
        (passes || self.is_exact || is_apart).then_some(passes)
    }
}
