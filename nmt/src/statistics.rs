//! The `statistics` report: the tracker's figures about itself.

use crate::ledger::{blocks, limit};
use crate::malloc::preinit;
use crate::stack::sites;
use crate::{Level, stack};
use std::fmt;

#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(crate) struct Statistics {
    level: Level,
    site_table: Option<SiteTable>,
    preinit: preinit::Statistics,
    limits: Vec<limit::Limit>,
}

#[cfg_attr(feature = "json", derive(serde::Serialize))]
struct SiteTable {
    buckets: usize,
    stack_depth: usize,
    entries: usize,
    empty_entries: usize,
    unused_buckets: usize,
    longest_chain: usize,
    median_chain: usize,
    /// How many sites have each number of frames, from none up.
    depths: Vec<usize>,
}

impl Statistics {
    pub fn take() -> Statistics {
        let level = crate::level();
        let site_table = (level == Level::Detail).then(SiteTable::take);
        Statistics { level, site_table, preinit: preinit::statistics(), limits: limit::all().collect() }
    }
}

impl SiteTable {
    fn take() -> SiteTable {
        let counters = blocks::read_sites();
        let mut chains = sites::BY_HASH.view().chain_lengths(|_| true);
        chains.sort_unstable();
        let mut depths = vec![0; stack::depth() + 1];
        for depth in sites::all().take(counters.len()).map(|site| site.frames().len()) {
            let shown = depth.min(depths.len() - 1);
            depths[shown] += 1;
        }
        SiteTable {
            buckets: chains.len(),
            stack_depth: stack::depth(),
            entries: counters.len(),
            empty_entries: counters.iter().filter(|counter| counter.count == 0).count(),
            unused_buckets: chains.partition_point(|length| *length == 0),
            longest_chain: chains[chains.len() - 1],
            median_chain: chains[chains.len() / 2],
            depths,
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Native Memory Tracking Statistics:\nState: {}", self.level)?;
        self.site_table.iter().try_for_each(|table| table.fmt(out))?;
        let preinit::Statistics { entries, bytes, primary, empties, longest_chain, mallocs, reallocs, frees } =
            self.preinit;
        writeln!(out, "Preinit state:")?;
        write!(out, "entries: {entries} (primary: {primary}, empties: {empties}), ")?;
        writeln!(out, "sum bytes: {bytes}, longest chain length: {longest_chain}")?;
        writeln!(out, "pre-init mallocs: {mallocs}, pre-init reallocs: {reallocs}, pre-init frees: {frees}")?;
        if self.limits.is_empty() {
            writeln!(out, "MallocLimit: unset")?;
        }
        self.limits.iter().try_for_each(|limit| writeln!(out, "{limit}"))?;
        writeln!(out)
    }
}

impl fmt::Display for SiteTable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Malloc allocation site table size: {}", self.buckets)?;
        writeln!(out, "             Tracking stack depth: {}\n", self.stack_depth)?;
        writeln!(out, "Malloc allocation site table:\n\tTotal entries: {}", self.entries)?;
        let share = 100.0 * self.empty_entries as f64 / self.entries as f64;
        writeln!(out, "\tEmpty entries (no outstanding mallocs): {} ({share:.2}%)\n", self.empty_entries)?;
        writeln!(out, "Bucket chain length distribution:\nunused:  {}", self.unused_buckets)?;
        writeln!(out, "longest: {}\nmedian:  {}\n", self.longest_chain, self.median_chain)?;
        writeln!(out, "Call stack depth distribution:")?;
        self.depths.iter().enumerate().try_for_each(|(depth, sites)| writeln!(out, "\t{depth}: {sites}"))?;
        writeln!(out, "\n")
    }
}
