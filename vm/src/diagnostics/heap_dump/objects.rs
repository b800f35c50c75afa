//! Instances and arrays.

use std::io;

use gc::raw::{HeapBase, Ref, World};
use gc::{Element, Heap};

use super::classes::Classes;
use super::hprof::{Id, Item, NO_TRACE, Writer, type_code};
use crate::interpreter::Word;
use crate::object::Object;
use crate::program::{Offset, Program, width_of};
use bytecode::Type;

const WORD: usize = 8;

/// Numbers the words in use, space after space, which leaves ids free for the classes in any heap.
pub(super) struct ObjectIds {
    base: HeapBase,
    /// The address and first id of each space that holds objects, from the lowest up.
    spaces: Vec<(usize, u32)>,
}

impl ObjectIds {
    pub(super) fn new(heap: &Heap, Id(mut next): Id) -> io::Result<ObjectIds> {
        let usage = heap.usage();
        let mut occupied = vec![usage.old, usage.eden, usage.from, usage.to];
        occupied.retain(|space| space.used.0 != 0);
        occupied.sort_by_key(|space| space.address);
        let mut spaces = Vec::new();
        for space in occupied {
            spaces.push((space.address, next));
            // The old space has a word before its first object.
            let end = u32::try_from(next as usize + space.used.0 / WORD + 1);
            next = end.map_err(|_| io::Error::other("the heap is too full for 4-byte ids"))?;
        }
        Ok(ObjectIds { base: heap.base(), spaces })
    }

    #[inline]
    pub(super) fn of(&self, object: Ref) -> Id {
        let address = self.base.address(object).addr();
        let space = self.spaces.iter().rfind(|space| space.0 <= address).filter(|_| !object.is_null());
        space.map(|&(start, first)| Id(first + ((address - start) / WORD) as u32)).unwrap_or_default()
    }

    /// What the dump holds for a field or element with these bits.
    #[inline]
    pub(super) fn value(&self, ty: Type, bits: u64) -> u64 {
        if ty.is_reference() { self.of(Ref::from_slot(bits)).0.into() } else { bits }
    }
}

pub(super) fn write_all(
    program: &Program,
    world: &mut World<'_>,
    classes: &Classes,
    ids: &ObjectIds,
    writer: &mut Writer,
) -> io::Result<()> {
    let (base, mut outcome) = (world.base(), Ok(()));
    world.for_each_object(|reference, _, _| {
        // SAFETY: the walk gives current references, and cannot collect.
        if let (Ok(()), Some(object)) = (&outcome, unsafe { Object::new(program, base, reference) }) {
            outcome = write(program, object, classes, ids, writer);
        }
    });
    outcome
}

fn write(
    program: &Program,
    object: Object,
    classes: &Classes,
    ids: &ObjectIds,
    writer: &mut Writer,
) -> io::Result<()> {
    let (id, class) = (ids.of(object.reference()).0, classes.get(object.type_id()));
    let Some((element, length)) = program.types.get(object.type_id()).element().zip(object.length()) else {
        let body = writer.item(Item::Instance)?.words(&[id, NO_TRACE, class.id.0, class.field_bytes]);
        for column in &class.columns {
            let width = width_of(column.ty);
            // SAFETY: the column is one of this object's fields.
            let bits = column.offset.map_or(0, |offset| unsafe { load(object, offset, width) });
            body.value(ids.value(column.ty, bits), width.size().0);
        }
        return Ok(());
    };

    let size = width_of(element).size().0;
    let length = length.min(Writer::most_elements(size));
    if let Some(data) = object.data() {
        writer
            .item(Item::PrimitiveArray)?
            .words(&[id, NO_TRACE, length as u32])
            .value(type_code(element).into(), 1);
        return writer.elements(length, size, |body, range| {
            let start = body.0.len();
            body.0.resize(start + range.len() * size, 0);
            data.part(range.start * size..range.end * size).read(&mut body.0[start..]);
            if cfg!(target_endian = "little") && size > 1 {
                body.0[start..].chunks_exact_mut(size).for_each(<[u8]>::reverse);
            }
        });
    }
    writer.item(Item::ObjectArray)?.words(&[id, NO_TRACE, length as u32, class.id.0]);
    writer.elements(length, size, |body, range| {
        for index in range {
            let offset = Offset((Element::Reference.elements_offset() + index * size) as u32);
            // SAFETY: the index is in bounds, and low enough for its offset to have 32 bits.
            body.value(ids.value(element, unsafe { object.load::<u32>(offset) }), size);
        }
    })
}

/// # Safety
/// The object has a field of this width there.
unsafe fn load(object: Object, offset: Offset, width: Element) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match width {
            Element::Bytes1 => object.load::<i8>(offset),
            Element::Bytes2 => object.load::<u16>(offset),
            Element::Bytes4 | Element::Reference => object.load::<u32>(offset),
            Element::Bytes8 => object.load::<u64>(offset),
        }
    }
}
