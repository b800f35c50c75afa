//! `Unsafe`, `VarHandle` and the field updaters: naming a field by constants, and accessing it so.
//!
//! A field's "offset" is a negative token. An element's is its index times its size, counted from zero.
//! An access whose token or handle is known becomes an access to that field or element. Any other goes
//! through `vm.lowering`, which checks it when it runs.

use anyhow::Context;
use bytecode::{BinaryOp, ClassId, FieldId, Instruction, Literal, Type, Value};

use super::Lowerer;
use super::values::{Known, Operand};
use crate::classfile::{Constant, Invoke, Member, Op, descriptor};
use crate::glue::{self, Access, Target};
use crate::platform::calls::Addressing;
use crate::platform::names::{
    ARRAY_HANDLE, FIELD_HANDLE, LOOKUP_IN, NO_SUCH_FIELD, REFLECT_FIELD, UPDATERS, VIEW_HANDLE,
};
use crate::table::{ClassTable, Outcome, Stop};

fn element_size(element: Type) -> i32 {
    if element.is_reference() { 4 } else { descriptor::PRIMITIVES[element.base.index()].bytes }
}

impl<'a> Lowerer<'_, 'a> {
    /// Gives whether the call was replaced.
    pub(super) fn address(
        &mut self,
        addressing: Addressing,
        kind: Invoke,
        member: Member<'a>,
    ) -> Outcome<bool> {
        use Addressing as A;
        use Known::{Class, Field, Lookup, String};
        let count = descriptor::parameters(member.descriptor).count();
        let known: Vec<Option<Known>> = self.peek(count)?.iter().map(|operand| operand.known).collect();
        let (operands, result) = match (addressing, &known[..]) {
            (A::Lookup, []) => (0, Lookup(self.method.class)),
            (A::PrivateLookup, &[Some(Class(ty)), _]) if let Some(class) = ty.as_class() => {
                (2, Lookup(class))
            }
            (A::ArrayHandle, &[Some(Class(ty))]) if ty.dimensions > 0 => {
                (1, Known::Handle(Target::Element(self.table.descriptor(ty))))
            }
            (A::ArrayHandle, _) => return self.call(Invoke::Static, ARRAY_HANDLE).map(|()| true),
            (A::ViewHandle, _) => return self.call(Invoke::Static, VIEW_HANDLE).map(|()| true),
            (A::FindHandle, &[Some(Class(ty)), Some(String(name)), _])
            | (A::FindHandleWith, &[_, Some(Class(ty)), Some(String(name)), _]) => {
                (4, Known::Handle(Target::Field(self.named_field(ty, name)?)))
            }
            (A::FindHandleWith, &[Some(Lookup(class)), Some(String(name)), _]) => {
                (3, Known::Handle(Target::Field(self.named_field(Type::class(class), name)?)))
            }
            (A::FindHandleWith, &[_, Some(String(name)), _, Some(Class(ty)), _]) => {
                (5, Known::Handle(Target::Field(self.named_field(ty, name)?)))
            }
            (A::UnreflectHandle, &[Some(Field(field))]) => (2, Known::Handle(Target::Field(field))),
            (A::Initialize, &[Some(Class(ty))]) if let Some(class) = ty.as_class() => {
                self.emit(Instruction::Init { class });
                if descriptor::result(member.descriptor) == "V" {
                    return self.pop_many(1 + usize::from(kind != Invoke::Static)).map(|_| true);
                }
                (2, Class(ty))
            }
            (A::DeclaredField, &[Some(String(name))]) if let Some(Class(ty)) = self.peek(2)?[0].known => {
                match self.own_field(ty, name) {
                    Some(field) => (2, Field(field)),
                    None => return self.no_such_field().map(|()| true),
                }
            }
            (A::HandleAccess, _) if let Some(access) = Access::of_handle(member.name) => {
                return self.access_handle(access, member.descriptor).map(|()| true);
            }
            (A::NewUpdater, &[Some(Class(ty)), .., Some(String(name))]) => {
                return self.new_updater(member, ty, name).map(|()| true);
            }
            (A::FieldOffset, &[Some(Class(ty)), Some(String(name))]) => {
                (3, Known::Offset(self.named_field(ty, name)?))
            }
            (A::FieldOffset, &[Some(Field(field))]) => (2, Known::Offset(field)),
            (A::ArrayBase, [Some(_)]) if member.descriptor.ends_with('J') => {
                (2, Known::Number(Literal::Long(0)))
            }
            (A::ArrayBase, [Some(_)]) => (2, Known::Number(Literal::Int(0))),
            (A::ArrayScale, &[Some(Class(ty))]) if let Some(element) = ty.element() => {
                (2, Known::Number(Literal::Int(element_size(element))))
            }
            (A::MemoryAccess, _) if let Some((access, value)) = Access::of_unsafe(member) => {
                return self.access_memory(access, value, member.descriptor).map(|()| true);
            }
            _ => return Ok(false),
        };
        self.pop_many(operands)?;
        self.push_known(result).map(|()| true)
    }

    fn own_field(&self, holder: Type, name: &[u16]) -> Option<FieldId> {
        self.table.declared_field(holder.as_class()?, &String::from_utf16_lossy(name))
    }

    fn named_field(&self, holder: Type, name: &[u16]) -> Outcome<FieldId> {
        let class: ClassId = holder.as_class().unwrap_or(ClassTable::OBJECT);
        let field = self.table.ancestors(class).find_map(|class| self.own_field(Type::class(class), name));
        let class = descriptor::dotted(self.table.class(class).name);
        field.ok_or_else(|| Stop::Missing(format!("field {class}.{}", String::from_utf16_lossy(name))))
    }

    fn no_such_field(&mut self) -> Outcome {
        self.steps([Op::Swap, Op::Pop(1)])?;
        self.call(Invoke::Static, NO_SUCH_FIELD)
    }

    fn new_updater(&mut self, member: Member<'a>, holder: Type, name: &[u16]) -> Outcome {
        let field = self.named_field(holder, name)?;
        self.pop_many(descriptor::parameters(member.descriptor).count())?;
        let token = self.glue.token(field);
        let descriptor = self.table.text(format!("(I)L{};", member.class));
        self.step(Op::int(token))?;
        let name = match self.table.field(field).descriptor {
            "I" => "ofInt",
            "J" => "ofLong",
            _ => "ofReference",
        };
        self.call(Invoke::Static, Member::new(UPDATERS, name, descriptor))
    }

    /// A missing class is left as `Object`, so that only the uses of a field depend on its type.
    fn push_field_type(&mut self, field: FieldId) -> Outcome {
        let ty = self.table.ty(self.table.field(field).descriptor)?;
        self.push_class(self.table.require_type(ty).map_or(Type::class(ClassTable::OBJECT), |()| ty))
    }

    pub(super) fn push_known(&mut self, known: Known<'a>) -> Outcome {
        match known {
            Known::Number(literal) => self.push_number(literal)?,
            Known::String(text) => self.push_constant(Constant::String(text))?,
            Known::Class(ty) => self.push_class(ty)?,
            Known::Lookup(class) => {
                self.push_class(Type::class(class))?;
                self.call(Invoke::Static, LOOKUP_IN)?;
            }
            Known::Offset(field) => {
                let token = self.glue.token(field);
                self.push_number(Literal::Long(token.into()))?;
            }
            Known::Field(field) => {
                let declared = self.table.field(field);
                let (name, modifiers) = (glue::string(self.table, declared.name), declared.flags.bits());
                let token = self.glue.token(field);
                self.step(Op::int(token))?;
                self.push_class(Type::class(field.class))?;
                self.step(name)?;
                self.push_field_type(field)?;
                self.step(Op::int(modifiers.into()))?;
                self.call(Invoke::Static, REFLECT_FIELD)?;
            }
            Known::Handle(Target::Field(field)) => {
                let token = self.glue.token(field);
                self.step(Op::int(token))?;
                self.push_field_type(field)?;
                self.call(Invoke::Static, FIELD_HANDLE)?;
            }
            Known::Handle(Target::Element(array) | Target::Memory(array)) => {
                self.push_constant(Constant::Class(array))?;
                self.call(Invoke::Static, ARRAY_HANDLE)?;
            }
        }
        self.describe_result(Some(known));
        Ok(())
    }

    fn access_handle(&mut self, access: Access, descriptor: &'a str) -> Outcome {
        let count = descriptor::parameters(descriptor).count();
        let Some(Known::Handle(target)) = self.peek(count + 1)?[0].known else {
            let accessor = glue::boxing_accessor(self.table, self.glue, access, descriptor)?;
            return self.call(Invoke::Static, accessor);
        };
        self.pass.stack.remove(self.pass.stack.len() - count - 1);
        let accessor = glue::accessor(self.table, self.glue, target, access, Some(descriptor))?;
        self.call(Invoke::Static, accessor)
    }

    /// `value` is the type that the method of `Unsafe` is named for.
    fn access_memory(&mut self, access: Access, value: &'a str, descriptor: &'a str) -> Outcome {
        let values = self.pop_many(descriptor::parameters(descriptor).count() - 2)?;
        let (offset, object, _unsafe) = (self.pop()?, self.pop()?, self.pop()?);
        let fits = |found: &str| {
            found == value || (value == descriptor::OBJECT && descriptor::primitive(found).is_none())
        };
        let array = object.ty.filter(|ty| ty.dimensions > 0).map(|ty| self.table.descriptor(ty));
        let target = match (offset.known, array) {
            (Some(Known::Offset(field)), _) if fits(self.table.field(field).descriptor) => {
                self.pass.stack.extend((!self.table.field(field).is_static()).then_some(object));
                Target::Field(field)
            }
            (_, Some(array)) if fits(&array[1..]) => {
                self.push(object);
                self.push_index(
                    offset,
                    element_size(object.ty.and_then(Type::element).context("no array")?),
                )?;
                Target::Element(array)
            }
            _ => {
                self.pass.stack.extend([object, offset]);
                Target::Memory(value)
            }
        };
        self.pass.stack.extend(values);
        let accessor = glue::accessor(self.table, self.glue, target, access, None)?;
        self.call(Invoke::Static, accessor)
    }

    /// The index of an element, which the code has mostly just turned into its offset.
    fn push_index(&mut self, offset: Operand<'a>, size: i32) -> Outcome {
        let shift = size.ilog2() as i32;
        if let [
            ..,
            (Instruction::Convert { dst: wide, source }, _),
            (Instruction::Binary { op, dst, left, right }, _),
        ] = self.pass.output[self.pass.block][..]
            && (op, left, right, Value::Reg(dst))
                == (BinaryOp::Shl, wide.into(), Value::Int(shift), offset.value)
            && self.type_of(source) == Some(Type::INT)
        {
            self.push(Operand::register(source, Type::INT));
            return Ok(());
        }
        self.push(offset);
        self.steps([Op::int(shift), Op::Binary(BinaryOp::Shr), Op::Convert(Type::INT)])
    }
}
