//! Calls that a constant string settles now: the name of a class or a resource, or a plain format.

use bytecode::Instruction;

use super::Translator;
use super::values::Known;
use crate::classfile::{Constant, Invoke, Member};
use crate::world::{Origin, Outcome};

const CLASS: &str = "java/lang/Class";
const OPEN: Member = Member::new("vm/Resources", "open", "(Ljava/lang/String;)Ljava/io/InputStream;");
const FORMAT_MESSAGE: Member =
    Member::new("vm/Messages", "format", "(Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/String;");

impl<'a> Translator<'_, 'a> {
    /// Gives whether the call was one of these.
    pub(super) fn lookup(&mut self, member: Member<'a>) -> Outcome<bool> {
        if self.is_plain_message(member)? {
            return self.call(Invoke::Static, FORMAT_MESSAGE).map(|()| true);
        }
        let is_resource = matches!(
            member,
            Member { class: CLASS | "java/lang/ClassLoader", name: "getResourceAsStream", .. }
        );
        let is_class = member == Member::new(CLASS, "forName", "(Ljava/lang/String;)Ljava/lang/Class;");
        if !is_resource && !is_class {
            return Ok(false);
        }
        let Some(Known::String(name)) = self.peek(1)?[0].known else { return Ok(false) };
        let name = String::from_utf16_lossy(name);
        if is_resource { self.embed(member.class, &name) } else { self.class_named(&name) }
    }

    /// The JDK words many exceptions with `String.format`, which is not worth linking for `%s` and `%d`.
    fn is_plain_message(&mut self, member: Member<'a>) -> Outcome<bool> {
        let is_format = match (member.class, member.name) {
            ("java/lang/String", "format") => member.descriptor == FORMAT_MESSAGE.descriptor,
            (class, name) => (class, name) == ("java/lang/String", "formatted"),
        };
        if !is_format || self.world.class(self.method.class).origin != Origin::Platform {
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
        let class = self.world.load(self.world.text(name.replace('.', "/")))?;
        if self.world.class(class).missing.is_some() {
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
                let class = self.world.class(class).name;
                format!("{}{name}", &class[..class.rfind('/').map_or(0, |slash| slash + 1)])
            }
        };
        self.pop_many(2)?;
        let contents = self.world.resource(&path)?.map_or(Constant::Null, |bytes| {
            Constant::String(self.world.arena.alloc_slice_fill_iter(bytes.into_iter().map(u16::from)))
        });
        self.push_constant(contents)?;
        self.call(Invoke::Static, OPEN).map(|()| true)
    }
}
