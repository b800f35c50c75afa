//! A text report while its lines arrive.

use std::mem;

use anyhow::{Result, bail};
use nmt::snapshot::{CallStack, CommittedRange, MallocSite, MappingSite, Region, TagUsage};
use nmt::{Level, Tag};

use super::line::Line;
use super::whole::{self, Ending};
use crate::report::model::{Context, Figures, Heading, Report};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Summary,
    Map,
    Files,
    Sites,
}

pub struct Draft {
    report: Report,
    /// The line of `Total:`.
    first_line: usize,
    /// The last line of the summary.
    last_line: usize,
    /// What a log put before `Total:`. The prefixes of the other lines have its shape.
    prefix_length: usize,
    prefix_dashes: usize,
    part: Part,
    ending: Ending,
    is_diff: bool,
    /// The frames since the last site.
    stack: CallStack,
    /// For each region, whether it was called "reserved and committed".
    wholly_committed: Vec<bool>,
    mapping_changes: Vec<i64>,
    stacks: Option<TagUsage>,
    counted_omissions: bool,
    /// The first line whose figure could not be read.
    garbled: Option<usize>,
}

impl Draft {
    pub fn new(total: Figures, scale: u64, prefix: &str, line: usize, context: Context) -> Self {
        let mut report = Report { total, scale, context, ..Report::default() };
        report.snapshot.level = Level::Summary;
        Self {
            report,
            first_line: line,
            last_line: line,
            prefix_length: prefix.trim_end().len(),
            prefix_dashes: prefix.matches('-').count(),
            part: Part::Summary,
            ending: Ending::Abrupt,
            is_diff: total.change.is_some(),
            stack: CallStack::default(),
            wholly_committed: Vec::new(),
            mapping_changes: Vec::new(),
            stacks: None,
            counted_omissions: false,
            garbled: None,
        }
    }

    /// Takes a line, and tells whether it belonged to the report.
    pub fn add(&mut self, line: Line<'_>, text: &str, number: usize) -> bool {
        match (self.part, line) {
            (_, Line::Blank) => return self.pass_over("", number),
            (Part::Summary, Line::MapTitle) => self.begin(Part::Map),
            (Part::Summary | Part::Sites, Line::Garbled) => self.garbled = self.garbled.or(Some(number)),
            (Part::Summary, Line::Ellipsis) if number <= self.last_line + 3 => {
                (self.report.is_abridged, self.last_line) = (true, number);
            }
            (Part::Map | Part::Files, Line::SitesTitle) => self.begin(Part::Sites),
            (Part::Map, Line::FilesTitle) => self.begin(Part::Files),
            (Part::Files, line) => return self.add_to_files(line),
            (Part::Map, line) => {
                if !self.add_to_map(line) {
                    return false;
                }
            }
            (_, Line::Frame(frame)) => self.stack.frames.push(frame),
            (_, Line::Guest(guest)) => add_guest_line(&mut self.stack, guest),
            (Part::Sites, Line::OmittedSites) => self.counted_omissions = true,
            (part, line @ (Line::Malloc { tag, .. } | Line::Mmap { tag, .. }))
                if part == Part::Sites || self.opens_diff_sites(tag) =>
            {
                self.is_diff |= part == Part::Summary;
                self.begin(Part::Sites);
                self.add_site(line);
            }
            // JDK 8 names no tag at a site, and one space of indent may be all that a paste has left.
            (Part::Sites, Line::Heading { figures, .. }) if !self.stack.is_empty() => {
                let mut mapped = nmt::snapshot::Mapped::default();
                (mapped.reserved, mapped.committed) = (figures.reserved, figures.committed);
                self.add_site(Line::Mmap { mapped, change: 0, tag: None });
            }
            (Part::Sites, _) => return false,
            (Part::Summary, line) => {
                if !self.add_to_summary(line) {
                    return self.pass_over(text, number);
                }
                self.ending = Ending::Abrupt;
                self.stack = CallStack::default();
                self.last_line = number;
            }
        }
        true
    }

