//! Compressed references.

use crate::bytes::WORD;

/// A reference to an object: its distance from the heap's base, in 8-byte words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Ref(u32);

impl Ref {
    /// The reference to nothing. Its bits are zero.
    pub const NULL: Ref = Ref(0);
    /// The size of a field that holds a reference.
    pub(crate) const SIZE: usize = size_of::<Ref>();

    /// Whether this is [`Ref::NULL`].
    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The form in which a field holds this reference.
    #[inline(always)]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The reference that a field with these bits holds.
    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Ref {
        Ref(bits)
    }

    #[inline(always)]
    pub(crate) const fn at(offset: usize) -> Ref {
        Ref((offset / WORD) as u32)
    }

    /// The distance in bytes from the heap's base.
    #[inline(always)]
    pub(crate) const fn offset(self) -> usize {
        self.0 as usize * WORD
    }
}
