//! Copying, filling and comparing data.

use super::opaque;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Bytes that other threads may be changing. They hold only data, never references, so an operation that
/// races gives a mixture of old and new bytes and nothing worse.
#[derive(Clone, Copy, Default)]
pub struct SharedBytes<'a>(&'a [AtomicU8]);

impl<'a> From<&'a [AtomicU8]> for SharedBytes<'a> {
    #[inline(always)]
    fn from(bytes: &'a [AtomicU8]) -> SharedBytes<'a> {
        SharedBytes(bytes)
    }
}

impl<'a> SharedBytes<'a> {
    /// The `size` bytes from `start`.
    ///
    /// # Safety
    /// `start` is not null. During `'a` the bytes stay in place, may hold any values, and are accessed only
    /// atomically or through this module.
    #[inline(always)]
    pub unsafe fn new(start: *mut u8, size: usize) -> SharedBytes<'a> {
        // SAFETY: the bytes are valid for `'a`, need no alignment, and as atomics may change meanwhile.
        SharedBytes(unsafe { std::slice::from_raw_parts(start.cast(), size) })
    }

    /// The number of bytes.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The bytes one by one.
    #[inline(always)]
    pub fn atomics(self) -> &'a [AtomicU8] {
        self.0
    }

    /// Some of the bytes.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> SharedBytes<'a> {
        SharedBytes(&self.0[range])
    }

    /// Overwrites these bytes with `source`, which may overlap them.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline(always)]
    pub fn copy_from(self, source: SharedBytes<'_>) {
        assert_eq!(self.len(), source.len());
        // SAFETY: both are that many atomic bytes, which may be written through a shared reference.
        unsafe { opaque::copy(source.start(), self.start(), self.len()) }
    }

    /// Overwrites these bytes with `bytes`.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline(always)]
    pub fn write(self, bytes: &[u8]) {
        assert_eq!(self.len(), bytes.len());
        // SAFETY: both have that length. The target is atomic, and nothing can write to the source.
        unsafe { opaque::copy(bytes.as_ptr(), self.start(), self.len()) }
    }

    /// Copies these bytes into `bytes`.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline(always)]
    pub fn read(self, bytes: &mut [u8]) {
        assert_eq!(self.len(), bytes.len());
        // SAFETY: both have that length. The source is atomic, and the target is borrowed mutably.
        unsafe { opaque::copy(self.start(), bytes.as_mut_ptr(), self.len()) }
    }

    /// A private copy.
    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.len()];
        self.read(&mut bytes);
        bytes
    }

    /// Sets every `N` bytes to `element`. `N` is 1, 2, 4 or 8.
    ///
    /// # Panics
    /// If the length is not a multiple of `N`.
    #[inline]
    pub fn fill<const N: usize>(self, element: [u8; N]) {
        const { assert!(N.is_power_of_two() && N <= 8) };
        assert!(self.len().is_multiple_of(N));
        if element == [element[0]; N] {
            return opaque::fill(self.0, element[0]);
        }
        // Copying from the part already filled would spread whatever a racing thread had stored there.
        let pattern: [u8; 512] = std::array::from_fn(|index| element[index % N]);
        for chunk in self.0.chunks(pattern.len()) {
            SharedBytes(chunk).write(&pattern[..chunk.len()]);
        }
    }

    /// The index of the first byte that differs, within the shorter of the two.
    #[inline]
    pub fn mismatch(self, other: SharedBytes<'_>) -> Option<usize> {
        let length = self.len().min(other.len());
        let (left, right) = (&self.0[..length], &other.0[..length]);
        let (Some(left_end), Some(right_end)) = (left.last_chunk(), right.last_chunk()) else {
            return left
                .iter()
                .zip(right)
                .position(|(left, right)| left.load(Relaxed) != right.load(Relaxed));
        };
        let in_word = |start: usize, left, right| {
            let difference = opaque::load_word(left) ^ opaque::load_word(right);
            (difference != 0).then(|| start + difference.trailing_zeros() as usize / 8)
        };
        let mut words = left.as_chunks().0.iter().zip(right.as_chunks().0).enumerate();
        // The last eight bytes cover what is left after the whole words.
        words
            .find_map(|(index, (left, right))| in_word(8 * index, left, right))
            .or_else(|| in_word(length - 8, left_end, right_end))
    }

    #[inline(always)]
    fn start(self) -> *mut u8 {
        self.0.as_ptr().cast_mut().cast()
    }
}
