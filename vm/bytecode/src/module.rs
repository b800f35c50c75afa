//! A whole program: classes with their fields and methods.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::core_class::Portable;
use super::{Base, ClassId, CoreClass, FieldId, Instruction, Label, MethodId, Reg, Signature, Type};

/// Class names are dotted, as Java prints them: `java.util.Map$Entry`.
pub type Name = Arc<str>;

/// The static method, without parameters or result, that runs before its class is first used.
pub const INITIALIZER: &str = "<clinit>";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub classes: Vec<Class>,
    /// A static method without a result that takes nothing, or the arguments as a `String[]`.
    pub entry: MethodId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClassKind {
    #[default]
    Concrete,
    Abstract,
    Interface,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    pub name: Name,
    pub kind: ClassKind,
    /// `None` for `java.lang.Object` alone, which is also the superclass of every interface.
    pub superclass: Option<ClassId>,
    pub interfaces: Vec<ClassId>,
    /// The file that stack traces name; empty if unknown.
    pub source: Name,
    /// Not the user's own code: an allocation site names the nearest caller that is.
    pub library: bool,
    /// A program reads it back with the built-in `type_attributes`. The VM knows only [`Class::PLATFORM`].
    pub attributes: u32,
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
}

impl Class {
    /// Among the attributes of a library class, says that it is the platform's: a site names it last.
    pub const PLATFORM: u32 = 0x40;
}

