//! A class for each lambda and method reference.

use bytecode::{ClassId, INITIALIZER, Literal};
use noak::reader::cpool::MethodKind as HandleKind;

use super::adapt::adapt;
use super::generated::Glue;
use super::strings::string;
use super::write::{locals, malformed, return_op};
use crate::classfile::{
    Body, Constant, Definition, Dynamic, Field, Flags, Invoke, Member, Method, Nesting, Op, descriptor,
};
use crate::platform::names;
use crate::table::{ClassTable, Outcome};

/// The bit of `altMetafactory`'s flags.
const SERIALIZABLE: i32 = 1;

/// The class has a field for each captured value, or else one static field that holds its only instance.
pub fn lambda_class<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    host: ClassId,
    line: u32,
    site: &'a Dynamic<'a>,
) -> Outcome<ClassId> {
    if let Some(&class) = glue.lambdas.get(&site.site) {
        return Ok(class);
    }
    let [
        Constant::MethodType(erased),
        Constant::Handle(kind, target),
        Constant::MethodType(exact),
        ref extras @ ..,
    ] = *site.arguments
    else {
        return Err(malformed(site).into());
    };
    let interface =
        descriptor::class_name(descriptor::result(site.descriptor)).ok_or_else(|| malformed(site))?;
    table.require(interface)?;

    let name = table.text(format!("{}{}{}", table.class(host).name, names::LAMBDA_INFIX, site.site.1));
    let mut class = Definition::empty(table.unused_name(name), Flags::FINAL | Flags::SYNTHETIC);
    (class.nesting, class.source) = (Nesting::Lambda, table.class(host).source);
    class.interfaces.push(interface);
    let mut descriptors = vec![erased];
    let is_serializable =
        matches!(extras.first(), Some(Constant::Number(Literal::Int(flags))) if flags & SERIALIZABLE != 0);
    class.interfaces.extend(is_serializable.then_some(names::SERIALIZABLE));
    for extra in extras {
        match *extra {
            Constant::Class(marker) => class.interfaces.extend(descriptor::class_name(marker)),
            Constant::MethodType(bridge) if !descriptors.contains(&bridge) => descriptors.push(bridge),
            _ => {}
        }
    }
    for (index, captured) in descriptor::parameters(site.descriptor).enumerate() {
        class.fields.push(Field::generated(table.text(format!("arg${}", index + 1)), captured, Flags::FINAL));
    }

    let (call, takes, gives) = invocation(table, kind, target).ok_or_else(|| malformed(site))?;
    for descriptor in descriptors {
        let given = descriptor::parameters(descriptor).count();
        if given != descriptor::parameters(exact).count() || class.fields.len() + given != takes.len() {
            return Err(malformed(site).into());
        }
        let mut body = Body::default();
        if kind == HandleKind::NewInvokeSpecial {
            body.add([Op::New(target.class), Op::Duplicate { words: 1, under: 0 }]);
        }
        for (field, &taken) in class.fields.iter().zip(&takes) {
            body.add([Op::Load(0), Op::Get(Member::new(class.name, field.name, field.descriptor))]);
            body.add(adapt(table, field.descriptor, taken));
        }
        let parameters = locals(descriptor, 1).zip(descriptor::parameters(exact));
        for (((local, declared), exact), &taken) in parameters.zip(&takes[class.fields.len()..]) {
            body.add([Op::Load(local)]);
            body.add(adapt(table, declared, exact).into_iter().chain(adapt(table, exact, taken)));
        }
        let result = descriptor::result(descriptor);
        body.add([call].into_iter().chain(adapt(table, gives, result)).chain([return_op(result)]));
        body.lines.fill(line);
        class.methods.push(Method::generated(site.name, descriptor, Flags::PUBLIC, body));
    }
    if is_serializable {
        let kind = handle_number(kind).to_string();
        let parts =
            [interface, site.name, erased, &kind, target.class, target.name, target.descriptor, exact];
        class.methods.push(write_replace(table, host, &class, &parts.join("\0")));
    }
    if class.fields.is_empty() {
        let instance = Member::new(class.name, "INSTANCE", table.text(format!("L{};", class.name)));
        class.fields.push(Field::generated(instance.name, instance.descriptor, Flags::STATIC));
        let body = Body::of([Op::New(class.name), Op::PutStatic(instance), Op::Return]);
        class.methods.push(Method::generated(INITIALIZER, "()V", Flags::STATIC, body));
    }
    let class = table.define(class, table.class(host).owner)?;
    glue.lambdas.insert(site.site, class);
    Ok(class)
}

fn write_replace<'a>(
    table: &ClassTable<'a>,
    host: ClassId,
    lambda: &Definition<'a>,
    description: &str,
) -> Method<'a> {
    let host = Constant::Class(table.text(format!("L{};", table.class(host).name)));
    let mut body = Body::of([Op::Push(host), string(table, description)]);
    let captured = lambda.fields.iter().map(|field| {
        ([Op::Load(0), Op::Get(Member::new(lambda.name, field.name, field.descriptor))], field.descriptor)
    });
    body.add_boxed_array(table, captured);
    body.add([Op::Invoke(Invoke::Static, names::SERIALIZE_LAMBDA), Op::ReturnValue]);
    Method::generated(
        names::WRITE_REPLACE,
        table.text(format!("(){}", descriptor::OBJECT)),
        Flags::PRIVATE,
        body,
    )
}

/// As class files number the kinds that [`invocation`] knows.
fn handle_number(kind: HandleKind) -> u8 {
    match kind {
        HandleKind::InvokeVirtual => 5,
        HandleKind::InvokeStatic => 6,
        HandleKind::InvokeSpecial => 7,
        HandleKind::NewInvokeSpecial => 8,
        _ => 9,
    }
}

/// The call that a method handle makes, with the types that it takes and gives.
fn invocation<'a>(
    table: &ClassTable<'a>,
    kind: HandleKind,
    target: Member<'a>,
) -> Option<(Op<'a>, Vec<&'a str>, &'a str)> {
    let class =
        if target.class.starts_with('[') { target.class } else { table.text(format!("L{};", target.class)) };
    let result = descriptor::result(target.descriptor);
    let (invoke, receiver, result) = match kind {
        HandleKind::InvokeStatic => (Invoke::Static, None, result),
        HandleKind::InvokeVirtual | HandleKind::InvokeInterface => (Invoke::Virtual, Some(class), result),
        HandleKind::InvokeSpecial => (Invoke::Special, Some(class), result),
        HandleKind::NewInvokeSpecial => (Invoke::Special, None, class),
        _ => return None,
    };
    let takes = receiver.into_iter().chain(descriptor::parameters(target.descriptor)).collect();
    Some((Op::Invoke(invoke, target), takes, result))
}
