//! Conversions between the types on the two sides of a lambda or a `VarHandle`.

use bytecode::{Kind, Type};

use super::write::call_static;
use crate::classfile::descriptor::{self, PRIMITIVES, Primitive};
use crate::classfile::{Body, Constant, Invoke, Member, Op};
use crate::platform::names;
use crate::table::ClassTable;

/// Widens, boxes, unboxes, casts or drops the top operand.
pub(super) fn adapt<'a>(table: &ClassTable<'a>, from: &'a str, to: &'a str) -> Vec<Op<'a>> {
    match (descriptor::primitive(from), descriptor::primitive(to)) {
        _ if from == to => Vec::new(),
        _ if to == "V" => vec![Op::Pop(descriptor::words(from))],
        (_, None) if from == "V" => vec![Op::Push(Constant::Null)],
        (_, Some(to)) if from == "V" => vec![Op::int(0), Op::Convert(to.ty)],
        (Some(from), Some(to)) => widen(from, to).into_iter().collect(),
        (Some(from), None) => {
            let boxing = table.text(format!("({})L{};", from.descriptor, from.wrapper));
            vec![call_static(from.wrapper, "valueOf", boxing), Op::Cast(to)]
        }
        (None, Some(to)) => {
            let wrapped = PRIMITIVES.iter().find(|row| descriptor::class_name(from) == Some(row.wrapper));
            let is_number = wrapped.is_none() && !matches!(to.descriptor, "Z" | "C");
            let held = wrapped.unwrap_or(to);
            let class = if is_number { names::NUMBER } else { held.wrapper };
            let name = table.text(format!("{}Value", held.name));
            let unboxing = Member::new(class, name, table.text(format!("(){}", held.descriptor)));
            let ops = [Op::Cast(table.text(format!("L{class};"))), Op::Invoke(Invoke::Virtual, unboxing)];
            ops.into_iter().chain(widen(held, to)).collect()
        }
        (None, None) => vec![Op::Cast(to)],
    }
}

fn widen<'a>(from: &Primitive, to: &Primitive) -> Option<Op<'a>> {
    (from.ty.kind() != to.ty.kind()).then_some(Op::Convert(to.ty))
}

/// A primitive as the `long` that `vm.lowering` passes it in. A reference stays as it is.
pub(super) fn to_bits(ty: &str) -> &'static [Op<'static>] {
    match descriptor::primitive(ty).map(|primitive| primitive.ty.kind()) {
        Some(Kind::Int) => &[Op::Convert(Type::LONG)],
        Some(Kind::Float) => &[Op::Bitcast, Op::Convert(Type::LONG)],
        Some(Kind::Double) => &[Op::Bitcast],
        _ => &[],
    }
}

pub(super) fn from_bits(ty: &str) -> &'static [Op<'static>] {
    match ty {
        "Z" | "B" => &[Op::Convert(Type::INT), Op::Narrow(Type::BYTE)],
        "C" => &[Op::Convert(Type::INT), Op::Narrow(Type::CHAR)],
        "S" => &[Op::Convert(Type::INT), Op::Narrow(Type::SHORT)],
        "I" => &[Op::Convert(Type::INT)],
        "F" => &[Op::Convert(Type::INT), Op::Bitcast],
        "D" => &[Op::Bitcast],
        _ => &[],
    }
}

impl<'a> Body<'a> {
    /// Pushes an array of values, each given as the code that pushes it and its type.
    pub(super) fn add_boxed_array<const N: usize>(
        &mut self,
        table: &ClassTable<'a>,
        values: impl Iterator<Item = ([Op<'a>; N], &'a str)>,
    ) {
        let values = Vec::from_iter(values);
        self.add([Op::int(values.len() as i32), Op::NewArray(descriptor::OBJECTS, 1)]);
        for (index, (push, ty)) in (0..).zip(values) {
            self.add([Op::Duplicate { words: 1, under: 0 }, Op::int(index)].into_iter().chain(push));
            self.add(
                adapt(table, ty, descriptor::OBJECT)
                    .into_iter()
                    .chain([Op::StoreElement(descriptor::OBJECTS)]),
            );
        }
    }
}
