//! Counting malloc'd blocks, and summing the counters over all threads.

use super::pending::Owner;
use super::threads::{self, ThreadRecord};
use crate::snapshot::Counter;
use crate::stack::sites;
use crate::store::accounts::{self, Account};
use crate::store::counters::Amount;

/// Counts a new block. `thread` is the caller's record, if it has one.
#[inline(always)]
pub(crate) fn add(owner: Owner, size: usize, padding: usize, thread: Option<&ThreadRecord>) {
    let Some(thread) = thread else { return publish(owner, Amount::block(size), Amount::block(padding)) };
    thread.ledger.add(owner, size);
    if padding > 0 {
        thread.ledger.add_to(Account::PADDING, padding);
    }
}

/// Counts a freed block. `thread` is the caller's record, if it has one.
#[inline(always)]
pub(crate) fn subtract(owner: Owner, size: usize, padding: usize, thread: Option<&ThreadRecord>) {
    let Some(thread) = thread else {
        return publish(owner, Amount::block(size).negated(), Amount::block(padding).negated());
    };
    thread.ledger.subtract(owner, size);
    if padding > 0 {
        thread.ledger.subtract_from(Account::PADDING, padding);
    }
}

#[cold]
fn publish(owner: Owner, change: Amount, padding: Amount) {
    accounts::publish(owner.tag, change);
    owner.site.into_iter().for_each(|site| site.shared().add(change));
    if padding.bytes != 0 {
        Account::PADDING.shared().add(padding);
    }
}

/// Counts a change in blocks that have no header.
pub(crate) fn publish_bare(owner: Owner, change: Amount) {
    accounts::publish_bare(owner.tag, change);
    owner.site.into_iter().for_each(|site| site.shared().add(change));
}

pub(crate) fn read(account: Account) -> Counter {
    let mut reading = account.shared().read();
    threads::all().for_each(|thread| reading.include(thread.ledger.pending(account)));
    reading.finish()
}

/// The live bytes alone, which is cheaper than [`read`].
pub(crate) fn bytes(account: Account) -> i64 {
    account.shared().published().bytes
        + threads::all().map(|thread| thread.ledger.pending(account).bytes()).sum::<i64>()
}

/// Every site's figure, by its number.
pub(crate) fn read_sites() -> Vec<Counter> {
    let mut readings: Vec<_> = sites::all().map(|site| site.shared().read()).collect();
    for (site, pending) in threads::all().flat_map(|thread| thread.ledger.pending_sites()) {
        readings.get_mut(site.index()).into_iter().for_each(|reading| reading.include(pending));
    }
    readings.iter().map(|reading| reading.finish()).collect()
}
