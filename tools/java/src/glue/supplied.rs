//! The kernel's natives whose bodies depend on what has been linked, and so are rewritten as that grows.

use bytecode::{ClassId, Condition, MethodId};

use super::adapt::{from_bits, to_bits};
use super::generated::Glue;
use super::locales::{Locales, bundle_method};
use super::write::{call_static, locals, return_op};
use crate::classfile::{Body, Constant, Flags, Invoke, Member, Op, descriptor};
use crate::platform::names::{self, FIELDS, INTRINSICS, LOCALE_BUNDLES};
use crate::table::ClassTable;

/// Where a program starts.
#[derive(Clone, Copy)]
pub struct Main {
    pub class: ClassId,
    /// Static or not, with the arguments or without, and perhaps inherited.
    pub method: MethodId,
}

pub struct Linked<'l, 'a> {
    pub glue: &'l Glue<'a>,
    pub main: Main,
    /// The classes for which the program can get a `Class`.
    pub visible: &'l [ClassId],
    pub locales: &'l Locales,
}

pub fn supplies(table: &ClassTable, method: MethodId) -> bool {
    let Member { class, name, .. } = table.method_member(method);
    let is_listed = matches!(
        (class, name),
        (INTRINSICS, "main" | "enumValues" | "interfaces") | (FIELDS | LOCALE_BUNDLES, _)
    );
    is_listed && table.method(method).flags.contains(Flags::NATIVE)
}

pub fn supplied_body<'a>(table: &ClassTable<'a>, method: MethodId, linked: &Linked) -> Body<'a> {
    match table.method_member(method) {
        member @ Member { class: FIELDS, .. } => named_field(table, linked.glue, member),
        Member { class: LOCALE_BUNDLES, name, .. } => bundle_method(table, name, linked.locales),
        Member { name: "main", .. } => call_main(table, linked.main),
        Member { name: "enumValues", .. } => by_type(table, linked, |class| enum_values(table, class)),
        _ => by_type(table, linked, |class| interfaces(table, class)),
    }
}

fn call_main<'a>(table: &ClassTable<'a>, main: Main) -> Body<'a> {
    let (class, method) = (table.class(main.class).name, table.method_member(main.method));
    let is_static = table.method(main.method).is_static();
    let mut body = Body::of([Op::Init(class)]);
    if !is_static {
        let construct = Op::Invoke(Invoke::Special, Member::new(class, "<init>", "()V"));
        body.add([Op::New(class), Op::Duplicate { words: 1, under: 0 }, construct]);
    }
    body.add((method.descriptor != "()V").then_some(Op::Load(0)));
    body.add([Op::Invoke(if is_static { Invoke::Static } else { Invoke::Virtual }, method), Op::Return]);
    body
}

/// A method from a type id to an object, which is null for a class without an `answer`.
fn by_type<'a>(
    table: &ClassTable<'a>,
    linked: &Linked,
    answer: impl Fn(ClassId) -> Option<Vec<Op<'a>>>,
) -> Body<'a> {
    let mut body = Body::default();
    for (class, answer) in linked.visible.iter().filter_map(|&class| Some((class, answer(class)?))) {
        body.add([Op::Load(0), type_id(table, class)]);
        body.unless(
            |past| Op::If(Condition::Ne, past),
            |body| body.add(answer.into_iter().chain([Op::ReturnValue])),
        );
    }
    body.add([Op::Push(Constant::Null), Op::ReturnValue]);
    body
}

fn type_id<'a>(table: &ClassTable<'a>, class: ClassId) -> Op<'a> {
    Op::TypeId(table.text(format!("L{};", table.class(class).name)))
}

fn enum_values<'a>(table: &ClassTable<'a>, id: ClassId) -> Option<Vec<Op<'a>>> {
    let class = Some(table.class(id)).filter(|class| class.superclass == Some(names::ENUM))?;
    Some(vec![call_static(class.name, "values", table.text(format!("()[L{};", class.name)))])
}

fn interfaces<'a>(table: &ClassTable<'a>, class: ClassId) -> Option<Vec<Op<'a>>> {
    let named: Vec<ClassId> = table.present_interfaces(class).collect();
    let mut ops = vec![Op::int(named.len() as i32), Op::NewArray("[I", 1)];
    for (index, &interface) in (0..).zip(&named) {
        ops.extend([Op::Duplicate { words: 1, under: 0 }, Op::int(index), type_id(table, interface)]);
        ops.push(Op::StoreElement("[I"));
    }
    (!named.is_empty()).then_some(ops)
}

/// `load`, `store` or `exchange`, of a holder, a token and the values. The cast to the field's class is
/// what checks the token against the object.
fn named_field<'a>(table: &ClassTable<'a>, glue: &Glue, method: Member<'a>) -> Body<'a> {
    let takes_bits = method.name.ends_with("Bits");
    let result = descriptor::result(method.descriptor);
    let fields = (0..).map(|position: i32| !position).zip(glue.named_fields.iter().copied());
    let fields =
        fields.filter(|&(_, id)| descriptor::primitive(table.field(id).descriptor).is_some() == takes_bits);
    let cases = fields.map(|(token, id)| {
        let (field, is_static) = (table.field_member(id), table.field(id).is_static());
        let mut case = Body::of((!is_static).then_some(Op::Load(0)));
        let values: Vec<_> = locals(method.descriptor, 0).skip(2).collect();
        values
            .iter()
            .for_each(|&(local, _)| case.add([&[Op::Load(local)], from_bits(field.descriptor)].concat()));
        case.add([match (values.len(), is_static) {
            (0, true) => Op::GetStatic(field),
            (0, false) => Op::Get(field),
            (1, true) => Op::PutStatic(field),
            (1, false) => Op::Put(field),
            _ => Op::Exchange(field),
        }]);
        case.add(
            [if result == "V" { &[] } else { to_bits(field.descriptor) }, &[return_op(result)]].concat(),
        );
        (token, case)
    });
    let mut body = Body::of([Op::Load(1)]);
    body.switch(table, cases);
    body.add([Op::Invoke(Invoke::Static, names::UNKNOWN_FIELD), Op::Throw]);
    body
}
