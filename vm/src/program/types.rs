//! Run-time type ids and subtype tests.
//!
//! Ids are dense: the classes in tree order, so that a class and its descendants form a range; the
//! primitives; then the arrays. An object's header holds its type id as the collector's shape.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Release;

use nmt::Tag;

use bytecode::{Base, ClassId, Hierarchy, Module, Type};

const TYPE_LIMIT: usize = 1 << 20;

/// The interfaces that every array implements, in a module that has them.
const ARRAY_INTERFACES: [&str; 2] = ["java.lang.Cloneable", "java.io.Serializable"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TypeId(pub u32);

impl TypeId {
    pub(crate) const OBJECT: TypeId = TypeId(0);

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub(crate) fn shape(self) -> gc::ShapeId {
        gc::ShapeId::from_index(self.index())
    }

    #[inline(always)]
    pub(crate) fn of_shape(shape: gc::ShapeId) -> TypeId {
        TypeId(shape.index() as u32)
    }
}

/// One bit for each type id.
pub(crate) struct TypeSet(Box<[u64]>);

impl TypeSet {
    pub(crate) fn contains(&self, id: TypeId) -> bool {
        self.0[id.index() / 64] >> (id.0 % 64) & 1 == 1
    }

    fn insert(&mut self, id: TypeId) {
        self.0[id.index() / 64] |= 1 << (id.0 % 64);
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = TypeId> {
        self.0.iter().zip((0..).step_by(64)).flat_map(|(&word, first)| {
            let remaining = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            remaining.take_while(|&word| word != 0).map(move |word| TypeId(first + word.trailing_zeros()))
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.0
    }
}

/// What running code asks of a type most.
#[derive(Clone, Copy)]
struct Kin {
    /// Just past its subtypes, or 0 unless they are consecutive.
    end: u32,
    element: Option<TypeId>,
    array: Option<TypeId>,
}

pub(crate) struct Types {
    by_id: Vec<Type>,
    /// By id.
    kin: Vec<Kin>,
    /// By class.
    subtrees: Vec<Range<u32>>,
    /// By class: for an interface, the classes and interfaces that name it; `None` for other classes.
    implementers: Vec<Option<Vec<ClassId>>>,
    array_interfaces: Vec<ClassId>,
    /// By [`Base::index`], the ids of its arrays from one dimension up.
    arrays: Vec<Range<u32>>,
    /// By id, filled on first use.
    subtypes: Vec<OnceLock<TypeSet>>,
    storable: Box<[AtomicPtr<u64>]>,
}

impl Types {
    /// `deepest` gives, by [`Base::index`], the most dimensions that an array can have.
    pub(super) fn new(module: &Module, hierarchy: &Hierarchy, deepest: Vec<u8>) -> Result<Types, String> {
        let subtrees: Vec<_> = module.class_ids().map(|class| hierarchy.subtree(class)).collect();
        let mut by_id = vec![Type::INT; subtrees.len()];
        let mut implementers: Vec<_> =
            module.class_ids().map(|id| hierarchy.is_interface(id).then(Vec::new)).collect();
        for class in module.class_ids() {
            by_id[subtrees[class.index()].start as usize] = Type::class(class);
            for interface in &module.class(class).interfaces {
                implementers[interface.index()].get_or_insert_default().push(class);
            }
        }
        by_id.extend(Base::PRIMITIVES.map(|(base, _)| Type::of(base)));

        let count = by_id.len() + deepest.iter().map(|&dimensions| usize::from(dimensions)).sum::<usize>();
        if count > TYPE_LIMIT {
            return Err(format!(
                "the program needs {count} class and array types; the limit is {TYPE_LIMIT}"
            ));
        }
        by_id.reserve_exact(count - by_id.len());
        let bases = (0..).map_while(Base::from_index);
        let arrays = bases.zip(deepest).map(|(base, deepest)| {
            let first = by_id.len() as u32;
            by_id.extend((1..=deepest).map(|dimensions| Type { base, dimensions }));
            first..by_id.len() as u32
        });
        let mut types = Types {
            kin: Vec::new(),
            arrays: arrays.collect(),
            subtypes: (0..count).map(|_| OnceLock::new()).collect(),
            storable: (0..count).map(|_| AtomicPtr::default()).collect(),
            // A class of such a name has fields, which an array must never pass for having.
            array_interfaces: ARRAY_INTERFACES
                .iter()
                .filter_map(|name| module.find_class(name).filter(|&class| hierarchy.is_interface(class)))
                .collect(),
            by_id,
            subtrees,
            implementers,
        };
        types.kin = types.ids().map(|id| types.find_kin(id)).collect();
        Ok(types)
    }

    fn find_kin(&self, id: TypeId) -> Kin {
        let ty = self.get(id);
        let end = match ty.as_class() {
            Some(class) if id != TypeId::OBJECT && self.implementers[class.index()].is_none() => {
                self.subtrees[class.index()].end
            }
            _ => 0,
        };
        Kin {
            end,
            element: ty.element().map(|it| self.id(it)),
            array: ty.array().and_then(|it| self.find(it)),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.by_id.len()
    }

    pub(crate) fn class_count(&self) -> usize {
        self.subtrees.len()
    }

    pub(crate) fn array_count(&self) -> usize {
        self.count() - self.class_count() - Base::PRIMITIVES.len()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.count() as u32).map(TypeId)
    }

    pub(crate) fn get(&self, id: TypeId) -> Type {
        self.by_id[id.index()]
    }

    pub(crate) fn of_class(&self, class: ClassId) -> TypeId {
        TypeId(self.subtrees[class.index()].start)
    }

    pub(crate) fn find(&self, ty: Type) -> Option<TypeId> {
        match (ty.base, ty.dimensions) {
            (Base::Class(class), 0) => Some(self.of_class(class)),
            (primitive, 0) => Some(TypeId((self.class_count() + primitive.index()) as u32)),
            (base, dimensions) => {
                self.arrays[base.index()].clone().nth(usize::from(dimensions) - 1).map(TypeId)
            }
        }
    }

    /// The id of a type that an instruction mentions or allocates, or of any one-dimensional array.
    pub(crate) fn id(&self, ty: Type) -> TypeId {
        self.find(ty).expect("every type that code mentions has an id")
    }

    #[inline]
    pub(crate) fn element(&self, array: TypeId) -> Option<TypeId> {
        self.kin[array.index()].element
    }

    #[inline]
    pub(crate) fn array_of(&self, element: TypeId) -> Option<TypeId> {
        self.kin[element.index()].array
    }

    /// The subtypes of `id`, if they are consecutive. They are for every class but `Object`.
    #[inline]
    pub(crate) fn subtype_range(&self, id: TypeId) -> Option<Range<u32>> {
        Some(id.0..self.kin[id.index()].end).filter(|range| range.end != 0)
    }

    #[inline]
    pub(crate) fn is_subtype(&self, id: TypeId, of: TypeId) -> bool {
        id == of
            || self
                .subtype_range(of)
                .map_or_else(|| self.subtypes(of).contains(id), |range| range.contains(&id.0))
    }

    pub(crate) fn subtypes(&self, of: TypeId) -> &TypeSet {
        self.subtypes[of.index()].get_or_init(|| Tag::CLASS.scope(|| self.collect_subtypes(of)))
    }

    /// By array type, the words of the set of types that it can hold; null until [`Self::can_store`] is asked.
    pub(crate) fn storable(&self) -> &[AtomicPtr<u64>] {
        &self.storable
    }

    pub(crate) fn can_store(&self, array: TypeId, value: TypeId) -> bool {
        self.element(array).is_some_and(|element| {
            let accepted = self.subtypes(element);
            self.storable[array.index()].store(accepted.words().as_ptr().cast_mut(), Release);
            accepted.contains(value)
        })
    }

    fn collect_subtypes(&self, of: TypeId) -> TypeSet {
        let mut set = TypeSet(vec![0; self.count().div_ceil(64)].into());
        let arrays = self.ids().skip(self.class_count() + Base::PRIMITIVES.len());
        if let Some(target) = self.element(of) {
            self.subtypes(target).ids().filter_map(|id| self.array_of(id)).for_each(|id| set.insert(id));
        } else if let Some(class) = self.get(of).as_class() {
            let mut pending = vec![class];
            while let Some(class) = pending.pop() {
                if !set.contains(self.of_class(class)) {
                    self.subtrees[class.index()].clone().for_each(|id| set.insert(TypeId(id)));
                    pending.extend(self.implementers[class.index()].iter().flatten());
                }
            }
            if of == TypeId::OBJECT || self.array_interfaces.contains(&class) {
                arrays.for_each(|id| set.insert(id));
            }
        }
        set.insert(of);
        set
    }
}
