//! Every class that linking has looked at, loaded on demand and numbered in that order.
//!
//! The ids are the VM's types, but number whole classes. `emit` renumbers what turns out to be needed.

mod bodies;
mod patches;
mod resolve;
mod types;

use std::ops::Deref;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use bumpalo::Bump;
use bytecode::{ClassId, FieldId, MethodId, Type, limits};
use patches::Patches;
use rustc_hash::FxHashMap;

use crate::classfile::{Definition, Field, Flags, Member, Method, Renames, descriptor};
use crate::input::{ClassPath, Jdk, Kernel, Owner};
use crate::platform::{self, names};

/// Why an operation cannot be lowered.
pub enum Stop {
    /// It needs the class or member described. Only code that would run it is affected.
    Missing(String),
    Invalid(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Stop {
        Stop::Invalid(error)
    }
}

pub type Outcome<T = ()> = Result<T, Stop>;

/// For what the kernel cannot do without.
pub fn required<T>(outcome: Outcome<T>) -> Result<T> {
    outcome.map_err(|stop| match stop {
        Stop::Missing(what) => anyhow!("the kernel needs the {what}"),
        Stop::Invalid(error) => error,
    })
}

pub struct Class<'a> {
    definition: Definition<'a>,
    pub owner: Owner,
    pub parent: Option<ClassId>,
    pub implements: Vec<ClassId>,
    /// The class itself and all that it extends and implements.
    pub supertypes: Vec<ClassId>,
    /// Set for a class that is not there. It is then an empty interface, so that signatures can name it.
    pub missing: Option<String>,
    selectors: FxHashMap<(&'a str, &'a str), u16>,
}

impl<'a> Deref for Class<'a> {
    type Target = Definition<'a>;

    fn deref(&self) -> &Definition<'a> {
        &self.definition
    }
}

pub struct ClassTable<'a> {
    pub arena: &'a Bump,
    pub jdk: &'a Jdk,
    kernel: &'a Kernel,
    pub class_path: ClassPath,
    patches: Patches<'a>,
    /// Keeps the user's classes apart from the kernel's, if any share a name.
    namesakes: Option<Rc<Renames<'a>>>,
    classes: Vec<Class<'a>>,
    ids: FxHashMap<&'a str, ClassId>,
    /// The classes whose supertypes are being loaded.
    loading: Vec<&'a str>,
}

impl<'a> ClassTable<'a> {
    /// The first class to be loaded.
    pub const OBJECT: ClassId = ClassId(0);

