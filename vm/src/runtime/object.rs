//! Checked views of heap objects. Each borrows whatever keeps the next collection away.

use std::fmt::{self, Write};
use std::sync::atomic::Ordering::Relaxed;

use bytecode::{CoreClass, MethodId};
use gc::Element;
pub(crate) use gc::racy::SharedBytes as Data;
use gc::raw::{HeapBase, Ref};

use super::frame::Word;
use super::stored::Stored;
use super::throw::Throw;
use crate::program::{Offset, Program, SelectionError, TypeId};

/// A reference that is current and not null.
#[derive(Clone, Copy)]
pub(crate) struct Object<'t> {
    program: &'t Program,
    heap: HeapBase,
    reference: Ref,
}

impl<'t> Object<'t> {
    /// # Safety
    /// `reference` is null or current in this program's heap, and no collection happens during `'t`.
    #[inline(always)]
    pub(crate) unsafe fn new(program: &'t Program, heap: HeapBase, reference: Ref) -> Option<Object<'t>> {
        (!reference.is_null()).then_some(Object { program, heap, reference })
    }

    #[inline(always)]
    pub(crate) fn reference(self) -> Ref {
        self.reference
    }

    #[inline(always)]
    pub(crate) fn address(self) -> *mut u8 {
        self.heap.address(self.reference)
    }

    #[inline(always)]
    pub(crate) fn type_id(self) -> TypeId {
        // SAFETY: the reference is current.
        TypeId::of_shape(unsafe { self.heap.shape_of(self.reference) })
    }

    pub(crate) fn type_name(self) -> String {
        self.program.type_name(self.type_id())
    }

    pub(crate) fn is_a(self, class: CoreClass) -> bool {
        self.program.types.is_subtype(self.type_id(), self.program.core_type(class))
    }

    /// What this holds, if it is an array.
    #[inline(always)]
    pub(crate) fn element(self) -> Option<Element> {
        self.program.layout.elements[self.type_id().index()]
    }

    #[inline(always)]
    pub(crate) fn length(self) -> Option<usize> {
        // SAFETY: it is an array.
        self.element().map(|_| unsafe { self.heap.array_length(self.reference) } as usize)
    }

    /// The elements of an array of primitives.
    #[inline(always)]
    pub(crate) fn data(self) -> Option<Data<'t>> {
        let element = self.element().filter(|&element| element != Element::Reference)?;
        // SAFETY: an array of primitives has this many bytes there, and any values are valid.
        Some(unsafe {
            let size = self.heap.array_length(self.reference) as usize * element.size().0;
            Data::new(self.address().add(element.elements_offset()), size)
        })
    }

    /// The characters of a `String`.
    #[inline(always)]
    pub(crate) fn text(self) -> Option<Text<'t>> {
        let core = self.program.layout.core;
        // SAFETY: a string has these fields.
        self.program.layout.strings.contains(&self.type_id().0).then(|| unsafe {
            let data = self.object_at(core.string_value).and_then(Object::data).unwrap_or_default();
            Text { data, is_wide: self.load::<i8>(core.string_coder) != 0 }
        })
    }

    /// # Safety
    /// The object has a field or element stored as `T` there.
    #[inline(always)]
    pub(crate) unsafe fn load<T: Stored>(self, offset: Offset) -> u64 {
        // SAFETY: the offset is that of an aligned `T` inside this object, which cannot move while it is
        // borrowed.
        unsafe { T::load(self.address().add(offset.0 as usize)) }
    }

    /// # Safety
    /// The object has a primitive field stored as `T` there.
    pub(crate) unsafe fn store<T: Stored>(self, offset: Offset, bits: u64) {
        // SAFETY: the offset is that of an aligned `T` inside this object, and a primitive needs no barrier.
        unsafe { T::store(self.address().add(offset.0 as usize), bits) }
    }

    /// # Safety
    /// The object has a reference there.
    #[inline(always)]
    pub(crate) unsafe fn object_at(self, offset: Offset) -> Option<Object<'t>> {
        // SAFETY: the object holds a reference at this offset, and what a current object refers to is
        // current.
        unsafe { Object::new(self.program, self.heap, Ref::from_slot(self.load::<u32>(offset))) }
    }

    /// The method that a virtual call of `declared` on this object runs.
    pub(crate) fn select(self, declared: MethodId) -> Result<MethodId, Throw> {
        let program = self.program;
        program.select(self.type_id(), declared).map_err(|error| {
            let (receiver, method) = (self.type_name(), program.module.method_name(declared));
            match error {
                SelectionError::NotImplemented => {
                    Throw::not_implemented(program, self.type_id(), program.types.of_class(declared.class))
                }
                SelectionError::Abstract => Throw::new(
                    CoreClass::AbstractMethodError,
                    format!("Receiver class {receiver} does not implement {method}"),
                ),
                SelectionError::ConflictingDefaults => Throw::new(
                    CoreClass::IncompatibleClassChangeError,
                    format!("Class {receiver} inherits conflicting default methods for {method}"),
                ),
            }
        })
    }

    /// Throws unless this array can hold `value`.
    pub(crate) fn check_storable(self, value: Option<Object>) -> Result<(), Throw> {
        match value.filter(|value| !self.program.types.can_store(self.type_id(), value.type_id())) {
            Some(misfit) => Err(Throw::new(CoreClass::ArrayStoreException, misfit.type_name())),
            None => Ok(()),
        }
    }
}

/// A string's characters. It displays with U+FFFD for each unpaired surrogate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Text<'t> {
    pub data: Data<'t>,
    /// Little-endian UTF-16, rather than Latin-1.
    pub is_wide: bool,
}

impl<'t> Text<'t> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.data.len() >> u8::from(self.is_wide)
    }

    #[inline]
    pub(crate) fn unit(self, index: usize) -> u16 {
        let byte = |at: usize| self.data.atomics()[at].load(Relaxed);
        if self.is_wide {
            u16::from_le_bytes([byte(2 * index), byte(2 * index + 1)])
        } else {
            byte(index).into()
        }
    }

    pub(crate) fn units(self) -> impl Iterator<Item = u16> + Clone + use<'t> {
        (0..self.len()).map(move |index| self.unit(index))
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        char::decode_utf16(self.units())
            .try_for_each(|it| out.write_char(it.unwrap_or(char::REPLACEMENT_CHARACTER)))
    }
}
