//! A runtime's budget for the whole process, and who holds how much of it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use gc::Bytes;
use gc::raw::Ref;
use nmt::budget::{self, Promise};
use parking_lot::Mutex;

use crate::runtime::options::Options;

/// What native memory is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Direct buffers and `Unsafe`, which keep their own total.
    Buffer,
    Stack,
    Thread,
    VirtualThread,
    /// Mapped files whose pages the system can neither drop nor write back.
    Mapping,
    Zlib,
    /// The VM's own tables and scratch memory.
    Internal,
}

/// The last collection that did not find the room it was run for.
#[derive(Clone, Copy)]
pub(in crate::runtime) struct Futile {
    pub(in crate::runtime) ended: Instant,
    pub(in crate::runtime) took: Duration,
    /// The number of the thread that ran it.
    pub(in crate::runtime) by: u64,
    /// How many came just before it, each for another thread than the next.
    pub(in crate::runtime) streak: u32,
}

impl Futile {
    /// Whether it is too soon for another.
    pub(in crate::runtime) fn is_lull(self) -> bool {
        self.ended.elapsed() < self.took * self.streak
    }
}

pub(crate) struct Budget {
    pub process: Arc<budget::Budget>,
    pub(in crate::runtime) is_from_cgroup: bool,
    /// By purpose, the bytes that have been counted.
    held: [AtomicUsize; Purpose::Internal as usize + 1],
    pub(in crate::runtime) futile: Mutex<Option<Futile>>,
    /// How many weak fields had been cleared when a thread last waited for cleaners in vain.
    pub(in crate::runtime) cleared_before: AtomicUsize,
    /// Room for the frames of the virtual threads that have been started and have not yet paused.
    pub(in crate::runtime) first_pauses: Mutex<Promise>,
    /// The message of the latest refusal, for an error that finds no room for its own.
    pub(in crate::runtime) last_message: Mutex<Ref>,
}

impl Budget {
    /// Also sets the defaults that follow from it.
    pub(crate) fn from_options(options: &mut Options) -> io::Result<Option<Arc<Budget>>> {
        let is_from_cgroup = options.max_process_memory.is_none();
        let limit = options.max_process_memory.map(Bytes::get).or_else(budget::cgroup_limit);
        let Some(limit @ 1..) = limit else { return Ok(None) };
        if !is_from_cgroup || options.heap.max_size.is_none() {
            options.max_buffer_memory.get_or_insert(Bytes(usize::MAX));
        }
        let (held, futile, cleared_before, last_message) = Default::default();
        let process = budget::Budget::new(limit)?;
        let first_pauses = Mutex::new(process.promise(0).expect("nothing always fits"));
        let budget =
            Budget { process, is_from_cgroup, held, futile, cleared_before, first_pauses, last_message };
        Ok(Some(Arc::new(budget)))
    }

    pub(in crate::runtime) fn held(&self, purpose: Purpose) -> usize {
        self.held[purpose as usize].load(Relaxed)
    }

    pub(crate) fn hold(self: &Arc<Self>, purpose: Purpose, bytes: usize) -> Held {
        self.recount(purpose, 0, bytes);
        Held { budget: self.clone(), purpose, bytes }
    }

    /// Notes that something has changed its size, so that an error can name the largest users.
    pub(in crate::runtime) fn recount(&self, purpose: Purpose, before: usize, after: usize) {
        if before != after {
            self.held[purpose as usize].fetch_add(after.wrapping_sub(before), Relaxed);
        }
    }
}

/// The right to take native memory. The room stays set aside until this is dropped, and after that only as far
/// as the memory is resident: so write all of it first, or call [`Leave::touch`].
#[derive(Default)]
#[must_use]
pub(crate) struct Leave {
    pub(in crate::runtime) is_budgeted: bool,
    pub(in crate::runtime) promise: Option<Promise>,
}

impl Leave {
    /// Makes a block resident if there is a budget, and takes it off what is set aside. Its bytes stay as they are.
    ///
    /// # Safety
    /// `size` bytes from `start` are writable.
    #[inline]
    pub(crate) unsafe fn touch(&mut self, start: *mut u8, size: usize) {
        if self.is_budgeted {
            let start = start.expose_provenance();
            // SAFETY: the caller's word.
            unsafe { budget::touch(start..start + size) };
            self.promise.iter_mut().for_each(|promise| promise.set(promise.bytes().saturating_sub(size)));
        }
    }
}

/// Counts memory under its purpose until it is dropped.
pub(crate) struct Held {
    budget: Arc<Budget>,
    purpose: Purpose,
    bytes: usize,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.budget.recount(self.purpose, self.bytes, 0);
    }
}
