//! Whether a text report is whole. The format has no end mark, so its sums have to tell.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use crate::report::model::{Figures, Report, sum};
use crate::terminal::size;

/// HotSpot's number of tags. Each may be hidden while it is under half a unit.
const HOTSPOT_TAGS: u64 = 28;

/// HotSpot reads its total and its tags at different moments, so a running JVM's differ by a few blocks.
/// This much is put down to that, but at most a thousandth of the total.
const IN_FLIGHT: u64 = 128 << 10;

type Figure = fn(&Figures) -> u64;
const FIGURES: [(&str, Figure); 2] = [("reserved", |it| it.reserved), ("committed", |it| it.committed)];

/// What follows the last line of a summary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    MidLine,
    Abrupt,
    BlankLine,
    /// The map or sites, which prove that the summary reached its end.
    Detail,
}

/// The error continues the sentence "the summary …".
pub fn check_summary(report: &Report, ending: Ending) -> Result<()> {
    ensure!(ending != Ending::MidLine, "is cut off in the middle of a line");
    let mut names = HashSet::new();
    if let Some(twice) = report.headings.iter().find(|heading| !names.insert(&heading.name)) {
        bail!("has the tag {:?} twice; another report may be mixed into it", twice.name);
    }
    let rounding = rounding(report.headings.len() + 1, report.scale);
    // In KB, hidden tags come to next to nothing. In MB they can be much of a small process.
    let hidden = match ending {
        _ if report.scale == 1 => 0,
        Ending::Detail | Ending::BlankLine if report.scale > 1024 || ending == Ending::Detail => {
            HOTSPOT_TAGS.saturating_sub(report.headings.len() as u64).max(8) * report.scale / 2
        }
        _ => report.scale,
    };
    for (what, figure) in FIGURES {
        let stated = figure(&report.total);
        let found = sum(report.headings.iter().map(|heading| figure(&heading.figures)));
        let in_flight = IN_FLIGHT.min(stated / 1000);
        // A whole report ends in a blank line. Without one, a shortfall that matters is taken for a cut.
        let allowed = match ending {
            Ending::Abrupt => (rounding + hidden).min(negligible(stated, report.scale)),
            _ => (rounding + hidden).max(in_flight),
        };
        ensure!(
            report.is_abridged || stated.saturating_sub(found) <= allowed,
            "is cut off: its tags lack {} of the {} {what} in its total",
            size(stated - found),
            size(stated)
        );
        ensure!(
            found.saturating_sub(stated) <= rounding.max(in_flight),
            "is damaged: its tags have {} more than the {} {what} in its total",
            size(found - stated),
            size(stated)
        );
    }
    match report.headings.last() {
        _ if report.is_abridged => {}
        None => ensure!(ending != Ending::Abrupt, "is cut off after its total"),
        Some(last) if ending == Ending::Abrupt => {
            let itemised = report.snapshot.footprint(&last.name).reserved;
            let lacking = last.figures.reserved.saturating_sub(itemised);
            let lost_every_line = itemised == 0 && lacking > 0 && report.scale <= 1024;
            let slack = if report.scale == 1 { 0 } else { 2 * report.scale };
            ensure!(lacking <= slack && !lost_every_line, "is cut off inside the tag {:?}", last.name);
        }
        Some(_) => {}
    }
    Ok(())
}

/// How far the tags fall short of the total, if rounding cannot explain it, or if it is enough to matter.
pub fn unexplained_bytes(report: &Report) -> Option<u64> {
    let unexplained = |(_, figure): (&str, Figure)| {
        let stated = figure(&report.total);
        let lacking = stated.saturating_sub(sum(report.headings.iter().map(|it| figure(&it.figures))));
        let rounding = rounding(report.headings.len() + 1, report.scale) + report.scale;
        (lacking > rounding.min(negligible(stated, report.scale))).then_some(lacking)
    };
    FIGURES.into_iter().filter_map(unexplained).max()
}

/// Reservation sites are printed last, and cover the map. With no map, malloc sites are last.
pub fn sites_add_up(report: &Report) -> bool {
    let snapshot = &report.snapshot;
    if !snapshot.regions.is_empty() {
        let mapped = sum(snapshot.regions.iter().map(|region| region.end - region.start));
        let found = sum(snapshot.mapping_sites.iter().map(|site| site.reserved));
        return mapped.saturating_sub(found) <= rounding(snapshot.mapping_sites.len(), report.scale);
    }
    let allocated = sum(snapshot.tags.iter().map(|usage| usage.malloc.bytes));
    let found = sum(snapshot.malloc_sites.iter().map(|site| site.malloc.bytes));
    allocated.saturating_sub(found)
        <= rounding(snapshot.malloc_sites.len() + snapshot.tags.len(), report.scale)
}

/// The largest shortfall from a total that does not matter: one unit, or a twentieth of it.
fn negligible(total: u64, scale: u64) -> u64 {
    scale.max(total / 20)
}

/// How far a sum of rounded figures can be off: half a unit each at worst, and for many figures,
/// whose errors cancel, five standard deviations.
fn rounding(figures: usize, scale: u64) -> u64 {
    let figures = figures as f64;
    let units = (figures / 2.0).min(5.0 * (figures / 12.0).sqrt());
    if scale == 1 { 0 } else { (units * scale as f64) as u64 }
}
