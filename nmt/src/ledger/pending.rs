//! The changes to the malloc counters that one thread has not published yet.

use crate::Tag;
use crate::stack::sites::SiteId;
use crate::store::accounts::Account;
use crate::store::counters::{Amount, Pending};
use crate::store::own::{self, Zeroable};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

/// What a block is charged to. There is a site exactly at detail level.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub tag: Tag,
    pub site: Option<SiteId>,
}

/// One thread's pending changes. Only that thread may call the methods that change it.
pub(crate) struct ThreadLedger {
    accounts: [Pending; Account::COUNT],
    /// Null below detail level.
    sites: AtomicPtr<[PendingSite; SITE_LINES]>,
}

/// A line of a direct-mapped cache, so that a thread's memory does not grow with the number of sites.
struct PendingSite {
    site: AtomicU32,
    pending: Pending,
}

const SITE_LINES: usize = 1024;

// SAFETY: every field is made of atomic integers, for which zero is valid.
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
        self.accounts[Account::of(tag).index()].add_small(size)
            | self.accounts[Account::TOTAL.index()].add_small(size)
    }

    /// As [`ThreadLedger::add_small`], for a freed block.
    #[inline(always)]
    #[must_use]
    pub fn subtract_small(&self, tag: Tag, size: usize) -> bool {
        self.accounts[Account::of(tag).index()].subtract_small(size)
            | self.accounts[Account::TOTAL.index()].subtract_small(size)
    }

    pub fn settle(&self, tag: Tag) {
        for account in [Account::of(tag), Account::TOTAL] {
            self.accounts[account.index()].publish(account.shared());
        }
    }

    #[inline(always)]
    pub fn add_to(&self, account: Account, size: usize) {
        self.accounts[account.index()].add(size, || account.shared());
    }

    #[inline(always)]
    pub fn subtract_from(&self, account: Account, size: usize) {
        self.accounts[account.index()].subtract(size, || account.shared());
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

    pub fn pending(&self, account: Account) -> &Pending {
        &self.accounts[account.index()]
    }

    /// The sites with changes pending here.
    pub fn pending_sites(&self) -> impl Iterator<Item = (SiteId, &Pending)> {
        let busy = self.lines().into_iter().flatten().filter(|line| !line.pending.is_idle());
        busy.map(|line| (line.site(), &line.pending))
    }

    pub fn publish_all(&self) {
        Account::all().for_each(|account| self.pending(account).publish(account.shared()));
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
