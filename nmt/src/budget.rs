//! A limit on the process's resident memory, which holds because memory is asked for before it is used.
//!
//! What is in use is measured, not added up, so it includes malloc's waste and all that nobody asked for,
//! at any tracking level. Only memory that has been granted and is not yet resident needs bookkeeping: it is
//! a [`Promise`] until its taker has [`touch`]ed it.
//!
//! [`AddressSpace`] does the same for the limits of `ulimit -v` and `-d`.

use crate::os::{self, Gauge};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use crate::os::{address_space_limit, cgroup_limit, return_free_pages};

const MB: usize = 1 << 20;
/// The most that is granted between two measurements.
const LARGEST_CREDIT: usize = MB;
/// Credit is this part of what is spare, since a small block can take several times its size.
const CREDIT_PART: usize = 8;
/// Holes are granted this much at a time, and only while no more than this part of the limit is overdrawn.
const HOLE_CREDIT: usize = 32 << 10;
const OVERDRAFT_PART: usize = 256;
/// With this part of the limit spare, a refusal is forgotten.
const PLENTY_PART: usize = 16;

/// The limit, and what has been promised within it.
#[derive(Debug)]
pub struct Budget {
    limit: usize,
    gauge: Gauge,
    promised: AtomicUsize,
    /// What may still be granted on the strength of the last measurement.
    credit: AtomicUsize,
    /// Also gives the turn to measure.
    holes: Mutex<Holes>,
}

/// Small blocks that are freed between others stay resident, so a measurement finds no more room than before.
/// But new blocks can take their places.
#[derive(Debug, Default)]
struct Holes {
    /// What malloc had handed out when memory ran out, or 0.
    in_use_at_refusal: usize,
    /// How much of that has been freed and not granted again.
    unfilled: usize,
}

impl Budget {
    /// Fails where the kernel does not tell a process its resident size.
    pub fn new(limit: usize) -> io::Result<Arc<Budget>> {
        let gauge = Gauge::open()?;
        // Of each arena but the first, malloc keeps some free memory whatever it is told.
        os::limit_arenas(1 + limit / (512 * MB));
        os::limit_free_arena_top(8 * MB);
        let (promised, credit, holes) = Default::default();
        Ok(Arc::new(Budget { limit, gauge, promised, credit, holes }))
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
        self.gauge.anonymous().unwrap_or(self.limit)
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
        spend(&self.credit, bytes) || self.measure_and_grant(bytes, 0)
    }

    /// Sets `bytes` aside, if there is room.
    pub fn promise(self: &Arc<Self>, bytes: usize) -> Option<Promise> {
        let mut promise = Promise { budget: self.clone(), bytes: 0 };
        promise.grow(bytes).then_some(promise)
    }

    /// Says that memory has run out, so that what is freed from now on can be told.
    pub fn note_refusal(&self) {
        let mut holes = self.holes();
        let in_use = os::heap_use().map_or(0, |heaps| heaps.in_use as usize);
        *holes = Holes { in_use_at_refusal: in_use.max(holes.in_use_at_refusal), unfilled: 0 };
    }

    /// Lets [`Budget::grant`] hand out again what has been freed since the last refusal. It walks malloc's lists.
    pub fn count_holes(&self) {
        let mut holes = self.holes();
        if let Some(heaps) = (holes.in_use_at_refusal != 0).then(os::heap_use).flatten() {
            holes.unfilled = holes.in_use_at_refusal.saturating_sub(heaps.in_use as usize);
        }
    }

    fn holes(&self) -> MutexGuard<'_, Holes> {
        self.holes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cold]
    fn measure_and_grant(&self, bytes: usize, promised: usize) -> bool {
        let mut holes = self.holes();
        self.credit.store(0, SeqCst);
        let spare = self.spare();
        if spare > (self.limit / PLENTY_PART) as isize {
            *holes = Holes::default();
        }
        let credit = match usize::try_from(spare).ok().and_then(|spare| spare.checked_sub(bytes)) {
            Some(left) => (left / CREDIT_PART).min(LARGEST_CREDIT),
            None if promised == 0
                && (bytes..=holes.unfilled).contains(&HOLE_CREDIT)
                && spare > -((self.limit / OVERDRAFT_PART) as isize) =>
            {
                holes.unfilled -= HOLE_CREDIT;
                HOLE_CREDIT - bytes
            }
            None => return bytes == 0,
        };
        self.promised.fetch_add(promised, SeqCst);
        self.credit.store(credit, SeqCst);
        true
    }
}

#[inline]
fn spend(credit: &AtomicUsize, bytes: usize) -> bool {
    credit.fetch_update(SeqCst, SeqCst, |credit| credit.checked_sub(bytes)).is_ok()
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
        if spend(&budget.credit, bytes) {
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

/// What `ulimit -v` or `-d` leaves. Most allocations abort the process if they fail, so those that can be refused
/// must leave them a reserve.
#[derive(Debug)]
pub struct AddressSpace {
    limit: usize,
    is_of_data: bool,
    gauge: Gauge,
    credit: AtomicUsize,
}

impl AddressSpace {
    /// Under the lower of the two. `None` if there is no limit, or no way to measure.
    pub fn limited() -> Option<AddressSpace> {
        let whole = address_space_limit().and_then(|limit| AddressSpace::under(limit, false));
        whole.iter().for_each(|space| os::limit_arenas(1 + space.limit / (1024 * MB)));
        whole.into_iter().chain(AddressSpace::of_data()).min_by_key(AddressSpace::limit)
    }

    /// Under `ulimit -d`, which counts what is private and writable: a reservation only as it is committed.
    pub fn of_data() -> Option<AddressSpace> {
        AddressSpace::under(os::data_limit()?, true)
    }

    fn under(limit: usize, is_of_data: bool) -> Option<AddressSpace> {
        Some(AddressSpace { limit, is_of_data, gauge: Gauge::open().ok()?, credit: AtomicUsize::new(0) })
    }

    /// Whether the limit is that of `ulimit -d`.
    pub fn is_of_data(&self) -> bool {
        self.is_of_data
    }

    /// In bytes.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Whether there is room for a new mapping.
    pub fn can_map(&self, bytes: usize) -> bool {
        spend(&self.credit, bytes) || self.grant_out_of(self.spare(), bytes)
    }

    /// Whether there is room for a block of malloc's, which keeps the addresses of those that were freed.
    #[inline]
    pub fn can_allocate(&self, bytes: usize) -> bool {
        let freed = || os::heap_use().map_or(0, |heaps| heaps.free as isize);
        self.can_map(bytes) || self.grant_out_of(self.spare() + freed(), bytes)
    }

    fn spare(&self) -> isize {
        let reserve = self.limit / 64 + (self.limit / 8).min(24 * MB);
        let used = if self.is_of_data { self.gauge.data() } else { self.gauge.mapped() };
        self.limit as isize - (reserve + used.unwrap_or(0)) as isize
    }

    fn grant_out_of(&self, spare: isize, bytes: usize) -> bool {
        let left = usize::try_from(spare).ok().and_then(|spare| spare.checked_sub(bytes));
        self.credit.store((left.unwrap_or(0) / CREDIT_PART).min(LARGEST_CREDIT), SeqCst);
        left.is_some()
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
