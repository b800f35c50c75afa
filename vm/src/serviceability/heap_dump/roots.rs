//! Threads' stack traces, and why each root is one.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io;

use gc::raw::{Ref, World};

use super::classes::Classes;
use super::hprof::{Item, NO_TRACE, Record, Writer};
use super::ids::ObjectIds;
use crate::program::Program;
use crate::runtime::State;
use bytecode::MethodId;

/// The roots that threads hold, each with the words that follow its id.
pub(super) struct Stacks(Vec<(Item, Ref, Vec<u32>)>);

impl Stacks {
    /// Writes the stack traces. The roots have to wait until the classes are written.
    pub(super) fn write(
        state: &State,
        _stopped: &World<'_>,
        classes: &Classes,
        writer: &mut Writer,
    ) -> io::Result<Stacks> {
        let (program, translations) = (&state.program, state.code.translations());
        let (mut frame_ids, mut held) = (HashMap::new(), Vec::new());
        writer.record(Record::Trace, &[NO_TRACE, 0, 0])?;
        for (serial, record) in (1..).zip(state.threads.all()) {
            // SAFETY: the world is stopped, and nothing here collects.
            let roots = unsafe { record.stopped_roots() };
            let mut trace = Vec::new();
            for location in roots.locations(program, &translations) {
                let fresh = frame_ids.len() as u32 + 1;
                if let Entry::Vacant(entry) = frame_ids.entry(location) {
                    write_frame(program, *entry.insert(fresh), location, classes, writer)?;
                }
                trace.push(frame_ids[&location]);
            }
            writer.record(
                Record::Trace,
                &[&[NO_TRACE + serial, serial, trace.len() as u32], &*trace].concat(),
            )?;

            held.extend(roots.locks.iter().map(|lock| (Item::MonitorRoot, lock.object, Vec::new())));
            // Readers reach a frame through its thread's object. Without one, its roots go unexplained.
            if roots.local.is_null() {
                continue;
            }
            held.push((Item::ThreadRoot, roots.local, vec![serial, NO_TRACE + serial]));
            let mut depth = 0;
            for frame in roots.frames(&translations) {
                let methods = frame.site.source.chain(&frame.translation.scopes);
                depth += methods.filter(|&(method, _)| !program.module.method(method).hidden).count();
                // Inlined methods share their caller's frame, so their roots count as the caller's.
                let number = depth.saturating_sub(1) as u32;
                for (slots, slot) in frame.references() {
                    // SAFETY: the map says that this slot of the stopped frame holds a reference.
                    held.push((Item::FrameRoot, unsafe { slots.get(slot) }, vec![serial, number]));
                }
            }
        }
        Ok(Stacks(held))
    }

    /// Static fields are left to their classes, so that a path to a root names the field.
    pub(super) fn write_roots(
        self,
        state: &State,
        world: &mut World<'_>,
        ids: &ObjectIds,
        writer: &mut Writer,
    ) -> io::Result<()> {
        let mut explained = HashSet::new();
        state.visit_statics(&mut |object| _ = explained.insert(*object));
        for (item, object, details) in self.0.into_iter().filter(|root| !root.1.is_null()) {
            explained.insert(object);
            writer.item(item)?.words(&[ids.of(object).0]).words(&details);
        }
        let mut others = Vec::new();
        world.for_each_root(|object| others.extend(explained.insert(object).then_some(object)));
        others.into_iter().try_for_each(|object| {
            writer.item(Item::OtherRoot).map(|body| _ = body.words(&[ids.of(object).0]))
        })
    }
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
