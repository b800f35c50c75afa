//! The classes of `java.lang.reflect.Proxy`, and the calls of method handles. Both pass their arguments boxed.

use anyhow::Result;
use bytecode::{ClassId, MethodId};
use rustc_hash::FxHashSet;

use super::adapt::adapt;
use super::generated::{Glue, Purpose, generate};
use super::strings::string;
use super::write::{locals, return_op};
use crate::classfile::descriptor::{self, OBJECT};
use crate::classfile::{Body, Constant, Definition, Flags, Invoke, Member, Method, Op};
use crate::input::Owner;
use crate::platform::names;
use crate::table::{ClassTable, Outcome};

/// Pushes an array of the arguments that follow the first local, and later turns an object into the result.
fn boxed_call<'a>(
    table: &ClassTable<'a>,
    mut body: Body<'a>,
    descriptor: &'a str,
    callee: Member<'a>,
) -> Body<'a> {
    body.add_boxed_array(table, locals(descriptor, 1).map(|(local, ty)| ([Op::Load(local)], ty)));
    let result = descriptor::result(descriptor);
    body.add(
        [Op::Invoke(Invoke::Static, callee)]
            .into_iter()
            .chain(adapt(table, OBJECT, result))
            .chain([return_op(result)]),
    );
    body
}

/// The number by which the kernel asks for the proxy of these interfaces.
pub fn proxy_number(interfaces: &[ClassId]) -> i32 {
    interfaces
        .iter()
        .fold(0_i32, |hash, interface| hash.wrapping_mul(65_599).wrapping_add(interface.0.into()))
}

pub fn proxy_class<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    interfaces: &[ClassId],
    serial: usize,
) -> Result<ClassId> {
    let name = table.unused_name(table.text(format!("{}{serial}", names::PROXY_PREFIX)));
    let mut class = Definition::empty(name, Flags::PUBLIC | Flags::FINAL);
    class.superclass = Some(names::PROXY);
    class.interfaces = interfaces.iter().map(|&interface| table.class(interface).name).collect();
    // Of two declarations of one method, `Object`'s is reported, or else that of the earliest and lowest interface.
    let inherited = interfaces.iter().flat_map(|&interface| table.class(interface).supertypes.iter().rev());
    let mut seen = FxHashSet::default();
    for &declarer in [ClassTable::OBJECT].iter().chain(inherited) {
        for (index, method) in (0..).zip(&table.class(declarer).methods) {
            let is_open =
                method.is_virtual() && method.flags & (Flags::PUBLIC | Flags::FINAL) == Flags::PUBLIC;
            if is_open && seen.insert((method.name, method.descriptor)) {
                let literal = Constant::Class(table.text(format!("L{};", table.class(declarer).name)));
                let token = glue.methods.token(MethodId { class: declarer, index });
                let start = Body::of([Op::Load(0), Op::Push(literal), Op::int(token)]);
                let body = boxed_call(table, start, method.descriptor, names::CALL_HANDLER);
                class.methods.push(Method::generated(method.name, method.descriptor, Flags::PUBLIC, body));
            }
        }
    }
    table.define(class, Owner::Library)
}

/// The static method for a call of `invoke` or `invokeExact`, whose descriptor is that of the call's site.
pub fn handle_call<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    call: Member<'a>,
) -> Outcome<Member<'a>> {
    let descriptor = table.text(format!("(L{};{}", call.class, &call.descriptor[1..]));
    generate(table, glue, Purpose::HandleCall(call), call.name, descriptor, |table| {
        let start =
            Body::of([Op::Load(0), Op::int((call.name != "invoke").into()), string(table, call.descriptor)]);
        Ok(boxed_call(table, start, call.descriptor, names::CALL_HANDLE))
    })
}
