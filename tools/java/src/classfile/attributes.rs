//! What only reflection asks of a class file: its declarations as written, with their attributes as bytes.

use anyhow::{Context, Result, bail, ensure};
use noak::AccessFlags as Flags;
use noak::reader::{Attribute, DecodeMany};

use super::descriptor;
use super::op::Member;
use super::pool::Pool;

/// How deep annotations and arrays may nest in an annotation.
const MOST_NESTED: usize = 64;

/// The contents of attributes, by name.
#[derive(Default)]
pub struct Attributes<'a>(Vec<(&'a str, &'a [u8])>);

impl<'a> Attributes<'a> {
    pub fn get(&self, name: &str) -> Option<Cursor<'a>> {
        self.0.iter().find(|&&(found, _)| found == name).map(|&(_, bytes)| Cursor(bytes))
    }
}

pub struct Declaration<'a> {
    pub member: Member<'a>,
    pub flags: Flags,
    pub attributes: Attributes<'a>,
}

impl<'a> Pool<'a> {
    fn attributes(&self, list: DecodeMany<'a, Attribute<'a>, u16>) -> Result<Attributes<'a>> {
        let named = list.into_iter().map(|attribute| {
            let attribute = attribute?;
            Ok((self.text(attribute.name())?, attribute.content()))
        });
        named.collect::<Result<_>>().map(Attributes)
    }

    pub fn class_attributes(&self) -> Result<Attributes<'a>> {
        self.attributes(self.file.attributes())
    }

    /// The fields, then the methods.
    pub fn declarations(&self) -> Result<Vec<Declaration<'a>>> {
        let class = self.original_class(self.file.this_class())?;
        let fields = self.file.fields().into_iter().map(|field| {
            let field = field?;
            let member = self.declared(class, field.name(), field.descriptor(), descriptor::is_type)?;
            Ok(Declaration {
                member,
                flags: field.access_flags(),
                attributes: self.attributes(field.attributes())?,
            })
        });
        let methods = self.file.methods().into_iter().map(|method| {
            let method = method?;
            let member = self.declared(class, method.name(), method.descriptor(), descriptor::is_method)?;
            Ok(Declaration {
                member,
                flags: method.access_flags(),
                attributes: self.attributes(method.attributes())?,
            })
        });
        fields.chain(methods).collect()
    }

    /// The attributes that follow inside another, as those of a record's component do.
    pub fn nested_attributes(&self, cursor: &mut Cursor<'a>) -> Result<Attributes<'a>> {
        let named = (0..cursor.short()?).map(|_| {
            let name = self.text_at(cursor.short()?)?;
            let length = usize::from(cursor.short()?) << 16 | usize::from(cursor.short()?);
            Ok((name, cursor.take(length)?))
        });
        named.collect::<Result<_>>().map(Attributes)
    }

    /// For a `module-info`: each service that the module provides, with a class that provides it.
    pub fn providers(&self) -> Result<Vec<(&'a str, &'a str)>> {
        let Some(mut module) = self.class_attributes()?.get("Module") else { return Ok(Vec::new()) };
        module.take(6)?;
        let requires = module.short()?;
        module.take(6 * usize::from(requires))?;
        for _exports_then_opens in 0..2 {
            for _ in 0..module.short()? {
                module.take(4)?;
                module.shorts()?;
            }
        }
        let _uses = module.shorts()?;
        let mut providers = Vec::new();
        for _ in 0..module.short()? {
            let service = self.class_at(module.short()?)?;
            for provider in module.shorts()? {
                providers.push((service, self.class_at(provider)?));
            }
        }
        Ok(providers)
    }
}

/// The bytes of an attribute that are still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

/// What a place in an annotation, which holds the index of a constant, refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reference {
    Descriptor,
    Other,
}

/// The layouts in which annotations come.
#[derive(Clone, Copy)]
pub enum Layout {
    List,
    ListByParameter,
    TypeList,
    Value,
}

impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).context("an attribute is cut off")
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn short(&mut self) -> Result<u16> {
        Ok(u16::from_be_bytes([self.byte()?, self.byte()?]))
    }

    /// A count, and as many numbers.
    pub fn shorts(&mut self) -> Result<Vec<u16>> {
        (0..self.short()?).map(|_| self.short()).collect()
    }

    /// The offset of every index into the constant pool that these annotations hold (JVMS 4.7.16 to 4.7.22).
    pub fn references(self, layout: Layout) -> Result<Vec<(usize, Reference)>> {
        let mut walk = Walk { length: self.0.len(), rest: self, found: Vec::new() };
        let lists = match layout {
            Layout::List | Layout::TypeList => 1,
            Layout::ListByParameter => walk.rest.byte()?,
            Layout::Value => walk.value(0).map(|()| 0)?,
        };
        for _ in 0..lists {
            for _ in 0..walk.rest.short()? {
                if matches!(layout, Layout::TypeList) {
                    walk.type_target()?;
                }
                walk.annotation(0)?;
            }
        }
        Ok(walk.found)
    }
}

struct Walk<'a> {
    length: usize,
    rest: Cursor<'a>,
    found: Vec<(usize, Reference)>,
}

impl Walk<'_> {
    fn index(&mut self, reference: Reference) -> Result<()> {
        self.found.push((self.length - self.rest.0.len(), reference));
        self.rest.short().map(drop)
    }

    fn annotation(&mut self, depth: usize) -> Result<()> {
        self.index(Reference::Descriptor)?;
        (0..self.rest.short()?)
            .try_for_each(|_| self.index(Reference::Other).and_then(|()| self.value(depth)))
    }

    fn value(&mut self, depth: usize) -> Result<()> {
        ensure!(depth < MOST_NESTED, "an annotation is nested more than {MOST_NESTED} deep");
        match self.rest.byte()? {
            b'e' => self.index(Reference::Descriptor).and_then(|()| self.index(Reference::Other)),
            b'c' => self.index(Reference::Descriptor),
            b'@' => self.annotation(depth + 1),
            b'[' => (0..self.rest.short()?).try_for_each(|_| self.value(depth + 1)),
            _ => self.index(Reference::Other),
        }
    }

    fn type_target(&mut self) -> Result<()> {
        let length = match self.rest.byte()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 => 2,
            target => bail!("a type annotation on a declaration has the target {target:#04x}"),
        };
        self.rest.take(length)?;
        let steps = self.rest.byte()?;
        self.rest.take(2 * usize::from(steps)).map(drop)
    }
}