/// Whether a reference field keeps its referent alive. An object has at most one that does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strength {
    #[default]
    Strong,
    /// Cleared rather than running out of memory.
    Soft,
    Weak,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub is_static: bool,
    pub volatile: bool,
    pub strength: Strength,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MethodKind {
    #[default]
    Static,
    /// Overrides the inherited virtual method of the same name and signature.
    Virtual,
    /// Has a receiver but takes no part in overriding: a constructor or a private method.
    Direct,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Method {
    pub name: Name,
    pub kind: MethodKind,
    pub signature: Signature,
    /// Left out of stack traces, as the glue that a front end generates should be.
    pub hidden: bool,
    /// `None` for an abstract method, which must be virtual.
    pub code: Option<Body>,
}

/// A method's [`Code`], out of line. An empty one takes no memory, which matters for the stand-ins of a loaded program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body(Option<Box<Code>>);

impl From<Code> for Body {
    fn from(code: Code) -> Body {
        Body(Some(Box::new(code)))
    }
}

impl Deref for Body {
    type Target = Code;

    fn deref(&self) -> &Code {
        static EMPTY: Code =
            Code { locals: Vec::new(), instructions: Vec::new(), lines: Vec::new(), handlers: Vec::new() };
        self.0.as_deref().unwrap_or(&EMPTY)
    }
}

impl DerefMut for Body {
    fn deref_mut(&mut self) -> &mut Code {
        self.0.get_or_insert_default()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// The types of the registers that follow the receiver and the parameters.
    pub locals: Vec<Type>,
    pub instructions: Vec<Instruction>,
    /// The source line of each instruction; 0 if unknown.
    pub lines: Vec<u32>,
    /// The first that matches is taken.
    pub handlers: Vec<Handler>,
}

/// An exception of `class` thrown in `start..end` is stored in `dst`, and control goes to `target`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handler {
    pub start: Label,
    pub end: Label,
    pub target: Label,
    pub class: ClassId,
    pub dst: Reg,
}

impl Code {
    /// The sum of [`Instruction::weight`].
    pub fn weight(&self) -> usize {
        self.instructions.iter().map(Instruction::weight).sum()
    }
}

impl Handler {
    pub fn covers(&self, index: usize) -> bool {
        (self.start.index()..self.end.index()).contains(&index)
    }
}

impl Module {
    pub fn class(&self, id: ClassId) -> &Class {
        &self.classes[id.index()]
    }

    pub fn field(&self, id: FieldId) -> &Field {
        &self.class(id.class).fields[usize::from(id.index)]
    }

    pub fn method(&self, id: MethodId) -> &Method {
        &self.class(id.class).methods[usize::from(id.index)]
    }

    pub fn class_ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..=u16::MAX).take(self.classes.len()).map(ClassId)
    }

    pub fn fields_of(&self, class: ClassId) -> impl Iterator<Item = (FieldId, &Field)> {
        (0..=u16::MAX).map(move |index| FieldId { class, index }).zip(&self.class(class).fields)
    }

    pub fn methods_of(&self, class: ClassId) -> impl Iterator<Item = (MethodId, &Method)> {
        (0..=u16::MAX).map(move |index| MethodId { class, index }).zip(&self.class(class).methods)
    }

    pub fn methods(&self) -> impl Iterator<Item = (MethodId, &Method)> {
        self.class_ids().flat_map(|class| self.methods_of(class))
    }

    /// The methods that have code, with that.
    pub fn bodies(&self) -> impl Iterator<Item = (MethodId, &Code)> {
        self.methods().filter_map(|(id, method)| Some((id, method.code.as_deref()?)))
    }

    pub fn find_class(&self, name: &str) -> Option<ClassId> {
        self.class_ids().find(|&id| &*self.class(id).name == name)
    }

    /// The class, its superclass and so on. Endless if the module has not been verified and has a cycle.
    pub fn ancestors(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.class(class).superclass)
    }

    /// The types of a call's arguments: the receiver, if any, then the parameters.
    pub fn argument_types(&self, id: MethodId) -> impl Iterator<Item = Type> {
        let method = self.method(id);
        let receiver = (method.kind != MethodKind::Static).then_some(Type::class(id.class));
        receiver.into_iter().chain(method.signature.parameters.iter().copied())
    }

    /// The types of all of a method's registers, in order.
    pub fn register_types(&self, id: MethodId) -> impl Iterator<Item = Type> {
        let locals = self.method(id).code.iter().flat_map(|code| code.locals.iter().copied());
        self.argument_types(id).chain(locals)
    }

    /// A type as Java source spells it: `int[]`, `java.lang.String`.
    pub fn type_name(&self, ty: Type) -> String {
        let base = match ty.base {
            Base::Class(class) => &self.class(class).name,
            primitive => Base::PRIMITIVES[primitive.index()].1,
        };
        format!("{base}{}", "[]".repeat(ty.dimensions.into()))
    }

    /// A type as class files spell it: `[I`, `Ljava/lang/String;`.
    pub fn descriptor(&self, ty: Type) -> String {
        let brackets = "[".repeat(ty.dimensions.into());
        match ty.base {
            Base::Class(class) => format!("{brackets}L{};", self.class(class).name.replace('.', "/")),
            primitive => format!("{brackets}{}", char::from(b"ZBCSIJFD"[primitive.index()])),
        }
    }

    pub fn method_name(&self, id: MethodId) -> String {
        format!("{}.{}", self.class(id.class).name, self.method(id).name)
    }

    pub fn field_name(&self, id: FieldId) -> String {
        format!("{}.{}", self.class(id.class).name, self.field(id).name)
    }
}

impl Module {
    /// The id of a core class, which is appended with all that it needs if the module lacks it.
    pub fn declare_core(&mut self, core: CoreClass) -> ClassId {
        if let Some(declared) = self.find_class(core.name()) {
            return declared;
        }
        let superclass = core.superclass().map(|superclass| self.declare_core(superclass));
        let id = ClassId(self.classes.len() as u16);
        self.classes.push(Class { name: core.name().into(), superclass, library: true, ..Class::default() });
        for &(name, ty) in core.fields() {
            let class = match ty {
                Portable::Core(class, _) => self.declare_core(class),
                Portable::Primitive(..) => id,
            };
            let field = Field { name: name.into(), ty: ty.resolve(|_| class), ..Field::default() };
            self.classes[id.index()].fields.push(field);
        }
        if core == CoreClass::Runnable {
            let class = &mut self.classes[id.index()];
            class.kind = ClassKind::Interface;
            class.methods.push(Method {
                name: CoreClass::RUN.into(),
                kind: MethodKind::Virtual,
                ..Method::default()
            });
        }
        id
    }
}
