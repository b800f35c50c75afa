//! The safe tier's objects, with every access checked against the shape.

use super::context::Context;
use crate::bytes::Bytes;
use crate::error::OutOfMemory;
use crate::object::{FIELDS_OFFSET, Layout, Ref, ShapeId};
use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// An object, usable until its context's next safepoint. Two are equal if they are the same object.
///
/// An access that the object's shape does not allow panics, as does storing an object of another context.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    context: &'a Context,
    pub(super) reference: Ref,
}

impl Context {
    /// Allocates a zeroed instance. This is a safepoint.
    ///
    /// # Panics
    /// If `shape` is not an instance shape of this heap.
    #[inline(always)]
    pub fn allocate(&mut self, shape: ShapeId) -> Result<Object<'_>, OutOfMemory> {
        let layout = &self.mutator.heap.shared.layouts[shape.index()];
        assert!(!layout.is_array(), "an array shape needs a length");
        let size = Bytes(layout.fixed_size as usize);
        // SAFETY: the size is that of the shape, which is an instance's.
        let fast = unsafe { self.mutator.try_allocate_instance(shape, size) };
        let object = fast.map_or_else(|| self.mutator.allocate_instance(shape), Ok)?;
        // SAFETY: no safepoint has come since the object was allocated, so it is current.
        Ok(unsafe { Object::new(self, object) })
    }

    /// Allocates a zeroed array. This is a safepoint.
    ///
    /// # Panics
    /// If `shape` is not an array shape of this heap.
    #[inline(always)]
    pub fn allocate_array(&mut self, shape: ShapeId, length: u32) -> Result<Object<'_>, OutOfMemory> {
        let layout = &self.mutator.heap.shared.layouts[shape.index()];
        assert!(layout.is_array(), "an instance shape has no length");
        let size = Bytes(layout.array_size(length));
        // SAFETY: the size is that of the shape, which is an array's, at this length.
        let fast = unsafe { self.mutator.try_allocate_array(shape, size, length) };
        let array = fast.map_or_else(|| self.mutator.allocate_array(shape, length), Ok)?;
        // SAFETY: no safepoint has come since the array was allocated, so it is current.
        Ok(unsafe { Object::new(self, array) })
    }
}

impl<'a> Object<'a> {
    /// # Safety
    /// `reference` is current in `context`, and not null.
    #[inline(always)]
    pub(crate) unsafe fn new(context: &'a Context, reference: Ref) -> Object<'a> {
        Object { context, reference }
    }

    /// The context that this object borrows. A new object's is the way to others while it is in use.
    #[inline(always)]
    pub fn context(self) -> &'a Context {
        self.context
    }

    /// The shape that it was allocated with.
    #[inline(always)]
    pub fn shape(self) -> ShapeId {
        // SAFETY: an `Object` is never null, and stays current while it borrows its context.
        unsafe { self.context.mutator.base().shape_of(self.reference) }
    }

    /// An array's number of elements.
    #[inline(always)]
    pub fn length(self) -> usize {
        assert!(self.layout().is_array(), "the object is not an array");
        // SAFETY: the object is an array, and stays current while it borrows its context.
        unsafe { self.context.mutator.base().array_length(self.reference) as usize }
    }

