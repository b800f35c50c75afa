//! Built-ins that describe types and methods.

use super::{Call, Outcome, give};
use crate::program::{MethodNumber, TypeId};
use crate::runtime::Throw;
use bytecode::{ClassKind, MethodId};

fn give_id(id: Option<TypeId>) -> Outcome {
    id.map_or(give(-1), give)
}

pub(super) fn name(call: &mut Call) -> Outcome {
    call.give_string(&call.thread.state().program.type_name(call.type_id(0)?))
}

pub(super) fn superclass(call: &Call) -> Outcome {
    let program = &call.thread.state().program;
    let ty = program.types.get(call.type_id(0)?);
    let class =
        ty.as_class().map(|class| program.module.class(class)).filter(|it| it.kind != ClassKind::Interface);
    let declared =
        class.and_then(|class| class.superclass).map(|superclass| program.types.of_class(superclass));
    give_id(declared.or((ty.dimensions > 0).then_some(TypeId::OBJECT)))
}

pub(super) fn element(call: &Call) -> Outcome {
    give_id(call.thread.state().program.types.element(call.type_id(0)?))
}

pub(super) fn array(call: &Call) -> Outcome {
    give_id(call.thread.state().program.types.array_of(call.type_id(0)?))
}

pub(super) fn is_subtype(call: &Call) -> Outcome {
    give(call.thread.state().program.types.is_subtype(call.type_id(0)?, call.type_id(1)?))
}

pub(super) fn attributes(call: &Call) -> Outcome {
    let program = &call.thread.state().program;
    give(
        program
            .types
            .get(call.type_id(0)?)
            .as_class()
            .map_or(0, |id| program.module.class(id).attributes as i32),
    )
}

fn method(call: &Call) -> Result<MethodId, Throw> {
    let number = call.int(0);
    let method = call.thread.state().program.method_numbered(MethodNumber(number as u32));
    method.ok_or_else(|| Throw::illegal_argument(format!("no method has the number {number}")))
}

pub(super) fn method_class(call: &mut Call) -> Outcome {
    give(call.thread.state().program.types.of_class(method(call)?.class))
}

pub(super) fn method_name(call: &mut Call) -> Outcome {
    call.give_string(&call.thread.state().program.module.method(method(call)?).name)
}

pub(super) fn method_source(call: &mut Call) -> Outcome {
    let source = &*call.thread.state().program.module.class(method(call)?.class).source;
    call.give_optional_string(Some(source).filter(|source| !source.is_empty()))
}
