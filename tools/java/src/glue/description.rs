//! What reflection can learn of a class, as one string that the kernel's `Description` reads on first use.
//!
//! The two write and read the same items in the same order. A number is one unit, or two from 0x8000 up. A text
//! is its length plus one and its units, or 0 for none. A type is twice its base, plus one if a number of
//! dimensions follows; the bases are the primitives, `void`, and then the classes by key. Annotations are
//! as in the class file, but refer to a list of constants that ends the description.

use std::rc::Rc;

use anyhow::Result;
use bytecode::{Base, ClassId, FieldId, INITIALIZER, MethodId};

use super::generated::Glue;
use crate::classfile::{Attributes, Cursor, Declaration, Layout, Member, Pool, Reference, descriptor};
use crate::input::Owner;
use crate::platform::names;
use crate::table::ClassTable;

const VOID: usize = descriptor::PRIMITIVES.len();

#[derive(Default)]
pub struct Description<'a> {
    pub units: Vec<u16>,
    /// Each class that it names.
    pub classes: Vec<ClassId>,
    /// Each array of arrays that it names, by number. The VM has such a type only if some instruction names it.
    pub arrays: Vec<(i32, &'a str)>,
    pub fields: Vec<FieldId>,
    pub methods: Vec<MethodId>,
}

/// Describes a class with those of its members that are `listed`.
pub fn describe<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    class: ClassId,
    listed: impl Fn(&Declaration) -> bool,
) -> Result<Description<'a>> {
    let Some((pool, attributes, declarations)) = declared(table, class)? else {
        return Ok(Description::default());
    };
    let mut writer = Writer {
        table,
        pool: &pool,
        constants: Vec::new(),
        with_annotations: true,
        done: Description::default(),
    };
    writer.number(declarations.iter().any(|it| it.member.name == INITIALIZER).into());
    writer.common(&attributes)?;
    writer.surroundings(class, &attributes)?;
    writer.components(&attributes)?;

    // The JDK's annotations on its members are notes to HotSpot.
    writer.with_annotations = writer.table.class(class).owner != Owner::Platform;
    for declaration in declarations.iter().filter(|it| it.member.name != INITIALIZER && listed(it)) {
        let (name, descriptor) = (declaration.member.name, declaration.member.descriptor);
        if let Some(method) = writer.table.declared_method(class, name, descriptor) {
            writer.done.methods.push(method);
            writer.member(declaration, 2 * glue.methods.token(method) as usize + 1)?;
            writer.method(declaration)?;
        } else if let Some(field) =
            writer.table.declared_field(class, name).filter(|_| !descriptor.starts_with('('))
        {
            writer.done.fields.push(field);
            writer.member(declaration, 2 * glue.fields.token(field) as usize)?;
            writer.ty(writer.table.field(field).descriptor)?;
        }
    }
    writer.text(None);
    for constant in std::mem::take(&mut writer.constants) {
        writer.units(&pool.constant_text(constant)?);
    }
    Ok(writer.done)
}

type Declared<'a> = (Rc<Pool<'a>>, Attributes<'a>, Vec<Declaration<'a>>);

/// Of the generated classes, only a serialisable lambda shows anything: its methods.
fn declared<'a>(table: &ClassTable<'a>, id: ClassId) -> Result<Option<Declared<'a>>> {
    let class = table.class(id);
    if let Some(pool) = &class.file {
        return Ok(Some((pool.clone(), pool.class_attributes()?, pool.declarations()?)));
    }
    // Only attributes refer to a pool, so any will do.
    let pool = table.class(ClassTable::OBJECT).file.clone();
    let pool = pool.filter(|_| class.methods.iter().any(|method| method.name == names::WRITE_REPLACE));
    let declarations = class.methods.iter().map(|method| Declaration {
        member: Member::new(class.name, method.name, method.descriptor),
        flags: method.flags,
        attributes: Attributes::default(),
    });
    Ok(pool.map(|pool| (pool, Attributes::default(), declarations.collect())))
}

struct Writer<'w, 'a> {
    table: &'w mut ClassTable<'a>,
    pool: &'w Pool<'a>,
    /// The indices in the pool of what annotations refer to.
    constants: Vec<u16>,
    with_annotations: bool,
    done: Description<'a>,
}

