//! `vm nmt diff`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use nmt::Level;
use nmt::snapshot::Frame;
use serde::Serialize;
use serde_json::json;

use super::show::{write_site, write_site_title};
use crate::report::read::Source;
use crate::report::{Change, Figures, Report, Site, frame_line, stack_lines};
use crate::terminal::note;
use crate::terminal::{signed_size, size, table};

/// The total, a tag or a site in both reports.
#[derive(Default, Serialize)]
struct Row {
    #[serde(skip_serializing_if = "String::is_empty")]
    tag: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stack: Vec<String>,
    old: Figures,
    new: Figures,
    change: Change,
}

pub struct Options {
    /// The growth in bytes above which the comparison fails.
    pub fail_over: Option<u64>,
    /// The tag that `fail_over` applies to; by default the total.
    pub tag: Option<String>,
    /// How many sites to list.
    pub sites: usize,
    pub json: bool,
}

pub fn run(old: &Path, new: &Path, options: &Options) -> Result<()> {
    ensure!(old != "-" || new != "-", "only one of the two reports can come from standard input");
    let reports = [Source::open(old)?.one(None)?, Source::open(new)?.one(None)?];
    let scale = reports[0].scale.max(reports[1].scale);
    if reports[0].scale != reports[1].scale {
        note(format!("the reports differ in scale, so both are rounded to {}", size(scale)));
    }
    if let Some(limit) = options.fail_over.filter(|&limit| (1..scale).contains(&limit)) {
        bail!("reports in units of {} are too coarse for --fail-over {}", size(scale), size(limit));
    }
    let mut total = Row { old: reports[0].total, new: reports[1].total, ..Row::default() };
    total.settle(scale);
    let tags = ranked(compare_tags(&reports), scale);
    let mut sites = Vec::new();
    if reports.iter().all(Report::has_all_sites) {
        sites = ranked(compare_sites(&reports), scale);
        sites.retain(|site| site.change != Change::default());
    } else if reports.iter().any(|report| report.snapshot.level == Level::Detail) {
        note("sites are not compared: that takes two whole `detail` reports");
    }
    let gated = match &options.tag {
        Some(name) => tags.iter().find(|row| row.tag.eq_ignore_ascii_case(name)).with_context(|| {
            format!(
                "neither report has the tag {name:?}; they have {:?}",
                Vec::from_iter(tags.iter().map(|row| &row.tag))
            )
        })?,
        None => &total,
    };

    let mut out = BufWriter::new(io::stdout().lock());
    let written = if options.json {
        let document =
            json!({"format": "nmt-comparison", "version": 1, "total": total, "tags": tags, "sites": sites});
        writeln!(out, "{document:#}")
    } else {
        write_tables(&mut out, &total, &tags, &sites, options.sites)
    };
    let written = written.and_then(|()| out.flush());
    // The verdict comes first: `| head` must not turn a failed gate into a success.
    if let (Some(limit), Ok(growth)) = (options.fail_over, u64::try_from(gated.change.committed)) {
        let what =
            if options.tag.is_some() { format!("{:?}", gated.tag) } else { "committed memory".to_owned() };
        ensure!(
            growth <= limit,
            "{what} grew by {} ({growth} bytes), over the limit of {}",
            size(growth),
            size(limit)
        );
    }
    written?;
    Ok(())
}

impl Row {
    fn add(&mut self, side: usize, reserved: u64, committed: u64) {
        let figures = if side == 0 { &mut self.old } else { &mut self.new };
        figures.reserved = figures.reserved.saturating_add(reserved);
        figures.committed = figures.committed.saturating_add(committed);
    }

    /// Rounds both sides alike, so that a difference of scale is not taken for growth.
    fn settle(&mut self, scale: u64) {
        let round = |bytes: u64| bytes.saturating_add(scale / 2) / scale * scale;
        for side in [&mut self.old, &mut self.new] {
            *side =
                Figures { reserved: round(side.reserved), committed: round(side.committed), change: None };
        }
        self.change = Change::between(self.old, self.new);
    }
}

fn ranked(mut rows: Vec<Row>, scale: u64) -> Vec<Row> {
    rows.iter_mut().for_each(|row| row.settle(scale));
    rows.sort_by_key(|row| Reverse((row.change.committed, row.change.reserved, row.new.committed)));
    rows
}

fn compare_tags(reports: &[Report; 2]) -> Vec<Row> {
    let mut rows = BTreeMap::new();
    for (side, report) in reports.iter().enumerate() {
        for heading in &report.headings {
            let row = rows
                .entry(&heading.name)
                .or_insert_with(|| Row { tag: heading.name.clone(), ..Row::default() });
            row.add(side, heading.figures.reserved, heading.figures.committed);
        }
    }
    rows.into_values().collect()
}

/// Sites are matched by their symbols, since addresses differ from one run to the next. A frame with
/// no symbol, such as compiled Java code, keeps its address only if both reports have that address.
fn compare_sites(reports: &[Report; 2]) -> Vec<Row> {
    let [old_addresses, new_addresses] = reports.each_ref().map(|report| {
        report.sites().flat_map(|site| &site.stack.frames).map(|frame| frame.address).collect::<HashSet<_>>()
    });
    let frame_key = |frame: &Frame| {
        let is_shared = old_addresses.contains(&frame.address) && new_addresses.contains(&frame.address);
        (frame.function.is_some() || is_shared).then(|| frame_line(frame))
    };
    let mut rows = BTreeMap::new();
    for (side, report) in reports.iter().enumerate() {
        for Site { tag, stack, reserved, committed, blocks } in report.sites() {
            let key =
                (tag, blocks.is_some(), &stack.guest, Vec::from_iter(stack.frames.iter().map(frame_key)));
            let row = rows.entry(key).or_insert_with(|| Row { tag: tag.to_owned(), ..Row::default() });
            row.stack = stack_lines(stack);
            row.add(side, reserved, committed);
        }
    }
    rows.into_values().collect()
}

fn write_tables(
    out: &mut impl Write,
    total: &Row,
    tags: &[Row],
    sites: &[Row],
    limit: usize,
) -> io::Result<()> {
    let cells = |name: &str, Row { old, new, change, .. }: &Row| {
        let figures = [
            signed_size(change.committed),
            size(old.committed),
            size(new.committed),
            signed_size(change.reserved),
        ];
        [&[name.to_owned()][..], &figures].concat()
    };
    let rows = tags.iter().map(|row| cells(&row.tag, row)).chain([cells("Total", total)]);
    writeln!(out, "{}", table(&["Tag", "Committed change", "Old", "New", "Reserved change"], rows))?;
    write_site_title(out, sites.len(), limit, "largest growth first")?;
    sites.iter().take(limit).try_for_each(|Row { tag, stack, old, new, change }| {
        let figures =
            format!("{} ({} to {})", signed_size(change.committed), size(old.committed), size(new.committed));
        write_site(out, &figures, tag, stack)
    })
}
