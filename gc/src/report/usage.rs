//! A snapshot of the heap's sizes.

use crate::bytes::{Bytes, KB};
use std::fmt;
use std::time::Duration;

/// The sizes of a heap at one moment. It displays as HotSpot's `GC.heap_info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Where objects are born. Its use includes the whole of each TLAB.
    pub eden: SpaceUsage,
    /// The survivor space that holds objects.
    pub from: SpaceUsage,
    /// The survivor space that the next young collection copies to.
    pub to: SpaceUsage,
    /// Where long-lived and large objects are.
    pub old: SpaceUsage,
    /// Young collections so far.
    pub young_collections: CollectionTotals,
    /// Full collections so far.
    pub full_collections: CollectionTotals,
}

/// The sizes of one space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpaceUsage {
    /// The address of its first byte.
    pub address: usize,
    /// The address space that it has for now.
    pub reserved: Bytes,
    /// How much of that is memory.
    pub committed: Bytes,
    /// How much of that holds objects, live or not.
    pub used: Bytes,
}

/// The collections of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollectionTotals {
    /// How many have finished.
    pub count: u64,
    /// Their summed pauses.
    pub time: Duration,
}

impl Usage {
    /// The whole reservation.
    pub fn reserved(&self) -> Bytes {
        self.sum(|space| space.reserved)
    }

    /// All committed memory: what `nmt` reports for this heap under Java Heap.
    pub fn committed(&self) -> Bytes {
        self.sum(|space| space.committed)
    }

    /// All used memory.
    pub fn used(&self) -> Bytes {
        self.sum(|space| space.used)
    }

    fn sum(&self, size: impl Fn(&SpaceUsage) -> Bytes) -> Bytes {
        Bytes([self.eden, self.from, self.to, self.old].iter().map(|space| size(space).0).sum())
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Usage { eden, from, to, old, .. } = self;
        let young_end = from.committed_end().max(to.committed_end());
        let (total, used) = (eden.committed.0 + from.committed.0, eden.used.0 + from.used.0 + to.used.0);
        write!(out, "DefNew     total {}K, used {}K ", total / KB, used / KB)?;
        write_addresses(out, [eden.address, young_end, old.address + self.reserved().0])?;
        eden.write(out, "eden")?;
        from.write(out, "from")?;
        to.write(out, "to  ")?;
        write!(out, "Tenured    total {}K, used {}K ", old.committed.0 / KB, old.used.0 / KB)?;
        write_addresses(out, [old.address, old.committed_end(), eden.address])?;
        old.write(out, "the ")
    }
}

impl SpaceUsage {
    fn committed_end(&self) -> usize {
        self.address + self.committed.0
    }

    fn write(&self, out: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
        let percent = 100 * self.used.0 / self.committed.0.max(1);
        write!(out, " {name} space {}K, {percent:3}% used ", self.committed.0 / KB)?;
        write_addresses(out, [self.address, self.address + self.used.0, self.committed_end()])
    }
}

fn write_addresses(out: &mut fmt::Formatter<'_>, [start, middle, end]: [usize; 3]) -> fmt::Result {
    writeln!(out, "[{start:#018x}, {middle:#018x}, {end:#018x})")
}
