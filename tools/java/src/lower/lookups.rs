//! Calls that a constant string settles now: the name of a class or a resource, or a plain format.

use bytecode::Instruction;

use super::Lowerer;
use super::values::{Known, Operand};
use crate::classfile::{Constant, Invoke, Member, descriptor};
use crate::input::Owner;
use crate::platform::calls::Naming;
use crate::platform::names::{CLASS, FORMAT_MESSAGE, OPEN_RESOURCE};
use crate::table::Outcome;

impl<'a> Lowerer<'_, 'a> {
    /// Gives whether the call was replaced.
    pub(super) fn lookup(&mut self, naming: Naming, member: Member<'a>) -> Outcome<bool> {
        let count = descriptor::parameters(member.descriptor).count();
        let name = match self.peek(count)? {
            [Operand { known: Some(Known::String(name)), .. }] => Some(String::from_utf16_lossy(name)),
            _ => None,
        };
        match (naming, name) {
            (Naming::Format, _) if self.is_plain_message(member)? => {
                self.call(Invoke::Static, FORMAT_MESSAGE).map(|()| true)
            }
            (Naming::Class, Some(name)) => self.class_named(&name),
            (Naming::ClassResource | Naming::LoaderResource, Some(name)) => self.embed(member.class, &name),
            _ => Ok(false),
        }
    }

    /// The JDK words many exceptions with `String.format`, which is not worth linking for `%s` and `%d`.
    fn is_plain_message(&mut self, member: Member<'a>) -> Outcome<bool> {
        let takes_locale =
            member.name == FORMAT_MESSAGE.name && member.descriptor != FORMAT_MESSAGE.descriptor;
        if takes_locale || self.table.class(self.method.class).owner != Owner::Platform {
            return Ok(false);
        }
        let Some(Known::String(format)) = self.peek(2)?[0].known else { return Ok(false) };
        Ok(String::from_utf16_lossy(format).split('%').skip(1).all(|rest| rest.starts_with(['s', 'd', 'X'])))
    }

    /// One that is missing is left to throw `ClassNotFoundException` when it runs.
    fn class_named(&mut self, name: &str) -> Outcome<bool> {
        if name.is_empty() || name.contains(['/', '[', ';']) {
            return Ok(false);
        }
        let class = self.table.load(self.table.text(name.replace('.', "/")))?;
        if self.table.class(class).missing.is_some() {
            return Ok(false);
        }
        self.pop()?;
        self.emit(Instruction::Init { class });
        self.push_known(Known::Class(bytecode::Type::class(class))).map(|()| true)
    }

    fn embed(&mut self, asked: &str, name: &str) -> Outcome<bool> {
        let path = match name.strip_prefix('/') {
            _ if asked != CLASS => name.to_owned(),
            Some(absolute) => absolute.to_owned(),
            None => {
                // A receiver that is no literal is nearly always `getClass()`.
                let class = match self.peek(2)?[0].known {
                    Some(Known::Class(ty)) => ty.as_class().unwrap_or(self.method.class),
                    _ => self.method.class,
                };
                let class = self.table.class(class).name;
                format!("{}{name}", &class[..class.rfind('/').map_or(0, |slash| slash + 1)])
            }
        };
        self.pop_many(2)?;
        let contents = self.table.resource(&path)?.map_or(Constant::Null, |bytes| {
            Constant::String(self.table.arena.alloc_slice_fill_iter(bytes.into_iter().map(u16::from)))
        });
        self.push_constant(contents)?;
        self.call(Invoke::Static, OPEN_RESOURCE).map(|()| true)
    }
}
