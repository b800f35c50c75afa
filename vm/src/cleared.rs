//! The objects whose weak field the collector has cleared, until the program asks for them.

use std::collections::VecDeque;

use gc::raw::Ref;
use parking_lot::{Condvar, Mutex};

use crate::exception::Throw;
use crate::object::Object;
use crate::state::Visit;
use crate::thread::{Status, Thread};

/// Holds them weakly, so that a program that never asks leaks nothing.
#[derive(Default)]
pub(crate) struct Cleared {
    holders: Mutex<VecDeque<Ref>>,
    added: Condvar,
}

impl Cleared {
    pub(crate) fn add(&self, holder: Ref) {
        nmt::Tag::GC.scope(|| self.holders.lock().push_back(holder));
        self.added.notify_all();
    }

    pub(crate) fn sweep(&self, visit: Visit) {
        let mut holders = self.holders.lock();
        holders.retain_mut(|holder| {
            visit(holder);
            !holder.is_null()
        });
        let room = 2 * holders.len();
        holders.shrink_to(room);
    }

    pub(crate) fn wake_all(&self) {
        let _holders = self.holders.lock();
        self.added.notify_all();
    }
}

impl Thread<'_> {
    pub(crate) fn next_cleared(&mut self, block: bool) -> Result<Option<Object<'_>>, Throw> {
        let state = self.state();
        let Cleared { holders, added } = &state.cleared;
        loop {
            let next = holders.lock().pop_front();
            if next.is_some() || !block {
                // SAFETY: the collector keeps the queue current.
                return Ok(unsafe { self.object(next.unwrap_or_default()) });
            }
            self.block(Status::Waiting, || {
                added.wait_while(&mut holders.lock(), |holders| {
                    holders.is_empty() && !state.threads.is_halted()
                });
            })?;
        }
    }
}
