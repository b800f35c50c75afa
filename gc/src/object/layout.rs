//! Shapes once they are checked, and the walk over an object's references.

use super::base::HeapBase;
use super::header::FIELDS_OFFSET;
use super::reference::Ref;
use super::shape::{Element, Shape, ShapeId, WeakField, pad};
use crate::bytes::Bytes;
use crate::error::HeapError;
use std::ops::Range;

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
                let mut fields: Vec<u32> =
                    references.iter().copied().chain(weak.map(|weak| weak.offset)).collect();
                fields.sort_unstable();
                let fits = |field: usize| {
                    field.is_multiple_of(Ref::SIZE) && field >= FIELDS_OFFSET && field + Ref::SIZE <= size
                };
                if !fields.iter().all(|&field| fits(field as usize)) {
                    return Err("a reference field is misaligned, in the header or past the end");
                }
                if fields.windows(2).any(|pair| pair[0] == pair[1]) {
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
            // SAFETY: the object is an array, so it has a length, and no thread is running that could write
            // there.
            self.array_size(unsafe { base.read_length(object) })
        } else {
            self.fixed_size as usize
        }
    }

    /// Where the elements are.
    ///
    /// # Safety
    /// An array of references is at `array`, and the world is stopped.
    #[inline(always)]
    pub(crate) unsafe fn elements(&self, base: HeapBase, array: usize) -> Range<usize> {
        let first = array + Element::Reference.elements_offset();
        // SAFETY: an array has a length, and no thread is running that could write there.
        first..first + unsafe { base.read_length(array) } as usize * Ref::SIZE
    }

    /// Calls `visit` with the place of each strong reference in the object.
    ///
    /// # Safety
    /// An object of this layout is at `object`, and the world is stopped.
    #[inline(always)]
    pub(crate) unsafe fn for_each_strong_field(
        &self,
        base: HeapBase,
        object: usize,
        mut visit: impl FnMut(usize),
    ) {
        if self.holds_reference_elements {
            // SAFETY: the object holds references as elements, and no thread is running.
            for field in unsafe { self.elements(base, object) }.step_by(Ref::SIZE) {
                visit(field);
            }
        } else {
            for &offset in &self.references {
                visit(object + offset as usize);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn weak_field(&self, object: usize) -> Option<usize> {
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
        // SAFETY: objects are allocated only with shapes from the table, so the index is in bounds.
        unsafe { self.layouts.get_unchecked(shape.index()) }
    }

    /// The layout and size of an object.
    ///
    /// # Safety
    /// The world is stopped, and an object that is neither forwarded nor a filler is at `object`.
    #[inline(always)]
    pub(crate) unsafe fn describe(self, object: usize) -> (&'a Layout, usize) {
        // SAFETY: no thread is running, and the header is an ordinary one, so it names the object's own
        // layout.
        unsafe {
            let layout = self.layout(self.base.read_header(object).shape());
            (layout, layout.size_of(self.base, object))
        }
    }
}