    /// A diff's sites follow its summary with no title.
    fn opens_diff_sites(&self, tag: Option<&str>) -> bool {
        let past_a_block = self.ending == Ending::BlankLine && self.is_diff && tag.is_some();
        past_a_block || (!self.stack.is_empty() && (self.is_diff || self.ending == Ending::BlankLine))
    }

    fn begin(&mut self, part: Part) {
        self.part = part;
        self.ending = Ending::Detail;
        self.report.snapshot.level = Level::Detail;
    }

    /// Notes what a line without figures tells about where the summary ends.
    fn pass_over(&mut self, text: &str, number: usize) -> bool {
        if self.part == Part::Summary && number <= self.last_line + 2 {
            let body = text.get(self.prefix_length..).unwrap_or_default().trim();
            let opens_heading = body == "-" || body.starts_with("-  ") || body.contains(" (reserved=");
            if opens_heading || (body.starts_with('(') && !body.ends_with(')')) {
                (self.ending, self.last_line) = (Ending::MidLine, number);
            } else if body.starts_with('(') {
                self.last_line = number;
            } else if body.is_empty() && self.ending == Ending::Abrupt {
                self.ending = Ending::BlankLine;
            }
        }
        false
    }

    fn add_to_summary(&mut self, line: Line<'_>) -> bool {
        let snapshot = &mut self.report.snapshot;
        match (line, snapshot.tags.last_mut()) {
            (Line::TotalMalloc { counter, is_diff }, None) => {
                snapshot.malloc_peak = counter.peak;
                self.is_diff |= is_diff;
            }
            (Line::Heading { before, figures }, _) => {
                let Some(name) = tag_name(before, self.prefix_length, self.prefix_dashes) else {
                    return false;
                };
                snapshot.tags.push(named_usage(name));
                self.report.headings.push(Heading { name: name.to_owned(), figures });
                self.is_diff |= figures.change.is_some();
            }
            (Line::Malloc { counter, .. }, Some(usage)) => usage.malloc = counter,
            (Line::Arena(counter), Some(usage)) => usage.arena = counter,
            (Line::Mmap { mapped, .. }, Some(usage)) => usage.mmap = mapped,
            (Line::Stacks(mapped), Some(_)) => {
                self.stacks.insert(named_usage(Tag::THREAD_STACK.name())).mmap = mapped
            }
            (Line::Overhead(bytes), Some(_)) => snapshot.overhead = bytes,
            (Line::Threads(count), Some(_)) => snapshot.threads = count,
            (Line::Classes { instance, array }, Some(_)) => {
                (snapshot.instance_classes, snapshot.array_classes) = (instance, array);
            }
            _ => return false,
        }
        true
    }

    fn add_to_map(&mut self, line: Line<'_>) -> bool {
        let regions = &mut self.report.snapshot.regions;
        match (line, regions.last_mut()) {
            (Line::Region { start, end, tag, wholly_committed }, _) => {
                let mut region = Region::default();
                (region.start, region.end, region.tag) = (start, end, tag.to_owned());
                regions.push(region);
                self.wholly_committed.push(wholly_committed);
            }
            (Line::CommittedRange { start, end }, Some(region)) => {
                region.committed.push(committed_range(start, end, CallStack::default()));
            }
            (Line::Frame(frame), Some(region)) => open_stack(region).frames.push(frame),
            (Line::Guest(guest), Some(region)) => add_guest_line(open_stack(region), guest),
            _ => return false,
        }
        true
    }

    /// A file's ranges are offsets and not addresses, so they are sites but no part of the map.
    fn add_to_files(&mut self, line: Line<'_>) -> bool {
        let sites = &mut self.report.snapshot.mapping_sites;
        match (line, sites.last_mut()) {
            (Line::FileRange { bytes, tag }, _) => {
                let mut site = MappingSite::default();
                (site.tag, site.committed) = (tag.to_owned(), bytes);
                sites.push(site);
            }
            (Line::Frame(frame), Some(site)) => site.stack.frames.push(frame),
            _ => return false,
        }
        true
    }

