//! The tracking level, which is set once for the process.

use crate::malloc::preinit;
use crate::{Error, lock, os, stack, thread};
use std::fmt;
use std::str::FromStr;
use std::sync::Once;
use std::sync::atomic::{AtomicU8, Ordering};

/// How much is tracked. Levels are ordered, and parse from `off`, `summary` and `detail`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "json", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Level {
    /// Not set yet.
    #[default]
    Unknown,
    /// Nothing is counted, and blocks have no header.
    Off,
    /// Memory is counted by tag.
    Summary,
    /// Memory is counted by tag and by call stack.
    Detail,
}

/// The level and whether a MallocLimit is set, so that the allocator picks its path with one load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mode(u8);

static MODE: AtomicU8 = AtomicU8::new(Level::Unknown as u8);

impl Mode {
    pub const OFF: Mode = Mode(Level::Off as u8);
    pub const SUMMARY: Mode = Mode(Level::Summary as u8);
    pub const DETAIL: Mode = Mode(Level::Detail as u8);
    const LIMITED: u8 = 4;

    #[inline(always)]
    pub fn get() -> Mode {
        Mode(MODE.load(Ordering::Acquire))
    }

    #[inline(always)]
    pub fn level(self) -> Level {
        match self.0 % Mode::LIMITED {
            0 => Level::Unknown,
            1 => Level::Off,
            2 => Level::Summary,
            _ => Level::Detail,
        }
    }

    #[inline(always)]
    pub fn is_limited(self) -> bool {
        self.0 & Mode::LIMITED != 0
    }

    pub fn set_limited(limited: bool) {
        if limited {
            MODE.fetch_or(Mode::LIMITED, Ordering::Release);
        } else {
            MODE.fetch_and(!Mode::LIMITED, Ordering::Release);
        }
    }
}

/// The process's tracking level.
#[inline]
pub fn level() -> Level {
    if Mode::get().level() == Level::Unknown {
        // `Tracking::new` reads the environment at its first allocation, which may be yet to come.
        drop(std::hint::black_box(Box::new(0u8)));
    }
    Mode::get().level()
}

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
pub(crate) fn set_from_environment() {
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
            stack::prepare();
        }
        lock::protect_from_fork();
        preinit::finish(level, || _ = MODE.fetch_or(level as u8, Ordering::Release));
        if level > Level::Off {
            thread::slot();
        }
    });
}

fn parse(text: &[u8]) -> Option<Level> {
    match text {
        b"off" => Some(Level::Off),
        b"summary" => Some(Level::Summary),
        b"detail" => Some(Level::Detail),
        _ => None,
    }
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Level, Error> {
        parse(text.as_bytes()).ok_or_else(|| {
            Error::new("Syntax error, expecting -XX:NativeMemoryTracking=[off|summary|detail]")
        })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(["unknown", "off", "summary", "detail"][*self as usize])
    }
}
