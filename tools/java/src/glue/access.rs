//! The access modes of `VarHandle` and `Unsafe`, each written with loads, stores, fences and `cas`.

use bytecode::{BinaryOp, Condition, FenceKind};

use super::adapt::{adapt, from_bits, to_bits};
use super::generated::{Glue, Purpose, generate};
use super::modes::{Access, Order, Target};
use super::write::{call_static, locals, return_op};
use crate::classfile::descriptor::{self, OBJECT};
use crate::classfile::{Body, Constant, Flags, Invoke, Local, Member, Op};
use crate::platform::names;
use crate::table::{ClassTable, Outcome, Stop};

/// The three things that can be done to a target, once its coordinates and any values are on the stack.
struct Place<'a> {
    coordinates: Vec<&'a str>,
    value: &'a str,
    load: Vec<Op<'a>>,
    store: Vec<Op<'a>>,
    exchange: Vec<Op<'a>>,
    /// Applied to each value that is passed.
    encode: &'a [Op<'a>],
    is_volatile: bool,
}

impl<'a> Place<'a> {
    fn of(table: &ClassTable<'a>, target: Target<'a>) -> Place<'a> {
        let place = |coordinates, value, [load, store, exchange]: [Op<'a>; 3]| Place {
            coordinates,
            value,
            load: vec![load],
            store: vec![store],
            exchange: vec![exchange],
            encode: &[],
            is_volatile: false,
        };
        match target {
            Target::Field(field) => {
                let (member, flags) = (table.field_member(field), table.field(field).flags);
                let (holder, load, store) = match flags.contains(Flags::STATIC) {
                    true => (Vec::new(), Op::GetStatic(member), Op::PutStatic(member)),
                    false => {
                        (vec![table.text(format!("L{};", member.class))], Op::Get(member), Op::Put(member))
                    }
                };
                let place = place(holder, member.descriptor, [load, store, Op::Exchange(member)]);
                Place { is_volatile: flags.contains(Flags::VOLATILE), ..place }
            }
            Target::Element(array) => {
                let ops = [Op::LoadElement(array), Op::StoreElement(array), Op::ExchangeElement(array)];
                place(vec![array, "I"], &array[1..], ops)
            }
            Target::Memory(value) => {
                let primitive = descriptor::primitive(value);
                let (passed, width) = primitive.map_or((OBJECT, ""), |_| ("J", "I"));
                let call = |name, values: usize, result: &str| {
                    let descriptor =
                        table.text(format!("({OBJECT}J{}{width}){result}", passed.repeat(values)));
                    let decode = if result == "V" { &[] } else { from_bits(value) };
                    let width = primitive.map(|primitive| Op::int(primitive.bytes));
                    width
                        .into_iter()
                        .chain([call_static(names::PLACES, name, descriptor)])
                        .chain(decode.to_vec())
                        .collect()
                };
                Place {
                    coordinates: vec![OBJECT, "J"],
                    value,
                    load: call("load", 0, passed),
                    store: call("store", 1, "V"),
                    exchange: call("exchange", 2, passed),
                    encode: to_bits(value),
                    is_volatile: false,
                }
            }
        }
    }
}

/// The method for one access to a target. `site` is the descriptor of a call through a `VarHandle`, whose
/// types may need converting.
pub fn accessor<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    target: Target<'a>,
    access: Access,
    site: Option<&'a str>,
) -> Outcome<Member<'a>> {
    let place = Place::of(table, target);
    let (value, result) = (place.value, access.result(place.value));
    let takes: Vec<&str> =
        place.coordinates.iter().copied().chain(std::iter::repeat_n(value, access.values())).collect();
    let descriptor = site.unwrap_or_else(|| table.text(format!("({}){result}", takes.concat())));
    let is_supported = match access {
        Access::GetAndApply(BinaryOp::Add) => descriptor::primitive(value).is_some() && value != "Z",
        Access::GetAndApply(_) => descriptor::primitive(value).is_some() && !matches!(value, "F" | "D"),
        _ => true,
    };
    if !is_supported || descriptor::parameters(descriptor).count() != takes.len() {
        return Err(mismatch(descriptor));
    }
    generate(table, glue, Purpose::Access(target, access, descriptor), "access", descriptor, |table| {
        let mut body = Body::default();
        let mut arguments = Vec::new();
        for ((local, given), &taken) in locals(descriptor, 0).zip(&takes) {
            body.add(
                [Op::Load(local)].into_iter().chain(adapt(table, given, taken)).chain([Op::Store(local)]),
            );
            arguments.push(local);
        }
        perform(&mut body, &place, access, &arguments);
        let returned = descriptor::result(descriptor);
        body.add(adapt(table, result, returned).into_iter().chain([return_op(returned)]));
        Ok(body)
    })
}

