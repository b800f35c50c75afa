//! The kernel's natives whose bodies depend on what has been linked, and so are rewritten as that grows.

use bytecode::{ClassId, Condition, MethodId};

use super::adapt::{from_bits, to_bits};
use super::locales::{BUNDLES, Locales, bundle_method};
use super::{call_static, return_op, slots};
use crate::classfile::Constant;
use crate::classfile::{Body, Flags, Invoke, Member, Op, descriptor};
use crate::world::World;

const INTRINSICS: &str = "vm/Intrinsics";
const FIELDS: &str = "vm/lowering/Fields";

/// Where a program starts.
#[derive(Clone, Copy)]
pub struct Main {
    pub class: ClassId,
    /// Static or not, with the arguments or without, and perhaps inherited.
    pub method: MethodId,
}

pub struct Linked<'l> {
    pub main: Main,
    /// The classes for which the program can get a `Class`.
    pub visible: &'l [ClassId],
    pub locales: &'l Locales,
}

pub fn supplies(world: &World, method: MethodId) -> bool {
    let Member { class, name, .. } = world.method_member(method);
    let is_listed =
        matches!((class, name), (INTRINSICS, "main" | "enumValues" | "interfaces") | (FIELDS | BUNDLES, _));
    is_listed && world.method(method).flags.contains(Flags::NATIVE)
}

pub fn supplied_body<'a>(world: &World<'a>, method: MethodId, linked: &Linked) -> Body<'a> {
    match world.method_member(method) {
        member @ Member { class: FIELDS, .. } => named_field(world, member),
        Member { class: BUNDLES, name, .. } => bundle_method(world, name, linked.locales),
        Member { name: "main", .. } => call_main(world, linked.main),
        Member { name: "enumValues", .. } => by_type(world, linked, |class| enum_values(world, class)),
        _ => by_type(world, linked, |class| interfaces(world, class)),
    }
}

fn call_main<'a>(world: &World<'a>, main: Main) -> Body<'a> {
    let (class, method) = (world.class(main.class).name, world.method_member(main.method));
    let is_static = world.method(main.method).is_static();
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
    world: &World<'a>,
    linked: &Linked,
    answer: impl Fn(ClassId) -> Option<Vec<Op<'a>>>,
) -> Body<'a> {
    let mut body = Body::default();
    for (class, answer) in linked.visible.iter().filter_map(|&class| Some((class, answer(class)?))) {
        body.add([Op::Load(0), type_id(world, class)]);
        body.unless(
            |past| Op::If(Condition::Ne, past),
            |body| body.add(answer.into_iter().chain([Op::ReturnValue])),
        );
    }
    body.add([Op::Push(Constant::Null), Op::ReturnValue]);
    body
}

fn type_id<'a>(world: &World<'a>, class: ClassId) -> Op<'a> {
    Op::TypeId(world.text(format!("L{};", world.class(class).name)))
}

fn enum_values<'a>(world: &World<'a>, id: ClassId) -> Option<Vec<Op<'a>>> {
    let class = Some(world.class(id)).filter(|class| class.superclass == Some("java/lang/Enum"))?;
    Some(vec![call_static(class.name, "values", world.text(format!("()[L{};", class.name)))])
}

fn interfaces<'a>(world: &World<'a>, class: ClassId) -> Option<Vec<Op<'a>>> {
    let named: Vec<ClassId> = world.present_interfaces(class).collect();
    let mut ops = vec![Op::int(named.len() as i32), Op::NewArray("[I", 1)];
    for (index, &interface) in (0..).zip(&named) {
        ops.extend([Op::Duplicate { words: 1, under: 0 }, Op::int(index), type_id(world, interface)]);
        ops.push(Op::StoreElement("[I"));
    }
    (!named.is_empty()).then_some(ops)
}

/// `load`, `store` or `exchange`, of a holder, a token and the values. The cast to the field's class is
/// what checks the token against the object.
fn named_field<'a>(world: &World<'a>, method: Member<'a>) -> Body<'a> {
    let takes_bits = method.name.ends_with("Bits");
    let result = descriptor::result(method.descriptor);
    let fields = (0..).map(|position: i32| !position).zip(world.glue.named_fields.iter().copied());
    let fields =
        fields.filter(|&(_, id)| descriptor::primitive(world.field(id).descriptor).is_some() == takes_bits);
    let cases = fields.map(|(token, id)| {
        let (field, is_static) = (world.field_member(id), world.field(id).is_static());
        let mut case = Body::of((!is_static).then_some(Op::Load(0)));
        let values: Vec<_> = slots(method.descriptor, 0).skip(2).collect();
        values
            .iter()
            .for_each(|&(slot, _)| case.add([&[Op::Load(slot)], from_bits(field.descriptor)].concat()));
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
    body.switch(world, cases);
    body.add([call_static(FIELDS, "unknown", "()Ljava/lang/RuntimeException;"), Op::Throw]);
    body
}
