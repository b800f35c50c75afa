//! What a class file declares.

use std::rc::Rc;

use anyhow::{Result, ensure};
use bumpalo::Bump;
use bytecode::Strength;
use noak::AccessFlags as Flags;
use noak::reader::attributes::annotations::ElementValue;
use noak::reader::attributes::{ConstantValue, InnerClasses, RuntimeInvisibleAnnotations, SourceFile};
use noak::reader::{Attribute, DecodeMany};

use super::op::{Body, Constant, Member};
use super::pool::{Pool, Renames};
use super::{decode, descriptor};

/// A class as it is declared, with its supertypes still only named.
pub struct Definition<'a> {
    pub name: &'a str,
    pub flags: Flags,
    pub superclass: Option<&'a str>,
    pub interfaces: Vec<&'a str>,
    pub source: &'a str,
    pub nesting: Nesting<'a>,
    pub marks: Marks<'a>,
    pub fields: Vec<Field<'a>>,
    pub methods: Vec<Method<'a>>,
    /// `None` for a generated class.
    pub file: Option<Rc<Pool<'a>>>,
    /// The URL of the jar or folder that it is from; empty if there is none.
    pub location: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting<'a> {
    TopLevel,
    Member { simple_name: &'a str },
    Local { simple_name: &'a str },
    Anonymous,
    Lambda,
}

pub const PATCH_MARK: &str = "Lvm/Patch;";

/// The annotations of the package `vm`, by which the kernel speaks to the linker.
#[derive(Clone, Copy, Default)]
pub struct Marks<'a> {
    pub patch: Option<&'a str>,
    pub named: Option<&'a str>,
    pub alias: bool,
    pub hidden: bool,
    pub table: bool,
    pub strength: Strength,
}

#[derive(Clone)]
pub struct Field<'a> {
    pub name: &'a str,
    pub descriptor: &'a str,
    pub flags: Flags,
    pub marks: Marks<'a>,
    pub constant: Option<Constant<'a>>,
}

#[derive(Clone)]
pub struct Method<'a> {
    pub name: &'a str,
    pub descriptor: &'a str,
    pub flags: Flags,
    pub marks: Marks<'a>,
    pub code: Option<Code<'a>>,
}

#[derive(Clone)]
pub enum Code<'a> {
    Encoded(Rc<Pool<'a>>, Attribute<'a>),
    Decoded(Rc<Body<'a>>),
}

impl<'a> Code<'a> {
    pub fn body(&self) -> Result<Rc<Body<'a>>> {
        match self {
            Code::Encoded(pool, attribute) => Ok(Rc::new(decode::body(pool, attribute)?)),
            Code::Decoded(body) => Ok(Rc::clone(body)),
        }
    }
}

impl<'a> Field<'a> {
    pub fn generated(name: &'a str, descriptor: &'a str, flags: Flags) -> Field<'a> {
        Field { name, descriptor, flags, marks: Marks::default(), constant: None }
    }

    pub fn is_static(&self) -> bool {
        self.flags.contains(Flags::STATIC)
    }
}

