//! Which method a virtual call reaches, by Java's rules.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Program, TypeId};
use crate::bytecode::{ClassId, ClassKind, CoreClass, MethodId, MethodKind, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SelectionError {
    NotImplemented,
    Abstract,
    ConflictingDefaults,
}

/// The virtual methods, grouped into families of one name and signature.
pub(crate) struct Selection {
    /// Each in ascending order of class.
    families: Vec<SmallVec<[MethodId; 4]>>,
    family_of: FxHashMap<MethodId, u32>,
}

impl Selection {
    pub(super) fn new(module: &Module) -> Selection {
        let mut selection = Selection { families: Vec::new(), family_of: FxHashMap::default() };
        let mut known = FxHashMap::default();
        for (id, method) in module.methods().filter(|(_, method)| method.kind == MethodKind::Virtual) {
            let family = *known.entry((&method.name, &method.signature)).or_insert_with(|| {
                selection.families.push(SmallVec::new());
                selection.families.len() - 1
            });
            selection.families[family].push(id);
            selection.family_of.insert(id, family as u32);
        }
        selection
    }

    fn family(&self, method: MethodId) -> &[MethodId] {
        &self.families[self.family_of[&method] as usize]
    }
}

impl Program {
    /// The method with code that a call of `declared` reaches on a receiver of this type.
    pub(crate) fn select(&self, receiver: TypeId, declared: MethodId) -> Result<MethodId, SelectionError> {
        let is_subtype = |id, class| self.types.is_subtype(id, self.types.of_class(class));
        if !is_subtype(receiver, declared.class) {
            return Err(SelectionError::NotImplemented);
        }
        let family = self.selection.family(declared);
        let has_code = |method: &MethodId| self.module.method(*method).code.is_some();
        let class = self.types.get(receiver).as_class().unwrap_or(self.hierarchy.core(CoreClass::Object));
        let mut ancestors = self.module.ancestors(class);
        if let Some(at) = ancestors.find_map(|class| family.binary_search_by_key(&class, |id| id.class).ok())
        {
            return Some(family[at]).filter(has_code).ok_or(SelectionError::Abstract);
        }

        let inherited: Vec<_> = family.iter().copied().filter(|id| is_subtype(receiver, id.class)).collect();
        let overrides =
            |a: &MethodId, b: &MethodId| a != b && is_subtype(self.types.of_class(a.class), b.class);
        let most_specific = inherited.iter().filter(|id| !inherited.iter().any(|other| overrides(other, id)));
        let mut defaults = most_specific.copied().filter(has_code);
        match (defaults.next(), defaults.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(SelectionError::Abstract),
            (Some(_), Some(_)) => Err(SelectionError::ConflictingDefaults),
        }
    }

    /// The one method that a call of `declared` can reach on any instance of `bound`, if there is
    /// only one. No class is loaded later, so the answer stays true.
    pub(crate) fn sole_target(&self, declared: MethodId, bound: ClassId) -> Option<MethodId> {
        if let [only] = *self.selection.family(declared) {
            return self.module.method(only).code.is_some().then_some(only);
        }
        let bound = self.types.of_class(bound);
        // All arrays select alike, so the last type stands for them.
        let candidates = self.types.subtype_range(bound).unwrap_or(0..self.types.class_count() as u32);
        let candidates = candidates.chain([self.types.count() as u32 - 1]).map(TypeId);
        let mut targets = candidates
            .filter(|&id| self.types.is_subtype(id, bound) && self.can_have_instances(id))
            .map(|id| self.select(id, declared));
        let first = targets.next()?.ok()?;
        targets.all(|target| target == Ok(first)).then_some(first)
    }

    /// The VM allocates core classes even if the module calls them abstract.
    fn can_have_instances(&self, id: TypeId) -> bool {
        self.types.get(id).as_class().is_none_or(|class| match self.module.class(class).kind {
            ClassKind::Concrete => true,
            ClassKind::Abstract => CoreClass::ALL.iter().any(|&core| self.hierarchy.core(core) == class),
            ClassKind::Interface => false,
        })
    }
}
