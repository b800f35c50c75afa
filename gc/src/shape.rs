//! What the collector knows about objects: their sizes and where their references are.

use crate::bytes::{Bytes, WORD};
use crate::config::HeapError;
use crate::reference::{FIELDS_OFFSET, HeapBase, SLOT};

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

#[inline(always)]
const fn pad(size: usize) -> usize {
    (size + WORD - 1) & !(WORD - 1)
}

/// A checked [`Shape`], in the form that the collector reads fastest.
pub(crate) struct Layout {
    /// An instance's size, or the offset of an array's elements.
    pub(crate) fixed_size: u32,
    /// Zero for an instance.
    pub(crate) element_size: u8,
    pub(crate) holds_reference_elements: bool,
    pub(crate) weak: Option<WeakField>,
    pub(crate) references: Box<[u32]>,
}

impl Layout {
    fn new(shape: Shape) -> Result<Layout, &'static str> {
        match shape {
            Shape::Array(element) => Ok(Layout {
                fixed_size: element.elements_offset() as u32,
                element_size: element.size().0 as u8,
                holds_reference_elements: element == Element::Reference,
                weak: None,
                references: Box::default(),
            }),
            Shape::Instance { size: Bytes(size), references, weak } => {
                if !(FIELDS_OFFSET..=1 << 30).contains(&size) {
                    return Err("its size is not between 8 bytes and 1 GB");
                }
                let mut slots: Vec<u32> =
                    references.iter().copied().chain(weak.map(|weak| weak.offset)).collect();
                slots.sort_unstable();
                let fits =
                    |slot: usize| slot.is_multiple_of(SLOT) && slot >= FIELDS_OFFSET && slot + SLOT <= size;
                if !slots.iter().all(|&slot| fits(slot as usize)) {
                    return Err("a reference field is misaligned, in the header or past the end");
                }
                if slots.windows(2).any(|pair| pair[0] == pair[1]) {
                    return Err("a reference field is listed twice");
                }
                let fixed_size = pad(size) as u32;
                Ok(Layout { fixed_size, element_size: 0, holds_reference_elements: false, weak, references })
            }
        }
    }

    #[inline(always)]
    pub(crate) fn is_array(&self) -> bool {
        self.element_size != 0
    }

    #[inline(always)]
    pub(crate) fn element_offset(&self, index: usize) -> usize {
        self.fixed_size as usize + usize::from(self.element_size) * index
    }

    #[inline(always)]
    pub(crate) fn array_size(&self, length: u32) -> usize {
        pad(self.element_offset(length as usize))
    }

    /// # Safety
    /// An object of this layout is at `object`, and the world is stopped.
    #[inline(always)]
    pub(crate) unsafe fn size_of(&self, base: HeapBase, object: usize) -> usize {
        if self.is_array() {
            // SAFETY: the object is an array.
            self.array_size(unsafe { base.read_length(object) })
        } else {
            self.fixed_size as usize
        }
    }

    /// Calls `visit` with the place of each strong reference in the object.
    ///
    /// # Safety
    /// As for [`Layout::size_of`].
    #[inline(always)]
    pub(crate) unsafe fn for_each_strong_slot(
        &self,
        base: HeapBase,
        object: usize,
        mut visit: impl FnMut(usize),
    ) {
        if self.holds_reference_elements {
            // SAFETY: the object is an array.
            for index in 0..unsafe { base.read_length(object) } as usize {
                visit(object + Element::Reference.elements_offset() + index * SLOT);
            }
        } else {
            for &field in &self.references {
                visit(object + field as usize);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn weak_slot(&self, object: usize) -> Option<usize> {
        self.weak.map(|weak| object + weak.offset as usize)
    }
}

/// Checks every shape, so that the collector can trust them.
pub(crate) fn layouts(shapes: Vec<Shape>) -> Result<Box<[Layout]>, HeapError> {
    if shapes.len() > ShapeId::LIMIT {
        return Err(HeapError::InvalidShape { index: ShapeId::LIMIT, problem: "there are too many shapes" });
    }
    let check =
        |(index, shape)| Layout::new(shape).map_err(|problem| HeapError::InvalidShape { index, problem });
    shapes.into_iter().enumerate().map(check).collect()
}

/// The heap's memory together with the layouts that give it meaning.
#[derive(Clone, Copy)]
pub(crate) struct Objects<'a> {
    pub(crate) base: HeapBase,
    pub(crate) layouts: &'a [Layout],
}

impl<'a> Objects<'a> {
    /// # Safety
    /// `shape` comes from the header of an object that is neither forwarded nor a filler.
    #[inline(always)]
    pub(crate) unsafe fn layout(self, shape: ShapeId) -> &'a Layout {
        // SAFETY: objects are allocated only with shapes from the table.
        unsafe { self.layouts.get_unchecked(shape.index()) }
    }

    /// The layout and size of an object.
    ///
    /// # Safety
    /// The world is stopped, and an object that is neither forwarded nor a filler is at `object`.
    #[inline(always)]
    pub(crate) unsafe fn describe(self, object: usize) -> (&'a Layout, usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let layout = self.layout(self.base.read_header(object).shape());
            (layout, layout.size_of(self.base, object))
        }
    }
}
