//! Reports over time, reduced to what a verdict and a plot need.

use std::collections::{BTreeMap, HashMap};

use nmt::Profile;
use nmt::snapshot::{CallStack, Region, TagUsage};

use crate::report::look::Look;
use crate::report::{Context, Heap, Report, frame_line, function_name, stack_lines, sum};
use crate::terminal::{duration, plural, signed_size};

/// Reports that share their names, so that each costs a few words for each tag and site.
#[derive(Default)]
pub struct History {
    pub points: Vec<Point>,
    pub names: Names,
}

#[derive(Default)]
pub struct Names {
    pub tags: Vec<String>,
    pub sites: Vec<SiteName>,
    tag_numbers: HashMap<String, usize>,
    site_numbers: HashMap<(String, CallStack), usize>,
    /// Sites that differ only in code offsets read the same, and count as one.
    site_name_numbers: HashMap<SiteName, usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SiteName {
    pub tag: String,
    pub stack: Vec<String>,
}

pub struct Point {
    pub time_ms: Option<i64>,
    pub pid: Option<u32>,
    pub resident: Option<u64>,
    pub heap: Option<Heap>,
    pub look: Option<Box<Look>>,
    pub profile: Option<Box<Profile>>,
    pub scale: u64,
    pub reserved: u64,
    pub committed: u64,
    /// What a diff report says that `committed` has changed by since its baseline.
    pub change: Option<i64>,
    pub tags: Vec<TagFigures>,
    /// The number of each site, with its committed bytes. `None` unless the report had all its sites.
    pub sites: Option<Vec<(usize, u64)>>,
    /// For a diff report, the number of each site with its committed bytes and their change.
    pub site_changes: Vec<(usize, u64, i64)>,
    pub regions: Vec<Region>,
}

#[derive(Clone, Copy)]
pub struct TagFigures {
    pub number: usize,
    pub committed: u64,
    pub reserved: u64,
    /// The sum of the peaks that the report gives for the tag's ledgers, or `committed`.
    pub peak: u64,
    pub change: Option<i64>,
}

impl History {
    pub fn add(&mut self, mut report: Report) {
        let Context { time_ms, pid, resident, heap, look, profile, .. } = std::mem::take(&mut report.context);
        let names = &mut self.names;
        let rows = HashMap::<_, _>::from_iter(report.snapshot.tags.iter().map(|row| (&row.name, row)));
        let tags = report.headings.iter().map(|heading| {
            let fall = |row: &&TagUsage| {
                let ledgers = [
                    (row.malloc.peak.bytes, row.malloc.bytes),
                    (row.arena.peak.bytes, row.arena.bytes),
                    (row.mmap.peak, row.mmap.committed),
                ];
                sum(ledgers.map(|(peak, now)| peak.saturating_sub(now)))
            };
            TagFigures {
                number: names.tag_number(&heading.name),
                committed: heading.figures.committed,
                reserved: heading.figures.reserved,
                peak: heading.figures.committed.saturating_add(rows.get(&heading.name).map_or(0, fall)),
                change: heading.figures.change.map(|change| change.committed),
            }
        });
        let tags = tags.collect();
        let sites = report.has_all_sites().then(|| {
            report.sites().map(|site| (names.site_number(site.tag, site.stack), site.committed)).collect()
        });
        let site_changes = report.sites().zip(&report.site_changes);
        let site_changes = site_changes
            .map(|(site, &change)| (names.site_number(site.tag, site.stack), site.committed, change))
            .collect();
        // The map shows where a region was reserved, not where each part was committed.
        let ranges = report.snapshot.regions.iter_mut().flat_map(|region| &mut region.committed);
        ranges.for_each(|range| range.stack = CallStack::default());
        self.points.push(Point {
            time_ms,
            pid,
            resident,
            heap,
            look: look.map(Box::new),
            profile: profile.map(Box::new),
            scale: report.scale,
            reserved: report.total.reserved,
            committed: report.total.committed,
            change: report.total.change.map(|change| change.committed),
            tags,
            sites,
            site_changes,
            regions: report.snapshot.regions,
        });
    }

