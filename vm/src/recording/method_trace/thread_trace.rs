//! One thread's part of a trace: a buffer of records, and the calls that it has open.

use std::sync::Arc;

use super::file::{self, Action, Lane, Record, Time, TraceFile};
use crate::interpreter::Frame;
use crate::program::MethodNumber;
use crate::recording::accounted;
use crate::state::State;
use crate::thread::{self, Roots, Thread};

/// 16,000 bytes.
const BUFFER_RECORDS: usize = 1600;

/// Where a call is on its thread's stack. A callee's place is always greater than its caller's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub frame: Frame,
    /// 0 for the frame's own method, and one more for each level of inlining.
    pub depth: u16,
}

/// An exit is written only by closing an open call, so the records always nest.
pub(crate) struct ThreadTrace {
    file: Arc<TraceFile>,
    lane: Lane,
    buffer: Vec<Record>,
    /// In ascending order of place.
    open: Vec<(Place, MethodNumber)>,
}

impl ThreadTrace {
    pub(super) fn new(file: Arc<TraceFile>) -> ThreadTrace {
        ThreadTrace {
            lane: file.open_lane(),
            file,
            buffer: Vec::with_capacity(BUFFER_RECORDS),
            open: Vec::new(),
        }
    }

    /// The calls that are under way when a trace starts are entered at its start.
    pub(super) fn enter_live_frames(&mut self, state: &State, roots: &Roots) {
        let translations = state.code.translations();
        let now = self.file.now();
        for frame in Vec::from_iter(roots.frames(&translations)).into_iter().rev() {
            let inlined = Vec::from_iter(frame.site.origin.chain(&frame.translation.scopes));
            for ((method, _), depth) in inlined.into_iter().rev().zip(0..) {
                if !state.program.module.method(method).hidden {
                    self.enter_at(Place { frame: frame.frame, depth }, state.program.number_of(method), now);
                }
            }
        }
    }

    pub(super) fn enter(&mut self, place: Place, method: MethodNumber) {
        self.leave(place, Action::Exit);
        self.enter_at(place, method, self.file.now());
    }

    fn enter_at(&mut self, place: Place, method: MethodNumber, time: Time) {
        if self.open.len() == self.open.capacity() {
            accounted(|| self.open.reserve(16));
        }
        self.open.push((place, method));
        self.file.note_entered(method);
        self.write(method, Action::Enter, time);
    }

    /// Ends the calls at `place` and above.
    pub(super) fn leave(&mut self, place: Place, action: Action) {
        let mut time = None;
        while let Some((_, method)) = self.open.pop_if(|(open, _)| *open >= place) {
            let time = *time.get_or_insert_with(|| self.file.now());
            self.write(method, action, time);
        }
    }

    fn write(&mut self, method: MethodNumber, action: Action, time: Time) {
        if self.buffer.len() == BUFFER_RECORDS {
            self.file.append(&self.buffer);
            self.buffer.clear();
        }
        self.buffer.push(file::record(self.lane, method, action, time));
    }

    /// Ends a thread's open calls and writes its buffer, when either the thread or the trace ends.
    pub(crate) fn close(record: &thread::Record) {
        let Some(mut trace) = record.trace.lock().take() else { return };
        if let Some(&(outermost, _)) = trace.open.first() {
            trace.leave(outermost, Action::Exit);
        }
        trace.file.append(&trace.buffer);
        accounted(|| trace.file.close_lane(trace.lane, record.name()));
    }
}

impl Thread<'_> {
    /// Does nothing unless a trace is running. Never reaches a safepoint.
    pub(super) fn with_trace(&self, report: impl FnOnce(&mut ThreadTrace)) {
        let mut trace = self.record().trace.lock();
        if trace.is_none() {
            *trace = self
                .state()
                .tracer
                .file
                .lock()
                .clone()
                .map(|file| accounted(|| ThreadTrace::new(file).into()));
        }
        trace.as_deref_mut().map(report);
    }

    /// Reports that an exception has left every call above the frame that catches it, or else all
    /// frames of the innermost call from the VM.
    pub(crate) fn trace_unwinding(&self, catcher: Option<Frame>) {
        let code = &self.state().code;
        if code.is_traced() {
            let outermost = || self.roots().innermost_frames(&code.translations()).last().map(|it| it.frame);
            let place = catcher
                .map(|frame| Place { frame, depth: 1 })
                .or_else(|| Some(Place { frame: outermost()?, depth: 0 }));
            place.inspect(|&place| self.with_trace(|trace| trace.leave(place, Action::Unwind)));
        }
    }
}
