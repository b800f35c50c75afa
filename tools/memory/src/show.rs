//! `vm nmt show`.

use std::cmp::Reverse;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::report::json;
use crate::report::look::{Look, part};
use crate::report::read::Source;
use crate::report::{Figures, Report, difference, stack_lines};
use crate::terminal::printable;
use crate::terminal::{plural, signed_size, size, table};

pub struct Options {
    pub json: bool,
    /// Which of the file's reports, counted from 1; by default the last.
    pub report: Option<usize>,
    /// How many sites to list.
    pub sites: usize,
}

pub fn run(file: &Path, options: &Options) -> Result<()> {
    let report = Source::open(file)?.one(options.report)?;
    let mut out = BufWriter::new(io::stdout().lock());
    if options.json {
        ensure!(report.is_tracked(), "it holds no tags, only the RSS");
        writeln!(out, "{}", json::snapshot_document(&report))?;
    } else {
        if report.is_tracked() {
            write_tags(&mut out, &report)?;
        }
        if let Some(look) = &report.context.look {
            writeln!(out)?;
            write_parts(&mut out, None, look)?;
        } else if let Some(bytes) = report.context.resident {
            writeln!(out, "\nResident (RSS): {}", size(bytes))?;
        }
        write_sites(&mut out, &report, options.sites)?;
    }
    out.flush()?;
    Ok(())
}

fn write_tags(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut headings: Vec<_> = report.headings.iter().collect();
    headings.sort_by_key(|heading| Reverse((heading.figures.committed, heading.figures.reserved)));
    let row = |name: &str, figures: Figures| {
        let share = 100.0 * figures.committed as f64 / report.total.committed.max(1) as f64;
        let mut row =
            vec![name.to_owned(), size(figures.committed), format!("{share:.1}%"), size(figures.reserved)];
        row.extend(figures.change.map(|change| signed_size(change.committed)));
        row
    };
    let rows = headings.iter().map(|heading| row(&heading.name, heading.figures));
    let header = ["Tag", "Committed", "Share", "Reserved", "Committed change"];
    let header = &header[..if report.is_diff() { 5 } else { 4 }];
    writeln!(out, "{}", table(header, rows.chain([row("Total", report.total)])))
}

/// With the changes since `first`, if there is one.
pub(crate) fn write_parts(out: &mut impl Write, first: Option<&Look>, last: &Look) -> io::Result<()> {
    let row = |name: String, figure: &dyn Fn(&Look) -> u64| {
        let share = 100.0 * figure(last) as f64 / last.rss.max(1) as f64;
        let mut row = vec![name, size(figure(last)), format!("{share:.1}%")];
        row.extend(first.map(|first| signed_size(difference(figure(first), figure(last)))));
        row
    };
    let parts = last.part_names(first);
    let rows = parts.map(|(name, derived)| {
        row(format!("{name}{}", if derived { " *" } else { "" }), &|look| look.part(name))
    });
    let totals = [
        row(part::UNEXPLAINED.to_owned(), &|look| look.unexplained),
        row("RSS".to_owned(), &|look| look.rss),
    ];
    let header = ["Part", "Resident", "Share", "Change"];
    writeln!(out, "{}\n", table(&header[..3 + usize::from(first.is_some())], rows.chain(totals)))?;
    if last.part_names(first).any(|(_, derived)| derived) {
        writeln!(out, "* A share of measured pages, derived from sizes.")?;
    }
    Ok(())
}

fn write_sites(out: &mut impl Write, report: &Report, limit: usize) -> io::Result<()> {
    let changes = report.site_changes.iter().copied().map(Some).chain(std::iter::repeat(None));
    let mut sites: Vec<_> = report.sites().zip(changes).collect();
    sites.sort_by_key(|(site, change)| Reverse((*change, site.committed)));
    let order = if report.is_diff() { "largest growth first" } else { "largest first" };
    write_site_title(out, sites.len(), limit, order)?;
    for (site, change) in sites.iter().take(limit) {
        let change = change.map(|change| format!(" ({})", signed_size(change))).unwrap_or_default();
        let held = match site.blocks {
            Some(blocks) => format!("in {}", plural(blocks as usize, "block")),
            None => format!("of {} reserved", size(site.reserved)),
        };
        write_site(
            out,
            &format!("{}{change} {held}", size(site.committed)),
            site.tag,
            &stack_lines(site.stack),
        )?;
    }
    Ok(())
}

pub fn write_site_title(out: &mut impl Write, count: usize, limit: usize, order: &str) -> io::Result<()> {
    match count.min(limit) {
        0 => Ok(()),
        shown if shown == count => writeln!(out, "\n{}, {order}", plural(count, "site")),
        shown => writeln!(out, "\n{shown} of {count} sites, {order} (--sites lists more)"),
    }
}

pub fn write_site(out: &mut impl Write, figures: &str, tag: &str, stack: &[String]) -> io::Result<()> {
    writeln!(out, "\n{figures}{}{}", if tag.is_empty() { "" } else { ", " }, printable(tag))?;
    stack.iter().try_for_each(|line| writeln!(out, "    {}", printable(line)))
}
