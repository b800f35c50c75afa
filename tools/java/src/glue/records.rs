//! The `toString`, `hashCode` and `equals` of records.

use bytecode::{BinaryOp, Condition};

use super::generated::{Glue, Purpose, generate};
use super::strings::{string, stringify};
use super::write::{call_static, malformed};
use crate::classfile::{Body, Constant, Dynamic, Invoke, Member, Op, descriptor};
use crate::platform::names;
use crate::table::{ClassTable, Outcome};

pub fn record_method<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    site: &'a Dynamic<'a>,
) -> Outcome<Member<'a>> {
    generate(table, glue, Purpose::CallSite(site.site), site.name, site.descriptor, |table| {
        let [Constant::Class(record), Constant::String(names), ref getters @ ..] = *site.arguments else {
            return Err(malformed(site).into());
        };
        let fields = getters.iter().map(|getter| match *getter {
            Constant::Handle(_, field) => Ok(field),
            _ => Err(malformed(site)),
        });
        let fields = fields.collect::<Result<Vec<_>, _>>()?;
        match (site.name, descriptor::class_name(record)) {
            ("toString", Some(class)) => {
                let class = table.require(class)?;
                Ok(to_string(
                    table,
                    table.class(class).simple_name(),
                    &String::from_utf16_lossy(names),
                    &fields,
                ))
            }
            ("hashCode", _) => Ok(hash_code(table, &fields)),
            ("equals", _) => Ok(equals(record, &fields)),
            _ => Err(malformed(site).into()),
        }
    })
}

fn to_string<'a>(table: &ClassTable<'a>, record: &str, names: &str, fields: &[Member<'a>]) -> Body<'a> {
    let mut body = Body::default();
    let mut before = format!("{record}[");
    for (name, &field) in names.split(';').zip(fields) {
        body.add([string(table, &format!("{before}{name}=")), Op::Load(0), Op::Get(field)]);
        body.add([stringify(field.descriptor)]);
        before = ", ".to_owned();
    }
    body.add([string(table, &if fields.is_empty() { before + "]" } else { "]".to_owned() })]);
    body.add(
        std::iter::repeat_n(Op::Invoke(Invoke::Static, names::CONCATENATE), 2 * fields.len())
            .chain([Op::ReturnValue]),
    );
    body
}

fn hash_code<'a>(table: &ClassTable<'a>, fields: &[Member<'a>]) -> Body<'a> {
    let mut body = Body::of([Op::int(0)]);
    for &field in fields {
        body.add([Op::int(31), Op::Binary(BinaryOp::Mul), Op::Load(0), Op::Get(field)]);
        body.add(match descriptor::primitive(field.descriptor) {
            Some(_) if matches!(field.descriptor, "B" | "C" | "S" | "I") => None,
            Some(ty) => {
                Some(call_static(ty.wrapper, "hashCode", table.text(format!("({})I", ty.descriptor))))
            }
            None => Some(Op::Invoke(Invoke::Static, names::OBJECT_HASH)),
        });
        body.add([Op::Binary(BinaryOp::Add)]);
    }
    body.add([Op::ReturnValue]);
    body
}

fn equals<'a>(record: &'a str, fields: &[Member<'a>]) -> Body<'a> {
    let (this, other) = (0, 1);
    let differs = |body: &mut Body<'a>| body.add([Op::int(0), Op::ReturnValue]);
    let mut body = Body::of([Op::Load(this), Op::Load(other)]);
    body.unless(|past| Op::If(Condition::Ne, past), |body| body.add([Op::int(1), Op::ReturnValue]));
    body.add([Op::Load(other), Op::InstanceOf(record)]);
    body.unless(|past| Op::IfZero(Condition::Ne, past), differs);
    body.add([Op::Load(other), Op::Cast(record), Op::Store(other)]);
    for &field in fields {
        body.add([Op::Load(this), Op::Get(field), Op::Load(other), Op::Get(field)]);
        body.add(match field.descriptor {
            "F" => vec![Op::Invoke(Invoke::Static, names::COMPARE_FLOATS), Op::int(0)],
            "D" => vec![Op::Invoke(Invoke::Static, names::COMPARE_DOUBLES), Op::int(0)],
            ty if descriptor::primitive(ty).is_some() => Vec::new(),
            _ => vec![Op::Invoke(Invoke::Static, names::OBJECTS_EQUAL), Op::int(1)],
        });
        body.unless(|past| Op::If(Condition::Eq, past), differs);
    }
    body.add([Op::int(1), Op::ReturnValue]);
    body
}
