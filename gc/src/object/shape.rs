//! How an embedder describes its objects: their sizes and where their references are.

use crate::bytes::{Bytes, WORD};

/// An index into the table of shapes that a heap was created with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ShapeId(u32);

impl ShapeId {
    /// The most shapes that a heap can have.
    pub const LIMIT: usize = (1 << 24) - 1;
    pub(crate) const FILLER: ShapeId = ShapeId(Self::LIMIT as u32);

    /// The shape at `index` of the table.
    ///
    /// # Panics
    /// If `index` is not below [`ShapeId::LIMIT`].
    #[inline(always)]
    pub const fn from_index(index: usize) -> ShapeId {
        assert!(index < Self::LIMIT, "a shape's index has 24 bits");
        ShapeId(index as u32)
    }

    /// The position in the table.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub(crate) const fn from_bits(bits: u32) -> ShapeId {
        ShapeId(bits)
    }
}

/// The layout of one kind of object. Offsets count from the start of the 8-byte header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// An object of fixed size.
    Instance {
        /// The size with the header. It is rounded up to a multiple of 8.
        size: Bytes,
        /// The offsets of the 4-byte fields that hold strong references.
        references: Box<[u32]>,
        /// A field that does not keep its referent alive.
        weak: Option<WeakField>,
    },
    /// A length and that many elements.
    Array(Element),
}

/// A reference field that the collector clears when nothing else keeps its referent alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WeakField {
    /// Where the field is.
    pub offset: u32,
    /// Whether the referent is kept until the heap would otherwise run out.
    pub soft: bool,
}

/// What an array holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// Data, 1 byte wide.
    Bytes1,
    /// Data, 2 bytes wide.
    Bytes2,
    /// Data, 4 bytes wide.
    Bytes4,
    /// Data, 8 bytes wide.
    Bytes8,
    /// Strong references, 4 bytes wide.
    Reference,
}

impl Element {
    /// The width of one element.
    #[inline(always)]
    pub const fn size(self) -> Bytes {
        Bytes(match self {
            Element::Bytes1 => 1,
            Element::Bytes2 => 2,
            Element::Bytes4 | Element::Reference => 4,
            Element::Bytes8 => 8,
        })
    }

    /// The offset of the first element.
    #[inline(always)]
    pub const fn elements_offset(self) -> usize {
        if matches!(self, Element::Bytes8) { 16 } else { 12 }
    }

    /// The size of a whole array, with its header and padding.
    #[inline(always)]
    pub const fn array_size(self, length: u32) -> Bytes {
        Bytes(pad(self.elements_offset() + self.size().0 * length as usize))
    }
}

/// Rounds an object's size up to whole words.
#[inline(always)]
pub(super) const fn pad(size: usize) -> usize {
    (size + WORD - 1) & !(WORD - 1)
}
