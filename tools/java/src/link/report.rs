//! What a program can reach but cannot have: an error in its own code, and a warning in a library's.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, ensure};
use bytecode::MethodId;
use rustc_hash::FxHashSet;

use super::chain::chain;
use super::explore::Explored;
use super::naming::MOST_WHOLE;
use super::reach::{Reach, Site};
use crate::input::Owner;
use crate::lower::Gap;
use crate::platform;

/// How many calls of a path the summary shows.
const SUMMARY_CALLS: usize = 3;

/// The first place at which each thing is missed by these methods.
fn gaps<'r>(reach: &'r Reach, methods: impl Iterator<Item = &'r MethodId>) -> Vec<(&'r Gap, Site)> {
    let mut seen = FxHashSet::default();
    let gaps = methods.flat_map(|&method| {
        reach.lowered[&method].gaps.iter().map(move |gap| (gap, Site { method, line: gap.line }))
    });
    gaps.filter(|(gap, _)| seen.insert(&gap.what)).collect()
}

/// Fails if the program's own code needs anything that is missing. What only reflection reaches may never run.
pub fn refuse_gaps(reach: &Reach) -> Result<()> {
    let own = reach.found[..reach.certain]
        .iter()
        .filter(|method| reach.table.class(method.class).owner == Owner::Program);
    let gaps = gaps(reach, own).into_iter();
    let reports: Vec<String> =
        gaps.map(|(gap, site)| format!("missing {}{}", gap.what, chain(reach, Some(site)))).collect();
    ensure!(reports.is_empty(), "cannot link the program: {}", reports.join("\n"));
    Ok(())
}

/// All that is missing, by area and each with its path. A summary has one of each area, and leaves out what lies
/// deep in the JDK, where most programs have paths that they never take.
pub fn unsupported(Explored { reach, oversize }: &Explored, in_full: bool) -> String {
    let is_user = |method: MethodId| reach.table.class(method.class).owner != Owner::Platform;
    let is_near = |method: &&MethodId| {
        is_user(**method) || reach.causes[method].is_some_and(|site| is_user(site.method))
    };
    let mut areas: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (gap, site) in gaps(reach, reach.found.iter().filter(|method| in_full || is_near(method))) {
        if let Some(area) =
            platform::area_of(&gap.what).or(in_full.then_some("parts that the program shows no need for"))
        {
            areas.entry(area).or_default().push((gap, site));
        }
    }
    let mut text = String::new();
    if let Some(count) = oversize {
        let _ = writeln!(
            text,
            "The class path has {count} classes, over {MOST_WHOLE}, so a computed name finds only those that are named or kept."
        );
    }
    if !areas.is_empty() {
        text += "The program can reach what this VM lacks, and throws vm.Unsupported if it gets there.\n";
    }
    for (area, gaps) in &areas {
        let _ = writeln!(text, "{area}: {}", gaps.len());
        for (gap, site) in gaps.iter().take(if in_full { usize::MAX } else { 1 }) {
            let path = chain(reach, Some(*site));
            let shown: Vec<&str> =
                path.lines().take(if in_full { usize::MAX } else { 1 + SUMMARY_CALLS }).collect();
            let _ = writeln!(text, "    {}{}", gap.what, shown.join("\n"));
        }
    }
    text
}
