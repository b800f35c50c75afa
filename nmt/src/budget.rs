//! A limit on the process's resident memory, which holds because memory is asked for before it is used.
//!
//! What is in use is measured, not added up, so it includes malloc's waste and all that nobody asked for,
//! at any tracking level. Only memory that has been granted and is not yet resident needs bookkeeping: it is
//! a [`Promise`] until its taker has [`touch`]ed it.

use crate::os::{self, Gauge};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

pub use crate::os::{address_space_limit, cgroup_limit, limit_arenas, return_free_pages};

const MB: usize = 1 << 20;
/// The most that is granted between two measurements.
const LARGEST_CREDIT: usize = MB;
/// Credit is this part of what is spare, since a small block can take several times its size.
const CREDIT_PART: usize = 8;

/// The limit, and what has been promised within it.
#[derive(Debug)]
pub struct Budget {
    limit: usize,
    gauge: Gauge,
    promised: AtomicUsize,
    /// What may still be granted on the strength of the last measurement.
    credit: AtomicUsize,
    measuring: Mutex<()>,
}

impl Budget {
    /// Fails where the kernel does not tell a process its resident size.
    pub fn new(limit: usize) -> io::Result<Arc<Budget>> {
        let gauge = Gauge::open()?;
        // Of each arena but the first, malloc keeps some free memory whatever it is told.
        os::limit_arenas(1 + limit / (512 * MB));
        os::limit_free_arena_top(8 * MB);
        let (promised, credit, measuring) = Default::default();
        Ok(Arc::new(Budget { limit, gauge, promised, credit, measuring }))
    }

    /// In bytes, as are all sizes here.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The limit less a reserve, which is for the executable's pages, the kernel's page tables, and what is
    /// taken between two measurements without asking.
    pub fn usable(&self) -> usize {
        self.limit - self.limit / 64 - (self.limit / 4).min(12 * MB)
    }

    /// The resident memory that no file backs.
    pub fn resident(&self) -> usize {
        self.gauge.read().unwrap_or(self.limit)
    }

    /// What can still be granted, or how much has been taken out of the reserve. It takes a measurement.
    pub fn spare(&self) -> isize {
        // In this order: a promise that has ended by now was touched before the measurement.
        let promised = self.promised.load(SeqCst);
        self.usable() as isize - (promised + self.resident()) as isize
    }

    /// Grants a few bytes that are used at once. It is cheaper than a promise.
    #[inline]
    pub fn grant(&self, bytes: usize) -> bool {
        self.spend_credit(bytes) || self.measure_and_grant(bytes, 0)
    }

    /// Sets `bytes` aside, if there is room.
    pub fn promise(self: &Arc<Self>, bytes: usize) -> Option<Promise> {
        let mut promise = Promise { budget: self.clone(), bytes: 0 };
        promise.grow(bytes).then_some(promise)
    }

    #[inline]
    fn spend_credit(&self, bytes: usize) -> bool {
        self.credit.fetch_update(SeqCst, SeqCst, |credit| credit.checked_sub(bytes)).is_ok()
    }

    #[cold]
    fn measure_and_grant(&self, bytes: usize, promised: usize) -> bool {
        let _alone = self.measuring.lock().unwrap_or_else(PoisonError::into_inner);
        self.credit.store(0, SeqCst);
        let Some(left) = usize::try_from(self.spare()).ok().and_then(|spare| spare.checked_sub(bytes)) else {
            return bytes == 0;
        };
        self.promised.fetch_add(promised, SeqCst);
        self.credit.store((left / CREDIT_PART).min(LARGEST_CREDIT), SeqCst);
        true
    }
}

/// Memory that has been granted and may not be resident yet. Drop it once it is, or will never be.
#[derive(Debug)]
pub struct Promise {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Promise {
    /// What is set aside.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds to it, if there is room.
    pub fn grow(&mut self, bytes: usize) -> bool {
        let budget = &self.budget;
        if budget.spend_credit(bytes) {
            budget.promised.fetch_add(bytes, SeqCst);
        } else if !budget.measure_and_grant(bytes, bytes) {
            return false;
        }
        self.bytes += bytes;
        true
    }

    /// Changes it without asking: to less, or to more by what has just left the resident set.
    pub fn set(&mut self, bytes: usize) {
        self.budget.promised.fetch_add(bytes.wrapping_sub(self.bytes), SeqCst);
        self.bytes = bytes;
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// Makes the pages of these addresses resident, and changes no byte, even while other threads write them.
///
/// # Safety
/// The addresses are writable.
pub unsafe fn touch(addresses: Range<usize>) {
    // SAFETY: the caller's word.
    unsafe { os::touch(addresses) }
}

/// Takes the whole pages among these addresses out of the resident set.
///
/// # Safety
/// They are private memory whose contents nobody needs.
pub unsafe fn discard(addresses: Range<usize>) {
    let page = os::page_size();
    let pages = addresses.start.next_multiple_of(page)..addresses.end / page * page;
    if !pages.is_empty() {
        // SAFETY: the caller's word.
        unsafe { os::drop_pages(pages) };
    }
}
