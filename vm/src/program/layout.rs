//! Where fields live: at offsets in an object, or in numbered static slots.

use std::ops::Range;
use std::sync::OnceLock;

use gc::raw::FIELDS_OFFSET;
use gc::{Bytes, Element, Shape, WeakField};

use super::Types;
use bytecode::{Base, ClassId, CoreClass, FieldId, Hierarchy, Module, Strength, Type};

/// Of the sizes of one instance of every class, added up. Shapes take memory in proportion to it.
const TOTAL_SIZE_LIMIT: usize = 64 << 20;

/// Bytes from the start of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Offset(pub u32);

// A buffer's native state comes before its declared fields, where no instruction can name it.
pub(crate) const BUFFER_START: Offset = Offset(FIELDS_OFFSET as u32);
/// What the guest knows as its address.
pub(crate) const BUFFER_ADDRESS: Offset = Offset(BUFFER_START.0 + 8);
pub(crate) const BUFFER_SIZE: Offset = Offset(BUFFER_ADDRESS.0 + 8);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Storage {
    Instance(Offset),
    Static(usize),
}

/// The offsets of the fields that the VM itself uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CoreFields {
    pub string_value: Offset,
    pub string_coder: Offset,
    pub message: Offset,
    pub cause: Offset,
    pub backtrace: Offset,
    /// Where a `NullPointerException` keeps the instruction that threw it, if it does.
    pub null_site: Option<Offset>,
}

pub(crate) struct Layout {
    /// By class, then by field.
    storage: Vec<Box<[Storage]>>,
    /// By class, the first byte after its last field. A subclass goes on from there.
    ends: Vec<u32>,
    /// By class, the offsets of its instances' references, once they have been asked for.
    pub(super) references: Box<[OnceLock<Box<[Offset]>>]>,
    /// By static slot, whether it holds a reference.
    pub static_is_reference: Vec<bool>,
    pub core: CoreFields,
    /// By type id, what an array holds.
    pub elements: Box<[Option<Element>]>,
    /// The ids of `String` and any subclasses.
    pub strings: Range<u32>,
}

/// How a value of this type is stored in a field or an array.
pub(crate) fn width_of(ty: Type) -> Element {
    match ty.base {
        _ if ty.is_reference() => Element::Reference,
        Base::Boolean | Base::Byte => Element::Bytes1,
        Base::Char | Base::Short => Element::Bytes2,
        Base::Long | Base::Double => Element::Bytes8,
        _ => Element::Bytes4,
    }
}