    /// All of it as the run of one process, unless it is empty.
    pub fn as_run(&self) -> Option<Run<'_>> {
        Some(Run::new(self.points.first()?.pid, self.points.iter().collect(), &self.names))
    }
}

impl Names {
    fn tag_number(&mut self, name: &str) -> usize {
        self.tag_numbers.get(name).copied().unwrap_or_else(|| {
            self.tags.push(name.to_owned());
            self.tag_numbers.insert(name.to_owned(), self.tags.len() - 1);
            self.tags.len() - 1
        })
    }

    fn site_number(&mut self, tag: &str, stack: &CallStack) -> usize {
        *self.site_numbers.entry((tag.to_owned(), stack.clone())).or_insert_with(|| {
            let name = SiteName { tag: tag.to_owned(), stack: stack_lines(stack) };
            *self.site_name_numbers.entry(name).or_insert_with_key(|name| {
                self.sites.push(name.clone());
                self.sites.len() - 1
            })
        })
    }
}

impl SiteName {
    /// The first frame that has a symbol.
    pub fn title(&self) -> String {
        match (self.stack.iter().find(|line| !line.starts_with("0x")), self.stack.first()) {
            (Some(named), _) => named.clone(),
            (None, Some(address)) => format!("{address} (no symbol: generated or stripped code)"),
            (None, None) => "no call stack".to_owned(),
        }
    }
}

impl Point {
    /// For a diff report, the tag that has grown most since the baseline.
    pub fn largest_change<'a>(&self, names: &'a Names) -> Option<(&'a str, u64)> {
        let gains = self
            .tags
            .iter()
            .filter_map(|tag| Some((names.tags[tag.number].as_str(), u64::try_from(tag.change?).ok()?)));
        gains.filter(|&(_, gain)| gain > 0).max_by_key(|&(_, gain)| gain)
    }
}

pub struct SampledGrowth {
    pub name: String,
    /// Innermost first.
    pub callers: Vec<String>,
    pub estimated_bytes: u64,
    pub rate: f64,
}

/// The samples of one process.
pub struct Run<'a> {
    pub pid: Option<u32>,
    /// In order of time, and not empty. Either all have a time or none has.
    pub points: Vec<&'a Point>,
    /// Seconds since 1970, or else the number of each report.
    pub times: Vec<f64>,
    /// The coarsest unit that any figure was rounded to.
    pub scale: u64,
    pub names: &'a Names,
}

impl<'a> Run<'a> {
    pub fn new(pid: Option<u32>, points: Vec<&'a Point>, names: &'a Names) -> Self {
        let time =
            |(point, number): (&&Point, i64)| point.time_ms.unwrap_or(number * 1000).max(0) as f64 / 1000.0;
        let times = points.iter().zip(1..).map(time).collect();
        let scale = points.iter().map(|point| point.scale).max().unwrap_or(1);
        Self { pid, points, times, scale, names }
    }

