//! Calls that become instructions: the kernel's `vm.Builtins` and `vm.Intrinsics`, and a few of the JDK's.

use anyhow::{Context, anyhow};
use bytecode::{Builtin, Instruction, Literal, Type};
use heck::ToSnakeCase;

use super::Lowerer;
use super::values::Known;
use crate::classfile::{Flags, Invoke, Member, descriptor};
use crate::glue;
use crate::input::Owner;
use crate::platform::calls::Intrinsic;
use crate::table::Outcome;

impl<'a> Lowerer<'_, 'a> {
    /// Gives whether the call was replaced.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        kind: Invoke,
        member: Member<'a>,
    ) -> Outcome<bool> {
        let operands =
            usize::from(kind != Invoke::Static) + descriptor::parameters(member.descriptor).count();
        match intrinsic {
            Intrinsic::Builtin if self.is_native(member)? => {
                let name = member.name.to_snake_case();
                let builtin =
                    Builtin::from_name(&name).with_context(|| format!("there is no built-in `{name}`"))?;
                self.native(builtin, member.descriptor)?;
            }
            Intrinsic::TypeOf => {
                let object = self.pop_object()?;
                self.produce(Type::INT, |dst| Instruction::TypeOf { dst, object })?;
            }
            Intrinsic::TypeId => match self.pop()?.known {
                Some(Known::Class(ty)) => self.push_type_id(ty)?,
                _ => return Err(anyhow!("`typeId` needs a class literal").into()),
            },
            Intrinsic::FeatureVersion => self.push_number(Literal::Int(self.table.jdk.version.into()))?,
            Intrinsic::Bitcast => self.bitcast()?,
            Intrinsic::Fence(fence) => self.pop_many(operands).and_then(|_| self.fence(fence))?,
            Intrinsic::HandleCall => {
                let glue = glue::handle_call(self.table, self.glue, member)?;
                self.call(Invoke::Static, glue)?;
            }
            Intrinsic::Ignored => self.pop_many(operands).map(drop)?,
            Intrinsic::LeadingZeros if let Some(value) = self.peek(1)?[0].integer() => {
                self.pop()?;
                self.push_number(Literal::Int((value as u32).leading_zeros() as i32))?;
            }
            Intrinsic::Builtin | Intrinsic::LeadingZeros => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn is_native(&mut self, member: Member<'a>) -> Outcome<bool> {
        let method = self.table.resolve_method(member)?;
        let is_platform = self.table.class(method.class).owner == Owner::Platform;
        Ok(is_platform && self.table.method(method).flags.contains(Flags::NATIVE | Flags::STATIC))
    }
}
