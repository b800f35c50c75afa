//! Subtyping, in constant time.

use std::ops::Range;

use super::core_class::Portable;
use super::{Base, Builtin, ClassId, ClassKind, CoreClass, Module, Signature, Type};

/// The class tree, numbered so that each class's descendants directly follow it.
#[derive(Debug)]
pub struct Hierarchy {
    /// By class: its own position, then those of its descendants.
    subtrees: Vec<Range<u32>>,
    is_interface: Vec<bool>,
    core: Vec<ClassId>,
}

impl Hierarchy {
    /// Fails with a class that does not descend from `Object`. All ids in the module must be in range.
    pub(super) fn new(module: &Module, core: Vec<ClassId>) -> Result<Hierarchy, ClassId> {
        let object = core[CoreClass::Object as usize];
        let mut children = vec![Vec::new(); module.classes.len()];
        for class in module.class_ids().filter(|&class| class != object) {
            children[module.class(class).superclass.ok_or(class)?.index()].push(class);
        }
        let mut subtrees = vec![0..0; module.classes.len()];
        let mut next = 1;
        let mut path = vec![object];
        while let Some(&class) = path.last() {
            if let Some(child) = children[class.index()].pop() {
                subtrees[child.index()].start = next;
                next += 1;
                path.push(child);
            } else {
                subtrees[class.index()].end = next;
                path.pop();
            }
        }
        if let Some(unreached) = module.class_ids().find(|class| subtrees[class.index()].is_empty()) {
            return Err(unreached);
        }
        let is_interface = module.classes.iter().map(|class| class.kind == ClassKind::Interface).collect();
        Ok(Hierarchy { subtrees, is_interface, core })
    }

    pub fn core(&self, class: CoreClass) -> ClassId {
        self.core[class as usize]
    }

    pub fn is_interface(&self, class: ClassId) -> bool {
        self.is_interface[class.index()]
    }

    /// The positions of a class and its descendants. `Object` is at 0.
    pub fn subtree(&self, class: ClassId) -> Range<u32> {
        self.subtrees[class.index()].clone()
    }

    /// Whether `class` is `ancestor` or descends from it. Interfaces that it implements do not count.
    pub fn is_subclass(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.subtree(ancestor).contains(&self.subtree(class).start)
    }

    /// Whether a value of type `from` may be stored where `to` is declared.
    ///
    /// An interface accepts whatever `Object` does, so a declared interface type promises nothing:
    /// calls through it are checked when they run.
    pub fn is_assignable(&self, from: Type, to: Type) -> bool {
        let Base::Class(target) = to.base else {
            return if to.is_reference() { from == to } else { from.kind() == to.kind() };
        };
        let accepts_any = self.is_interface(target) || target == self.core(CoreClass::Object);
        match from.base {
            Base::Class(class) if from.dimensions == to.dimensions => {
                accepts_any || self.is_subclass(class, target)
            }
            _ => accepts_any && from.dimensions > to.dimensions,
        }
    }
}

impl Builtin {
    pub fn signature(self, hierarchy: &Hierarchy) -> Signature {
        let resolve = |ty: &Portable| ty.resolve(|class| hierarchy.core(class));
        let (parameters, result) = self.types();
        Signature {
            parameters: parameters.iter().map(resolve).collect(),
            result: result.first().map(resolve),
        }
    }
}
