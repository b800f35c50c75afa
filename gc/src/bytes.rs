//! Sizes in bytes.

use std::fmt;

pub(crate) const KB: usize = 1 << 10;
pub(crate) const MB: usize = 1 << 20;
/// The size of a header, and the alignment of every object.
pub(crate) const WORD: usize = 8;

/// A size in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Bytes(pub usize);

impl Bytes {
    /// So many bytes.
    #[inline(always)]
    pub const fn new(bytes: usize) -> Bytes {
        Bytes(bytes)
    }

    /// So many times 1024 bytes.
    pub const fn kilobytes(count: usize) -> Bytes {
        Bytes(count * KB)
    }

    /// So many times 1024 kilobytes.
    pub const fn megabytes(count: usize) -> Bytes {
        Bytes(count * MB)
    }

    /// The number of bytes.
    #[inline(always)]
    pub const fn get(self) -> usize {
        self.0
    }
}

/// Writes the size exactly, in the largest unit that divides it: `64M`, `1536K`, `100B`.
impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, suffix) = [(1 << 30, 'G'), (MB, 'M'), (KB, 'K')]
            .into_iter()
            .find(|&(unit, _)| self.0 >= unit && self.0.is_multiple_of(unit))
            .unwrap_or((1, 'B'));
        write!(formatter, "{}{suffix}", self.0 / unit)
    }
}

pub(crate) const fn round_down(bytes: usize, unit: usize) -> usize {
    bytes - bytes % unit
}
