//! Switches over patterns: a method that gives the number of the first label that matches.

use bytecode::{Condition, Literal};

use super::generated::{Glue, Purpose, generate};
use super::write::malformed;
use crate::classfile::{Body, Constant, Dynamic, Invoke, Local, Member, Op, descriptor};
use crate::platform::names;
use crate::table::{ClassTable, Outcome, Stop};

const SELECTOR: Local = 0;
/// The label to start from, which is past the first once a guard has failed.
const RESTART: Local = 1;

pub fn pattern_switch<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    site: &'a Dynamic<'a>,
) -> Outcome<Member<'a>> {
    generate(table, glue, Purpose::CallSite(site.site), site.name, site.descriptor, |table| {
        let selector = descriptor::parameters(site.descriptor).next().ok_or_else(|| malformed(site))?;
        if descriptor::primitive(selector).is_some() {
            // javac 25 tests a record's primitive component against its own type, which always matches.
            let is_own =
                |label: &Constant| matches!(label, Constant::Dynamic(class) if class.name == selector);
            let restart = descriptor::words(selector).into();
            let body = Body::of([Op::Load(restart), Op::ReturnValue]);
            return site.arguments.iter().all(is_own).then_some(body).ok_or_else(primitive_patterns);
        }
        let mut body = Body::of([Op::Load(SELECTOR)]);
        body.unless(|past| Op::IfZero(Condition::Ne, past), |body| body.add([Op::int(-1), Op::ReturnValue]));
        let mut tests = Vec::new();
        for (number, &label) in (0..).zip(site.arguments) {
            let mut test = Body::of([Op::Load(SELECTOR)]);
            test.add(matches(table, site, selector, label)?);
            test.unless(
                |past| Op::IfZero(Condition::Eq, past),
                |test| test.add([Op::int(number), Op::ReturnValue]),
            );
            tests.push((number, test));
        }
        body.add([Op::Load(RESTART)]);
        body.switch(table, tests);
        body.add([Op::int(site.arguments.len() as i32), Op::ReturnValue]);
        Ok(body)
    })
}

fn primitive_patterns() -> Stop {
    Stop::Missing("support for primitive types in patterns, a preview feature".to_owned())
}

/// Replaces the selector on the stack with whether it matches a label.
fn matches<'a>(
    table: &mut ClassTable<'a>,
    site: &Dynamic<'a>,
    selector: &'a str,
    label: Constant<'a>,
) -> Outcome<Vec<Op<'a>>> {
    let enum_constant = |class, name| {
        let test = Op::Invoke(Invoke::Static, names::IS_ENUM_CONSTANT);
        vec![Op::Load(SELECTOR), Op::InstanceOf(class), Op::Push(Constant::String(name)), test]
    };
    Ok(match label {
        Constant::Class(class) => {
            let ty = table.ty(class)?;
            table.require_type(ty)?;
            vec![Op::InstanceOf(class)]
        }
        Constant::String(name) if site.bootstrap.name == "enumSwitch" => enum_constant(selector, name),
        Constant::String(_) => {
            vec![Op::Push(label), Op::Swap, Op::Invoke(Invoke::Virtual, names::STRING_EQUALS)]
        }
        Constant::Number(Literal::Int(_)) => {
            vec![Op::Push(label), Op::Invoke(Invoke::Static, names::IS_NUMBER)]
        }
        // `EnumDesc.of(ClassDesc.of(class), name)`
        Constant::Dynamic(&Dynamic {
            arguments:
                &[
                    _,
                    Constant::Dynamic(&Dynamic { arguments: &[_, Constant::String(class)], .. }),
                    Constant::String(name),
                ],
            ..
        }) => enum_constant(
            table.text(format!("L{};", String::from_utf16_lossy(class).replace('.', "/"))),
            name,
        ),
        _ => return Err(primitive_patterns()),
    })
}
