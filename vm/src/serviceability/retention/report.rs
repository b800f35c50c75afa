//! What `GC.retention` says, as data and as text.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::graph::Amount;
use super::pools::Pool;
use crate::serviceability::sites::{Site, UNTRACKED, size};

/// Text shows this many sites for a holder.
const SHOWN_SITES: usize = 3;
/// A longer path loses its middle.
const SHOWN_STEPS: usize = 14;

#[derive(Serialize)]
pub(super) struct Report {
    pub format: &'static str,
    pub version: u32,
    pub pause_seconds: f64,
    pub tracked: bool,
    pub heap_used: u64,
    pub reachable: Amount,
    pub holders: Vec<Holder>,
    pub pools: Vec<Pool>,
    /// Numbers of threads, by the line of the user's that they are at.
    pub threads: Vec<Site>,
}

#[derive(Serialize)]
pub(super) struct Holder {
    pub name: String,
    /// `static`, `thread`, `frame` or `vm`.
    pub root: &'static str,
    /// What was reached through it first, including what others hold too.
    pub reached: Amount,
    /// Of that, the blocks of pools.
    pub pooled: Amount,
    /// Of that too, an estimate of the heap that goes once a collection has cleared weak references.
    pub doomed: u64,
    /// What nothing else keeps alive.
    pub retained: Option<Amount>,
    /// From the root, through the holder, to where most of the bytes are.
    pub path: Vec<PathStep>,
    /// The same, to where most of its newest sampled objects are.
    pub newest_path: Vec<PathStep>,
    pub heap_sites: Vec<Site>,
    pub native_sites: Vec<Site>,
}

#[derive(Serialize)]
pub(super) struct PathStep {
    pub link: String,
    pub class: String,
    pub objects: u64,
}

impl Display for Amount {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} in {} object{}",
            size(self.heap),
            self.objects,
            if self.objects == 1 { "" } else { "s" }
        )?;
        if self.native > 0 { write!(out, ", and {} of native buffers", size(self.native)) } else { Ok(()) }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "Reachable: {}. The heap has {} in use.", self.reachable, size(self.heap_used))?;
        let note = if self.tracked { "A figure after ~ is an estimate from samples." } else { UNTRACKED };
        writeln!(out, "The program stood still for {:.3} s. {note}", self.pause_seconds)?;
        self.pools.iter().try_for_each(|pool| write!(out, "\n{pool}"))?;
        (1..).zip(&self.holders).try_for_each(|(rank, holder)| write!(out, "\n{rank:2}. {holder}"))?;
        let mut crowds = self.threads.iter().take(SHOWN_SITES).filter(|site| site.amount > 1);
        crowds.try_for_each(|site| writeln!(out).and_then(|()| site.write(out, 0, site.amount)))
    }
}

impl Display for Holder {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.name)?;
        match self.retained {
            None => writeln!(out, "    reaches {}", self.reached)?,
            Some(retained) => {
                writeln!(out, "    retains {retained}")?;
                let shared = self.reached.bytes().saturating_sub(retained.bytes());
                if shared > self.reached.bytes() / 20 {
                    writeln!(out, "    reaches {} more that others hold too", size(shared))?;
                }
            }
        }
        if self.doomed > self.reached.heap / 20 {
            writeln!(out, "    ~{} of it waits for weak references to be cleared", size(self.doomed))?;
        }
        writeln!(out, "    path")?;
        let hidden = SHOWN_STEPS / 2..self.path.len().saturating_sub(SHOWN_STEPS / 2);
        for (depth, PathStep { link, class, objects }) in self.path.iter().enumerate() {
            if !hidden.contains(&depth) {
                writeln!(out, "    {objects:10}  {link}: {class}")?;
            } else if depth == hidden.start {
                writeln!(out, "{:16}... {} more", "", hidden.len())?;
            }
        }
        let mut sites = Vec::from_iter(self.heap_sites.iter().chain(&self.native_sites));
        sites.sort_by_key(|site| std::cmp::Reverse(site.amount));
        if !sites.is_empty() {
            writeln!(out, "    allocated")?;
        }
        sites.iter().take(SHOWN_SITES).try_for_each(|site| site.write(out, 4, size(site.amount)))
    }
}

impl Display for Pool {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (kind, plural) =
            (if self.native { "native buffer" } else { "array" }, if self.blocks == 1 { "" } else { "s" });
        writeln!(
            out,
            "A pool has {} in {} {kind}{plural}, from {}",
            size(self.bytes),
            self.blocks,
            self.site
        )?;
        writeln!(out, "    That site is the pool's. The lines that happened to grow it are left out.")?;
        if let Some(slices) = &self.slices {
            writeln!(
                out,
                "    {} slices, each a {}, are held by {}",
                slices.count, slices.class, slices.holder
            )?;
        }
        if self.takers.is_empty() {
            return writeln!(
                out,
                "    No line is known to have taken slices without giving them back. If the pool goes on growing,\n    \
                 look at what holds its slices, or turn on its own leak detection."
            );
        }
        writeln!(out, "    slices taken and not given back")?;
        self.takers.iter().try_for_each(|site| site.write(out, 4, site.amount))
    }
}
