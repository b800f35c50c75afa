//! Steps for objects, arrays, statics and monitors.

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use super::emit::Emitter;
use crate::interpreter::steps::arrays::{CheckedStore, Length, Load, NewArray, Store};
use crate::interpreter::steps::objects::{
    Cast, CheckInterface, Get, InRange, InSet, InstanceOf, New, NullCheck, Put, TypeOf,
};
use crate::interpreter::steps::statics::{GetStatic, Initialize, LoadString, PutStatic};
use crate::interpreter::steps::threads::{CompareExchange, Fence, Lock, Place, Unlock};
use crate::interpreter::steps::{Immediate, Shared};
use crate::interpreter::{Slot, with_stored};
use crate::program::{Storage, width_of};
use bytecode::{Base, ClassId, FenceKind, FieldId, Kind, Reg, Type, Value};

impl Emitter<'_> {
    pub(super) fn string(&mut self, dst: Reg, text: &[u16]) {
        self.cells.push(LoadString { dst: self.dst(dst), literal: self.state.strings.add_literal(text) });
    }

    pub(super) fn initialize(&mut self, class: ClassId) {
        self.cells.push(Initialize { class, done: Shared::new(self.state.initialization.done(class)) });
    }

    pub(super) fn new_object(&mut self, dst: Reg, class: ClassId) {
        let size = self.program.layout.instance_size(class).0 as u32;
        self.cells.push(New { dst: self.dst(dst), class: self.program.types.of_class(class), size });
    }

    pub(super) fn null_check(&mut self, object: Reg) {
        let object = self.source(object);
        self.cells.push(NullCheck { object });
    }

    pub(super) fn type_of(&mut self, dst: Reg, object: Reg) {
        let object = self.source(object);
        self.cells.push(TypeOf { dst: self.dst(dst), object });
    }

    fn place(&mut self, object: Option<Reg>, field: FieldId) -> Place {
        match (self.program.layout.storage(field), object) {
            (Storage::Instance(offset), Some(object)) => Place::Field { object: self.source(object), offset },
            (Storage::Static(index), None) => Place::Static(Shared::new(&self.state.statics[index])),
            _ => unreachable!("the verifier tells static fields from others"),
        }
    }

    pub(super) fn get(&mut self, dst: Reg, object: Option<Reg>, id: FieldId) {
        let (field, dst) = (self.program.module.field(id), self.dst(dst));
        match self.place(object, id) {
            Place::Static(field) => self.cells.push(GetStatic { dst, field }),
            Place::Field { object, offset } => {
                with_stored!(field.ty, S => self.cells.push(Get::<S> { dst, object, offset, ty: PhantomData }));
            }
            Place::Element { .. } => unreachable!("a field is not an element"),
        }
        if field.volatile {
            self.fence(FenceKind::Acquire);
        }
    }

    /// A static takes a whole slot, so a narrow one has to be cut to size before it is stored.
    fn field_value(&mut self, id: FieldId, value: Value) -> Slot {
        let field = self.program.module.field(id);
        let slot = self.slot(value, field.ty.kind());
        if !field.is_static || field.ty.kind() != Kind::Int || field.ty == Type::INT {
            return slot;
        }
        let narrowed = self.scratch();
        self.narrow(narrowed, slot, field.ty);
        narrowed
    }

    pub(super) fn put(&mut self, object: Option<Reg>, id: FieldId, value: Value) {
        let (field, value) = (self.program.module.field(id), self.field_value(id, value));
        if field.volatile {
            self.fence(FenceKind::Release);
        }
        match self.place(object, id) {
            Place::Static(field) => self.cells.push(PutStatic { value, field }),
            Place::Field { object, offset } if field.ty.is_reference() => {
                self.cells.push(Put::<u32, true> { object, value, offset, ty: PhantomData });
            }
            Place::Field { object, offset } => {
                with_stored!(field.ty, S => self.cells.push(Put::<S, false> { object, value, offset, ty: PhantomData }));
            }
            Place::Element { .. } => unreachable!("a field is not an element"),
        }
        if field.volatile {
            self.fence(FenceKind::Full);
        }
    }

    fn in_range(&self, ty: Type) -> Option<InRange> {
        let range = self.program.types.subtype_range(self.program.types.id(ty))?;
        Some(InRange { first: range.start as u16, count: range.len() as u16 })
    }

    fn in_set(&self, ty: Type) -> InSet {
        let tested = self.program.types.id(ty);
        InSet { words: Shared::new(self.program.types.subtypes(tested).words()), tested }
    }

    pub(super) fn instance_of(&mut self, dst: Reg, object: Reg, ty: Type) {
        let (dst, object) = (self.dst(dst), self.source(object));
        match self.in_range(ty) {
            Some(test) => self.cells.push(InstanceOf { dst, object, test }),
            None => self.cells.push(InstanceOf { dst, object, test: self.in_set(ty) }),
        }
    }

    pub(super) fn cast(&mut self, dst: Reg, object: Reg, ty: Type) {
        let (dst, object) = (self.dst(dst), self.source(object));
        match self.in_range(ty) {
            Some(test) => self.cells.push(Cast { dst, object, test }),
            None => self.cells.push(Cast { dst, object, test: self.in_set(ty) }),
        }
    }

    pub(super) fn check_interface(&mut self, object: Reg, interface: ClassId) {
        let object = self.source(object);
        self.cells.push(CheckInterface { object, test: self.in_set(Type::class(interface)) });
    }

    pub(super) fn new_array(&mut self, dst: Reg, element: Type, length: Value) {
        let array = self.program.types.id(Type { dimensions: element.dimensions + 1, ..element });
        let (dst, length) = (self.dst(dst), self.slot(length, Kind::Int));
        with_stored!(element, S => self.cells.push(NewArray::<S> { dst, length, array, ty: PhantomData }));
    }

    pub(super) fn length(&mut self, dst: Reg, array: Reg) {
        let array = self.source(array);
        self.cells.push(Length { dst: self.dst(dst), array });
    }

    fn element_type(&self, array: Reg) -> Type {
        self.body.type_of(array).element().expect("only a register of an array type is assignable to one")
    }

    pub(super) fn load(&mut self, dst: Reg, array: Reg, index: Value) {
        let (element, dst, array) = (self.element_type(array), self.dst(dst), self.source(array));
        if let Some(bits) = self.body.constant(index, Kind::Int) {
            let index = Immediate(bits as i32);
            with_stored!(element, S => self.cells.push(Load::<S, _> { dst, array, index, ty: PhantomData }));
        } else {
            let index = self.slot(index, Kind::Int);
            with_stored!(element, S => self.cells.push(Load::<S, _> { dst, array, index, ty: PhantomData }));
        }
    }

    /// Whether a reference fits whichever array the register holds: null does, and so does an
    /// instance of an element class that has no subclasses.
    fn always_fits(&self, element: Type, value: Value) -> bool {
        let Value::Reg(register) = value else { return true };
        let range = element.as_class().and_then(|_| self.in_range(element));
        self.body.type_of(register) == element && range.is_some_and(|range| range.count == 1)
    }

    pub(super) fn store(&mut self, array: Reg, index: Value, value: Value) {
        let element = self.element_type(array);
        let fits = self.always_fits(element, value);
        let (array, index, value) =
            (self.source(array), self.slot(index, Kind::Int), self.slot(value, element.kind()));
        let store = Store { array, value, index, ty: PhantomData };
        if !element.is_reference() {
            with_stored!(element, S => self.cells.push(Store::<S, _, false> { array, value, index, ty: PhantomData }));
        } else if fits {
            self.cells.push(store);
        } else {
            self.cells.push(CheckedStore { store, storable: Shared::new(self.program.types.storable()) });
        }
    }

    pub(super) fn lock(&mut self, object: Reg) {
        let object = self.source(object);
        self.cells.push(Lock { object });
    }

    pub(super) fn unlock(&mut self, object: Reg) {
        let object = self.source(object);
        self.cells.push(Unlock { object });
    }

    pub(super) fn exchange_field(&mut self, dst: Reg, object: Option<Reg>, id: FieldId, values: [Value; 2]) {
        let values = values.map(|value| self.field_value(id, value));
        let (ty, place) = (self.program.module.field(id).ty, self.place(object, id));
        self.exchange(dst, place, ty, values);
    }

    pub(super) fn exchange_element(&mut self, dst: Reg, array: Reg, index: Value, values: [Value; 2]) {
        let ty = self.element_type(array);
        let values = values.map(|value| self.slot(value, ty.kind()));
        let place = Place::Element { array: self.source(array), index: self.slot(index, Kind::Int) };
        self.exchange(dst, place, ty, values);
    }

    fn exchange(&mut self, dst: Reg, place: Place, ty: Type, [expected, value]: [Slot; 2]) {
        let (dst, width) = (self.dst(dst), width_of(ty));
        self.cells.push(CompareExchange { dst, expected, value, ty, width, place });
    }

    pub(super) fn fence(&mut self, kind: FenceKind) {
        let ordering = match kind {
            FenceKind::Acquire | FenceKind::Release if cfg!(target_arch = "x86_64") => return,
            FenceKind::Acquire => Ordering::Acquire,
            FenceKind::Release => Ordering::Release,
            FenceKind::Full => Ordering::SeqCst,
        };
        self.cells.push(Fence { ordering });
    }
}