    /// An array's element `index`, or the field at that position in an instance's list of references.
    #[inline(always)]
    pub fn reference(self, index: usize) -> Option<Object<'a>> {
        self.load(self.strong_field(index))
    }

    /// Sets what [`Object::reference`] reads.
    #[inline(always)]
    pub fn set_reference(self, index: usize, target: Option<Object<'_>>) {
        self.store(self.strong_field(index), target);
    }

    /// The referent of the weak field, unless it has been cleared.
    pub fn weak(self) -> Option<Object<'a>> {
        self.load(self.weak_field())
    }

    /// Sets the weak field.
    pub fn set_weak(self, target: Option<Object<'_>>) {
        self.store(self.weak_field(), target);
    }

    /// The 4 bytes of an instance's data at `offset`.
    #[inline(always)]
    pub fn field(self, offset: u32) -> u32 {
        self.data_field(offset).load(Relaxed)
    }

    /// Sets what [`Object::field`] reads.
    #[inline(always)]
    pub fn set_field(self, offset: u32, value: u32) {
        self.data_field(offset).store(value, Relaxed);
    }

    /// Element `index` of an array of data, zero-extended.
    #[inline(always)]
    pub fn element(self, index: usize) -> u64 {
        let (place, width) = self.data_element(index);
        // SAFETY: the element is in bounds and aligned, and is only ever accessed atomically at this width.
        unsafe {
            match width {
                1 => AtomicU8::from_ptr(place).load(Relaxed).into(),
                2 => AtomicU16::from_ptr(place.cast()).load(Relaxed).into(),
                4 => AtomicU32::from_ptr(place.cast()).load(Relaxed).into(),
                _ => AtomicU64::from_ptr(place.cast()).load(Relaxed),
            }
        }
    }

    /// Sets element `index` of an array of data to the low bits of `value`.
    #[inline(always)]
    pub fn set_element(self, index: usize, value: u64) {
        let (place, width) = self.data_element(index);
        // SAFETY: the element is in bounds and aligned, and is only ever accessed atomically at this width.
        unsafe {
            match width {
                1 => AtomicU8::from_ptr(place).store(value as u8, Relaxed),
                2 => AtomicU16::from_ptr(place.cast()).store(value as u16, Relaxed),
                4 => AtomicU32::from_ptr(place.cast()).store(value as u32, Relaxed),
                _ => AtomicU64::from_ptr(place.cast()).store(value, Relaxed),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn reference_in(self, context: &Context) -> Ref {
        assert!(std::ptr::eq(self.context, context), "the object is of another context");
        self.reference
    }

    #[inline(always)]
    fn layout(self) -> &'a Layout {
        // SAFETY: the shape comes from the header of a current object, which is neither forwarded nor a
        // filler.
        unsafe { self.context.mutator.heap.shared.objects().layout(self.shape()) }
    }

    #[inline(always)]
    fn place(self, offset: usize) -> *mut u8 {
        self.context.mutator.base().at(self.reference.offset() + offset)
    }

    /// # Safety
    /// `offset` is that of an aligned 4-byte field or element.
    #[inline(always)]
    unsafe fn atomic_at(self, offset: usize) -> &'a AtomicU32 {
        // SAFETY: the field is aligned and inside the object, which does not move while its context is
        // borrowed.
        unsafe { AtomicU32::from_ptr(self.place(offset).cast()) }
    }

    #[inline(always)]
    fn element_offset(self, index: usize) -> usize {
        assert!(index < self.length(), "the index is out of bounds");
        self.layout().element_offset(index)
    }

    #[inline(always)]
    fn data_element(self, index: usize) -> (*mut u8, u8) {
        assert!(!self.layout().holds_reference_elements, "the array holds references");
        (self.place(self.element_offset(index)), self.layout().element_size)
    }

    #[inline(always)]
    fn data_field(self, offset: u32) -> &'a AtomicU32 {
        let layout = self.layout();
        let inside = !layout.is_array() && (FIELDS_OFFSET as u32..layout.fixed_size).contains(&offset);
        let is_reference =
            layout.references.contains(&offset) || layout.weak.is_some_and(|weak| weak.offset == offset);
        assert!(
            inside && offset.is_multiple_of(Ref::SIZE as u32) && !is_reference,
            "no data field is at this offset"
        );
        // SAFETY: the assertion has shown that the offset is aligned and inside the instance.
        unsafe { self.atomic_at(offset as usize) }
    }

    #[inline(always)]
    fn strong_field(self, index: usize) -> ReferenceField<'a> {
        let layout = self.layout();
        let offset = if layout.holds_reference_elements {
            self.element_offset(index)
        } else {
            layout.references[index] as usize
        };
        // SAFETY: the offset is that of an element in bounds, or of a reference field that the layout lists.
        ReferenceField(unsafe { self.atomic_at(offset) })
    }

    fn weak_field(self) -> ReferenceField<'a> {
        let weak = self.layout().weak.expect("the object has no weak field");
        // SAFETY: a layout's weak field was checked to be aligned and inside the instance.
        ReferenceField(unsafe { self.atomic_at(weak.offset as usize) })
    }

    #[inline(always)]
    fn load(self, field: ReferenceField<'a>) -> Option<Object<'a>> {
        let reference = Ref::from_bits(field.0.load(Acquire));
        (!reference.is_null()).then_some(Object { context: self.context, reference })
    }

    #[inline(always)]
    fn store(self, field: ReferenceField<'a>, target: Option<Object<'_>>) {
        field
            .0
            .store(target.map_or(Ref::NULL, |target| target.reference_in(self.context)).to_bits(), Release);
        // SAFETY: `field` is a reference field of this object, which is current.
        unsafe { self.context.mutator.write_barrier(self.reference, field.0.as_ptr()) };
    }
}

/// A field or element that holds a reference.
struct ReferenceField<'a>(&'a AtomicU32);

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.place(0) == other.place(0)
    }
}

impl Eq for Object<'_> {}

impl fmt::Debug for Object<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Object({:?} at {:#x})", self.shape(), self.reference.offset())
    }
}