    fn add_site(&mut self, line: Line<'_>) {
        let stack = mem::take(&mut self.stack);
        match line {
            Line::Malloc { counter, change, tag } => {
                let mut site = MallocSite::default();
                (site.tag, site.stack, site.malloc) = (tag.unwrap_or_default().to_owned(), stack, counter);
                self.report.snapshot.malloc_sites.push(site);
                self.report.site_changes.push(change);
            }
            Line::Mmap { mapped, change, tag } => {
                let mut site = MappingSite::default();
                (site.tag, site.stack) = (tag.unwrap_or_default().to_owned(), stack);
                (site.reserved, site.committed) = (mapped.reserved, mapped.committed);
                self.report.snapshot.mapping_sites.push(site);
                self.mapping_changes.push(change);
            }
            _ => {}
        }
    }

    pub fn finish(self) -> Result<Report> {
        if let Some(line) = self.garbled {
            bail!("line {line}: a figure is not understood; expected a whole number of B, KB, MB or GB");
        }
        let mut report = self.report;
        if let Some(stacks) = self.stacks {
            let tags = &mut report.snapshot.tags;
            let thread = tags.iter().position(|usage| usage.name == Tag::THREAD.name());
            tags.insert(thread.map_or(0, |thread| thread + 1), stacks);
        }
        for (region, wholly_committed) in report.snapshot.regions.iter_mut().zip(self.wholly_committed) {
            if wholly_committed && region.committed.is_empty() {
                region.committed.push(committed_range(region.start, region.end, region.stack.clone()));
            }
        }
        if self.is_diff {
            report.site_changes.extend(self.mapping_changes);
            let headings = report.headings.iter_mut().map(|heading| &mut heading.figures);
            for figures in headings.chain([&mut report.total]) {
                figures.change.get_or_insert_default();
            }
        } else {
            report.site_changes.clear();
        }
        if let Err(cause) = whole::check_summary(&report, self.ending) {
            bail!("line {}: the summary that starts at line {} {cause}", self.last_line, self.first_line);
        }
        report.detail_is_cut = match self.part {
            Part::Summary => self.is_diff && !self.stack.is_empty(),
            Part::Map | Part::Files => true,
            Part::Sites if self.counted_omissions => false,
            Part::Sites => !self.stack.is_empty() || !(self.is_diff || whole::sites_add_up(&report)),
        };
        Ok(report)
    }
}

/// The name in `PREFIX-     Name`. Both the prefix and the name may hold dashes, and a paste may have
/// dropped the dash between them or made it a bullet.
fn tag_name(before: &str, prefix_length: usize, prefix_dashes: usize) -> Option<&str> {
    let counted = before.match_indices('-').nth(prefix_dashes).map(|(position, _)| position);
    let counted = counted.filter(|&position| {
        position <= prefix_length || !before[..position].ends_with(char::is_alphanumeric)
    });
    let name = match counted.max(before.rfind("-  ")).or_else(|| before.rfind("- ")) {
        Some(dash) => &before[dash + 1..],
        None => before.rsplit_once("  ").map(|(_, name)| name).or(before.get(prefix_length..))?,
    };
    let is_decoration = |letter: char| letter.is_whitespace() || "*+•·–—".contains(letter);
    Some(name.trim_matches(is_decoration)).filter(|name| !name.is_empty())
}

fn named_usage(name: &str) -> TagUsage {
    let mut usage = TagUsage::default();
    usage.name = name.to_owned();
    usage
}

fn committed_range(start: u64, end: u64, stack: CallStack) -> CommittedRange {
    let mut range = CommittedRange::default();
    (range.start, range.end, range.stack) = (start, end, stack);
    range
}

fn add_guest_line(stack: &mut CallStack, line: &str) {
    match stack.guest {
        None => stack.guest = Some(line.to_owned()),
        Some(_) => stack.guest_context.push(line.to_owned()),
    }
}

/// The stack that the next frame in the map continues.
fn open_stack(region: &mut Region) -> &mut CallStack {
    region.committed.last_mut().map_or(&mut region.stack, |range| &mut range.stack)
}
