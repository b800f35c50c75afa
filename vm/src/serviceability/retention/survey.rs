//! The first walk of the heap: every reachable object gets a path, and every path a holder.
//!
//! A holder is a root, or a named field of an object that is the only one on its step. So it is one place, such
//! as the field that has a map, and never each of the map's entries.

use std::io;

use gc::Heap;
use gc::raw::Ref;
use rustc_hash::FxHashMap;

use super::graph::{Amount, Graph, Link, Visitor, Walk};
use super::marks::Marks;
use super::paths::{Paths, StepId};
use super::roots::{Root, Roots};
use crate::program::Author;
use crate::runtime::Object;

const WANTED: u8 = 1;
const REACHED: u8 = 2;

pub(super) struct Survey<'g, 'w> {
    pub graph: &'g Graph<'w>,
    pub roots: &'g Roots,
    pub paths: Paths<'w>,
    /// The steps of those objects that were asked about and are reachable.
    pub places: FxHashMap<Ref, StepId>,
    /// The objects that a root was the first to reach.
    pub rooted: Vec<(StepId, Ref)>,
    /// By step, the nearest holder on its path.
    holders: Vec<StepId>,
    /// By step, all that was reached through it, but for what other holders have.
    beneath: Vec<Amount>,
    /// By step, the part of those heap bytes that hangs from weak references that are about to be cleared, as the
    /// entries of a `WeakHashMap` do. Each reference counts for an equal part of its step.
    doomed: Vec<f64>,
}

struct Pathfinder<'g, 'w> {
    survey: Survey<'g, 'w>,
    marks: Marks,
    /// The step of each weak reference, and its referent.
    weak: Vec<(StepId, Ref)>,
}

impl<'w> Visitor<'w> for Pathfinder<'_, 'w> {
    type Note = StepId;

    fn marks(&self) -> &Marks {
        &self.marks
    }

    #[inline]
    fn arrive(&mut self, from: StepId, link: Link, object: Object<'w>) -> Option<StepId> {
        let mark = Some(self.marks.get(object.reference())).filter(|&mark| mark != REACHED)?;
        self.marks.set(object.reference(), REACHED);
        let Survey { graph, paths, places, rooted, .. } = &mut self.survey;
        let step = paths.add(graph.program, from, link, object, graph.amount(object));
        if mark == WANTED {
            places.insert(object.reference(), step);
        }
        if from == StepId::OUTSIDE {
            rooted.push((step, object.reference()));
        }
        if let Some(referent) = graph.weak_referent(object) {
            self.weak.push((step, referent.reference()));
        }
        Some(step)
    }
}

impl<'g, 'w> Survey<'g, 'w> {
    /// `roots` are of the stop that `graph` is of.
    pub(super) fn take(
        heap: &Heap,
        graph: &'g Graph<'w>,
        roots: &'g Roots,
        wanted: impl Iterator<Item = Ref>,
    ) -> io::Result<Self> {
        let mut marks = Marks::new(heap)?;
        wanted.for_each(|object| marks.set(object, WANTED));
        let (paths, places, rooted, holders, beneath, doomed) = Default::default();
        let survey = Survey { graph, roots, paths, places, rooted, holders, beneath, doomed };
        let mut walk = Walk::new(graph, Pathfinder { survey, marks, weak: Vec::new() });
        for (count, &(root, object)) in (1..).zip(&roots.held) {
            // SAFETY: it was taken from a root during this stop.
            let object = unsafe { graph.object(object) };
            object.into_iter().for_each(|object| walk.start(StepId::OUTSIDE, Link::Root(root), object));
            if count >= roots.lasting {
                walk.finish();
            }
        }
        let Pathfinder { mut survey, mut marks, weak } = walk.visitor;
        let mut cleared = vec![0; survey.paths.steps.len()];
        weak.iter()
            .for_each(|&(step, referent)| cleared[step.index()] += u64::from(marks.get(referent) != REACHED));
        survey.find_holders(&cleared);
        Ok(survey)
    }