impl<'a> Method<'a> {
    /// Generated methods are left out of stack traces.
    pub fn generated(name: &'a str, descriptor: &'a str, flags: Flags, body: Body<'a>) -> Method<'a> {
        let marks = Marks { hidden: true, ..Marks::default() };
        Method { name, descriptor, flags, marks, code: Some(Code::Decoded(Rc::new(body))) }
    }

    pub fn is_static(&self) -> bool {
        self.flags.contains(Flags::STATIC)
    }

    pub fn is_virtual(&self) -> bool {
        !self.flags.intersects(Flags::STATIC | Flags::PRIVATE) && self.name != "<init>"
    }

    pub fn is_package_private(&self) -> bool {
        !self.flags.intersects(Flags::PUBLIC | Flags::PROTECTED | Flags::PRIVATE)
    }
}

type Attributes<'a> = DecodeMany<'a, Attribute<'a>, u16>;

impl<'a> Definition<'a> {
    pub fn empty(name: &'a str, flags: Flags) -> Definition<'a> {
        Definition {
            name,
            flags,
            superclass: Some(descriptor::OBJECT_CLASS),
            interfaces: Vec::new(),
            source: "",
            nesting: Nesting::TopLevel,
            marks: Marks::default(),
            fields: Vec::new(),
            methods: Vec::new(),
            file: None,
            location: "",
        }
    }

    /// Annotations are only read along with `renames`, which few classes outside the kernel have.
    pub fn parse(
        arena: &'a Bump,
        bytes: &'a [u8],
        renames: Option<Rc<Renames<'a>>>,
    ) -> Result<Definition<'a>> {
        ensure!(bytes.starts_with(b"\xca\xfe\xba\xbe"), "it does not start with the bytes CA FE BA BE");
        let is_kernel = renames.is_some();
        let pool = Rc::new(Pool::new(arena, bytes, renames)?);
        let file = &pool.file;
        let marks = |attributes| if is_kernel { read_marks(&pool, attributes) } else { Ok(Marks::default()) };
        let name = pool.original_class(file.this_class())?;
        let mut class = Definition::empty(name, file.access_flags() - Flags::SUPER);
        class.superclass = file.super_class().map(|index| pool.class(index)).transpose()?;
        class.interfaces =
            file.interfaces().into_iter().map(|index| pool.class(index?)).collect::<Result<_>>()?;
        class.marks = marks(file.attributes())?;
        if let Some(source) = file.attributes().find_attribute::<SourceFile>(pool.raw())? {
            class.source = pool.text(source.source_file())?;
        }
        class.read_nesting(&pool)?;
        class.file = Some(Rc::clone(&pool));
        for field in file.fields() {
            let field = field?;
            let Member { name, descriptor, .. } =
                pool.declared(name, field.name(), field.descriptor(), descriptor::is_type)?;
            let constant = field.attributes().find_attribute::<ConstantValue>(pool.raw())?;
            let constant = constant.map(|constant| pool.constant(constant.value().as_u16())).transpose()?;
            let (flags, marks) = (field.access_flags(), marks(field.attributes())?);
            class.fields.push(Field { name, descriptor, flags, marks, constant });
        }
        for method in file.methods() {
            let method = method?;
            let Member { name, descriptor, .. } =
                pool.declared(name, method.name(), method.descriptor(), descriptor::is_method)?;
            let mut code = None;
            for attribute in method.attributes() {
                let attribute = attribute?;
                if pool.raw().get(attribute.name())?.content == "Code" {
                    code = Some(Code::Encoded(Rc::clone(&pool), attribute));
                }
            }
            // The JVM ignores an initialiser's flags, and early compilers left them out.
            let flags = if name == "<clinit>" { Flags::STATIC } else { method.access_flags() };
            class.methods.push(Method { name, descriptor, flags, marks: marks(method.attributes())?, code });
        }
        Ok(class)
    }

    fn read_nesting(&mut self, pool: &Pool<'a>) -> Result<()> {
        let table = pool.file.attributes().find_attribute::<InnerClasses>(pool.raw())?;
        for inner in table.into_iter().flat_map(|table| table.classes()) {
            let inner = inner?;
            if inner.inner_class() == pool.file.this_class() {
                self.flags = inner.inner_access_flags();
                self.nesting = match (inner.inner_name(), inner.outer_class()) {
                    (Some(name), Some(_)) => Nesting::Member { simple_name: pool.text(name)? },
                    (Some(name), None) => Nesting::Local { simple_name: pool.text(name)? },
                    (None, _) => Nesting::Anonymous,
                };
            }
        }
        Ok(())
    }

    pub fn simple_name(&self) -> &'a str {
        match self.nesting {
            Nesting::Member { simple_name } | Nesting::Local { simple_name } => simple_name,
            Nesting::Anonymous => "",
            Nesting::TopLevel | Nesting::Lambda => {
                self.name.rsplit('/').next().unwrap_or_default().trim_end_matches(descriptor::NAMESAKE)
            }
        }
    }

    pub fn package(&self) -> &'a str {
        self.name.rsplit_once('/').map_or("", |(package, _)| package)
    }

    pub fn declares_main(&self) -> bool {
        let mut mains = self.methods.iter().filter(|method| method.name == "main");
        mains.any(|main| descriptor::MAINS.contains(&main.descriptor) && !main.flags.contains(Flags::PRIVATE))
    }

    pub fn is_interface(&self) -> bool {
        self.flags.contains(Flags::INTERFACE)
    }
}

fn read_marks<'a>(pool: &Pool<'a>, attributes: Attributes<'a>) -> Result<Marks<'a>> {
    let mut marks = Marks::default();
    let table = attributes.find_attribute::<RuntimeInvisibleAnnotations>(pool.raw())?;
    for annotation in table.into_iter().flat_map(|table| table.annotations()) {
        let annotation = annotation?;
        let value = match annotation.pairs().into_iter().next().transpose()?.map(|pair| pair.value()) {
            Some(ElementValue::String(text)) => Some(pool.text(text)?),
            _ => None,
        };
        match pool.text(annotation.type_())? {
            PATCH_MARK => marks.patch = value.map(|name| &*pool.arena.alloc_str(&name.replace('.', "/"))),
            "Lvm/Named;" => marks.named = value,
            "Lvm/Alias;" => marks.alias = true,
            "Lvm/Hidden;" => marks.hidden = true,
            "Lvm/Table;" => marks.table = true,
            "Lvm/Weak;" => marks.strength = Strength::Weak,
            "Lvm/Soft;" => marks.strength = Strength::Soft,
            _ => {}
        }
    }
    Ok(marks)
}
