//! Finding the member that a reference means, and the method that a call selects (JVMS 5.4.3 to 5.4.6).

use bytecode::{ClassId, FieldId, MethodId};

use super::{ClassTable, Outcome, Stop};
use crate::classfile::{Member, descriptor};

impl<'a> ClassTable<'a> {
    pub fn declared_method(&self, class: ClassId, name: &'a str, descriptor: &'a str) -> Option<MethodId> {
        self.class(class).selectors.get(&(name, descriptor)).map(|&index| MethodId { class, index })
    }

    pub fn declared_field(&self, class: ClassId, name: &str) -> Option<FieldId> {
        let index = self.class(class).fields.iter().position(|field| field.name == name)?;
        Some(FieldId { class, index: index as u16 })
    }

    pub fn resolve_field(&mut self, member: Member<'a>) -> Outcome<FieldId> {
        let class = self.require(member.class)?;
        let declared = |class: ClassId| {
            let mut fields = self.class(class).fields.iter();
            let index = fields
                .position(|field| (field.name, field.descriptor) == (member.name, member.descriptor))?;
            Some(FieldId { class, index: index as u16 })
        };
        // Supertypes are loaded first, so in falling order of id a declaration comes before those that it hides.
        let found = self.class(class).supertypes.iter().rev().find_map(|&class| declared(class));
        found.ok_or_else(|| {
            Stop::Missing(format!("field {}.{}", descriptor::dotted(member.class), member.name))
        })
    }

    pub fn resolve_method(&mut self, member: Member<'a>) -> Outcome<MethodId> {
        let class = self.require(member.class)?;
        let Member { name, descriptor, .. } = member;
        self.lookup_method(class, name, descriptor).ok_or_else(|| {
            Stop::Missing(format!("method {}", descriptor::spell_method(member.class, name, descriptor)))
        })
    }

    pub fn lookup_method(&self, class: ClassId, name: &'a str, descriptor: &'a str) -> Option<MethodId> {
        if name == "<init>" {
            return self.declared_method(class, name, descriptor);
        }
        let inherited = self.ancestors(class).find_map(|class| self.declared_method(class, name, descriptor));
        inherited.or_else(|| self.interface_method(class, name, descriptor))
    }

    /// Among the most specific declarations in a class's interfaces, a default method if there is one.
    fn interface_method(&self, class: ClassId, name: &'a str, descriptor: &'a str) -> Option<MethodId> {
        self.most_specific(class, name, descriptor)
            .into_iter()
            .min_by_key(|&id| self.method(id).code.is_none())
    }

    fn most_specific(&self, class: ClassId, name: &'a str, descriptor: &'a str) -> Vec<MethodId> {
        let interfaces = self.class(class).supertypes.iter().filter(|&&id| self.class(id).is_interface());
        let declared = interfaces.filter_map(|&id| self.declared_method(id, name, descriptor));
        let candidates: Vec<MethodId> = declared.filter(|&id| self.method(id).is_virtual()).collect();
        let is_overridden = |id: MethodId| {
            candidates.iter().any(|&other| other != id && self.is_subclass(other.class, id.class))
        };
        candidates.iter().copied().filter(|&id| !is_overridden(id)).collect()
    }

    /// The default methods that `selected` is in conflict with in a class, so that calling it is an error.
    pub fn rivals(&self, class: ClassId, selected: MethodId) -> Vec<MethodId> {
        if !self.class(selected.class).is_interface() {
            return Vec::new();
        }
        let Member { name, descriptor, .. } = self.method_member(selected);
        let mut rivals = self.most_specific(class, name, descriptor);
        rivals.retain(|&id| id != selected && self.method(id).code.is_some());
        rivals
    }

    /// The method that runs when `called` is called on an instance of exactly `class`.
    pub fn select(&self, class: ClassId, called: MethodId) -> Option<MethodId> {
        let Member { name, descriptor, .. } = self.method_member(called);
        let mut declared =
            self.ancestors(class).filter_map(|class| self.declared_method(class, name, descriptor));
        declared
            .find(|&id| self.overrides(id, called))
            .or_else(|| self.interface_method(class, name, descriptor))
    }

    /// For two methods of one name and descriptor. A package-private method is overridden only from its
    /// package, or by way of a public or protected method of that package.
    pub fn overrides(&self, method: MethodId, inherited: MethodId) -> bool {
        if !self.method(method).is_virtual() {
            return false;
        }
        let is_neighbour =
            |class: ClassId| self.class(class).package() == self.class(inherited.class).package();
        let Member { name, descriptor, .. } = self.method_member(inherited);
        let widens = |class: ClassId| {
            let declared = self.declared_method(class, name, descriptor).map(|id| self.method(id));
            is_neighbour(class)
                && declared.is_some_and(|method| method.is_virtual() && !method.is_package_private())
        };
        !self.method(inherited).is_package_private()
            || is_neighbour(method.class)
            || self.ancestors(method.class).take_while(|&class| class != inherited.class).any(widens)
    }
}
