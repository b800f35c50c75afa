//! What `VarHandle` and `Unsafe` can access, and how.

use bytecode::{BinaryOp, FieldId};

use crate::classfile::Member;
use crate::classfile::descriptor::{self, OBJECT, PRIMITIVES};

/// The variable that is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target<'a> {
    Field(FieldId),
    /// Of an array of this type.
    Element(&'a str),
    /// A value of this type, at an object and an offset that are only known at run time.
    Memory(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Plain,
    /// Acquires for a load and releases for a store.
    OneWay,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Get(Order),
    Set(Order),
    CompareAndSet,
    CompareAndExchange,
    GetAndSet,
    GetAndApply(BinaryOp),
}

impl Access {
    pub fn of_handle(method: &str) -> Option<Access> {
        let suffixes = [
            ("Volatile", Order::Volatile),
            ("Acquire", Order::OneWay),
            ("Release", Order::OneWay),
            ("Opaque", Order::OneWay),
            ("Plain", Order::Plain),
            ("", Order::Plain),
        ];
        let (stem, order) =
            suffixes.into_iter().find_map(|(suffix, order)| Some((method.strip_suffix(suffix)?, order)))?;
        Some(match stem {
            "get" => Access::Get(order),
            "set" | "put" => Access::Set(order),
            "putOrdered" => Access::Set(Order::OneWay),
            "compareAndSet" | "weakCompareAndSet" | "compareAndSwap" => Access::CompareAndSet,
            "compareAndExchange" => Access::CompareAndExchange,
            "getAndSet" => Access::GetAndSet,
            "getAndAdd" => Access::GetAndApply(BinaryOp::Add),
            "getAndBitwiseOr" => Access::GetAndApply(BinaryOp::Or),
            "getAndBitwiseAnd" => Access::GetAndApply(BinaryOp::And),
            "getAndBitwiseXor" => Access::GetAndApply(BinaryOp::Xor),
            _ => return None,
        })
    }

    /// `Unsafe` puts the type into the name, as in `getAndAddIntRelease`. Gives that type too.
    pub fn of_unsafe(method: Member) -> Option<(Access, &'static str)> {
        const TYPES: [&str; 10] =
            ["Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference", "Object"];
        let position = TYPES.iter().position(|word| method.name.contains(word))?;
        let access = Access::of_handle(&method.name.replacen(TYPES[position], "", 1))?;
        let is_addressed = descriptor::parameters(method.descriptor).take(2).eq([OBJECT, "J"])
            && descriptor::parameters(method.descriptor).count() == 2 + access.values();
        is_addressed.then(|| (access, PRIMITIVES.get(position).map_or(OBJECT, |ty| ty.descriptor)))
    }

    /// How many values follow the coordinates.
    pub(super) fn values(self) -> usize {
        match self {
            Access::Get(_) => 0,
            Access::Set(_) | Access::GetAndSet | Access::GetAndApply(_) => 1,
            Access::CompareAndSet | Access::CompareAndExchange => 2,
        }
    }

    pub(super) fn result(self, value: &str) -> &str {
        match self {
            Access::Set(_) => "V",
            Access::CompareAndSet => "Z",
            _ => value,
        }
    }

    /// As the kernel's `VarHandle` numbers them.
    pub(super) fn number(self) -> i32 {
        match self {
            Access::Get(_) => 0,
            Access::Set(_) => 1,
            Access::CompareAndSet => 2,
            Access::CompareAndExchange => 3,
            Access::GetAndSet => 4,
            Access::GetAndApply(BinaryOp::Or) => 6,
            Access::GetAndApply(BinaryOp::And) => 7,
            Access::GetAndApply(BinaryOp::Xor) => 8,
            Access::GetAndApply(_) => 5,
        }
    }
}
