//! Setting the level, which starts the tracking.

use super::preinit;
use crate::base::level::{Level, Mode, level, parse};
use crate::base::lock;
use crate::ledger::threads;
use crate::{Error, os, symbols};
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
            Some(Some(level)) => return level,
            Some(None) => "Syntax error, expecting NMT=[off|summary|detail]",
        };
        os::log(format_args!("[warning][nmt] {complaint}; tracking at summary level"));
        Level::Summary
    });
}

fn decide(choose: impl FnOnce() -> Level) {
    static DECIDED: Once = Once::new();
    DECIDED.call_once(|| {
        let level = choose();
        if level == Level::Detail {
            symbols::prepare();
        }
        lock::protect_from_fork();
        preinit::finish(level, || Mode::set_level(level));
        if level > Level::Off {
            threads::current();
        }
    });
}
