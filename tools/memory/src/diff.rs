//! `vm nmt diff`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use nmt::Level;
use nmt::snapshot::{Frame, MallocSite};
use serde::Serialize;

use super::show::{write_site, write_site_title};
use crate::report::read::Source;
use crate::report::{Change, Figures, Report, Site, difference, frame_line, stack_lines, sum};
use crate::terminal::note;
use crate::terminal::{signed_size, size, table};

/// How the functions start that HotSpot reads its symbols with, which it first does to print a detail report.
const DECODER: [&str; 3] = ["Elf", "Dwarf", "Decoder::"];

pub struct Options {
    /// The growth in bytes above which the gate fails.
    pub fail_over: Option<u64>,
    pub gate: Gate,
    /// How many sites to list.
    pub sites: usize,
    pub json: bool,
}

/// What [`Options::fail_over`] applies to.
pub enum Gate {
    Total,
    Tag(String),
    Rss,
}

#[derive(Serialize)]
struct Comparison {
    format: &'static str,
    version: u32,
    /// Absent unless both reports come from a tracker.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rss: Option<Rss>,
    tags: Vec<Row>,
    sites: Vec<Row>,
}

#[derive(Clone, Copy, Serialize)]
struct Rss {
    old: u64,
    new: u64,
    change: i64,
}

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

/// Prints the comparison. If the gate fails, returns the sentence that says so.
pub fn run(old: &Path, new: &Path, options: &Options) -> Result<Option<String>> {
    ensure!(old != "-" || new != "-", "only one of the two reports can come from standard input");
    let mut reports = [Source::open(old)?.one(None)?, Source::open(new)?.one(None)?];
    let scale = reports[0].scale.max(reports[1].scale);
    if reports[0].scale != reports[1].scale {
        note(format!("the reports differ in scale, so both are rounded to {}", size(scale)));
    }
    if let Some(limit) = options.fail_over.filter(|&limit| (1..scale).contains(&limit)) {
        bail!("reports in units of {} are too coarse for --fail-over {}", size(scale), size(limit));
    }
    if reports.iter().all(Report::has_all_sites) {
        let [old, new] = reports.each_mut().map(leave_out_decoder);
        if old != new {
            note(format!(
                "HotSpot's symbol decoder, which detail reports themselves make it load, is left out: {} in the old report and {} in the new",
                size(old),
                size(new)
            ));
        }
    }
    let comparison = Comparison::of(&reports, scale);
    ensure!(
        comparison.total.is_some() || comparison.rss.is_some(),
        "one report has only tags and the other only an RSS"
    );
    let failure =
        options.fail_over.map(|limit| comparison.check(&options.gate, limit)).transpose()?.flatten();

    let mut out = BufWriter::new(io::stdout().lock());
    let written = match options.json {
        true => writeln!(out, "{}", serde_json::to_string_pretty(&comparison)?),
        false => comparison.write(&mut out, options.sites),
    };
    let written = written.and_then(|()| out.flush());
    // The gate comes first: `| head` must not turn a failed one into a success.
    if failure.is_none() {
        written?;
    }
    Ok(failure)
}

/// Takes the decoder's sites out of the report and its sums, and returns their bytes.
fn leave_out_decoder(report: &mut Report) -> u64 {
    let is_decoders = |frame: &Frame| {
        frame.function.as_ref().is_some_and(|name| DECODER.iter().any(|start| name.starts_with(start)))
    };
    let is_left_out =
        |site: &mut MallocSite| site.tag == "Internal" && site.stack.frames.iter().any(is_decoders);
    let bytes = sum(report.snapshot.malloc_sites.extract_if(.., is_left_out).map(|site| site.malloc.bytes));
    let internal = report.headings.iter_mut().filter(|heading| heading.name == "Internal");
    for figures in internal.map(|heading| &mut heading.figures).chain([&mut report.total]) {
        (figures.reserved, figures.committed) =
            (figures.reserved.saturating_sub(bytes), figures.committed.saturating_sub(bytes));
    }
    bytes
}

