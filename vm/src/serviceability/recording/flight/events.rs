//! Where events come from: the allocator's slow path and the collector.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use gc::{AllocationEvent, Collection, CollectionKind, Listener, LogLevel, LogTopic};
use smallvec::SmallVec;

use super::recorder::FlightRecorder;
use crate::program::TypeId;
use crate::runtime::{State, Thread};
use crate::serviceability::recording::jfr::Value::{Class, Number, Size, Span, Text};
use crate::serviceability::recording::jfr::{Occasion, Type, Writer};

/// HotSpot's default.
const STACK_DEPTH: usize = 64;

pub(crate) fn record_allocation(recorder: &FlightRecorder, thread: &Thread, events: &[AllocationEvent]) {
    if recorder.is_idle() {
        return;
    }
    let State { program, code, .. } = thread.state();
    let translations = code.translations();
    let mut locations = thread.roots().locations(program, &translations);
    let frames: SmallVec<[_; STACK_DEPTH]> = locations.by_ref().take(STACK_DEPTH).collect();
    let is_truncated = locations.next().is_some();
    drop(locations);
    drop(translations);
    let occasion =
        Occasion { time: Instant::now(), thread: Some(thread.record()), frames: &frames, is_truncated };
    recorder.record(program, |writer| events.iter().for_each(|&event| allocation(writer, &occasion, event)));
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

/// Records collections, and passes everything on to the listener in the options.
pub(crate) struct CollectionListener(pub Arc<State>, pub Arc<FlightRecorder>);

impl CollectionListener {
    fn next(&self) -> Option<&dyn Listener> {
        self.0.options.heap.listener.as_deref()
    }
}

impl Listener for CollectionListener {
    fn collection_finished(&self, finished: &Collection) {
        self.1.record(&self.0.program, |writer| collection(writer, finished));
        self.next().inspect(|next| next.collection_finished(finished));
    }

    fn log_enabled(&self, topic: LogTopic, level: LogLevel) -> bool {
        self.next().is_some_and(|next| next.log_enabled(topic, level))
    }

    fn log(&self, topic: LogTopic, level: LogLevel, line: fmt::Arguments<'_>) {
        self.next().inspect(|next| next.log(topic, level, line));
    }
}
