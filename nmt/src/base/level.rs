//! The tracking level, which is set once for the process, and the settings that can change later.

use super::error::Error;
use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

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

/// The level and the [`Caution`]s in force, so that the allocator picks its path with one load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mode(u8);

/// A reason why the allocator must look at more than the level before it makes a block.
#[derive(Clone, Copy)]
pub(crate) enum Caution {
    MallocLimit = 4,
    /// Some thread is allocating from the reports' working memory.
    Scratch = 8,
}

/// Every allocation reads this, so it shares its cache line with nothing that is written often.
#[repr(align(64))]
struct Alone(AtomicU8);

static MODE: Alone = Alone(AtomicU8::new(Level::Unknown as u8));

impl Mode {
    pub const OFF: Mode = Mode(Level::Off as u8);
    pub const SUMMARY: Mode = Mode(Level::Summary as u8);

    #[inline(always)]
    pub fn get() -> Mode {
        Mode(MODE.0.load(Ordering::Acquire))
    }

    #[inline(always)]
    pub fn level(self) -> Level {
        match self.0 % 4 {
            0 => Level::Unknown,
            1 => Level::Off,
            2 => Level::Summary,
            _ => Level::Detail,
        }
    }

    #[inline(always)]
    pub fn has(self, caution: Caution) -> bool {
        self.0 & caution as u8 != 0
    }

    /// Called once, while the level is still unknown.
    pub fn set_level(level: Level) {
        MODE.0.fetch_or(level as u8, Ordering::Release);
    }

    pub fn set(caution: Caution, is_on: bool) {
        if is_on {
            MODE.0.fetch_or(caution as u8, Ordering::Release);
        } else {
            MODE.0.fetch_and(!(caution as u8), Ordering::Release);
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

/// The mean number of bytes allocated between two samples, or zero if none are taken.
static SAMPLE_INTERVAL: AtomicU64 = AtomicU64::new(0);

#[inline]
pub(crate) fn sample_interval() -> u64 {
    SAMPLE_INTERVAL.load(Ordering::Relaxed)
}

pub(crate) fn store_sample_interval(bytes: u64) {
    SAMPLE_INTERVAL.store(bytes, Ordering::Relaxed);
}
