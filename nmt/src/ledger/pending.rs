//! The changes to the malloc counters that one thread has not published yet.

use crate::Tag;
use crate::stack::sites::SiteId;
use crate::store::accounts::Account;
use crate::store::cache::Cache;
use crate::store::counters::{Amount, Pending};
use crate::store::own::Zeroable;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// What a block is charged to. There is a site exactly at detail level.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub tag: Tag,
    pub site: Option<SiteId>,
}

/// One thread's pending changes. Only that thread may call the methods that change it.
#[repr(C)]
pub(crate) struct ThreadLedger {
    accounts: [Pending; Account::COUNT],
    /// Has no lines below detail level.
    sites: Cache<PendingSite, 1024>,
}

/// A line of a direct-mapped cache, so that a thread's memory does not grow with the number of sites.
struct PendingSite {
    site: AtomicU32,
    pending: Pending,
}

// SAFETY: every field is made of atomic integers, for which zero is valid.
unsafe impl Zeroable for PendingSite {}

impl ThreadLedger {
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
    fn pending_for(&self, site: SiteId) -> Option<&Pending> {
        match self.sites.line(site.index()) {
            Some(line) if line.site() == site => Some(&line.pending),
            _ => self.make_room_for(site),
        }
    }

    #[cold]
    fn make_room_for(&self, site: SiteId) -> Option<&Pending> {
        self.sites.miss(|lines| lines.iter().for_each(PendingSite::publish));
        let line = self.sites.line(site.index())?;
        line.publish();
        line.site.store(site.bits(), Relaxed);
        Some(&line.pending)
    }

    pub fn pending(&self, account: Account) -> &Pending {
        &self.accounts[account.index()]
    }

    /// The sites with changes pending here.
    pub fn pending_sites(&self) -> impl Iterator<Item = (SiteId, &Pending)> {
        let busy = self.sites.lines().iter().filter(|line| !line.pending.is_idle());
        busy.map(|line| (line.site(), &line.pending))
    }

    pub fn publish_all(&self) {
        Account::all().for_each(|account| self.pending(account).publish(account.shared()));
        self.sites.lines().iter().for_each(PendingSite::publish);
        self.sites.forget_misses();
    }
}

impl PendingSite {
    #[inline(always)]
    fn site(&self) -> SiteId {
        SiteId::from_bits(self.site.load(Relaxed))
    }

    fn publish(&self) {
        self.pending.publish(self.site().shared());
    }
}
