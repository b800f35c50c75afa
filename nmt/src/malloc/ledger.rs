//! The malloc ledger: what the counters count, and each thread's share of them.

use super::guard::Owner;
use super::own::{self, Zeroable};
use crate::counters::{Amount, Pending, Shared};
use crate::sites::SiteId;
use crate::snapshot::Counter;
use crate::{Tag, thread};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI64, AtomicPtr, AtomicU32};

/// Names a counter: one for each tag, and two more.
#[derive(Clone, Copy)]
pub(crate) struct Account(usize);

const ACCOUNTS: usize = Tag::LIMIT + 2;
static PUBLISHED: [Shared; ACCOUNTS] = [const { Shared::new() }; ACCOUNTS];

/// Counted blocks that have no header: the tracker's own, and those from before the level was set.
static BARE_BLOCKS: AtomicI64 = AtomicI64::new(0);

impl Account {
    /// All blocks. Reports take only its peak, and sum their rows for the rest.
    pub const TOTAL: Account = Account(0);
    /// The bytes between a header and the start of an over-aligned allocation.
    pub const PADDING: Account = Account(1);

    #[inline(always)]
    pub fn of(tag: Tag) -> Account {
        Account(tag.index() + 2)
    }

    #[inline(always)]
    pub fn shared(self) -> &'static Shared {
        &PUBLISHED[self.0]
    }

    pub fn read(self) -> Counter {
        let mut reading = self.shared().read();
        thread::slots().for_each(|slot| reading.include(&slot.ledger.accounts[self.0]));
        reading.finish()
    }

    /// The live bytes alone, which is cheaper than [`Account::read`].
    pub fn bytes(self) -> i64 {
        self.shared().published().bytes
            + thread::slots().map(|slot| slot.ledger.accounts[self.0].bytes()).sum::<i64>()
    }
}

/// Counts a change directly, for a thread that has no ledger of its own.
pub(crate) fn publish(owner: Owner, change: Amount) {
    Account::of(owner.tag).shared().add(change);
    Account::TOTAL.shared().add(change);
    if let Some(site) = owner.site {
        site.shared().add(change);
    }
}

/// Counts a change in blocks that have no header.
pub(crate) fn publish_bare(owner: Owner, change: Amount) {
    publish(owner, change);
    BARE_BLOCKS.fetch_add(change.count, Relaxed);
}

pub(crate) fn bare_blocks() -> u64 {
    BARE_BLOCKS.load(Relaxed).max(0) as u64
}

/// One thread's pending changes. Only that thread may call the methods that change it.
pub(crate) struct ThreadLedger {
    accounts: [Pending; ACCOUNTS],
    /// Null below detail level.
    sites: AtomicPtr<[PendingSite; SITE_LINES]>,
}

/// A line of a direct-mapped cache, so that a thread's memory does not grow with the number of sites.
struct PendingSite {
    site: AtomicU32,
    pending: Pending,
}

const SITE_LINES: usize = 1024;

// SAFETY: zero is no change, to the site with id zero.
unsafe impl Zeroable for PendingSite {}

impl ThreadLedger {
    /// Gives this ledger its cache of sites. Without one, it publishes every change to a site at once.
    pub fn prepare_for_detail(&self) {
        if self.lines().is_none()
            && let Some(lines) = own::zeroed::<PendingSite>(SITE_LINES)
        {
            self.sites.store(lines.as_mut_ptr().cast(), Release);
        }
    }

    #[inline(always)]
    pub fn add(&self, owner: Owner, size: usize) {
        self.add_to(Account::of(owner.tag), size);
        self.add_to(Account::TOTAL, size);
        if let Some(site) = owner.site {
            match self.pending_for(site) {
                Some(pending) => pending.add(size, || site.shared()),
                None => site.shared().add(Amount::block(size)),
            }
        }
    }

    #[inline(always)]
    pub fn subtract(&self, owner: Owner, size: usize) {
        self.subtract_from(Account::of(owner.tag), size);
        self.subtract_from(Account::TOTAL, size);
        if let Some(site) = owner.site {
            match self.pending_for(site) {
                Some(pending) => pending.subtract(size, || site.shared()),
                None => site.shared().add(Amount::block(size).negated()),
            }
        }
    }

    /// Counts a block of less than `BATCH` bytes at summary level, without a call. If the result is
    /// true, the caller must [`settle`](Self::settle).
    #[inline(always)]
    #[must_use]
    pub fn add_small(&self, tag: Tag, size: usize) -> bool {
        self.accounts[Account::of(tag).0].add_small(size) | self.accounts[Account::TOTAL.0].add_small(size)
    }

    /// As [`ThreadLedger::add_small`], for a freed block.
    #[inline(always)]
    #[must_use]
    pub fn subtract_small(&self, tag: Tag, size: usize) -> bool {
        self.accounts[Account::of(tag).0].subtract_small(size)
            | self.accounts[Account::TOTAL.0].subtract_small(size)
    }

    pub fn settle(&self, tag: Tag) {
        for account in [Account::of(tag), Account::TOTAL] {
            self.accounts[account.0].publish(account.shared());
        }
    }

    #[inline(always)]
    pub fn add_to(&self, account: Account, size: usize) {
        self.accounts[account.0].add(size, || account.shared());
    }

    #[inline(always)]
    pub fn subtract_from(&self, account: Account, size: usize) {
        self.accounts[account.0].subtract(size, || account.shared());
    }

    #[inline(always)]
    fn lines(&self) -> Option<&[PendingSite; SITE_LINES]> {
        // SAFETY: the pointer is null or to lines that are never freed.
        unsafe { self.sites.load(Acquire).as_ref() }
    }

    #[inline(always)]
    fn pending_for(&self, site: SiteId) -> Option<&Pending> {
        let line = &self.lines()?[site.index() % SITE_LINES];
        if line.site() != site {
            line.hand_over(site);
        }
        Some(&line.pending)
    }

    /// The sites with changes pending here.
    pub fn pending_sites(&self) -> impl Iterator<Item = (SiteId, &Pending)> {
        let busy = self.lines().into_iter().flatten().filter(|line| !line.pending.is_idle());
        busy.map(|line| (line.site(), &line.pending))
    }

    pub fn publish_all(&self) {
        self.accounts.iter().zip(&PUBLISHED).for_each(|(pending, shared)| pending.publish(shared));
        self.pending_sites().for_each(|(site, pending)| pending.publish(site.shared()));
    }
}

impl PendingSite {
    #[inline(always)]
    fn site(&self) -> SiteId {
        SiteId::from_bits(self.site.load(Relaxed))
    }

    #[cold]
    fn hand_over(&self, to: SiteId) {
        self.pending.publish(self.site().shared());
        self.site.store(to.bits(), Relaxed);
    }
}
