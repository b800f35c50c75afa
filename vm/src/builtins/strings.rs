//! Built-ins that make and read strings.

use super::scans::copy_widened;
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
    let is_wide = left.is_wide || right.is_wide;
    let (arguments, shift) = (call.arguments, u8::from(is_wide));
    let size = (left.len() + right.len()) << shift;
    give(runtime::strings::build_string(call.thread, size, is_wide, |thread, mut rest| {
        for part in (0..2).filter_map(|position| arguments.optional(thread, position)?.text()) {
            // A racing program may have replaced the characters since they were measured.
            let length = part.len().min(rest.len() >> shift);
            let target = rest.part(0..length << shift);
            if is_wide && !part.is_wide {
                copy_widened(part.data.part(0..length), target);
            } else {
                target.copy_from(part.data.part(0..target.len()));
            }
            rest = rest.part(target.len()..rest.len());
        }
    })?)
}

pub(super) fn intern(call: &mut Call) -> Outcome {
    runtime::strings::ask_to_intern(call.thread)?;
    give(runtime::strings::intern(call.thread, call.object(0)?))
}
