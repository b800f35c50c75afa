//! The cells that traced code has beyond ordinary code. They are no sites: they neither throw nor stop.

use super::file::Action;
use super::thread_trace::Place;
use crate::exception::Throw;
use crate::interpreter::{Resume, Step};
use crate::program::MethodNumber;
use crate::thread::Thread;

#[derive(Clone, Copy)]
pub(crate) struct TraceEnter {
    pub method: MethodNumber,
    /// How deeply the method is inlined.
    pub depth: u16,
}

impl Step for TraceEnter {
    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        let place = Place { frame: thread.position().frame, depth: self.depth };
        thread.with_trace(|trace| trace.enter(place, self.method));
        Ok(Resume::Next)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TraceExit {
    pub depth: u16,
}

impl Step for TraceExit {
    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        let place = Place { frame: thread.position().frame, depth: self.depth };
        thread.with_trace(|trace| trace.leave(place, Action::Exit));
        Ok(Resume::Next)
    }
}
