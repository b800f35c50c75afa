//! Calls that become instructions: the kernel's `vm.Builtins` and `vm.Intrinsics`, and a few of the JDK's.

use anyhow::{Context, anyhow};
use bytecode::{Builtin, FenceKind, Instruction, Literal, Type};
use heck::ToSnakeCase;

use super::Translator;
use super::values::Known;
use crate::classfile::{Flags, Member};
use crate::world::{Origin, Outcome};

impl<'a> Translator<'_, 'a> {
    /// Gives whether the call was one of these.
    pub(super) fn intrinsic(&mut self, member: Member<'a>) -> Outcome<bool> {
        match (member.class, member.name) {
            ("vm/Builtins", name) if self.is_native(member)? => {
                let name = name.to_snake_case();
                let builtin =
                    Builtin::from_name(&name).with_context(|| format!("there is no built-in `{name}`"))?;
                self.native(builtin, member.descriptor)?;
            }
            ("vm/Intrinsics", "typeOf") => {
                let object = self.pop_object()?;
                self.produce(Type::INT, |dst| Instruction::TypeOf { dst, object })?;
            }
            ("vm/Intrinsics", "typeId") => match self.pop()?.known {
                Some(Known::Class(ty)) => self.push_type_id(ty)?,
                _ => return Err(anyhow!("`typeId` needs a class literal").into()),
            },
            ("vm/Intrinsics", "featureVersion") => {
                self.push_number(Literal::Int(self.world.jdk.version.into()))?
            }
            (
                "vm/Intrinsics" | "java/lang/Float" | "java/lang/Double",
                "floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble",
            ) => self.bitcast()?,
            ("vm/Intrinsics" | "java/lang/invoke/VarHandle", name) if let Some(kind) = fence_kind(name) => {
                self.fence(kind)?;
            }
            ("jdk/internal/misc/Unsafe" | "sun/misc/Unsafe", name) if let Some(kind) = fence_kind(name) => {
                self.pop()?;
                self.fence(kind)?;
            }
            (class, "clone") if class.starts_with('[') => {
                self.native(Builtin::Clone, "(Ljava/lang/Object;)Ljava/lang/Object;")?;
            }
            // A native that would tell HotSpot where the class's other natives are.
            (_, "registerNatives" | "initIDs") if member.descriptor == "()V" && self.is_native(member)? => {}
            ("jdk/internal/reflect/Reflection", "registerMethodsToFilter" | "registerFieldsToFilter") => {
                self.pop_many(2)?;
            }
            ("java/lang/Integer", "numberOfLeadingZeros") if let Some(value) = self.peek(1)?[0].integer() => {
                self.pop()?;
                self.push_number(Literal::Int((value as u32).leading_zeros() as i32))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn is_native(&mut self, member: Member<'a>) -> Outcome<bool> {
        let method = self.world.resolve_method(member)?;
        let is_platform = self.world.class(method.class).origin == Origin::Platform;
        Ok(is_platform && self.world.method(method).flags.contains(Flags::NATIVE | Flags::STATIC))
    }
}

fn fence_kind(method: &str) -> Option<FenceKind> {
    match method {
        "acquireFence" | "loadFence" | "loadLoadFence" => Some(FenceKind::Acquire),
        "releaseFence" | "storeFence" | "storeStoreFence" => Some(FenceKind::Release),
        "fullFence" => Some(FenceKind::Full),
        _ => None,
    }
}
