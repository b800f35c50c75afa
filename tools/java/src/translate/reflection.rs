//! `Unsafe`, `VarHandle` and the field updaters: naming a field by constants, and accessing it so.
//!
//! A field's "offset" is a negative token. An element's is its index times its size, counted from zero.
//! An access whose token or handle is known becomes an access to that field or element. Any other goes
//! through `vm.lowering`, which checks it when it runs.

use anyhow::Context;
use bytecode::{BinaryOp, ClassId, FieldId, Instruction, Literal, Type, Value};

use super::Translator;
use super::values::{Known, Operand};
use crate::classfile::{Constant, Invoke, Member, Op, descriptor};
use crate::glue::{self, Access, Target};
use crate::world::{Outcome, Stop, World};

const HANDLE: &str = "java/lang/invoke/VarHandle";
const LOOKUP: &str = "java/lang/invoke/MethodHandles$Lookup";
const HANDLES: &str = "java/lang/invoke/MethodHandles";
const FIELD_HANDLE: Member =
    Member::new(HANDLE, "ofField", "(ILjava/lang/Class;)Ljava/lang/invoke/VarHandle;");
const ARRAY_HANDLE: Member =
    Member::new(HANDLE, "ofArray", "(Ljava/lang/Class;)Ljava/lang/invoke/VarHandle;");
const VIEW_HANDLE: Member =
    Member::new(HANDLE, "ofView", "(Ljava/lang/Class;Ljava/nio/ByteOrder;)Ljava/lang/invoke/VarHandle;");
const REFLECT: Member = Member::new(
    "java/lang/reflect/Field",
    "of",
    "(ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Class;I)Ljava/lang/reflect/Field;",
);
const NO_SUCH_FIELD: Member =
    Member::new("java/lang/reflect/Field", "absent", "(Ljava/lang/String;)Ljava/lang/reflect/Field;");

fn element_size(element: Type) -> i32 {
    if element.is_reference() { 4 } else { descriptor::PRIMITIVES[element.base.index()].bytes }
}

