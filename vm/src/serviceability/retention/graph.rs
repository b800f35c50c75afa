//! The stopped heap as a graph of strong and soft references, and a walk of it in little memory.

use std::collections::VecDeque;
use std::ops::{Add, AddAssign, SubAssign};

use gc::compiled::prefetch;
use gc::raw::{HeapBase, Ref, World};
use gc::{Element, Shape};

use super::marks::Marks;
use crate::program::{Offset, Program};
use crate::runtime::{Object, Stored, Word};

/// A walk is breadth first, which finds short paths, until this many objects are waiting.
const QUEUE_LIMIT: usize = 1 << 16;
/// From then on it goes this deep before it lets another one wait.
const MAX_DEPTH: u32 = 64;

/// A reference is followed this many later than it is found, by when its object is in the processor's cache.
const LOOKAHEAD: usize = 16;

/// How one object, or a root, refers to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Link {
    /// With its position in the list of roots.
    Root(u32),
    Field(u32),
    Element,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub(super) struct Amount {
    pub objects: u64,
    pub heap: u64,
    /// The bytes of the buffers among the objects.
    pub native: u64,
}

impl Amount {
    pub(super) fn bytes(self) -> u64 {
        self.heap + self.native
    }
}

impl Add for Amount {
    type Output = Amount;

    fn add(self, other: Amount) -> Amount {
        let Amount { objects, heap, native } = self;
        Amount { objects: objects + other.objects, heap: heap + other.heap, native: native + other.native }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        *self = *self + other;
    }
}

impl SubAssign for Amount {
    fn sub_assign(&mut self, other: Amount) {
        self.objects -= other.objects;
        self.heap -= other.heap;
        self.native -= other.native;
    }
}

/// It borrows the stopped world, so no object moves while it or an [`Object`] from it lives.
pub(super) struct Graph<'w> {
    pub program: &'w Program,
    base: HeapBase,
    shapes: Vec<Shape>,
}

impl<'w> Graph<'w> {
    pub(super) fn new(program: &'w Program, world: &'w World<'_>) -> Graph<'w> {
        let mut shapes = program.layout.shapes(&program.module, &program.types);
        // What a soft reference has stays until the heap is full, so it makes a process grow as any object does.
        for shape in &mut shapes {
            if let Shape::Instance { references, weak, .. } = shape
                && let Some(soft) = weak.take_if(|field| field.soft)
            {
                *references = references.iter().copied().chain([soft.offset]).collect();
            }
        }
        Graph { program, base: world.base(), shapes }
    }

    /// # Safety
    /// `reference` is null, or was taken from a root or an object during this stop.
    #[inline]
    pub(super) unsafe fn object(&self, reference: Ref) -> Option<Object<'w>> {
        // SAFETY: such a reference is current, and a collection would need the world mutably.
        unsafe { Object::new(self.program, self.base, reference) }
    }

    #[inline]
    pub(super) fn amount(&self, object: Object) -> Amount {
        let (heap, native) = match self.shapes[object.type_id().index()] {
            Shape::Array(element) => (element.array_size(object.length().unwrap_or(0) as u32), 0),
            Shape::Instance { size, .. } => (size, object.buffer().map_or(0, |buffer| buffer.len())),
        };
        Amount { objects: 1, heap: heap.0 as u64, native: native as u64 }
    }

    #[inline]
    pub(super) fn weak_referent(&self, object: Object<'w>) -> Option<Object<'w>> {
        let Shape::Instance { weak: Some(weak), .. } = &self.shapes[object.type_id().index()] else {
            return None;
        };
        // SAFETY: the object's shape has a reference there.
        unsafe { object.object_at(Offset(weak.offset)) }
    }

    #[inline]
    fn is_leaf(&self, object: Object) -> bool {
        match &self.shapes[object.type_id().index()] {
            Shape::Array(element) => *element != Element::Reference,
            Shape::Instance { references, .. } => references.is_empty(),
        }
    }

    #[inline]
    fn for_each_referent(&self, object: Object<'w>, mut visit: impl FnMut(Link, Object<'w>)) {
        match &self.shapes[object.type_id().index()] {
            Shape::Instance { references, .. } => {
                for &offset in references {
                    // SAFETY: the object's shape has a reference there.
                    let referent = unsafe { object.object_at(Offset(offset)) };
                    referent.into_iter().for_each(|referent| visit(Link::Field(offset), referent));
                }
            }
            Shape::Array(Element::Reference) => {
                for index in 0..object.length().unwrap_or(0) {
                    let offset = Element::Reference.elements_offset() + index * size_of::<Ref>();
                    // SAFETY: the element is within the array, and what a current object refers to is current.
                    let referent =
                        unsafe { self.object(Ref::from_slot(u32::load(object.address().add(offset)))) };
                    referent.into_iter().for_each(|referent| visit(Link::Element, referent));
                }
            }
            Shape::Array(_) => {}
        }
    }
}

pub(super) trait Visitor<'w> {
    /// What an object passes on to those that it refers to.
    type Note: Copy;

    fn marks(&self) -> &Marks;

    /// Gives a note if the walk should go on from `object`.
    fn arrive(&mut self, from: Self::Note, link: Link, object: Object<'w>) -> Option<Self::Note>;
}

pub(super) struct Walk<'g, 'w, V: Visitor<'w>> {
    graph: &'g Graph<'w>,
    found: VecDeque<(V::Note, Link, Object<'w>)>,
    waiting: VecDeque<(Ref, V::Note)>,
    pub visitor: V,
}

impl<'g, 'w, V: Visitor<'w>> Walk<'g, 'w, V> {
    pub(super) fn new(graph: &'g Graph<'w>, visitor: V) -> Self {
        Walk { graph, found: VecDeque::new(), waiting: VecDeque::new(), visitor }
    }

    /// Adds an object to those that [`Walk::finish`] walks from.
    pub(super) fn start(&mut self, from: V::Note, link: Link, object: Object<'w>) {
        self.find(from, link, object, MAX_DEPTH);
    }

    pub(super) fn finish(&mut self) {
        loop {
            if let Some((object, note)) = self.waiting.pop_front() {
                self.waiting.get(LOOKAHEAD).inspect(|&&(later, _)| prefetch(self.graph.base.address(later)));
                // SAFETY: it was an object when it began to wait.
                unsafe { self.graph.object(object) }
                    .into_iter()
                    .for_each(|object| self.scan(object, note, 0));
            } else if !self.follow_oldest(0) {
                return;
            }
        }
    }

    pub(super) fn scan(&mut self, object: Object<'w>, note: V::Note, depth: u32) {
        let graph = self.graph;
        graph.for_each_referent(object, |link, referent| self.find(note, link, referent, depth));
    }

    #[inline]
    fn find(&mut self, from: V::Note, link: Link, object: Object<'w>, depth: u32) {
        prefetch(object.address());
        self.visitor.marks().prefetch(object.reference());
        self.found.push_back((from, link, object));
        if self.found.len() > LOOKAHEAD {
            self.follow_oldest(depth);
        }
    }

    /// Gives whether there was one.
    fn follow_oldest(&mut self, depth: u32) -> bool {
        let Some((from, link, object)) = self.found.pop_front() else { return false };
        match self.visitor.arrive(from, link, object).filter(|_| !self.graph.is_leaf(object)) {
            Some(note) if self.waiting.len() < QUEUE_LIMIT || depth == MAX_DEPTH => {
                self.waiting.push_back((object.reference(), note));
            }
            Some(note) => self.scan(object, note, depth + 1),
            None => {}
        }
        true
    }
}
