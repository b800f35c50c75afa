//! Built-ins that tell a program about the machine and the process that it runs in.

use std::time::{SystemTime, UNIX_EPOCH};

use super::{Call, Outcome, give};
use crate::runtime::{Status, os};

pub(super) fn property_names(call: &mut Call) -> Outcome {
    let names = call.thread.state().options.properties.keys();
    call.give_string(&names.flat_map(|name| [name, "\0"]).collect::<String>())
}

pub(super) fn host_property(call: &mut Call) -> Outcome {
    let value = os::property(&call.text(0)?.to_string());
    call.give_optional_string(value.as_deref())
}

pub(super) fn environment(call: &mut Call) -> Outcome {
    let entries =
        std::env::vars_os().map(|(name, value)| format!("{}={}\0", name.display(), value.display()));
    call.give_string(&entries.collect::<String>())
}

pub(super) fn wall_time(_: &mut Call) -> Outcome {
    give(SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_nanos() as i64))
}

pub(super) fn processor_count(call: &mut Call) -> Outcome {
    give(i32::try_from(call.thread.state().options.processors().get()).unwrap_or(i32::MAX))
}

pub(super) fn account_name(call: &mut Call) -> Outcome {
    let (id, is_group) = (call.int(0) as u32, call.boolean(1));
    let name = call.thread.block(Status::Running, || os::account_name(id, is_group))?;
    call.give_optional_string(name.as_deref())
}

pub(super) fn account_id(call: &mut Call) -> Outcome {
    let (name, is_group) = (call.text(0)?.to_string(), call.boolean(1));
    give(call.thread.block(Status::Running, || os::account_id(&name, is_group))?.map_or(-1, i64::from))
}
