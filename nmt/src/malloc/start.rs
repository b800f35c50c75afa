//! Setting the level, which starts the tracking.

use super::preinit;
use crate::base::level::{self, Level, Mode, level, parse};
use crate::base::{lock, size};
use crate::ledger::threads;
use crate::{Error, os, stack, symbols};
use std::ffi::CStr;
use std::sync::Once;

/// Sets the level of a program that uses [`Tracking::deferred`](crate::Tracking::deferred).
///
/// Blocks and mappings that are live at this moment are counted under the tags they were made with.
///
/// # Errors
/// If the level is already set to another, or `wanted` is `Detail` without the `detail` feature.
pub fn set_level(wanted: Level) -> Result<(), Error> {
    if wanted == Level::Detail && !cfg!(feature = "detail") {
        return Err(Error::new(NO_DETAIL));
    }
    if level() == Level::Unknown && wanted != Level::Unknown {
        decide(|| wanted);
    }
    match level() {
        actual if actual == wanted => Ok(()),
        actual => Err(Error::new(format!("the tracking level is already {actual}"))),
    }
}

const NO_DETAIL: &str = "detail tracking needs the `detail` feature of the nmt crate";

/// Takes the level from `NMT`. This runs inside the allocator, so it must not allocate.
#[cold]
pub(super) fn set_from_environment() {
    decide(|| {
        let complaint = match os::with_variable(c"NMT", |text| text.map(parse)) {
            None => return Level::Summary,
            Some(Some(Level::Detail)) if !cfg!(feature = "detail") => NO_DETAIL,
            Some(Some(Level::Off)) if is_sampling_requested() => {
                os::log(format_args!("[warning][nmt] NMT_SAMPLE is ignored, because NMT=off"));
                return Level::Off;
            }
            Some(Some(level)) => return level,
            Some(None) => "Syntax error, expecting NMT=[off|summary|detail]",
        };
        os::log(format_args!("[warning][nmt] {complaint}; tracking at summary level"));
        Level::Summary
    });
}

/// Whether `NMT_SAMPLE` is set. Level off ignores it, which a program that chooses the level may want to say.
#[doc(hidden)]
pub fn is_sampling_requested() -> bool {
    os::with_variable(c"NMT_SAMPLE", |text| text.is_some())
}

fn decide(choose: impl FnOnce() -> Level) {
    static DECIDED: Once = Once::new();
    DECIDED.call_once(|| {
        let level = choose();
        if level > Level::Off {
            read_settings();
        }
        lock::protect_from_fork();
        if level == Level::Detail {
            symbols::prepare();
        }
        preinit::finish(level, || Mode::set_level(level));
        if level > Level::Off {
            threads::current();
        }
    });
    // Outside the `Once`: a thread that is loading a library holds the loader's lock, and may be waiting there.
    if Mode::get().level() > Level::Off {
        os::settle_in();
    }
}

/// The mean distance between samples that a text such as `512k` or `off` asks for.
pub(crate) fn parse_interval(text: &str) -> Option<u64> {
    if text.trim().eq_ignore_ascii_case("off") { Some(0) } else { size::parse(text) }
}

fn read_settings() {
    let interval = setting(c"NMT_SAMPLE", "a size such as 512k, or off", parse_interval);
    match interval {
        Some(1..) if !cfg!(feature = "detail") => {
            os::log(format_args!("[warning][nmt] NMT_SAMPLE needs the `detail` feature of the nmt crate"));
        }
        _ => interval.into_iter().for_each(level::store_sample_interval),
    }
    let depth = |text: &str| text.trim().parse().ok().filter(|frames| (1..=64).contains(frames));
    setting(c"NMT_DEPTH", "a number from 1 to 64", depth).into_iter().for_each(stack::set_default_depth);
}

/// The value of a variable. One that cannot be parsed gets a warning.
fn setting<T>(name: &CStr, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    os::with_variable(name, |text| {
        let value = str::from_utf8(text?).ok().and_then(parse);
        if value.is_none() {
            let name = name.to_str().unwrap_or_default();
            os::log(format_args!("[warning][nmt] {name} is ignored: expected {expected}"));
        }
        value
    })
}