impl Comparison {
    fn of(reports @ [old, new]: &[Report; 2], scale: u64) -> Self {
        let rss = old.context.resident.zip(new.context.resident).map(|(old, new)| Rss {
            old,
            new,
            change: difference(old, new),
        });
        let mut comparison = Self {
            format: "nmt-comparison",
            version: 1,
            total: None,
            rss,
            tags: Vec::new(),
            sites: Vec::new(),
        };
        if reports.iter().all(Report::is_tracked) {
            comparison.total.insert(Row { old: old.total, new: new.total, ..Row::default() }).settle(scale);
            comparison.tags = ranked(compare_tags(reports), scale);
        }
        if reports.iter().all(Report::has_all_sites) {
            comparison.sites = ranked(compare_sites(reports), scale);
            comparison.sites.retain(|site| site.change != Change::default());
        } else if reports.iter().any(|report| report.snapshot.level == Level::Detail) {
            note("sites are not compared: that takes two whole `detail` reports");
        }
        comparison
    }

    fn check(&self, gate: &Gate, limit: u64) -> Result<Option<String>> {
        let (what, change) = match gate {
            Gate::Total => {
                let total = self.total.as_ref().context("a report has no tags; --rss gates on the RSS")?;
                ("committed memory".to_owned(), total.change.committed)
            }
            Gate::Rss => {
                let rss = self
                    .rss
                    .context("a report has no RSS; recordings and `vm nmt explain --json` have one")?;
                ("RSS".to_owned(), rss.change)
            }
            Gate::Tag(name) => {
                let row =
                    self.tags.iter().find(|row| row.tag.eq_ignore_ascii_case(name)).with_context(|| {
                        format!(
                            "neither report has the tag {name:?}; they have {:?}",
                            Vec::from_iter(self.tags.iter().map(|row| &row.tag))
                        )
                    })?;
                (format!("{:?}", row.tag), row.change.committed)
            }
        };
        let growth = u64::try_from(change).ok().filter(|&growth| growth > limit);
        Ok(growth.map(|growth| {
            format!("{what} grew by {} ({growth} bytes), over the limit of {}", size(growth), size(limit))
        }))
    }

    fn write(&self, out: &mut impl Write, site_limit: usize) -> io::Result<()> {
        if let Some(total) = &self.total {
            write_tags(out, total, &self.tags)?;
        }
        if let Some(Rss { old, new, change }) = self.rss {
            writeln!(out, "\nResident (RSS): {} ({} to {})", signed_size(change), size(old), size(new))?;
        }
        write_site_title(out, self.sites.len(), site_limit, "largest growth first")?;
        self.sites.iter().take(site_limit).try_for_each(|Row { tag, stack, old, new, change }| {
            let figures = format!(
                "{} ({} to {})",
                signed_size(change.committed),
                size(old.committed),
                size(new.committed)
            );
            write_site(out, &figures, tag, stack)
        })
    }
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
    let is_known = |report: &Report, tag: &String| {
        !report.is_abridged || report.headings.iter().any(|it| it.name == *tag)
    };
    rows.into_values().filter(|row| reports.iter().all(|report| is_known(report, &row.tag))).collect()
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
            let key = (
                tag,
                blocks.is_some(),
                (&stack.guest, &stack.guest_context),
                Vec::from_iter(stack.frames.iter().map(frame_key)),
            );
            let row = rows.entry(key).or_insert_with(|| Row { tag: tag.to_owned(), ..Row::default() });
            row.stack = stack_lines(stack);
            row.add(side, reserved, committed);
        }
    }
    rows.into_values().collect()
}

fn write_tags(out: &mut impl Write, total: &Row, tags: &[Row]) -> io::Result<()> {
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
    writeln!(out, "{}", table(&["Tag", "Committed change", "Old", "New", "Reserved change"], rows))
}
