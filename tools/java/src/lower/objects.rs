//! Constants, objects, fields and arrays.

use anyhow::{Context, anyhow};
use bytecode::{ClassId, FenceKind, FieldId, Instruction, Literal, Reg, Type, Value};

use super::values::{Known, Operand};
use super::{Lowerer, statics};
use crate::classfile::{Constant, Flags, Invoke, Member, Op, descriptor};
use crate::glue;
use crate::input::Owner;
use crate::platform::{self, names};
use crate::table::{ClassTable, Outcome, Stop};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn push_constant(&mut self, constant: Constant<'a>) -> Outcome {
        match constant {
            Constant::Null => self.push(Operand::NULL),
            Constant::Number(literal) => self.push_number(literal)?,
            Constant::String(text) => {
                let ty = self.table.ty(descriptor::STRING)?;
                self.produce(ty, |dst| Instruction::String { dst, text: text.into() })?;
                self.describe_result(Some(Known::String(text)));
            }
            Constant::Class(class) => {
                self.table.ty(class).map_err(Stop::from).and_then(|ty| self.push_class(ty))?
            }
            Constant::MethodType(_) | Constant::Handle(..) => {
                return Err(Stop::Missing("support for method handles".to_owned()));
            }
            Constant::Dynamic(_) => return Err(Stop::Missing("support for dynamic constants".to_owned())),
        }
        Ok(())
    }

    pub(super) fn push_type_id(&mut self, ty: Type) -> Outcome {
        self.produce(Type::INT, |dst| Instruction::TypeId { dst, ty })
    }

    pub(super) fn push_class(&mut self, ty: Type) -> Outcome {
        // A library may list a class of the JDK that is left out among the types that it can handle.
        let is_listed = |class| platform::exclusion(self.table.class(class).name).is_some();
        if self.table.class(self.method.class).owner == Owner::Program
            || !ty.as_class().is_some_and(is_listed)
        {
            self.table.require_type(ty)?;
        }
        self.push_type_id(ty)?;
        self.call(Invoke::Static, names::CLASS_OF)?;
        self.describe_result(Some(Known::Class(ty)));
        Ok(())
    }

    pub(super) fn new_object(&mut self, name: &'a str) -> Outcome {
        let class = self.table.require(name)?;
        if self.table.class(class).flags.intersects(Flags::ABSTRACT | Flags::INTERFACE) {
            return Err(Stop::Missing(format!("instantiation of the abstract {}", descriptor::dotted(name))));
        }
        self.produce(Type::class(class), |dst| Instruction::New { dst, class })
    }

    fn field(&mut self, member: Member<'a>, is_static: bool) -> Outcome<(FieldId, Type)> {
        let field = self.table.resolve_field(member)?;
        if self.table.field(field).is_static() != is_static {
            let kind = if is_static { "static" } else { "instance" };
            return Err(Stop::Missing(format!(
                "{kind} field {}.{}",
                descriptor::dotted(member.class),
                member.name
            )));
        }
        Ok((field, self.table.ty(member.descriptor)?))
    }

    pub(super) fn get(&mut self, member: Member<'a>) -> Outcome {
        let (field, ty) = self.field(member, false)?;
        let object = self.pop_register(Type::class(field.class))?;
        self.produce(ty, |dst| Instruction::Get { dst, object, field })
    }

    pub(super) fn put(&mut self, member: Member<'a>) -> Outcome {
        let (field, ty) = self.field(member, false)?;
        let (value, object) = (self.pop_value(ty)?, self.pop_register(Type::class(field.class))?);
        self.emit(Instruction::Put { object, field, value });
        Ok(())
    }

    /// Stands in for an access that was folded away. Only a platform class can do without.
    fn initialize(&mut self, class: ClassId) {
        if class != self.method.class && self.table.class(class).owner != Owner::Platform {
            self.emit(Instruction::Init { class });
        }
    }

    pub(super) fn get_static(&mut self, member: Member<'a>) -> Outcome {
        let (field, ty) = self.field(member, true)?;
        let (declared, owner) = (self.table.field(field), self.table.class(field.class).owner);
        if declared.name == "$assertionsDisabled" && owner != Owner::Program {
            return self.push_number(Literal::Int(1));
        }
        if let Some(constant) = declared.constant.filter(|_| declared.flags.contains(Flags::FINAL)) {
            self.initialize(field.class);
            return self.push_constant(constant);
        }
        let known = match &self.findings {
            Some(findings) if field.class == self.method.class => findings.value(field)?,
            _ => statics::value(self.shared(), field)?,
        };
        if let Some(known) = known {
            self.initialize(field.class);
            return self.push_known(known);
        }
        self.produce(ty, |dst| Instruction::GetStatic { dst, field })?;
        if owner == Owner::Platform && !self.table.field(field).flags.contains(Flags::VOLATILE) {
            self.describe_result(None);
        }
        Ok(())
    }

    pub(super) fn put_static(&mut self, member: Member<'a>) -> Outcome {
        let (field, ty) = self.field(member, true)?;
        let operand = self.pop()?;
        if let Some(findings) = self.findings.as_mut().filter(|_| field.class == self.method.class) {
            findings.record(self.table, field, operand.known);
        }
        let value = self.value_as(operand, ty)?;
        self.emit(Instruction::PutStatic { field, value });
        Ok(())
    }

    pub(super) fn exchange(&mut self, member: Member<'a>) -> Outcome {
        let (field, ty) = (self.table.resolve_field(member)?, self.table.ty(member.descriptor)?);
        let (value, expected) = (self.pop_value(ty)?, self.pop_value(ty)?);
        if self.table.field(field).is_static() {
            return self.produce(ty, |dst| Instruction::CasStatic { dst, field, expected, value });
        }
        let object = self.pop_register(Type::class(field.class))?;
        self.produce(ty, |dst| Instruction::Cas { dst, object, field, expected, value })
    }

    /// A library may test for a class that is missing: nothing is an instance of it.
    fn tested_type(&mut self, descriptor: &'a str) -> Outcome<Type> {
        let ty = self.table.ty(descriptor)?;
        if self.table.class(self.method.class).owner == Owner::Program {
            self.table.require_type(ty)?;
        }
        Ok(ty)
    }

    pub(super) fn cast(&mut self, descriptor: &'a str) -> Outcome {
        let ty = self.tested_type(descriptor)?;
        if self.peek(1)?[0].ty.is_none_or(|found| self.table.is_subtype(found, ty)) {
            return Ok(());
        }
        let object = self.pop_object()?;
        self.produce(ty, |dst| Instruction::Cast { dst, object, ty })
    }

    pub(super) fn instance_of(&mut self, descriptor: &'a str) -> Outcome {
        let (ty, object) = (self.tested_type(descriptor)?, self.pop_object()?);
        self.produce(Type::INT, |dst| Instruction::InstanceOf { dst, object, ty })
    }

    pub(super) fn new_array(&mut self, descriptor: &'a str, lengths: u8) -> Outcome {
        let ty = self.tested_type(descriptor)?;
        let element = ty.element().filter(|_| (1..=ty.dimensions).contains(&lengths));
        let element =
            element.with_context(|| format!("`{descriptor}` does not have {lengths} dimensions"))?;
        if lengths > 1 {
            let allocate = glue::nested_arrays(self.table, self.glue, descriptor, lengths)?;
            return self.step(Op::Invoke(Invoke::Static, allocate));
        }
        let length = self.pop_value(Type::INT)?;
        self.produce(ty, |dst| Instruction::NewArray { dst, element, length })
    }

    /// Gives the array and its element type. `implied` serves where the operand's own type is no array.
    fn pop_array(&mut self, implied: &'a str) -> Outcome<(Reg, Type)> {
        let operand = self.pop()?;
        let ty = match operand.ty.filter(|ty| ty.dimensions > 0) {
            Some(ty) => ty,
            None => self.table.ty(implied)?,
        };
        Ok((
            self.register_as(operand, ty)?,
            ty.element().ok_or_else(|| anyhow!("`{implied}` is not an array"))?,
        ))
    }

    pub(super) fn length(&mut self) -> Outcome {
        let (array, _) = self.pop_array(descriptor::OBJECTS)?;
        self.produce(Type::INT, |dst| Instruction::Length { dst, array })
    }

    pub(super) fn load_element(&mut self, implied: &'a str) -> Outcome {
        let index = self.pop_value(Type::INT)?;
        let is_null = self.peek(1)?[0].ty.is_none();
        let (array, element) = self.pop_array(implied)?;
        self.produce(element, |dst| Instruction::Load { dst, array, index })?;
        // The array may prove to have a type in a later pass, and its elements must not be wider by then.
        if is_null && element.is_reference() {
            self.pop()?;
            self.push(Operand::NULL);
        }
        Ok(())
    }

    fn element_value(&mut self, operand: Operand<'a>, element: Type) -> Outcome<Value> {
        self.value_as(operand, if element.is_reference() { Type::class(ClassTable::OBJECT) } else { element })
    }

    pub(super) fn store_element(&mut self, implied: &'a str) -> Outcome {
        let (value, index) = (self.pop()?, self.pop_value(Type::INT)?);
        let (array, element) = self.pop_array(implied)?;
        let value = self.element_value(value, element)?;
        self.emit(Instruction::Store { array, index, value });
        Ok(())
    }

    pub(super) fn exchange_element(&mut self, implied: &'a str) -> Outcome {
        let (value, expected, index) = (self.pop()?, self.pop()?, self.pop_value(Type::INT)?);
        let (array, element) = self.pop_array(implied)?;
        let (value, expected) = (self.element_value(value, element)?, self.element_value(expected, element)?);
        self.produce(element, |dst| Instruction::CasElement { dst, array, index, expected, value })
    }

    pub(super) fn fence(&mut self, kind: FenceKind) -> Outcome {
        self.emit(Instruction::Fence { kind });
        Ok(())
    }
}
