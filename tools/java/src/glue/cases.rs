//! The code for one case of each of the kernel's tables, and the call of the main method.

use bytecode::{ClassId, FieldId, MethodId};

use super::adapt::{adapt, from_bits, to_bits};
use super::strings::string;
use super::write::{call_static, locals, return_op};
use crate::classfile::descriptor::{self, OBJECT, OBJECTS};
use crate::classfile::{Body, Constant, Invoke, Member, Op};
use crate::table::ClassTable;

/// Where a program starts.
#[derive(Clone, Copy)]
pub struct Main {
    pub class: ClassId,
    /// Static or not, with the arguments or without, and perhaps inherited.
    pub method: MethodId,
}

fn construct(class: &str) -> [Op<'_>; 3] {
    let constructor = Member::new(class, "<init>", "()V");
    [Op::New(class), Op::Duplicate { words: 1, under: 0 }, Op::Invoke(Invoke::Special, constructor)]
}

pub fn call_main<'a>(table: &ClassTable<'a>, main: Main) -> Body<'a> {
    let (class, method) = (table.class(main.class).name, table.method_member(main.method));
    let is_static = table.method(main.method).is_static();
    let mut body = Body::of([Op::Init(class)]);
    if !is_static {
        body.add(construct(class));
    }
    body.add((method.descriptor != "()V").then_some(Op::Load(0)));
    body.add([Op::Invoke(if is_static { Invoke::Static } else { Invoke::Virtual }, method), Op::Return]);
    body
}

pub fn new_instance(class: &str) -> Body<'_> {
    Body::of(construct(class).into_iter().chain([Op::ReturnValue]))
}

pub fn text<'a>(table: &ClassTable<'a>, text: &str) -> Body<'a> {
    Body::of([string(table, text), Op::ReturnValue])
}

pub fn units(units: &[u16]) -> Body<'_> {
    Body::of([Op::Push(Constant::String(units)), Op::ReturnValue])
}

pub fn enum_values<'a>(table: &ClassTable<'a>, class: ClassId) -> Body<'a> {
    let name = table.class(class).name;
    Body::of([call_static(name, "values", table.text(format!("()[L{name};"))), Op::ReturnValue])
}

/// For a table that takes a token, a receiver and an array of boxed arguments. A constructor runs on the receiver.
pub fn call<'a>(table: &ClassTable<'a>, method: MethodId, dispatches: bool) -> Body<'a> {
    let (receiver, arguments) = (1, 2);
    let (member, declared) = (table.method_member(method), table.method(method));
    let mut body = Body::of((!declared.is_static()).then_some(Op::Load(receiver)));
    for (index, parameter) in (0..).zip(descriptor::parameters(member.descriptor)) {
        body.add([Op::Load(arguments), Op::int(index), Op::LoadElement(OBJECTS)]);
        body.add(adapt(table, OBJECT, parameter));
    }
    let kind = match declared.is_static() {
        true => Invoke::Static,
        false if dispatches && declared.is_virtual() => Invoke::Virtual,
        false => Invoke::Special,
    };
    body.add([Op::Invoke(kind, member)]);
    body.add(
        adapt(table, descriptor::result(member.descriptor), OBJECT).into_iter().chain([Op::ReturnValue]),
    );
    body
}

/// For a table that takes a holder, a token, and the values of a load, a store or an exchange. The cast to the
/// field's class is what checks the token against the object.
pub fn access<'a>(table: &ClassTable<'a>, id: FieldId, table_descriptor: &'a str) -> Body<'a> {
    let (field, is_static) = (table.field_member(id), table.field(id).is_static());
    let result = descriptor::result(table_descriptor);
    let mut body = Body::of((!is_static).then_some(Op::Load(0)));
    let values: Vec<_> = locals(table_descriptor, 0).skip(2).collect();
    values
        .iter()
        .for_each(|&(local, _)| body.add([&[Op::Load(local)], from_bits(field.descriptor)].concat()));
    body.add([match (values.len(), is_static) {
        (0, true) => Op::GetStatic(field),
        (0, false) => Op::Get(field),
        (1, true) => Op::PutStatic(field),
        (1, false) => Op::Put(field),
        _ => Op::Exchange(field),
    }]);
    body.add([if result == "V" { &[] } else { to_bits(field.descriptor) }, &[return_op(result)]].concat());
    body
}
