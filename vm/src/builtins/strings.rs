//! Built-ins that make and read strings.

use super::{Call, Outcome, give};
use crate::runtime::{self, Throw};

pub(super) fn from_long(call: &mut Call) -> Outcome {
    call.give_string(itoa::Buffer::new().format(call.long(0)))
}

pub(super) fn parse_long(call: &mut Call) -> Outcome {
    let text = call.text(0)?.to_string();
    give(text.parse::<i64>().map_err(|_| Throw::illegal_argument(format!("For input string: \"{text}\"")))?)
}

pub(super) fn concat(call: &mut Call) -> Outcome {
    let (left, right) = (call.text(0)?, call.text(1)?);
    if left.is_wide || right.is_wide {
        let units: Vec<u16> = left.units().chain(right.units()).collect();
        return give(runtime::strings::new_string_of(call.thread, units.iter().copied())?);
    }
    let (arguments, size) = (call.arguments, left.len() + right.len());
    give(runtime::strings::build_string(call.thread, size, false, |thread, mut rest| {
        for part in (0..2).filter_map(|position| arguments.optional(thread, position)?.text()) {
            // A racing program may have replaced the characters since they were measured.
            let length = part.data.len().min(rest.len());
            rest.part(0..length).copy_from(part.data.part(0..length));
            rest = rest.part(length..rest.len());
        }
    })?)
}

pub(super) fn intern(call: &mut Call) -> Outcome {
    give(runtime::strings::intern(call.thread, call.object(0)?))
}
