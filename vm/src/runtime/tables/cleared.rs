//! The objects whose weak field the collector has cleared, until the program asks for them.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gc::raw::Ref;
use parking_lot::Mutex;

use crate::runtime::record::Waiters;
use crate::runtime::roots::Visit;

/// Holds them weakly, so that a program that never asks leaks nothing.
#[derive(Default)]
pub(crate) struct Cleared {
    /// None is empty.
    batches: Mutex<VecDeque<VecDeque<Ref>>>,
    count: AtomicUsize,
    pub(in crate::runtime) waiters: Waiters,
}

impl Cleared {
    pub(crate) fn add(&self, new: Vec<Ref>) {
        self.count.fetch_add(new.len(), Relaxed);
        nmt::Tag::GC.scope(|| self.batches.lock().push_back(new.into()));
    }

    pub(in crate::runtime) fn is_empty(&self) -> bool {
        self.batches.lock().is_empty()
    }

    pub(in crate::runtime) fn take(&self) -> Option<Ref> {
        let mut batches = self.batches.lock();
        let next = batches.front_mut()?.pop_front();
        batches.pop_front_if(|batch| batch.is_empty());
        next
    }

    /// How many there have ever been.
    pub(crate) fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    pub(crate) fn sweep(&self, visit: Visit) {
        self.batches.lock().retain_mut(|batch| {
            batch.retain_mut(|holder| {
                visit(holder);
                !holder.is_null()
            });
            batch.shrink_to(2 * batch.len());
            !batch.is_empty()
        });
    }
}
