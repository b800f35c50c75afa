//! The unit of a text report, and HotSpot's rounding.

use crate::Error;
use std::fmt::{self, Display};
use std::str::FromStr;

/// The unit that a text report prints amounts in. Parses from the values of `scale=`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scale {
    /// Exact bytes, printed with no unit.
    Bytes,
    /// 1024 bytes.
    #[default]
    KB,
    /// 1024 KB.
    MB,
    /// 1024 MB.
    GB,
}

impl Scale {
    /// The bytes in one unit.
    pub fn bytes(self) -> u64 {
        1 << (10 * self as u32)
    }

    pub(crate) fn unit(self) -> &'static str {
        ["", "KB", "MB", "GB"][self as usize]
    }

    fn round(self, bytes: u64) -> u64 {
        bytes.saturating_add(self.bytes() / 2) / self.bytes()
    }

    /// Whether `bytes` is non-zero after rounding.
    pub(crate) fn shows(self, bytes: u64) -> bool {
        self.round(bytes) > 0
    }

    pub(crate) fn amount(self, bytes: u64) -> impl Display {
        fmt::from_fn(move |out| write!(out, "{}{}", self.round(bytes), self.unit()))
    }

    /// ` +17KB`, or nothing if the difference rounds to zero.
    pub(crate) fn delta(self, before: u64, now: u64) -> impl Display {
        let (sign, size) = (if now < before { '-' } else { '+' }, now.abs_diff(before));
        fmt::from_fn(
            move |out| if self.shows(size) { write!(out, " {sign}{}", self.amount(size)) } else { Ok(()) },
        )
    }

    /// An amount and its delta.
    pub(crate) fn change(self, before: u64, now: u64) -> impl Display {
        fmt::from_fn(move |out| write!(out, "{}{}", self.amount(now), self.delta(before, now)))
    }
}

impl FromStr for Scale {
    type Err = Error;

    fn from_str(text: &str) -> Result<Scale, Error> {
        match text.to_ascii_uppercase().as_str() {
            "1" | "B" => Ok(Scale::Bytes),
            "K" | "KB" => Ok(Scale::KB),
            "M" | "MB" => Ok(Scale::MB),
            "G" | "GB" => Ok(Scale::GB),
            _ => Err(Error::new(format!("Incorrect scale value: {text}"))),
        }
    }
}
