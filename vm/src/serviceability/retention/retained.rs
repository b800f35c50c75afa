//! The second walk of the heap: what only one holder keeps alive.
//!
//! Each of a few holders spreads its own mark, and the roots spread `SHARED`. An object that gets two marks becomes
//! `SHARED`, so none is visited more than twice. A dominator tree would give the same for every object, but at
//! some 30 bytes for each.

use std::io;

use gc::Heap;
use gc::raw::Ref;
use rustc_hash::FxHashSet;

use super::graph::{Amount, Graph, Link, Visitor, Walk};
use super::marks::Marks;
use super::paths::StepId;
use super::survey::Survey;
use crate::runtime::Object;

const UNSEEN: u8 = 0;
const SHARED: u8 = Marks::MAX;
/// As many as there are other marks.
const MAX_HOLDERS: usize = SHARED as usize - 1;

pub(super) struct Retained<'g, 'w> {
    graph: &'g Graph<'w>,
    marks: Marks,
    /// The mark of each is one more than its position.
    holders: Vec<StepId>,
    /// The holders' own objects, which keep their marks whatever refers to them.
    heads: FxHashSet<Ref>,
    /// By mark.
    amounts: [Amount; SHARED as usize],
}

impl<'w> Visitor<'w> for Retained<'_, 'w> {
    type Note = u8;

    fn marks(&self) -> &Marks {
        &self.marks
    }

    #[inline]
    fn arrive(&mut self, from: u8, _: Link, object: Object<'w>) -> Option<u8> {
        let mark = match self.marks.get(object.reference()) {
            UNSEEN if from == SHARED => SHARED,
            UNSEEN => {
                self.amounts[usize::from(from)] += self.graph.amount(object);
                from
            }
            mark if mark == from || mark == SHARED || self.heads.contains(&object.reference()) => {
                return None;
            }
            mark => {
                self.amounts[usize::from(mark)] -= self.graph.amount(object);
                SHARED
            }
        };
        self.marks.set(object.reference(), mark);
        Some(mark)
    }
}

impl<'g, 'w> Retained<'g, 'w> {
    /// Measures the first few of `holders`.
    pub(super) fn measure(heap: &Heap, survey: &Survey<'g, 'w>, holders: &[StepId]) -> io::Result<Self> {
        let (graph, holders) = (survey.graph, &holders[..holders.len().min(MAX_HOLDERS)]);
        let (heads, amounts) = Default::default();
        let mut retained =
            Retained { graph, marks: Marks::new(heap)?, holders: holders.to_vec(), heads, amounts };
        // SAFETY: the survey has met each of these during this stop.
        let object = |head| unsafe { graph.object(head) }.expect("it is not null");
        let firsts = holders.iter().map(|&holder| (holder, survey.paths.get(holder).examples[0].reference()));
        let mut heads = Vec::new();
        for (step, head) in firsts.chain(survey.rooted.iter().copied()) {
            if let Some(mark) = retained.mark_of(step).filter(|_| retained.heads.insert(head)) {
                retained.arrive(mark, Link::Element, object(head));
                heads.push((head, mark));
            }
        }
        let mut walk = Walk::new(graph, retained);
        for &(root, object) in &survey.roots.held {
            // SAFETY: it was taken from a root during this stop.
            let object = unsafe { graph.object(object) };
            object.into_iter().for_each(|object| walk.start(SHARED, Link::Root(root), object));
            walk.finish();
        }
        for (head, mark) in heads {
            walk.scan(object(head), mark, 0);
            walk.finish();
        }
        Ok(walk.visitor)
    }

    fn mark_of(&self, holder: StepId) -> Option<u8> {
        self.holders.iter().position(|&it| it == holder).map(|position| position as u8 + 1)
    }

    /// `None` for a holder that was not measured.
    pub(super) fn by(&self, holder: StepId) -> Option<Amount> {
        self.mark_of(holder).map(|mark| self.amounts[usize::from(mark)])
    }

    /// Whether one of the measured holders alone keeps it alive.
    pub(super) fn has_one_holder(&mut self, object: Object) -> bool {
        !matches!(self.marks.get(object.reference()), UNSEEN | SHARED)
    }
}
