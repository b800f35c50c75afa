//! The constant pool, read on demand, with the names of the kernel's patches turned into their targets'.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use bumpalo::Bump;
use bytecode::Literal;
use noak::MStr;
use noak::reader::attributes::{BootstrapMethod, BootstrapMethods};
use noak::reader::cpool::{self, ConstantPool, Index, Item};
use rustc_hash::FxHashMap;

use super::{Constant, Dynamic, Member, descriptor};

/// How deep dynamic constants may nest, and how many one constant may be made of.
const CONSTANT_DEPTH: usize = 16;
const CONSTANT_PARTS: usize = 100_000;

/// What the classes and members that patches declare stand for.
#[derive(Default)]
pub struct Renames<'a> {
    pub classes: FxHashMap<&'a str, &'a str>,
    pub members: FxHashMap<Member<'a>, &'a str>,
}

pub struct Pool<'a> {
    pub(super) arena: &'a Bump,
    pub(super) file: noak::reader::Class<'a>,
    bootstraps: Vec<BootstrapMethod<'a>>,
    renames: Option<Rc<Renames<'a>>>,
}

impl<'a> Pool<'a> {
    pub(super) fn new(
        arena: &'a Bump,
        bytes: &'a [u8],
        renames: Option<Rc<Renames<'a>>>,
    ) -> Result<Pool<'a>> {
        let file = noak::reader::Class::new(bytes)?;
        let table = file.attributes().find_attribute::<BootstrapMethods>(file.pool())?;
        let bootstraps = table.into_iter().flat_map(|table| table.methods()).collect::<Result<_, _>>()?;
        Ok(Pool { arena, file, bootstraps, renames })
    }

    pub(super) fn raw(&self) -> &ConstantPool<'a> {
        self.file.pool()
    }

    fn decode(&self, text: &'a MStr) -> &'a str {
        text.to_str().unwrap_or_else(|| self.arena.alloc_str(&text.display().to_string()))
    }

    pub(super) fn text(&self, index: Index<cpool::Utf8<'a>>) -> Result<&'a str> {
        Ok(self.decode(self.raw().get(index)?.content))
    }

    pub(super) fn original_class(&self, index: Index<cpool::Class<'a>>) -> Result<&'a str> {
        self.text(self.raw().get(index)?.name)
    }

    /// A class's name, or an array's descriptor.
    pub(super) fn class(&self, index: Index<cpool::Class<'a>>) -> Result<&'a str> {
        Ok(self.rename_class(self.original_class(index)?))
    }

    pub(super) fn class_descriptor(&self, index: Index<cpool::Class<'a>>) -> Result<&'a str> {
        Ok(self.describe(self.class(index)?))
    }

    fn describe(&self, class: &'a str) -> &'a str {
        if class.starts_with('[') { class } else { self.arena.alloc_str(&["L", class, ";"].concat()) }
    }

    fn rename_class(&self, class: &'a str) -> &'a str {
        match &self.renames {
            Some(_) if class.starts_with('[') => self.rename_descriptor(class),
            Some(renames) => renames.classes.get(class).unwrap_or(&class),
            None => class,
        }
    }

    fn rename_descriptor(&self, descriptor: &'a str) -> &'a str {
        let Some(renames) = &self.renames else { return descriptor };
        let parts = descriptor.split_inclusive(';').flat_map(|part| {
            let class = part.strip_suffix(';').and_then(|part| part.split_once('L'));
            match class.and_then(|(before, class)| Some((before, *renames.classes.get(class)?))) {
                Some((before, target)) => [before, "L", target, ";"],
                None => [part, "", "", ""],
            }
        });
        self.arena.alloc_str(&parts.collect::<String>())
    }

    fn descriptor(&self, index: Index<cpool::Utf8<'a>>, is_valid: fn(&MStr) -> bool) -> Result<&'a str> {
        let text = self.raw().get(index)?.content;
        ensure!(is_valid(text), "`{}` is not a descriptor", text.display());
        Ok(self.decode(text))
    }

    pub(super) fn declared(
        &self,
        class: &'a str,
        name: Index<cpool::Utf8<'a>>,
        descriptor: Index<cpool::Utf8<'a>>,
        is_valid: fn(&MStr) -> bool,
    ) -> Result<Member<'a>> {
        let member = Member::new(class, self.text(name)?, self.descriptor(descriptor, is_valid)?);
        let renamed = self.renames.as_ref().and_then(|renames| renames.members.get(&member));
        let name = renamed.unwrap_or(&member.name);
        Ok(Member::new(self.rename_class(class), name, self.rename_descriptor(member.descriptor)))
    }

    fn item(&self, index: u16) -> Result<&Item<'a>> {
        Ok(self.raw().get(Index::<Item>::new(index)?)?)
    }

    pub fn text_at(&self, index: u16) -> Result<&'a str> {
        self.text(Index::new(index)?)
    }

    pub fn class_at(&self, index: u16) -> Result<&'a str> {
        self.class(Index::new(index)?)
    }

    pub fn name_and_type_at(&self, index: u16) -> Result<(&'a str, &'a str)> {
        let item = self.raw().get(Index::<cpool::NameAndType>::new(index)?)?;
        Ok((self.text(item.name)?, self.text(item.descriptor)?))
    }

    /// A constant of an annotation: text as it is, and the bits of a number in decimal.
    pub fn constant_text(&self, index: u16) -> Result<Vec<u16>> {
        let bits = match self.item(index)? {
            Item::Utf8(text) => return Ok(units(text.content)),
            Item::Integer(number) => number.value.into(),
            Item::Long(number) => number.value,
            Item::Float(number) => number.value.to_bits().into(),
            Item::Double(number) => number.value.to_bits() as i64,
            _ => bail!("constant {index} cannot be in an annotation"),
        };
        Ok(bits.to_string().encode_utf16().collect())
    }

    pub(super) fn member(&self, index: u16) -> Result<Member<'a>> {
        let (class, name_and_type, is_valid): (_, _, fn(&MStr) -> bool) = match self.item(index)? {
            Item::FieldRef(field) => (field.class, field.name_and_type, descriptor::is_type),
            Item::MethodRef(method) => (method.class, method.name_and_type, descriptor::is_method),
            Item::InterfaceMethodRef(method) => (method.class, method.name_and_type, descriptor::is_method),
            _ => bail!("constant {index} is not a field or a method"),
        };
        let name_and_type = self.raw().get(name_and_type)?;
        self.declared(self.original_class(class)?, name_and_type.name, name_and_type.descriptor, is_valid)
    }

    pub(super) fn constant(&self, index: u16) -> Result<Constant<'a>> {
        self.nested_constant(index, 0, &mut 0)
    }

    fn nested_constant(&self, index: u16, depth: usize, parts: &mut usize) -> Result<Constant<'a>> {
        *parts += 1;
        ensure!(depth <= CONSTANT_DEPTH && *parts <= CONSTANT_PARTS, "constant {index} is nested too deeply");
        let (bootstrap, name_and_type, is_valid): (_, _, fn(&MStr) -> bool) = match self.item(index)? {
            Item::Dynamic(item) => (item.bootstrap_method_attr, item.name_and_type, descriptor::is_type),
            Item::InvokeDynamic(item) => {
                (item.bootstrap_method_attr, item.name_and_type, descriptor::is_method)
            }
            item => return self.plain_constant(item).with_context(|| format!("in constant {index}")),
        };
        let bootstrap =
            self.bootstraps.get(usize::from(bootstrap)).context("a bootstrap method is absent")?;
        let arguments = bootstrap.arguments().into_iter();
        let arguments: Vec<Constant> = arguments
            .map(|index| self.nested_constant(index?.as_u16(), depth + 1, parts))
            .collect::<Result<_>>()?;
        let name_and_type = self.raw().get(name_and_type)?;
        Ok(Constant::Dynamic(self.arena.alloc(Dynamic {
            site: (self.original_class(self.file.this_class())?, index),
            name: self.text(name_and_type.name)?,
            descriptor: self.rename_descriptor(self.descriptor(name_and_type.descriptor, is_valid)?),
            bootstrap: self.member(self.raw().get(bootstrap.method_ref())?.reference.as_u16())?,
            arguments: self.arena.alloc_slice_copy(&arguments),
        })))
    }

    fn plain_constant(&self, item: &Item<'a>) -> Result<Constant<'a>> {
        Ok(match item {
            Item::Integer(number) => Constant::Number(Literal::Int(number.value)),
            Item::Long(number) => Constant::Number(Literal::Long(number.value)),
            Item::Float(number) => Constant::Number(Literal::Float(number.value.to_bits())),
            Item::Double(number) => Constant::Number(Literal::Double(number.value.to_bits())),
            Item::String(string) => {
                Constant::String(self.arena.alloc_slice_copy(&units(self.raw().get(string.string)?.content)))
            }
            Item::Class(class) => Constant::Class(self.describe(self.rename_class(self.text(class.name)?))),
            Item::MethodType(ty) => Constant::MethodType(
                self.rename_descriptor(self.descriptor(ty.descriptor, descriptor::is_method)?),
            ),
            Item::MethodHandle(handle) => {
                Constant::Handle(handle.kind, self.member(handle.reference.as_u16())?)
            }
            _ => bail!("it cannot be loaded"),
        })
    }
}

fn units(text: &MStr) -> Vec<u16> {
    let mut units = Vec::with_capacity(text.len());
    for character in text.chars() {
        match character {
            Ok(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            Err(surrogate) => units.push(surrogate as u16),
        }
    }
    units
}