impl Layout {
    pub(super) fn new(module: &Module, hierarchy: &Hierarchy, types: &Types) -> Result<Layout, String> {
        let mut storage: Vec<Box<[Storage]>> = vec![Box::default(); module.classes.len()];
        let mut ends = vec![0; module.classes.len()];
        let mut static_is_reference = Vec::new();
        // Type ids put a superclass before its subclasses.
        for id in types.ids().map_while(|id| types.get(id).as_class()) {
            let class = module.class(id);
            let mut end =
                class.superclass.map_or(FIELDS_OFFSET as u32, |superclass| ends[superclass.index()]);
            if id == hierarchy.core(CoreClass::Buffer) {
                end = BUFFER_SIZE.0 + 8;
            }
            let mut places = vec![Storage::Static(0); class.fields.len()];
            let mut by_size: [Vec<usize>; 4] = Default::default();
            for (index, field) in class.fields.iter().enumerate().rev() {
                if field.is_static {
                    places[index] = Storage::Static(static_is_reference.len());
                    static_is_reference.push(field.ty.is_reference());
                } else {
                    by_size[width_of(field.ty).size().0.ilog2() as usize].push(index);
                }
            }
            // The widest field that is aligned here comes next, so that narrow ones fill the gaps.
            while by_size.iter().any(|fields| !fields.is_empty()) {
                let mut aligned = (0..=end.trailing_zeros().min(3)).rev();
                match aligned.find_map(|log| Some((by_size[log as usize].pop()?, 1 << log))) {
                    Some((index, size)) => {
                        places[index] = Storage::Instance(Offset(end));
                        end += size;
                    }
                    None => end += 1,
                }
            }
            storage[id.index()] = places.into();
            ends[id.index()] = end;
        }
        if ends.iter().map(|&end| end as usize).sum::<usize>() > TOTAL_SIZE_LIMIT {
            return Err(format!(
                "one instance of each class would take more than the limit of {TOTAL_SIZE_LIMIT} bytes"
            ));
        }

        let core_field = |core, name: &str| {
            let class = hierarchy.core(core);
            let index = module.class(class).fields.iter().position(|field| &*field.name == name);
            match index.map(|index| storage[class.index()][index]) {
                Some(Storage::Instance(offset)) => offset,
                _ => unreachable!("the verifier requires the instance field {name}"),
            }
        };
        let mut null_fields = module.class(hierarchy.core(CoreClass::NullPointerException)).fields.iter();
        let has_site = null_fields.any(|it| &*it.name == "site" && it.ty == Type::LONG && !it.is_static);
        let core = CoreFields {
            null_site: has_site.then(|| core_field(CoreClass::NullPointerException, "site")),
            string_value: core_field(CoreClass::String, "value"),
            string_coder: core_field(CoreClass::String, "coder"),
            message: core_field(CoreClass::Throwable, "detailMessage"),
            cause: core_field(CoreClass::Throwable, "cause"),
            backtrace: core_field(CoreClass::Throwable, "backtrace"),
        };
        let elements = types.ids().map(|id| types.get(id).element().map(width_of)).collect();
        let strings = hierarchy.subtree(hierarchy.core(CoreClass::String));
        let references = module.classes.iter().map(|_| OnceLock::new()).collect();
        Ok(Layout { storage, ends, references, static_is_reference, core, elements, strings })
    }

    pub(crate) fn storage(&self, field: FieldId) -> Storage {
        self.storage[field.class.index()][usize::from(field.index)]
    }

    pub(crate) fn offset(&self, field: FieldId) -> Offset {
        match self.storage(field) {
            Storage::Instance(offset) => offset,
            Storage::Static(_) => unreachable!("the verifier tells static fields from others"),
        }
    }

    pub(crate) fn static_index(&self, field: FieldId) -> usize {
        match self.storage(field) {
            Storage::Static(index) => index,
            Storage::Instance(_) => unreachable!("the verifier tells static fields from others"),
        }
    }

    pub(crate) fn instance_size(&self, class: ClassId) -> Bytes {
        Bytes((self.ends[class.index()] as usize).next_multiple_of(8))
    }

    /// What the collector needs to know, by type id.
    pub(crate) fn shapes(&self, module: &Module, types: &Types) -> Vec<Shape> {
        let mut shapes: Vec<Shape> = Vec::with_capacity(types.count());
        for ty in types.ids().map(|id| types.get(id)) {
            let shape = match (ty.element(), ty.as_class()) {
                (Some(element), _) => Shape::Array(width_of(element)),
                (None, Some(class)) => {
                    let inherited =
                        module.class(class).superclass.map(|id| &shapes[types.of_class(id).index()]);
                    self.class_shape(module, class, inherited)
                }
                // A primitive has an id but never an instance.
                (None, None) => shapes[0].clone(),
            };
            shapes.push(shape);
        }
        shapes
    }

    fn class_shape(&self, module: &Module, class: ClassId, inherited: Option<&Shape>) -> Shape {
        let (mut references, mut weak) = match inherited {
            Some(Shape::Instance { references, weak, .. }) => (references.to_vec(), *weak),
            _ => (Vec::new(), None),
        };
        for (id, field) in module.fields_of(class).filter(|(_, field)| field.ty.is_reference()) {
            match (self.storage(id), field.strength) {
                (Storage::Static(_), _) => {}
                (Storage::Instance(Offset(offset)), Strength::Strong) => references.push(offset),
                (Storage::Instance(Offset(offset)), strength) => {
                    weak = Some(WeakField { offset, soft: strength == Strength::Soft });
                }
            }
        }
        Shape::Instance { size: self.instance_size(class), references: references.into(), weak }
    }
}
