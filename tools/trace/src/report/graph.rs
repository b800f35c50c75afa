//! The call graph in Graphviz's DOT language.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::grouping::Grouping;
use crate::profile::{Profile, Row, percent};

pub const DEFAULT_THRESHOLD: f64 = 20.0;

/// A node's text. Lines are separated by `\n`.
pub type Label = fn(&Profile, usize) -> String;

pub fn label(profile: &Profile, rank: usize) -> String {
    let Row { label, leader, times, .. } = &profile.rows[rank];
    let name = if profile.grouping == Grouping::Method { &leader.short_label() } else { label };
    let share = |time| format!("{time} µs ({:.1}%)", percent(time, profile.total));
    let (inclusive, exclusive) = (share(times.inclusive), share(times.exclusive));
    let calls = format!("calls {}+{}", times.calls, times.recursive_calls);
    format!("[{rank}] {name}\ninclusive {inclusive}\nexclusive {exclusive}, {calls}")
}

/// Draws what `(toplevel)` reaches through callees whose whole inclusive time is at least
/// `threshold` percent of their caller's.
pub fn write(out: &mut dyn Write, profile: &Profile, threshold: f64, label: Label) -> io::Result<()> {
    writeln!(out, "digraph calls {{")?;
    writeln!(out, "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];")?;
    writeln!(out, "  edge [fontname=Helvetica, fontsize=9, color=gray40];")?;
    let links = profile.links();
    let inclusive = |rank: usize| profile.rows[rank].times.inclusive;
    let mut reached = vec![false; profile.rows.len()];
    let mut pending = vec![0];
    while let Some(caller) = pending.pop() {
        // The more time a node spends in itself, the deeper its colour.
        let heat = (percent(profile.rows[caller].times.exclusive, profile.total) / 100.0).sqrt() * 0.7;
        let text = quoted(&label(profile, caller));
        writeln!(out, "  node{caller} [label={text}, fillcolor=\"0.07 {heat:.3} 1\"];")?;

        let mut callees = BTreeMap::<usize, u64>::new();
        for link in &links[caller].callees {
            if percent(inclusive(link.rank), inclusive(caller)) >= threshold {
                *callees.entry(link.rank).or_default() += link.tally.calls;
            }
        }
        for (callee, calls) in callees {
            writeln!(out, "  node{caller} -> node{callee} [label=\" {calls}×\"];")?;
            if !std::mem::replace(&mut reached[callee], true) {
                pending.push(callee);
            }
        }
    }
    writeln!(out, "}}")
}

/// Graphviz reads both backslash escapes and HTML entities in a quoted label.
fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n");
    format!("\"{escaped}\"")
}
