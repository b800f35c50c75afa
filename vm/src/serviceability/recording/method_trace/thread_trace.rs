//! One thread's part of a trace: a buffer of records, and the calls that it has open.

use std::sync::Arc;

use super::file::{self, Action, Lane, Record, Time, TraceFile};
use crate::program::MethodNumber;
use crate::runtime::{self, Height, Roots, State};
use crate::serviceability::recording::support::accounted;

/// 16,000 bytes. A buffer grows to that, since most of a crowd of threads make few calls.
const BUFFER_RECORDS: usize = 1600;

/// An exit is written only by closing an open call, so the records always nest.
pub(crate) struct ThreadTrace {
    file: Arc<TraceFile>,
    lane: Lane,
    buffer: Vec<Record>,
    /// In ascending order of height.
    open: Vec<(Height, MethodNumber)>,
}

impl ThreadTrace {
    pub(super) fn new(file: Arc<TraceFile>) -> ThreadTrace {
        ThreadTrace { lane: file.open_lane(), file, buffer: Vec::new(), open: Vec::new() }
    }

    /// The calls that are under way when a trace starts are entered at its start.
    pub(super) fn enter_live_frames(&mut self, state: &State, roots: &Roots) {
        let translations = state.code.translations();
        let now = self.file.now();
        for frame in Vec::from_iter(roots.frames(&translations)).into_iter().rev() {
            let inlined = Vec::from_iter(frame.site.source.chain(&frame.translation.scopes));
            for ((method, _), depth) in inlined.into_iter().rev().zip(0..) {
                if !state.program.module.method(method).hidden {
                    self.enter_at(frame.height.inlined(depth), state.program.number_of(method), now);
                }
            }
        }
    }

    pub(crate) fn enter(&mut self, height: Height, method: MethodNumber) {
        self.leave(height, false);
        self.enter_at(height, method, self.file.now());
    }

    fn enter_at(&mut self, height: Height, method: MethodNumber, time: Time) {
        if self.open.len() == self.open.capacity() {
            accounted(|| self.open.reserve(16));
        }
        self.open.push((height, method));
        self.file.note_entered(method);
        self.write(method, Action::Enter, time);
    }

    /// Ends the calls at `height` and above.
    pub(crate) fn leave(&mut self, height: Height, by_exception: bool) {
        let action = if by_exception { Action::Unwind } else { Action::Exit };
        let mut time = None;
        while let Some((_, method)) = self.open.pop_if(|(open, _)| *open >= height) {
            let time = *time.get_or_insert_with(|| self.file.now());
            self.write(method, action, time);
        }
    }

    fn write(&mut self, method: MethodNumber, action: Action, time: Time) {
        if self.buffer.len() == self.buffer.capacity() {
            self.make_room();
        }
        self.buffer.push(file::record(self.lane, method, action, time));
    }

    #[cold]
    fn make_room(&mut self) {
        let length = self.buffer.len();
        if length < BUFFER_RECORDS {
            accounted(|| self.buffer.reserve_exact(length.max(BUFFER_RECORDS / 64)));
        } else {
            self.file.append(&self.buffer);
            self.buffer.clear();
        }
    }

    /// Ends a thread's open calls and writes its buffer, when either the thread or the trace ends.
    pub(crate) fn close(record: &runtime::Record) {
        let Some(Ok(mut trace)) = record.notes.lock().take().map(|notes| notes.downcast::<ThreadTrace>())
        else {
            return;
        };
        if let Some(&(outermost, _)) = trace.open.first() {
            trace.leave(outermost, false);
        }
        trace.file.append(&trace.buffer);
        accounted(|| trace.file.close_lane(trace.lane, record.name()));
    }
}
