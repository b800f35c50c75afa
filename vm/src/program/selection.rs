//! Which method a virtual call reaches, by Java's rules.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Program, TypeId};
use bytecode::{ClassId, ClassKind, CoreClass, MethodId, MethodKind, Module};

/// A call with more possible receivers stays virtual, so that translating it takes bounded time.
const RECEIVER_LIMIT: usize = 128;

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
        let virtuals = || module.methods().filter(|(_, method)| method.kind == MethodKind::Virtual);
        let count = virtuals().count();
        let family_of = FxHashMap::with_capacity_and_hasher(count, FxBuildHasher);
        let mut selection = Selection { families: Vec::new(), family_of };
        let mut known = FxHashMap::with_capacity_and_hasher(count / 2, FxBuildHasher);
        for (id, method) in virtuals() {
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
        if !self.types.is_subtype(receiver, self.types.of_class(declared.class)) {
            return Err(SelectionError::NotImplemented);
        }
        let family = self.selection.family(declared);
        let member_in = |class| family.binary_search_by_key(&class, |id| id.class).ok().map(|at| family[at]);
        let has_code = |method: &MethodId| self.module.method(*method).code.is_some();
        let class = self.types.get(receiver).as_class().unwrap_or(self.hierarchy.core(CoreClass::Object));
        if let Some(nearest) = self.module.ancestors(class).find_map(member_in) {
            return Some(nearest).filter(has_code).ok_or(SelectionError::Abstract);
        }

        let mut interfaces = self.interfaces_above(self.module.ancestors(class));
        // An array implements it without naming it.
        interfaces.insert(declared.class);
        let inherited: Vec<_> = interfaces.into_iter().filter_map(member_in).collect();
        let overridden = self.interfaces_above(inherited.iter().map(|id| id.class));
        let mut defaults = inherited.into_iter().filter(|id| !overridden.contains(&id.class) && has_code(id));
        match (defaults.next(), defaults.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(SelectionError::Abstract),
            (Some(_), Some(_)) => Err(SelectionError::ConflictingDefaults),
        }
    }

    /// The interfaces that these classes name, with all that those extend.
    fn interfaces_above(&self, classes: impl Iterator<Item = ClassId>) -> FxHashSet<ClassId> {
        let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(classes));
        while let Some(class) = pending.pop() {
            pending.extend(self.module.class(class).interfaces.iter().filter(|&&it| found.insert(it)));
        }
        found
    }

    /// The one method that a call of `declared` can reach on any instance of `bound`, if there is
    /// only one. No class is loaded later, so the answer stays true.
    pub(crate) fn sole_target(&self, declared: MethodId, bound: ClassId) -> Option<MethodId> {
        if let [only] = *self.selection.family(declared) {
            return self.module.method(only).code.is_some().then_some(only);
        }
        let bound = self.types.of_class(bound);
        let candidates: SmallVec<[TypeId; 16]> = match self.types.subtype_range(bound) {
            Some(range) if range.len() <= RECEIVER_LIMIT => range.map(TypeId).collect(),
            None if self.types.subtypes(bound).len() <= RECEIVER_LIMIT => {
                self.types.subtypes(bound).ids().collect()
            }
            _ => return None,
        };
        let receivers = candidates.into_iter().filter(|&id| self.can_have_instances(id));
        let mut targets = receivers.map(|id| self.select(id, declared));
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
