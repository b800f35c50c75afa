//! The access modes of `VarHandle` and `Unsafe`, each written with loads, stores, fences and `cas`.

use bytecode::{BinaryOp, Condition, FenceKind, FieldId};

use super::adapt::{adapt, from_bits, to_bits};
use super::{Purpose, call_static, generate, return_op, slots};
use crate::classfile::descriptor::{self, OBJECT, PRIMITIVES};
use crate::classfile::{Body, Constant, Flags, Invoke, Member, Op, Slot};
use crate::world::{Outcome, Stop, World};

const PLACES: &str = "vm/lowering/Places";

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
        let is_addressed = method.descriptor.starts_with("(Ljava/lang/Object;J")
            && descriptor::parameters(method.descriptor).count() == 2 + access.values();
        is_addressed.then(|| (access, PRIMITIVES.get(position).map_or(OBJECT, |ty| ty.descriptor)))
    }

    /// How many values follow the coordinates.
    fn values(self) -> usize {
        match self {
            Access::Get(_) => 0,
            Access::Set(_) | Access::GetAndSet | Access::GetAndApply(_) => 1,
            Access::CompareAndSet | Access::CompareAndExchange => 2,
        }
    }

    fn result(self, value: &str) -> &str {
        match self {
            Access::Set(_) => "V",
            Access::CompareAndSet => "Z",
            _ => value,
        }
    }

    /// As the kernel's `VarHandle` numbers them.
    fn number(self) -> i32 {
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
    fn of(world: &World<'a>, target: Target<'a>) -> Place<'a> {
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
                let (member, flags) = (world.field_member(field), world.field(field).flags);
                let (holder, load, store) = match flags.contains(Flags::STATIC) {
                    true => (Vec::new(), Op::GetStatic(member), Op::PutStatic(member)),
                    false => {
                        (vec![world.text(format!("L{};", member.class))], Op::Get(member), Op::Put(member))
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
                        world.text(format!("({OBJECT}J{}{width}){result}", passed.repeat(values)));
                    let decode = if result == "V" { &[] } else { from_bits(value) };
                    let width = primitive.map(|primitive| Op::int(primitive.bytes));
                    width
                        .into_iter()
                        .chain([call_static(PLACES, name, descriptor)])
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
    world: &mut World<'a>,
    target: Target<'a>,
    access: Access,
    site: Option<&'a str>,
) -> Outcome<Member<'a>> {
    let place = Place::of(world, target);
    let (value, result) = (place.value, access.result(place.value));
    let takes: Vec<&str> =
        place.coordinates.iter().copied().chain(std::iter::repeat_n(value, access.values())).collect();
    let descriptor = site.unwrap_or_else(|| world.text(format!("({}){result}", takes.concat())));
    let is_supported = match access {
        Access::GetAndApply(BinaryOp::Add) => descriptor::primitive(value).is_some() && value != "Z",
        Access::GetAndApply(_) => descriptor::primitive(value).is_some() && !matches!(value, "F" | "D"),
        _ => true,
    };
    if !is_supported || descriptor::parameters(descriptor).count() != takes.len() {
        return Err(mismatch(descriptor));
    }
    generate(world, Purpose::Access(target, access, descriptor), "access", descriptor, |world| {
        let mut body = Body::default();
        let mut arguments = Vec::new();
        for ((slot, given), &taken) in slots(descriptor, 0).zip(&takes) {
            body.add([Op::Load(slot)].into_iter().chain(adapt(world, given, taken)).chain([Op::Store(slot)]));
            arguments.push(slot);
        }
        perform(&mut body, &place, access, &arguments);
        let returned = descriptor::result(descriptor);
        body.add(adapt(world, result, returned).into_iter().chain([return_op(returned)]));
        Ok(body)
    })
}

/// Leaves the result, if there is one, on the stack.
fn perform<'a>(body: &mut Body<'a>, place: &Place<'a>, access: Access, arguments: &[Slot]) {
    let (coordinates, values) = arguments.split_at(place.coordinates.len());
    let free = arguments.last().map_or(0, |last| last + 2);
    let (old, new, witness) = (free, free + 2, free + 4);
    let run = |body: &mut Body<'a>, values: &[Slot], operation: &[Op<'a>]| {
        body.add(coordinates.iter().copied().map(Op::Load));
        values.iter().for_each(|&value| body.add([&[Op::Load(value)], place.encode].concat()));
        body.add(operation.iter().copied());
    };
    let fence = |is_needed: bool, kind| (is_needed && !place.is_volatile).then_some(Op::Fence(kind));
    // Floats are compared as bits.
    let bits =
        |slot| [Op::Load(slot)].into_iter().chain(matches!(place.value, "F" | "D").then_some(Op::Bitcast));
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
pub fn boxing_accessor<'a>(world: &mut World<'a>, access: Access, site: &'a str) -> Outcome<Member<'a>> {
    let descriptor = world.text(format!("(Ljava/lang/invoke/VarHandle;{}", &site[1..]));
    generate(world, Purpose::BoxingAccess(access, site), "access", descriptor, |world| {
        let arguments: Vec<_> = slots(site, 1).collect();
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
                Some(&(slot, given)) => {
                    body.add([Op::Load(slot)].into_iter().chain(adapt(world, given, taken)))
                }
                None => body.add([if taken == "I" { Op::int(0) } else { Op::Push(Constant::Null) }]),
            }
        }
        let generic = "(ILjava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        body.add([Op::Invoke(Invoke::Virtual, Member::new("java/lang/invoke/VarHandle", "access", generic))]);
        let returned = descriptor::result(site);
        body.add(adapt(world, OBJECT, returned).into_iter().chain([return_op(returned)]));
        Ok(body)
    })
}

fn mismatch(site: &str) -> Stop {
    let method = descriptor::spell_method("java/lang/invoke/VarHandle", "access", site);
    Stop::Missing(format!("access mode {method}, which does not fit its handle"))
}
