//! The tracking level, which is set once for the process.

use super::error::Error;
use std::fmt;
use std::str::FromStr;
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

    /// Called once, while the level is still unknown.
    pub fn set_level(level: Level) {
        MODE.fetch_or(level as u8, Ordering::Release);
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

pub(crate) fn parse(text: &[u8]) -> Option<Level> {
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
