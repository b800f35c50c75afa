//! What reflection can see and do.
//!
//! The class path is exposed whole, as far as the code shows signs of reflection at all. The JDK is too large
//! for that: a class of it is exposed once something names it, and then only in part.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bytecode::{ClassId, FieldId, MethodId};
use rustc_hash::FxHashSet;

use super::reach::Reach;
use crate::classfile::{Declaration, Flags, descriptor};
use crate::glue::{self, Description};
use crate::input::Owner;
use crate::platform::names;
use crate::table::ClassTable;

bitflags::bitflags! {
    /// The uses for which a class is exposed.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Uses: u32 {
        /// Making instances.
        const CREATE = 1;
        /// Listing what is public or protected, and using the part of that which the program is likely to.
        const LIST = 1 << 1;
        /// Using all that is public.
        const PUBLIC = 1 << 2;
        const SERIALIZE = 1 << 3;
        const EVERYTHING = 1 << 4;
    }
}

/// A description, and the uses that it was written for.
pub struct Described<'a> {
    pub uses: Uses,
    pub units: &'a [u16],
    fields: Vec<FieldId>,
    methods: Vec<MethodId>,
}

#[derive(Default)]
pub struct Exposure<'a> {
    pub classes: BTreeMap<ClassId, Uses>,
    pub described: BTreeMap<ClassId, Described<'a>>,
    /// The arrays of arrays that descriptions name.
    pub arrays: BTreeMap<i32, &'a str>,
    /// The words in the code's strings, any of which may name a method of the JDK.
    pub words: FxHashSet<String>,
    /// The interfaces that the program's own classes name in their declarations.
    pub declared_interfaces: BTreeSet<ClassId>,
    /// By list of interfaces: its proxy class, once one is needed.
    pub proxies: BTreeMap<Vec<ClassId>, Option<ClassId>>,
    /// The classes that have been exposed further since they were last described.
    undescribed: BTreeSet<ClassId>,
}

impl<'a> Exposure<'a> {
    /// A class that is not the platform's is exposed for everything or not at all.
    pub fn add(&mut self, reach: &mut Reach, class: ClassId, uses: Uses) {
        let table = &reach.table;
        if table.class(class).missing.is_some() {
            return;
        }
        let is_user = |class| table.class(class).owner != Owner::Platform;
        let uses = if is_user(class) { Uses::EVERYTHING } else { uses };
        if self.classes.get(&class).is_some_and(|known| known.contains(uses)) {
            return;
        }
        let inherited = if uses.contains(Uses::EVERYTHING) { Uses::LIST } else { uses - Uses::CREATE };
        for &id in table.class(class).supertypes.iter().filter(|&&id| table.class(id).missing.is_none()) {
            let added = if id == class {
                uses
            } else if is_user(id) {
                Uses::EVERYTHING
            } else {
                inherited
            };
            if !added.is_empty() && !self.classes.entry(id).or_default().contains(added) {
                self.classes.entry(id).or_default().insert(added);
                self.undescribed.insert(id);
            }
        }
        reach.keep_class(class, None);
    }

    /// Describes the exposed classes, and exposes those that the descriptions lead to.
    pub fn describe(&mut self, reach: &mut Reach<'a>) -> Result<()> {
        while let Some(class) = self.undescribed.pop_first() {
            let uses = self.classes[&class];
            let description =
                glue::describe(&mut reach.table, &mut reach.glue, class, |member| is_listed(uses, member));
            // A damaged class that only reflection could reach is no reason to refuse the program.
            let Description { units, classes, arrays, fields, methods } = description.unwrap_or_default();
            self.arrays.extend(arrays);
            let owner = reach.table.class(class).owner;
            for named in classes {
                reach.keep_class(named, None);
                let flags = reach.table.class(named).flags;
                if flags.contains(Flags::ANNOTATION) {
                    self.add(reach, named, Uses::LIST | Uses::PUBLIC);
                } else if owner != Owner::Platform
                    || flags.contains(Flags::ENUM)
                        && reach.table.class(class).flags.contains(Flags::ANNOTATION)
                {
                    self.add(reach, named, Uses::LIST);
                }
                self.declared_interfaces
                    .extend((owner == Owner::Program && flags.contains(Flags::INTERFACE)).then_some(named));
            }
            let units = reach.table.arena.alloc_slice_copy(&units);
            self.described.insert(class, Described { uses, units, fields, methods });
        }
        Ok(())
    }

