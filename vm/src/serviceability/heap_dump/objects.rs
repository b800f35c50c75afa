//! Instances and arrays.

use std::io;

use gc::Element;
use gc::raw::World;

use super::classes::Classes;
use super::hprof::{Item, NO_TRACE, Writer, type_code};
use super::ids::ObjectIds;
use crate::program::{Offset, Program, width_of};
use crate::runtime::Object;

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
    // SAFETY: the object has a field or element of this type at the offset, and the world is stopped.
    unsafe {
        match width {
            Element::Bytes1 => object.load::<i8>(offset),
            Element::Bytes2 => object.load::<u16>(offset),
            Element::Bytes4 | Element::Reference => object.load::<u32>(offset),
            Element::Bytes8 => object.load::<u64>(offset),
        }
    }
}
