//! Calls that a constant string settles now: the name of a class or a resource, or a plain format.

use bytecode::{Instruction, Type};

use super::Lowerer;
use super::values::{Known, Operand};
use crate::classfile::{Constant, Invoke, Member, descriptor};
use crate::input::Owner;
use crate::platform::calls::Naming;
use crate::platform::names::{FORMAT_MESSAGE, NO_SUCH_CLASS, OPEN_RESOURCE};
use crate::table::{Outcome, Stop};

impl<'a> Lowerer<'_, 'a> {
    /// Gives whether the call was replaced.
    pub(super) fn lookup(&mut self, naming: Naming, member: Member<'a>) -> Outcome<bool> {
        let count = descriptor::parameters(member.descriptor).count();
        let arguments = self.peek(count)?;
        let name = match arguments.first() {
            Some(Operand { known: Some(Known::String(name)), .. }) => Some(String::from_utf16_lossy(name)),
            _ => None,
        };
        // A loader that the platform passes is the platform's, while another may not be the class path's.
        let is_platform = self.table.class(self.method.class).owner == Owner::Platform;
        let initializes = arguments
            .get(1)
            .map_or(Some(true), |flag| flag.integer().filter(|_| is_platform).map(|it| it != 0));
        match (naming, name) {
            (Naming::Format, _) if self.is_plain_message(member)? => {
                self.call(Invoke::Static, FORMAT_MESSAGE).map(|()| true)
            }
            (Naming::Class, Some(name)) if let Some(initializes) = initializes => {
                self.class_named(&name, count, initializes)
            }
            (Naming::ClassResource, Some(name)) if let Some(Known::Class(ty)) = self.peek(2)?[0].known => {
                self.embed(ty, &name)
            }
            // The JDK's receiver that is no literal is `getClass()`.
            (Naming::ClassResource, Some(name)) if is_platform => {
                self.embed(Type::class(self.method.class), &name)
            }
            (Naming::Missing, Some(what)) => Err(Stop::Missing(what)),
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

    /// One that is missing throws `ClassNotFoundException` when it runs.
    fn class_named(&mut self, name: &str, arguments: usize, initializes: bool) -> Outcome<bool> {
        if name.is_empty() || name.contains(['/', '[', ';']) {
            return Ok(false);
        }
        let class = self.table.load(self.table.text(name.replace('.', "/")))?;
        self.pop_many(arguments - 1)?;
        if self.table.class(class).missing.is_some() {
            return self.call(Invoke::Static, NO_SUCH_CLASS).map(|()| true);
        }
        self.pop()?;
        if initializes {
            self.emit(Instruction::Init { class });
        }
        self.push_known(Known::Class(Type::class(class))).map(|()| true)
    }

    /// Puts the one file that a class literal is asked for in place of the call.
    fn embed(&mut self, asked: Type, name: &str) -> Outcome<bool> {
        let package = asked.as_class().map_or("", |class| self.table.class(class).package());
        let path = match name.strip_prefix('/') {
            Some(absolute) => absolute.to_owned(),
            None if package.is_empty() => name.to_owned(),
            None => format!("{package}/{name}"),
        };
        if path.contains("..") || path.ends_with(".class") {
            return Ok(false);
        }
        self.pop_many(2)?;
        let contents = self.table.resource(&path)?.map_or(Constant::Null, |bytes| {
            Constant::String(self.table.arena.alloc_slice_fill_iter(bytes.into_iter().map(u16::from)))
        });
        self.push_constant(contents)?;
        self.call(Invoke::Static, OPEN_RESOURCE).map(|()| true)
    }
}