    pub fn last(&self) -> &'a Point {
        self.points[self.points.len() - 1]
    }

    pub fn is_timed(&self) -> bool {
        self.last().time_ms.is_some()
    }

    /// The figure of each point that has one, with its time.
    pub fn timed<T>(&self, figure: impl Fn(&'a Point) -> Option<T>) -> Vec<(f64, T)> {
        self.times
            .iter()
            .zip(&self.points)
            .filter_map(|(&time, point)| Some((time, figure(point)?)))
            .collect()
    }

    pub fn looks(&self) -> Vec<(f64, &'a Look)> {
        self.timed(|point| point.look.as_deref())
    }

    pub fn looks_around(&self, since: f64) -> Option<[(f64, &'a Look); 2]> {
        around(&self.looks(), since)
    }

    /// How the sampled blocks have changed from about `since` on, and in what time.
    pub fn sampled_change(&self, since: f64) -> Option<(Profile, f64)> {
        let [(start, before), (end, now)] = around(&self.timed(|point| point.profile.as_deref()), since)?;
        Some((now.since(before), end - start))
    }

    /// The function whose sampled blocks have grown most, under `tag` if one is given.
    pub fn growing_function(&self, tag: Option<&str>, since: f64) -> Option<SampledGrowth> {
        let (change, time) = self.sampled_change(since)?;
        let site = change
            .sites()
            .into_iter()
            .find(|site| site.estimated_bytes > 0 && tag.is_none_or(|tag| site.tag == tag))?;
        let stack = site.stacks.first()?;
        let frames = change.frames_of(stack).skip_while(|&frame| site.frame.is_some_and(|own| own != frame));
        Some(SampledGrowth {
            name: site
                .guest
                .map(str::to_owned)
                .or(site.frame.or(change.frames_of(stack).next()).map(frame_line))?,
            callers: frames.skip(1).filter(|frame| frame.function.is_some()).map(function_name).collect(),
            estimated_bytes: site.estimated_bytes.unsigned_abs(),
            rate: site.estimated_bytes as f64 / time,
        })
    }

    /// The site that has grown most from about `since` on, and its rate.
    pub fn growing_site(&self, tag: &str, since: f64) -> Option<(String, f64)> {
        let [(start, before), (end, now)] = around(&self.timed(|point| point.sites.as_deref()), since)?;
        let mut gains = BTreeMap::<usize, f64>::new();
        for (sign, sites) in [(-1.0, before), (1.0, now)] {
            let sites = sites.iter().filter(|(site, _)| self.names.sites[*site].tag == tag);
            sites.for_each(|&(site, bytes)| *gains.entry(site).or_default() += sign * bytes as f64);
        }
        let (site, gain) = gains.into_iter().max_by(|one, other| one.1.total_cmp(&other.1))?;
        (gain > 0.0).then(|| (self.names.sites[site].title(), gain / (end - start)))
    }

    /// In the longest unit of time that the run covers, so that a rate promises no more than was seen.
    pub fn rate(&self, rate: f64) -> String {
        let span = self.times[self.times.len() - 1] - self.times[0];
        let units = [(3600.0, "h"), (60.0, "min")].into_iter().find(|&(seconds, _)| span >= seconds);
        let (factor, unit) = if self.is_timed() { units.unwrap_or((1.0, "s")) } else { (1.0, "report") };
        format!("{}/{unit}", signed_size((rate * factor) as i64))
    }

    /// A difference of two times.
    pub fn span(&self, length: f64) -> String {
        if self.is_timed() { duration(length) } else { plural(length as usize, "report") }
    }
}

/// The last entry up to `since`, or else the first; and the last of all, if it is a later one.
pub fn around<T: Copy>(entries: &[(f64, T)], since: f64) -> Option<[(f64, T); 2]> {
    let (&last, earlier) = entries.split_last()?;
    let first = *earlier.iter().rfind(|&&(time, _)| time <= since).or(earlier.first())?;
    (first.0 < last.0).then_some([first, last])
}

/// Turns rows of (number, bytes) into a column for each number. A report leaves out what is zero.
pub fn columns<Row>(rows: impl ExactSizeIterator<Item = Row>) -> impl Iterator<Item = (usize, Vec<u64>)>
where
    Row: IntoIterator<Item = (usize, u64)>,
{
    let length = rows.len();
    let mut sparse = BTreeMap::<usize, Vec<_>>::new();
    for (index, row) in rows.enumerate() {
        row.into_iter().for_each(|(number, bytes)| sparse.entry(number).or_default().push((index, bytes)));
    }
    sparse.into_iter().map(move |(number, cells)| {
        let mut column = vec![0u64; length];
        cells.into_iter().for_each(|(index, bytes)| column[index] = column[index].saturating_add(bytes));
        (number, column)
    })
}
