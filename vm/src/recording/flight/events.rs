//! Where events come from: the allocator's slow path, the collector and the memory tracker.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use gc::{AllocationEvent, Collection, CollectionKind, Listener, LogLevel, LogTopic};
use nmt::snapshot::Footprint;
use nmt::{Snapshot, Tag};
use smallvec::SmallVec;

use crate::program::TypeId;
use crate::recording::jfr::Value::{Class, Number, Size, Span, Text};
use crate::recording::jfr::{Occasion, Type, Writer};
use crate::state::State;
use crate::thread::Thread;

/// HotSpot's default.
const STACK_DEPTH: usize = 64;

impl Thread<'_> {
    /// Follows each allocation on the slow path.
    #[inline]
    pub(crate) fn record_allocation(&mut self) {
        let events = self.mutator.take_events();
        if events.len() > 0 {
            let events: SmallVec<[_; 3]> = events.collect();
            self.record_events(&events);
        }
    }

    #[cold]
    fn record_events(&self, events: &[AllocationEvent]) {
        let State { program, code, flight_recorder, .. } = self.state();
        let translations = code.translations();
        let mut locations = self.roots().locations(program, &translations);
        let frames: SmallVec<[_; STACK_DEPTH]> = locations.by_ref().take(STACK_DEPTH).collect();
        let is_truncated = locations.next().is_some();
        drop(locations);
        drop(translations);
        let occasion =
            Occasion { time: Instant::now(), thread: self.record(), frames: &frames, is_truncated };
        flight_recorder
            .record(program, |writer| events.iter().for_each(|&event| allocation(writer, &occasion, event)));
    }
}

fn allocation(writer: &mut Writer, occasion: &Occasion, event: AllocationEvent) {
    let class = |shape| Class(TypeId::of_shape(shape));
    let mut write = |ty, values: &[_]| writer.thread_event(ty, occasion, values);
    match event {
        AllocationEvent::InNewTlab { shape, size, tlab_size } => {
            write(Type::InNewTlab, &[class(shape), Size(size), Size(tlab_size)]);
        }
        AllocationEvent::OutsideTlab { shape, size } => write(Type::OutsideTlab, &[class(shape), Size(size)]),
        AllocationEvent::RequiringGc { gc_id, size } => {
            write(Type::RequiringGc, &[Number(gc_id), Size(size)])
        }
        AllocationEvent::Sample { shape, weight, .. } => write(Type::Sample, &[class(shape), Size(weight)]),
        _ => {}
    }
}

fn collection(writer: &mut Writer, collection: &Collection) {
    let (start, id, pause) = (collection.start, Number(collection.id), Span(collection.duration));
    let (ty, name) = match collection.kind {
        CollectionKind::Young => (Type::YoungCollection, "DefNew"),
        CollectionKind::Full => (Type::OldCollection, "SerialOld"),
    };
    let (cause, end) = (collection.cause.to_string(), start + collection.duration);
    writer.event(Type::HeapSummary, start, &[id, Text("Before GC"), Size(collection.used_before)]);
    writer.event(Type::Pause, start, &[pause, id, Text("GC Pause")]);
    writer.event(ty, start, &[pause, id]);
    writer.event(Type::Collection, start, &[pause, id, Text(name), Text(&cause), pause, pause]);
    writer.event(Type::HeapSummary, end, &[id, Text("After GC"), Size(collection.used_after)]);
}

/// The headings of the summary report. With tracking off there are none.
pub(super) fn memory(writer: &mut Writer, snapshot: &Snapshot) {
    let now = Instant::now();
    for name in snapshot.tags.iter().map(|usage| &usage.name).filter(|name| *name != Tag::THREAD_STACK.name())
    {
        let Footprint { reserved, committed, .. } = snapshot.footprint(name);
        writer.event(Type::NativeMemory, now, &[Text(name), Number(reserved), Number(committed)]);
    }
    if !snapshot.tags.is_empty() {
        let Footprint { reserved, committed, .. } = snapshot.total();
        writer.event(Type::NativeMemoryTotal, now, &[Number(reserved), Number(committed)]);
    }
}

/// Records collections, and passes everything on to the listener in the options.
pub(crate) struct CollectionListener(pub Arc<State>);

impl CollectionListener {
    fn next(&self) -> Option<&dyn Listener> {
        self.0.options.heap.listener.as_deref()
    }
}

impl Listener for CollectionListener {
    fn collection_finished(&self, finished: &Collection) {
        self.0.flight_recorder.record(&self.0.program, |writer| collection(writer, finished));
        self.next().inspect(|next| next.collection_finished(finished));
    }

    fn log_enabled(&self, topic: LogTopic, level: LogLevel) -> bool {
        self.next().is_some_and(|next| next.log_enabled(topic, level))
    }

    fn log(&self, topic: LogTopic, level: LogLevel, line: fmt::Arguments<'_>) {
        self.next().inspect(|next| next.log(topic, level, line));
    }
}
