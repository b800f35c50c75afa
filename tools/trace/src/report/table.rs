//! Aligned text tables. Figures come first, so that long names never push them off the screen.

use std::io::{self, Write};
use std::slice;

use tabwriter::{Alignment, TabWriter};

use crate::diff::{Change, Measure};
use crate::grouping::Grouping;
use crate::profile::{Profile, Times, percent};
use crate::view::{Named, View};

/// Right-aligns each cell that a tab ends. What follows a line's last tab is left as it is.
fn aligned(out: &mut dyn Write, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut table = TabWriter::new(out).alignment(Alignment::Right).padding(2);
    fill(&mut table)?;
    table.flush()
}

fn heading(grouping: Grouping) -> &'static str {
    match grouping {
        Grouping::Method => "method",
        Grouping::Class => "class",
        Grouping::Name => "method name",
    }
}

pub fn threads(out: &mut dyn Write, trace: Named) -> io::Result<()> {
    writeln!(out, "{}: {}\n", trace.path.display(), trace.summary())?;
    let total = trace.total();
    aligned(out, |table| {
        writeln!(table, "time µs\t%\tid\tthread")?;
        trace.replay.threads.iter().try_for_each(|thread| {
            let (time, name) = (thread.total, trace.replay.key.thread_name(thread.id));
            writeln!(table, "{time}\t{:.1}\t{}\t{name}", percent(time, total), thread.id.0)
        })
    })
}

pub fn profile(
    out: &mut dyn Write,
    trace: Named,
    view: &View,
    per_thread: bool,
    callers: bool,
) -> io::Result<()> {
    writeln!(out, "{}: {}", trace.path.display(), trace.summary())?;
    if !per_thread {
        return rows(out, &trace.profile(view.by), view, callers);
    }
    for thread in &trace.replay.threads {
        writeln!(out, "\nThread {}: {} µs", trace.replay.thread_label(thread), thread.total)?;
        rows(out, &Profile::new(trace.replay, slice::from_ref(thread), view.by), view, callers)?;
    }
    Ok(())
}

fn rows(out: &mut dyn Write, profile: &Profile, view: &View, callers: bool) -> io::Result<()> {
    let links = callers.then(|| profile.links());
    // A class or a name is followed by its methods, unless its callers take their place.
    let methods = (view.by != Grouping::Method && !callers)
        .then(|| Profile::new(profile.replay, profile.threads, Grouping::Method));
    let line = |table: &mut dyn Write, times: Times, indent: &str, label: &str| {
        let Times { exclusive, inclusive, calls, recursive_calls } = times;
        let [own, whole] = [exclusive, inclusive].map(|time| percent(time, profile.total));
        let figures = format!("{exclusive}\t{own:.1}\t{inclusive}\t{whole:.1}\t{calls}\t{recursive_calls}");
        writeln!(table, "{figures}\t{indent}{label}")
    };
    writeln!(out)?;
    aligned(out, |table| {
        writeln!(table, "exclusive µs\t%\tinclusive µs\t%\tcalls\trecursive\t{}", heading(view.by))?;
        for rank in view.ranks(profile) {
            let row = &profile.rows[rank];
            line(table, row.times, "", &row.label)?;
            if let Some(methods) = methods.as_ref().filter(|_| !row.leader.name.is_empty()) {
                for member in methods.members_of(row) {
                    line(table, methods.rows[member].times, "  ", &methods.rows[member].label)?;
                }
            }
            let Some(links) = &links else { continue };
            for (relation, links) in [("called by", &links[rank].callers), ("calls", &links[rank].callees)] {
                for link in links {
                    let (time, calls, label) =
                        (link.tally.time, link.tally.calls, &profile.rows[link.rank].label);
                    let note = if link.recursive { " (in recursion)" } else { "" };
                    writeln!(table, "\t\t{time}\t\t{calls}\t\t  {relation} {label}{note}")?;
                }
            }
        }
        Ok(())
    })
}

pub fn diff(out: &mut dyn Write, old: Named, new: Named, view: &View) -> io::Result<()> {
    writeln!(out, "old  {}: {}", old.path.display(), old.summary())?;
    writeln!(out, "new  {}: {}\n", new.path.display(), new.summary())?;
    let (old, new) = (old.profile(view.by), new.profile(view.by));
    aligned(out, |table| {
        for measure in ["excl µs", "incl µs", "calls"] {
            write!(table, "old {measure}\tnew\tchange\t")?;
        }
        writeln!(table, "{}", heading(view.by))?;
        view.changes(&old, &new).iter().try_for_each(|change| change_line(table, change))
    })
}

fn change_line(table: &mut dyn Write, change: &Change) -> io::Result<()> {
    for measure in Measure::ALL {
        let [old, new] =
            change.values(measure).map(|side| side.map_or("-".to_owned(), |value| value.to_string()));
        match change.difference(measure) {
            0 => write!(table, "{old}\t{new}\t0\t")?,
            difference => write!(table, "{old}\t{new}\t{difference:+}\t")?,
        }
    }
    let note = match (change.old, change.new) {
        (None, _) => "  (only in new)",
        (_, None) => "  (only in old)",
        _ => "",
    };
    writeln!(table, "{}{note}", change.label)
}
