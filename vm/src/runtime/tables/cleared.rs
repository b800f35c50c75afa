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
    pub(in crate::runtime) holders: Mutex<VecDeque<Ref>>,
    count: AtomicUsize,
    pub(in crate::runtime) waiters: Waiters,
}

impl Cleared {
    pub(crate) fn add(&self, new: Vec<Ref>) {
        self.count.fetch_add(new.len(), Relaxed);
        match &mut *self.holders.lock() {
            holders if holders.is_empty() => *holders = new.into(),
            holders => nmt::Tag::GC.scope(|| holders.extend(new)),
        }
    }

    /// How many there have ever been.
    pub(crate) fn count(&self) -> usize {
        self.count.load(Relaxed)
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
}