    pub fn new(
        arena: &'a Bump,
        jdk: &'a Jdk,
        kernel: &'a Kernel,
        mut class_path: ClassPath,
    ) -> Result<ClassTable<'a>> {
        let mut namesakes = Renames::default();
        for (name, _) in kernel.classes().filter(|(name, _)| name.starts_with(names::KERNEL_PACKAGE)) {
            if class_path.find(name)?.is_some() {
                namesakes.classes.insert(name, arena.alloc_str(&format!("{name}{}", descriptor::NAMESAKE)));
            }
        }
        let mut table = ClassTable {
            arena,
            jdk,
            kernel,
            class_path,
            patches: Patches::read(arena, kernel)?,
            namesakes: (!namesakes.classes.is_empty()).then(|| Rc::new(namesakes)),
            classes: Vec::new(),
            ids: FxHashMap::default(),
            loading: Vec::new(),
        };
        let object = table.load(descriptor::OBJECT_CLASS)?;
        ensure!(object == ClassTable::OBJECT, "java.lang.Object has a supertype");
        Ok(table)
    }

    pub fn text(&self, text: impl AsRef<str>) -> &'a str {
        self.arena.alloc_str(text.as_ref())
    }

    pub fn class(&self, id: ClassId) -> &Class<'a> {
        &self.classes[id.index()]
    }

    pub fn field(&self, id: FieldId) -> &Field<'a> {
        &self.class(id.class).fields[usize::from(id.index)]
    }

    pub fn method(&self, id: MethodId) -> &Method<'a> {
        &self.class(id.class).methods[usize::from(id.index)]
    }

    pub fn field_member(&self, id: FieldId) -> Member<'a> {
        Member::new(self.class(id.class).name, self.field(id).name, self.field(id).descriptor)
    }

    pub fn method_member(&self, id: MethodId) -> Member<'a> {
        Member::new(self.class(id.class).name, self.method(id).name, self.method(id).descriptor)
    }

    pub fn method_name(&self, id: MethodId) -> String {
        let Member { class, name, descriptor } = self.method_member(id);
        descriptor::spell_method(class, name, descriptor)
    }

    pub fn ancestors(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.class(class).parent)
    }

    /// The interfaces that a class names, less those that are missing.
    pub fn present_interfaces(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        self.class(class).implements.iter().copied().filter(|&id| self.class(id).missing.is_none())
    }

    /// What the user's class of this name goes by, where the kernel has one too.
    pub fn namesake(&self, name: &str) -> Option<&'a str> {
        self.namesakes.as_ref()?.classes.get(name).copied()
    }

    /// A name for a generated class, like the given one.
    pub fn unused_name(&self, mut name: &'a str) -> &'a str {
        while self.ids.contains_key(name) {
            name = self.text(format!("{name}$"));
        }
        name
    }

    /// Gives an id even to a class that is missing.
    pub fn load(&mut self, name: &'a str) -> Result<ClassId> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        match self.find(name)? {
            Some((definition, owner)) => self.define(definition, owner),
            None if let Some(area) = platform::exclusion(name) => {
                self.define_missing(name, &format!(" ({}{area})", platform::LEFT_OUT))
            }
            None => self.define_missing(name, ""),
        }
    }

    pub fn require(&mut self, name: &'a str) -> Outcome<ClassId> {
        let id = self.load(name)?;
        self.require_type(Type::class(id)).map(|()| id)
    }

    fn find(&mut self, name: &'a str) -> Result<Option<(Definition<'a>, Owner)>> {
        let file_name = name.trim_end_matches(descriptor::NAMESAKE);
        let parse = |bytes, renames, place: &dyn Fn() -> String| {
            let definition = Definition::parse(self.arena, bytes, renames);
            let definition = definition.with_context(|| format!("{} is not a valid class file", place()))?;
            anyhow::Ok((definition.name == file_name).then_some(Definition { name, ..definition }))
        };
        let platform = if let Some(bytes) = self.kernel.class(name).filter(|_| !self.patches.is_patch(name)) {
            parse(bytes, Some(self.patches.renames()), &|| format!("the kernel's {name}.class"))?
        } else if platform::exclusion(name).is_some() {
            return Ok(None);
        } else if let Some(bytes) = self.jdk.class(name) {
            parse(self.arena.alloc_slice_copy(&bytes), None, &|| format!("the JDK's {name}.class"))?
        } else {
            let Some(found) = self.class_path.find(file_name)? else { return Ok(None) };
            let definition =
                parse(self.arena.alloc_slice_copy(&found.bytes), self.namesakes.clone(), &|| {
                    found.place.clone()
                })?;
            return Ok(definition.map(|definition| {
                (Definition { location: self.text(&found.location), ..definition }, found.owner)
            }));
        };
        platform.map(|definition| Ok((self.patches.apply(definition)?, Owner::Platform))).transpose()
    }

    /// Whether there is a file for a class, which this does not load.
    pub fn has_class(&self, name: &str) -> bool {
        self.ids.contains_key(name)
            || self.jdk.has(&format!("{name}.class"))
            || self.class_path.has_class(name.trim_end_matches(descriptor::NAMESAKE))
    }

    pub fn loaded(&self, name: &str) -> Option<ClassId> {
        self.ids.get(name).copied()
    }

    /// A file that is no class, from the JDK or the class path.
    pub fn resource(&mut self, path: &str) -> Result<Option<Vec<u8>>> {
        if path == names::NUMBER_DATA {
            return Kernel::number_data(self.jdk).map(Some);
        }
        self.jdk.resource(path).map_or_else(|| self.class_path.resource(path), |bytes| Ok(Some(bytes)))
    }

    fn define_missing(&mut self, name: &'a str, remark: &str) -> Result<ClassId> {
        let id = self.define(Definition::empty(name, Flags::INTERFACE | Flags::ABSTRACT), Owner::Platform)?;
        self.classes[id.index()].missing = Some(format!("class {}{remark}", descriptor::dotted(name)));
        Ok(id)
    }

    pub fn define(&mut self, definition: Definition<'a>, owner: Owner) -> Result<ClassId> {
        let name = definition.name;
        ensure!(!self.loading.contains(&name), "{} is its own supertype", descriptor::dotted(name));
        ensure!(
            self.loading.len() <= limits::SUPERTYPES,
            "{} has more than {} levels of supertypes",
            descriptor::dotted(self.loading[0]),
            limits::SUPERTYPES
        );
        self.loading.push(name);
        let direct = definition.superclass.iter().chain(&definition.interfaces);
        let loaded: Result<Vec<_>> = direct.map(|name| self.load(name)).collect();
        self.loading.pop();
        let mut implements = loaded?;
        let parent = definition.superclass.map(|_| implements.remove(0));
        if let Some(missing) = parent.and_then(|parent| self.class(parent).missing.as_ref()) {
            return self.define_missing(name, &format!(" (a subtype of the missing {missing})"));
        }

        ensure!(
            self.classes.len() < limits::CLASSES,
            "the program needs more than {} classes",
            limits::CLASSES
        );
        let id = ClassId(self.classes.len() as u16);
        let inherited = parent.iter().chain(&implements).flat_map(|&direct| &self.class(direct).supertypes);
        let mut supertypes: Vec<ClassId> = inherited.copied().chain([id]).collect();
        supertypes.sort_unstable();
        supertypes.dedup();
        let selectors =
            definition.methods.iter().map(|method| (method.name, method.descriptor)).zip(0..).collect();
        self.classes.push(Class {
            definition,
            owner,
            parent,
            implements,
            supertypes,
            missing: None,
            selectors,
        });
        self.ids.insert(name, id);
        self.complete_initializer(id)?;
        Ok(id)
    }

    /// Adds a method, or replaces the one of that name and descriptor.
    pub fn set_method(&mut self, class: ClassId, method: Method<'a>) -> Result<MethodId> {
        let Class { definition, selectors, .. } = &mut self.classes[class.index()];
        let next = definition.methods.len();
        ensure!(next < limits::MEMBERS, "{} needs more than {} methods", definition.name, limits::MEMBERS);
        let index = *selectors.entry((method.name, method.descriptor)).or_insert(next as u16);
        match definition.methods.get_mut(usize::from(index)) {
            Some(earlier) => *earlier = method,
            None => definition.methods.push(method),
        }
        Ok(MethodId { class, index })
    }
}