impl<'a> Translator<'_, 'a> {
    /// Gives whether the call was one of these.
    pub(super) fn reflection(&mut self, member: Member<'a>) -> Outcome<bool> {
        let count = descriptor::parameters(member.descriptor).count();
        let known: Vec<Option<Known>> = self.peek(count)?.iter().map(|operand| operand.known).collect();
        let is_unsafe = matches!(member.class, "jdk/internal/misc/Unsafe" | "sun/misc/Unsafe");
        let is_updater = member.class.starts_with("java/util/concurrent/atomic/");
        use Known::{Class, Field, Lookup, String};
        let (operands, result) = match (member.class, member.name, &known[..]) {
            (HANDLES, "lookup", []) => (0, Lookup(self.method.class)),
            (HANDLES, "privateLookupIn", &[Some(Class(ty)), _]) if let Some(class) = ty.as_class() => {
                (2, Lookup(class))
            }
            (HANDLES, "arrayElementVarHandle", &[Some(Class(ty))]) if ty.dimensions > 0 => {
                (1, Known::Handle(Target::Element(self.world.descriptor(ty))))
            }
            (HANDLES, "arrayElementVarHandle", _) => {
                return self.call(Invoke::Static, ARRAY_HANDLE).map(|()| true);
            }
            (HANDLES, "byteArrayViewVarHandle", _) => {
                return self.call(Invoke::Static, VIEW_HANDLE).map(|()| true);
            }
            (LOOKUP, "findVarHandle" | "findStaticVarHandle", &[Some(Class(ty)), Some(String(name)), _])
            | ("jdk/internal/invoke/MhUtil", "findVarHandle", &[_, Some(Class(ty)), Some(String(name)), _]) => {
                (4, Known::Handle(Target::Field(self.named_field(ty, name)?)))
            }
            (
                "jdk/internal/invoke/MhUtil",
                "findVarHandle",
                &[Some(Lookup(class)), Some(String(name)), _],
            ) => (3, Known::Handle(Target::Field(self.named_field(Type::class(class), name)?))),
            (LOOKUP, "unreflectVarHandle", &[Some(Field(field))]) => (2, Known::Handle(Target::Field(field))),
            (LOOKUP, "ensureInitialized", &[Some(Class(ty))]) if let Some(class) = ty.as_class() => {
                self.emit(Instruction::Init { class });
                (2, Class(ty))
            }
            ("java/lang/Class", "getDeclaredField", &[Some(String(name))])
                if let Some(Class(ty)) = self.peek(2)?[0].known =>
            {
                match self.own_field(ty, name) {
                    Some(field) => (2, Field(field)),
                    None => return self.no_such_field().map(|()| true),
                }
            }
            (HANDLE, name, _) if let Some(access) = Access::of_handle(name) => {
                return self.access_handle(access, member.descriptor).map(|()| true);
            }
            (_, "newUpdater", &[Some(Class(ty)), .., Some(String(name))]) if is_updater => {
                return self.new_updater(member, ty, name).map(|()| true);
            }
            _ if !is_unsafe => return Ok(false),
            (_, "objectFieldOffset", &[Some(Class(ty)), Some(String(name))]) => {
                (3, Known::Offset(self.named_field(ty, name)?))
            }
            (_, "objectFieldOffset" | "staticFieldOffset", &[Some(Field(field))]) => {
                (2, Known::Offset(field))
            }
            (_, "arrayBaseOffset", [Some(_)]) if member.descriptor.ends_with('J') => {
                (2, Known::Number(Literal::Long(0)))
            }
            (_, "arrayBaseOffset", [Some(_)]) => (2, Known::Number(Literal::Int(0))),
            (_, "arrayIndexScale", &[Some(Class(ty))]) if let Some(element) = ty.element() => {
                (2, Known::Number(Literal::Int(element_size(element))))
            }
            (_, "ensureClassInitialized", &[Some(Class(ty))]) if let Some(class) = ty.as_class() => {
                self.emit(Instruction::Init { class });
                return self.pop_many(2).map(|_| true);
            }
            _ => match Access::of_unsafe(member) {
                Some((access, value)) => {
                    return self.access_memory(access, value, member.descriptor).map(|()| true);
                }
                None => return Ok(false),
            },
        };
        self.pop_many(operands)?;
        self.push_known(result).map(|()| true)
    }

    fn own_field(&self, holder: Type, name: &[u16]) -> Option<FieldId> {
        self.world.declared_field(holder.as_class()?, &String::from_utf16_lossy(name))
    }

    fn named_field(&self, holder: Type, name: &[u16]) -> Outcome<FieldId> {
        let class: ClassId = holder.as_class().unwrap_or(World::OBJECT);
        let field = self.world.ancestors(class).find_map(|class| self.own_field(Type::class(class), name));
        let class = descriptor::dotted(self.world.class(class).name);
        field.ok_or_else(|| Stop::Missing(format!("field {class}.{}", String::from_utf16_lossy(name))))
    }

    fn no_such_field(&mut self) -> Outcome {
        self.steps([Op::Swap, Op::Pop(1)])?;
        self.call(Invoke::Static, NO_SUCH_FIELD)
    }

    fn new_updater(&mut self, member: Member<'a>, holder: Type, name: &[u16]) -> Outcome {
        let field = self.named_field(holder, name)?;
        self.pop_many(descriptor::parameters(member.descriptor).count())?;
        let token = self.world.glue.token(field);
        let descriptor = self.world.text(format!("(I)L{};", member.class));
        self.step(Op::int(token))?;
        let name = match self.world.field(field).descriptor {
            "I" => "ofInt",
            "J" => "ofLong",
            _ => "ofReference",
        };
        self.call(Invoke::Static, Member::new("vm/lowering/Updaters", name, descriptor))
    }

    /// A missing class is left as `Object`, so that only the uses of a field depend on its type.
    fn push_field_type(&mut self, field: FieldId) -> Outcome {
        let ty = self.world.ty(self.world.field(field).descriptor)?;
        self.push_class(self.world.require_type(ty).map_or(Type::class(World::OBJECT), |()| ty))
    }

    pub(super) fn push_known(&mut self, known: Known<'a>) -> Outcome {
        match known {
            Known::Number(literal) => self.push_number(literal)?,
            Known::String(text) => self.push_constant(Constant::String(text))?,
            Known::Class(ty) => self.push_class(ty)?,
            Known::Lookup(_) => self.push(Operand { ty: Some(Type::class(World::OBJECT)), ..Operand::NULL }),
            Known::Offset(field) => {
                let token = self.world.glue.token(field);
                self.push_number(Literal::Long(token.into()))?;
            }
            Known::Field(field) => {
                let declared = self.world.field(field);
                let (name, modifiers) = (glue::string(self.world, declared.name), declared.flags.bits());
                let token = self.world.glue.token(field);
                self.step(Op::int(token))?;
                self.push_class(Type::class(field.class))?;
                self.step(name)?;
                self.push_field_type(field)?;
                self.step(Op::int(modifiers.into()))?;
                self.call(Invoke::Static, REFLECT)?;
            }
            Known::Handle(Target::Field(field)) => {
                let token = self.world.glue.token(field);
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
            let accessor = glue::boxing_accessor(self.world, access, descriptor)?;
            return self.call(Invoke::Static, accessor);
        };
        self.pass.stack.remove(self.pass.stack.len() - count - 1);
        let accessor = glue::accessor(self.world, target, access, Some(descriptor))?;
        self.call(Invoke::Static, accessor)
    }

    /// `value` is the type that the method of `Unsafe` is named for.
    fn access_memory(&mut self, access: Access, value: &'a str, descriptor: &'a str) -> Outcome {
        let values = self.pop_many(descriptor::parameters(descriptor).count() - 2)?;
        let (offset, object, _unsafe) = (self.pop()?, self.pop()?, self.pop()?);
        let fits = |found: &str| {
            found == value || (value == descriptor::OBJECT && descriptor::primitive(found).is_none())
        };
        let array = object.ty.filter(|ty| ty.dimensions > 0).map(|ty| self.world.descriptor(ty));
        let target = match (offset.known, array) {
            (Some(Known::Offset(field)), _) if fits(self.world.field(field).descriptor) => {
                self.pass.stack.extend((!self.world.field(field).is_static()).then_some(object));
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
        let accessor = glue::accessor(self.world, target, access, None)?;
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
