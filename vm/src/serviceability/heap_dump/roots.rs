//! Threads' stack traces, and why each root is one.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;

use gc::raw::{Ref, World};

use super::classes::Classes;
use super::hprof::{Item, NO_TRACE, Record, Writer};
use super::ids::ObjectIds;
use crate::program::Program;
use crate::runtime::State;
use bytecode::MethodId;

pub(super) fn write_traces(
    state: &State,
    _stopped: &World<'_>,
    classes: &Classes,
    writer: &mut Writer,
) -> io::Result<()> {
    let (program, translations) = (&state.program, state.code.translations());
    let mut frame_ids = HashMap::new();
    writer.record(Record::Trace, &[NO_TRACE, 0, 0])?;
    for (serial, record) in (1..).zip(state.threads.all()) {
        let mut trace = Vec::new();
        // SAFETY: the world is stopped, and nothing here collects.
        for location in unsafe { record.stopped_roots() }.locations(program, &translations) {
            let fresh = frame_ids.len() as u32 + 1;
            if let Entry::Vacant(entry) = frame_ids.entry(location) {
                write_frame(program, *entry.insert(fresh), location, classes, writer)?;
            }
            trace.push(frame_ids[&location]);
        }
        writer
            .record(Record::Trace, &[&[NO_TRACE + serial, serial, trace.len() as u32], &*trace].concat())?;
    }
    Ok(())
}

/// None is kept, since there can be millions and the memory may have run out. Static fields are left to their
/// classes, so that a path to a root names the field.
pub(super) fn write_roots(
    state: &State,
    _stopped: &World<'_>,
    ids: &ObjectIds,
    writer: &mut Writer,
) -> io::Result<()> {
    let (program, translations) = (&state.program, state.code.translations());
    let mut write = |item, object: Ref, details: &[u32]| match object.is_null() {
        true => Ok(()),
        false => writer.item(item).map(|body| _ = body.words(&[ids.of(object).0]).words(details)),
    };
    for (serial, record) in (1..).zip(state.threads.all()) {
        // SAFETY: the world is stopped, and nothing here collects.
        let roots = unsafe { record.stopped_roots() };
        roots.locks.iter().try_for_each(|lock| write(Item::MonitorRoot, lock.object, &[]))?;
        write(Item::ThreadRoot, roots.local, &[serial, NO_TRACE + serial])?;
        let mut depth = 0;
        for frame in roots.frames(&translations) {
            let methods = frame.site.source.chain(&frame.translation.scopes);
            depth += methods.filter(|&(method, _)| !program.module.method(method).hidden).count();
            // Inlined methods share their caller's frame, so their roots count as the caller's.
            let place = [serial, depth.saturating_sub(1) as u32];
            // Readers reach a frame through its thread's object. Without one, its roots go unexplained.
            let (item, details) = if roots.local.is_null() {
                (Item::OtherRoot, &[][..])
            } else {
                (Item::FrameRoot, &place[..])
            };
            for (slots, slot) in frame.references() {
                // SAFETY: the map says that these slots of the stopped frame hold references.
                write(item, unsafe { slots.get(slot) }, details)?;
            }
        }
        roots.loose().try_for_each(|object| write(Item::OtherRoot, object, &[]))?;
    }
    let mut own = Vec::new();
    state.visit_own_roots(&mut |object| own.push(*object));
    own.sort_unstable_by_key(|object| object.to_bits());
    own.dedup();
    own.into_iter().try_for_each(|object| write(Item::OtherRoot, object, &[]))
}

fn write_frame(
    program: &Program,
    id: u32,
    (method, line): (MethodId, u32),
    classes: &Classes,
    writer: &mut Writer,
) -> io::Result<()> {
    let module = &program.module;
    let declared = module.method(method);
    let parameters: String = declared.signature.parameters.iter().map(|&ty| module.descriptor(ty)).collect();
    let result = declared.signature.result.map_or_else(|| "V".into(), |ty| module.descriptor(ty));
    let name = writer.string(&declared.name)?;
    let signature = writer.string(&format!("({parameters}){result}"))?;
    let source = writer.string(&module.class(method.class).source)?;
    let class = classes.get(program.types.of_class(method.class)).id.0;
    writer.record(Record::Frame, &[id, name, signature, source, class, line])
}