    /// The methods and constructors that can be called.
    pub fn callable(&self, reach: &Reach) -> impl Iterator<Item = MethodId> {
        self.described.values().flat_map(move |described| {
            described
                .methods
                .iter()
                .copied()
                .filter(move |&method| self.is_callable(reach, described.uses, method))
        })
    }

    fn is_callable(&self, reach: &Reach, uses: Uses, id: MethodId) -> bool {
        let method = reach.table.method(id);
        let is_likely = || match method.name {
            "<init>" => {
                names::LIKELY_CONSTRUCTORS.contains(&method.descriptor)
                    && method.flags.contains(Flags::PUBLIC)
            }
            name => self.words.contains(name),
        };
        let is_linked = || reach.causes.contains_key(&id) || reach.selectors.contains_key(&id);
        uses.contains(Uses::EVERYTHING)
            || serves_creation_or_serialization(uses, method.name, method.descriptor)
            || method.flags.contains(Flags::PUBLIC) && (uses.contains(Uses::PUBLIC) || is_linked())
            || is_likely()
    }

    /// The fields that can be read and written.
    pub fn accessible(&self, reach: &Reach) -> impl Iterator<Item = FieldId> {
        self.described.values().flat_map(move |&Described { uses, ref fields, .. }| {
            fields.iter().copied().filter(move |&id| {
                let field = reach.table.field(id);
                let is_serial = names::SERIAL_FIELDS.contains(&field.name)
                    || !field.flags.intersects(Flags::STATIC | Flags::TRANSIENT);
                uses.contains(Uses::EVERYTHING)
                    || uses.contains(Uses::SERIALIZE) && is_serial
                    || !field.is_static() && reach.fields.contains(&id)
                    || field.flags.contains(Flags::PUBLIC)
                        && (uses.contains(Uses::PUBLIC) || field.flags.contains(Flags::ENUM))
                    || field.constant.is_some()
                    || field.name == names::LIKELY_FIELD
                    || self.words.contains(field.name)
            })
        })
    }

    /// The classes that can be instantiated.
    pub fn creatable(&self, reach: &Reach) -> Vec<ClassId> {
        let constructors = self.callable(reach).filter(|&method| reach.table.method(method).name == "<init>");
        let constructed: FxHashSet<ClassId> = constructors.map(|method| method.class).collect();
        let classes = self.classes.iter().filter(|&(class, uses)| {
            let is_serialized = uses.contains(Uses::SERIALIZE) && reach.instantiated.contains_key(class);
            is_concrete(&reach.table, *class) && (is_serialized || constructed.contains(class))
        });
        classes.map(|(&class, _)| class).collect()
    }
}

fn is_concrete(table: &ClassTable, class: ClassId) -> bool {
    !table.class(class).flags.intersects(Flags::ABSTRACT | Flags::INTERFACE)
        && table.class(class).name != names::CLASS
}

fn serves_creation_or_serialization(uses: Uses, name: &str, descriptor: &str) -> bool {
    let is_serial = names::SERIAL_METHODS.contains(&name)
        || name == "<init>" && descriptor::parameters(descriptor).next().is_none();
    uses.contains(Uses::CREATE) && names::CREATORS.contains(&name)
        || uses.contains(Uses::SERIALIZE) && is_serial
}

fn is_listed(uses: Uses, Declaration { member, flags, .. }: &Declaration) -> bool {
    match member.descriptor.starts_with('(') {
        _ if uses.contains(Uses::EVERYTHING) => true,
        true if uses.contains(Uses::LIST) && flags.intersects(Flags::PUBLIC | Flags::PROTECTED) => true,
        true if uses.contains(Uses::SERIALIZE) && member.name == "<init>" => true,
        true => serves_creation_or_serialization(uses, member.name, member.descriptor),
        false => uses.intersects(Uses::LIST | Uses::SERIALIZE),
    }
}