/// Leaves the result, if there is one, on the stack.
fn perform<'a>(body: &mut Body<'a>, place: &Place<'a>, access: Access, arguments: &[Local]) {
    let (coordinates, values) = arguments.split_at(place.coordinates.len());
    let free = arguments.last().map_or(0, |last| last + 2);
    let (old, new, witness) = (free, free + 2, free + 4);
    let run = |body: &mut Body<'a>, values: &[Local], operation: &[Op<'a>]| {
        body.add(coordinates.iter().copied().map(Op::Load));
        values.iter().for_each(|&value| body.add([&[Op::Load(value)], place.encode].concat()));
        body.add(operation.iter().copied());
    };
    let fence = |is_needed: bool, kind| (is_needed && !place.is_volatile).then_some(Op::Fence(kind));
    // Floats are compared as bits.
    let bits =
        |local| [Op::Load(local)].into_iter().chain(matches!(place.value, "F" | "D").then_some(Op::Bitcast));
    match access {
        Access::Get(order) => {
            run(body, &[], &place.load);
            body.add(fence(order != Order::Plain, FenceKind::Acquire));
        }
        Access::Set(order) => {
            body.add(fence(order != Order::Plain, FenceKind::Release));
            run(body, values, &place.store);
            body.add(fence(order == Order::Volatile, FenceKind::Full));
        }
        Access::CompareAndExchange => run(body, values, &place.exchange),
        Access::CompareAndSet => {
            run(body, values, &place.exchange);
            body.add([Op::Store(witness)].into_iter().chain(bits(witness)).chain(bits(values[0])));
            let test = body.ops.len();
            body.add([Op::If(Condition::Ne, test + 3), Op::int(1), Op::Jump(test + 4), Op::int(0)]);
        }
        Access::GetAndSet | Access::GetAndApply(_) => {
            let retry = body.ops.len();
            run(body, &[], &place.load);
            body.add([Op::Store(old)]);
            if let Access::GetAndApply(op) = access {
                let narrow =
                    descriptor::primitive(place.value).filter(|ty| matches!(ty.descriptor, "B" | "C" | "S"));
                body.add([Op::Load(old), Op::Load(values[0]), Op::Binary(op)]);
                body.add(narrow.map(|narrow| Op::Narrow(narrow.ty)));
            } else {
                body.add([Op::Load(values[0])]);
            }
            body.add([Op::Store(new)]);
            run(body, &[old, new], &place.exchange);
            body.add([Op::Store(witness)].into_iter().chain(bits(witness)).chain(bits(old)));
            body.add([Op::If(Condition::Ne, retry), Op::Load(old)]);
        }
    }
}

/// The method for an access through a handle that is only known at run time, which takes its values boxed.
pub fn boxing_accessor<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    access: Access,
    site: &'a str,
) -> Outcome<Member<'a>> {
    let descriptor = table.text(format!("({}{}", names::VAR_HANDLE_TYPE, &site[1..]));
    generate(table, glue, Purpose::BoxingAccess(access, site), "access", descriptor, |table| {
        let arguments: Vec<_> = locals(site, 1).collect();
        let coordinates = arguments.len().checked_sub(access.values()).filter(|&count| count <= 2);
        let (coordinates, values) = arguments.split_at(coordinates.ok_or_else(|| mismatch(site))?);
        let mut body = Body::of([Op::Load(0), Op::int(access.number())]);
        let passed = [
            (coordinates.first(), OBJECT),
            (coordinates.get(1), "I"),
            (values.first(), OBJECT),
            (values.get(1), OBJECT),
        ];
        for (argument, taken) in passed {
            match argument {
                Some(&(local, given)) => {
                    body.add([Op::Load(local)].into_iter().chain(adapt(table, given, taken)))
                }
                None => body.add([if taken == "I" { Op::int(0) } else { Op::Push(Constant::Null) }]),
            }
        }
        body.add([Op::Invoke(Invoke::Virtual, names::ACCESS)]);
        let returned = descriptor::result(site);
        body.add(adapt(table, OBJECT, returned).into_iter().chain([return_op(returned)]));
        Ok(body)
    })
}

fn mismatch(site: &str) -> Stop {
    let method = descriptor::spell_method(names::VAR_HANDLE, "access", site);
    Stop::Missing(format!("access mode {method}, which does not fit its handle"))
}
