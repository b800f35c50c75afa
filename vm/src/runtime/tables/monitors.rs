//! The threads that are queued for monitors.

use std::sync::Arc;

use gc::raw::Ref;
use nmt::Tag;

use super::queue;
use crate::runtime::record::Record;
use crate::runtime::roots::Visit;

pub(in crate::runtime) const QUEUE_COUNT: usize = 64;

pub(in crate::runtime) type Queue = queue::Queue<Ref, Arc<Record>>;

/// Queues chosen by identity hash, which stays the same when an object moves.
pub(crate) struct Monitors(pub(in crate::runtime) Box<[Queue]>);

impl Monitors {
    pub(crate) fn new() -> Monitors {
        Monitors(Tag::SYNCHRONIZATION.scope(|| (0..QUEUE_COUNT).map(|_| Queue::new()).collect()))
    }

    pub(crate) fn visit(&self, visit: Visit) {
        Tag::SYNCHRONIZATION.scope(|| self.0.iter().for_each(|queue| queue.visit(&mut *visit)));
    }
}
