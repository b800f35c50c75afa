//! Giving up part of the heap's share of a budget to memory outside it.

use super::shared::Heap;
use super::world::World;
use crate::collector::Request;
use crate::report::{Cause, CollectionKind};
use nmt::Tag;
use nmt::budget::Promise;

/// Finding room is slow, so it must find this part of the budget more than is asked for.
const EXTRA_PART: usize = 512;

impl Heap {
    /// Looks for room in the budget without collecting: in malloc's free pages, and in what counts twice.
    #[doc(hidden)]
    pub fn find_room(&self, bytes: usize) -> Option<Promise> {
        let mut collector = self.shared.collector();
        let budget = collector.spaces.memory.budget()?.clone();
        if bytes > budget.usable() {
            return None;
        }
        Tag::GC.scope(|| collector.spaces.memory.settle(true));
        let mut promise = budget.promise(bytes + budget.limit() / EXTRA_PART)?;
        promise.set(bytes);
        Some(promise)
    }
}

impl World<'_> {
    /// Lends the pages that the heap has but does not need while the world stands still.
    #[doc(hidden)]
    pub fn release_idle_pages(&mut self) {
        let spaces = &mut self.heap.shared.collector().spaces;
        let free = spaces.geometry.all().map(|space| space.top..space.end);
        // SAFETY: the world is stopped and not collecting, and all objects and TLABs lie below their space's top.
        Tag::GC.scope(|| unsafe { spaces.memory.release_idle_pages(&free) });
    }

    /// Collects ever harder, and shrinks the heap, until the budget has room for `bytes` outside it.
    #[doc(hidden)]
    pub fn make_room(&mut self, bytes: usize) -> Option<Promise> {
        let shared = &*self.heap.shared;
        let budget = shared.collector().spaces.memory.budget()?.clone();
        if bytes > budget.usable() {
            return None;
        }
        shared.collector().native_wanted = bytes;
        let mut request = Request::new(CollectionKind::Young, Cause::AllocationFailure);
        let promise = loop {
            let outcome = self.run(request);
            let was_full = outcome.collection.kind == CollectionKind::Full;
            let has_room = shared.collector().has_room_for_native;
            let promise = has_room.then(|| budget.promise(bytes)).flatten();
            if promise.is_some() || (was_full && (request.clear_soft || !outcome.findings.kept_soft)) {
                break promise;
            }
            request = Request { kind: CollectionKind::Full, clear_soft: was_full, ..request };
        };
        shared.collector().native_wanted = 0;
        promise
    }
}
