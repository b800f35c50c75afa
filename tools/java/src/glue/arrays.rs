//! `new int[a][b]`.

use bytecode::Condition;

use super::generated::{Glue, Purpose, generate};
use crate::classfile::{Body, Local, Member, Op};
use crate::table::{ClassTable, Outcome};

/// The method that takes two or more lengths and allocates an array of type `array`.
pub fn nested_arrays<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    array: &'a str,
    lengths: u8,
) -> Outcome<Member<'a>> {
    let descriptor = table.text(format!("({}){array}", "I".repeat(lengths.into())));
    generate(table, glue, Purpose::NestedArrays(array, lengths), "newArrays", descriptor, |_| {
        let count = Local::from(lengths);
        let (outer, index) = (count, count + 1);
        let mut body = Body::default();
        // Any negative length throws, even inside an empty array.
        for length in 0..count {
            body.add([Op::Load(length)]);
            body.unless(
                |past| Op::IfZero(Condition::Ge, past),
                |body| body.add([Op::Load(length), Op::NewArray("[I", 1), Op::Pop(1)]),
            );
        }
        body.add([Op::Load(0), Op::NewArray(array, 1), Op::Store(outer), Op::int(0), Op::Store(index)]);
        let test = body.ops.len();
        body.add([Op::Load(index), Op::Load(0)]);
        body.unless(
            |past| Op::If(Condition::Ge, past),
            |body| {
                body.add([outer, index].into_iter().chain(1..count).map(Op::Load));
                body.add([Op::NewArray(&array[1..], lengths - 1), Op::StoreElement(array)]);
                body.add([Op::Increment(index, 1), Op::Jump(test)]);
            },
        );
        body.add([Op::Load(outer), Op::ReturnValue]);
        Ok(body)
    })
}