impl<'a> Writer<'_, 'a> {
    fn number(&mut self, number: usize) {
        self.done.units.extend((number >= 0x8000).then_some(0x8000 | (number >> 15) as u16));
        self.done.units.push(number as u16 & 0x7fff);
    }

    fn units(&mut self, units: &[u16]) {
        self.number(units.len() + 1);
        self.done.units.extend(units);
    }

    fn text(&mut self, text: Option<&str>) {
        match text {
            Some(text) => self.units(&text.encode_utf16().collect::<Vec<_>>()),
            None => self.number(0),
        }
    }

    fn mention(&mut self, name: &'a str) -> Result<()> {
        self.table.load(name).map(|class| self.done.classes.push(class))
    }

    fn ty(&mut self, descriptor: &'a str) -> Result<()> {
        let ty = (descriptor != "V").then(|| self.table.ty(descriptor)).transpose()?;
        let base = match ty.map(|ty| ty.base) {
            None => VOID,
            Some(Base::Class(class)) => {
                self.done.classes.push(class);
                VOID + 1 + class.index()
            }
            Some(primitive) => primitive.index(),
        };
        let dimensions = ty.map(|ty| usize::from(ty.dimensions)).filter(|&dimensions| dimensions > 0);
        self.done.arrays.extend(
            dimensions.filter(|&count| count > 1).map(|count| ((base << 8 | count) as i32, descriptor)),
        );
        self.number(2 * base + usize::from(dimensions.is_some()));
        dimensions.into_iter().for_each(|dimensions| self.number(dimensions));
        Ok(())
    }

    /// Classes by their indices in the pool.
    fn classes(&mut self, indices: Vec<u16>) -> Result<()> {
        self.number(indices.len());
        indices
            .into_iter()
            .try_for_each(|index| self.ty(self.table.text(format!("L{};", self.pool.class_at(index)?))))
    }

    fn annotations(&mut self, attribute: Option<Cursor<'a>>, layout: Layout) -> Result<()> {
        let Some(cursor) = attribute else {
            self.text(None);
            return Ok(());
        };
        let mut bytes: Vec<u16> = cursor.0.iter().map(|&byte| byte.into()).collect();
        for (offset, reference) in cursor.references(layout)? {
            let index = bytes[offset] << 8 | bytes[offset + 1];
            let position = self.constants.iter().position(|&known| known == index).unwrap_or_else(|| {
                self.constants.push(index);
                self.constants.len() - 1
            }) as u16;
            bytes[offset..offset + 2].copy_from_slice(&[position >> 8, position & 0xff]);
            if reference == Reference::Descriptor
                && let Some(class) = descriptor::class_name(self.pool.text_at(index)?.trim_start_matches('['))
            {
                self.mention(class)?;
            }
        }
        self.units(&bytes);
        Ok(())
    }

    /// What a class, a member and a record's component all have.
    fn common(&mut self, attributes: &Attributes<'a>) -> Result<()> {
        let signature =
            attributes.get("Signature").map(|mut it| self.pool.text_at(it.short()?)).transpose()?;
        self.text(signature);
        for class in signature.map(descriptor::classes_in_signature).unwrap_or_default() {
            self.mention(self.table.text(class))?;
        }
        let get = |name| attributes.get(name).filter(|_| self.with_annotations);
        let (own, on_types) = (get("RuntimeVisibleAnnotations"), get("RuntimeVisibleTypeAnnotations"));
        self.annotations(own, Layout::List)?;
        self.annotations(on_types, Layout::TypeList)
    }

    fn surroundings(&mut self, class: ClassId, attributes: &Attributes<'a>) -> Result<()> {
        let (mut outer, mut inner) = (Vec::new(), Vec::new());
        if let Some(mut rows) = attributes.get("InnerClasses") {
            let is_this =
                |index| self.pool.class_at(index).is_ok_and(|name| name == self.table.class(class).name);
            for _ in 0..rows.short()? {
                let (nested, holder, _name, _flags) =
                    (rows.short()?, rows.short()?, rows.short()?, rows.short()?);
                outer.extend((holder != 0 && is_this(nested)).then_some(holder));
                inner.extend(is_this(holder).then_some(nested));
            }
        }
        let mut method = None;
        if let Some(mut enclosing) = attributes.get("EnclosingMethod") {
            outer.push(enclosing.short()?);
            method = self.pool.name_and_type_at(enclosing.short()?).ok();
        }
        self.classes(outer)?;
        self.text(method.map(|(name, _)| name));
        self.text(method.map(|(_, descriptor)| descriptor));
        // Most of the JDK's nested classes are private.
        self.classes(if self.table.class(class).owner == Owner::Platform { Vec::new() } else { inner })?;
        self.classes(attributes.get("PermittedSubclasses").map_or(Ok(Vec::new()), |mut it| it.shorts())?)
    }

    fn components(&mut self, attributes: &Attributes<'a>) -> Result<()> {
        let mut record = attributes.get("Record").unwrap_or(Cursor(&[0, 0]));
        for _ in 0..record.short()? {
            self.text(Some(self.pool.text_at(record.short()?)?));
            self.ty(self.pool.text_at(record.short()?)?)?;
            self.common(&self.pool.nested_attributes(&mut record)?)?;
        }
        self.text(None);
        Ok(())
    }

    /// `token` is doubled, and odd for a method.
    fn member(&mut self, declaration: &Declaration<'a>, token: usize) -> Result<()> {
        self.text(Some(declaration.member.name));
        self.number(token);
        self.number(declaration.flags.bits().into());
        self.common(&declaration.attributes)
    }

    fn method(&mut self, Declaration { member, attributes, .. }: &Declaration<'a>) -> Result<()> {
        self.ty(descriptor::result(member.descriptor))?;
        self.number(descriptor::parameters(member.descriptor).count());
        descriptor::parameters(member.descriptor).try_for_each(|parameter| self.ty(parameter))?;
        self.classes(attributes.get("Exceptions").map_or(Ok(Vec::new()), |mut it| it.shorts())?)?;
        self.annotations(attributes.get("RuntimeVisibleParameterAnnotations"), Layout::ListByParameter)?;
        self.annotations(attributes.get("AnnotationDefault"), Layout::Value)?;
        let mut parameters = attributes.get("MethodParameters").unwrap_or(Cursor(&[0]));
        let count = parameters.byte()?;
        self.number(count.into());
        for _ in 0..count {
            self.text(self.pool.text_at(parameters.short()?).ok());
            self.number(parameters.short()?.into());
        }
        Ok(())
    }
}
