//! The paths by which objects were first reached, as a tree of steps.
//!
//! All objects of one class that are reached through the same fields share a step, so a map of a million entries
//! takes a handful. A link that repeats, as in a list or a tree, leads back to the step that it made first.

use std::iter;

use bytecode::FieldId;
use rustc_hash::FxHashMap;

use super::graph::{Amount, Link};
use crate::program::{Author, Offset, Program, Storage, TypeId};
use crate::runtime::Object;

/// Past this many, objects count towards the step that refers to them.
const MAX_STEPS: usize = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct StepId(u32);

impl StepId {
    /// What the steps from roots have for a parent.
    pub(super) const OUTSIDE: StepId = StepId(u32::MAX);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) struct Step<'w> {
    /// Always an earlier step.
    pub parent: StepId,
    pub link: Link,
    pub field: Option<FieldId>,
    /// The first and the latest of its objects.
    pub examples: [Object<'w>; 2],
    pub amount: Amount,
}

impl Step<'_> {
    pub(super) fn type_id(&self) -> TypeId {
        self.examples[0].type_id()
    }

    /// Whether it is through a field that the user can find in their own code, or in a library's.
    pub(super) fn is_named(&self, program: &Program) -> bool {
        self.field.is_some_and(|field| program.author(field.class) != Author::Platform)
    }
}

#[derive(Default)]
pub(super) struct Paths<'w> {
    pub steps: Vec<Step<'w>>,
    next: FxHashMap<(StepId, Link, TypeId), StepId>,
}

impl<'w> Paths<'w> {
    pub(super) fn get(&self, id: StepId) -> &Step<'w> {
        &self.steps[id.index()]
    }

    pub(super) fn ids(&self) -> impl DoubleEndedIterator<Item = StepId> + use<> {
        (0..self.steps.len() as u32).map(StepId)
    }

    /// From this step back to its root.
    pub(super) fn back_from(&self, id: StepId) -> impl Iterator<Item = StepId> {
        let inside = |id| Some(id).filter(|&id| id != StepId::OUTSIDE);
        iter::successors(inside(id), move |&id| inside(self.get(id).parent))
    }

    /// Counts an object that has been reached for the first time.
    #[inline]
    pub(super) fn add(
        &mut self,
        program: &Program,
        from: StepId,
        link: Link,
        object: Object<'w>,
        amount: Amount,
    ) -> StepId {
        let known = self.next.get(&(from, link, object.type_id())).copied();
        let id = known.unwrap_or_else(|| self.find_or_make(program, from, link, object));
        let step = &mut self.steps[id.index()];
        step.amount += amount;
        step.examples[1] = object;
        id
    }

    #[cold]
    fn find_or_make(&mut self, program: &Program, parent: StepId, link: Link, object: Object<'w>) -> StepId {
        if parent != StepId::OUTSIDE && self.next.len() >= MAX_STEPS {
            return parent;
        }
        let field = match link {
            Link::Field(offset) => field_at(program, self.get(parent).type_id(), Offset(offset)),
            _ => None,
        };
        let step = Step { parent, link, field, examples: [object; 2], amount: Amount::default() };
        let id = self.repeated(program, &step).unwrap_or_else(|| {
            self.steps.push(step);
            StepId(self.steps.len() as u32 - 1)
        });
        self.next.insert((parent, link, object.type_id()), id);
        id
    }

    /// The earlier step that a new one would only repeat. Collections repeat only within one named field: a map
    /// that a service has is not the map that the service is in.
    fn repeated(&self, program: &Program, new: &Step) -> Option<StepId> {
        let is_named = new.is_named(program);
        for id in self.back_from(new.parent) {
            let step = self.get(id);
            let is_alike = id == new.parent || (step.link, step.field) == (new.link, new.field);
            if is_alike && step.type_id() == new.type_id() {
                return Some(id);
            } else if !is_named && step.is_named(program) {
                break;
            }
        }
        None
    }
}

fn field_at(program: &Program, holder: TypeId, offset: Offset) -> Option<FieldId> {
    let Program { module, types, layout, .. } = program;
    let fields = module.ancestors(types.get(holder).as_class()?).flat_map(|class| module.fields_of(class));
    fields.map(|(id, _)| id).find(|&id| matches!(layout.storage(id), Storage::Instance(at) if at == offset))
}