    /// `cleared` says how many of each step's objects are weak references to garbage.
    fn find_holders(&mut self, cleared: &[u64]) {
        let paths = &self.paths;
        for (id, step) in paths.ids().zip(&paths.steps) {
            let is_holder = step.parent == StepId::OUTSIDE
                || (step.is_named(self.graph.program) && paths.get(step.parent).amount.objects == 1);
            self.holders.push(if is_holder { id } else { self.holders[step.parent.index()] });
        }
        self.beneath = paths.steps.iter().map(|step| step.amount).collect();
        self.doomed = vec![0.0; paths.steps.len()];
        for (at, step) in paths.steps.iter().enumerate().rev() {
            let (amount, part) = (self.beneath[at], cleared[at] as f64 / step.amount.objects as f64);
            self.doomed[at] += part * (amount.heap as f64 - self.doomed[at]);
            if self.holders[at].index() != at {
                self.beneath[step.parent.index()] += amount;
                self.doomed[step.parent.index()] += self.doomed[at];
            }
        }
    }

    pub(super) fn doomed(&self, step: StepId) -> u64 {
        self.doomed[step.index()] as u64
    }

    pub(super) fn holder_of(&self, step: StepId) -> StepId {
        self.holders[step.index()]
    }

    pub(super) fn beneath(&self, step: StepId) -> Amount {
        self.beneath[step.index()]
    }

    /// The largest first.
    pub(super) fn holders(&self) -> Vec<StepId> {
        let mut holders = Vec::from_iter(self.paths.ids().filter(|&id| self.holder_of(id) == id));
        holders.sort_by_key(|&id| std::cmp::Reverse(self.beneath(id).bytes()));
        holders
    }

    pub(super) fn root_of(&self, step: StepId) -> &'g Root {
        match self.paths.back_from(step).last().map(|first| self.paths.get(first).link) {
            Some(Link::Root(position)) => &self.roots.kinds[position as usize],
            _ => unreachable!("every path starts at a root"),
        }
    }

    /// Such as `static field Shop.carts`, `.table` or `[*]`.
    pub(super) fn describe_link(&self, id: StepId) -> String {
        let (program, step) = (self.graph.program, self.paths.get(id));
        match (step.link, step.field) {
            (Link::Root(_), _) => self.root_of(id).describe(program),
            (_, Some(field)) => format!(".{}", program.module.field(field).name),
            _ => "[*]".into(),
        }
    }

    pub(super) fn class_of(&self, step: StepId) -> String {
        let program = self.graph.program;
        program.module.type_name(program.types.get(self.paths.get(step).type_id()))
    }

    /// Such as `field Shop.carts`. It stays the same from one survey to the next.
    pub(super) fn name_of(&self, holder: StepId) -> String {
        match (self.paths.get(holder).field, self.root_of(holder)) {
            (Some(field), _) => {
                // A library's field means little to a user, so the nearest of their own that leads to it comes first.
                let program = self.graph.program;
                let own = self.paths.back_from(holder).find_map(|id| {
                    let (kind, field) = match (self.paths.get(id).field, self.root_of(id)) {
                        (None, &Root::Static(field)) if self.paths.get(id).parent == StepId::OUTSIDE => {
                            ("static field", field)
                        }
                        (field, _) => ("field", field?),
                    };
                    (program.author(field.class) == Author::User).then_some((kind, field))
                });
                let name = |field| program.module.field_name(field);
                match own.filter(|&(_, own)| own != field) {
                    Some((kind, own)) => format!("{kind} {}, through {}", name(own), name(field)),
                    None => format!("field {}", name(field)),
                }
            }
            (None, Root::Frame { .. } | Root::Vm) => {
                format!("{}, a {}", self.describe_link(holder), self.class_of(holder))
            }
            (None, _) => self.describe_link(holder),
        }
    }
}
