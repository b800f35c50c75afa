//! What the page is told about one process.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::flame::{self, FlameFrame};
use super::map::{self, Area};
use crate::growth::{self, Growth};
use crate::history::{Run, SiteName, columns};
use crate::report::look::{Cgroup, part};
use crate::report::{Heap, difference};
use crate::verdict::{Verdict, judge};

const MAX_GROWING_SITES: usize = 12;
const MAX_LARGEST_SITES: usize = 50;

#[derive(Serialize)]
pub struct Sheet<'a> {
    title: String,
    pid: Option<u32>,
    note: Option<&'a str>,
    verdict: Verdict,
    /// Whether `times` are milliseconds. If not, they count reports in thousandths.
    timed: bool,
    times: Series,
    committed: Series,
    /// What the last report gives as the change since its baseline, if it is a diff.
    change: Option<i64>,
    reserved: u64,
    resident: Option<Series>,
    cgroup: Option<Cgroup>,
    look_times: Vec<f64>,
    /// Largest first. They add up to the RSS.
    parts: Vec<PartSeries<'a>>,
    heap: Option<HeapSeries>,
    /// Largest first.
    tags: Vec<TagSeries<'a>>,
    site_times: Vec<f64>,
    /// Those that grow steadily, fastest first.
    sites: Vec<SiteSeries<'a>>,
    more_sites: usize,
    /// Of the last report that has sites: the largest, or in a diff those that have grown most.
    last_sites: Vec<LastSite<'a>>,
    last_site_count: usize,
    /// Empty unless the process sampled its allocations.
    flame: Vec<FlameFrame>,
    map: Vec<Area<'a>>,
}

/// Each value as its difference from the one before. Most are zero, which keeps a day's page small.
#[derive(Serialize)]
struct Series(Vec<Option<i64>>);

#[derive(Serialize)]
struct PartSeries<'a> {
    name: &'a str,
    derived: bool,
    values: Series,
}

#[derive(Serialize)]
struct HeapSeries {
    used: Series,
    committed: Series,
    young: Series,
    full: Series,
    phases: Option<Series>,
    pause_microseconds: Series,
}

#[derive(Serialize)]
struct TagSeries<'a> {
    name: &'a str,
    values: Series,
    change: Option<i64>,
    peak: u64,
    reserved: u64,
    growth: Option<Growth>,
}

#[derive(Serialize)]
struct Site<'a> {
    tag: &'a str,
    name: String,
    stack: &'a [String],
}

#[derive(Serialize)]
struct SiteSeries<'a> {
    #[serde(flatten)]
    site: Site<'a>,
    values: Series,
    growth: Growth,
}

#[derive(Serialize)]
struct LastSite<'a> {
    #[serde(flatten)]
    site: Site<'a>,
    committed: u64,
    change: Option<i64>,
}

impl<'a> Sheet<'a> {
    pub fn new(title: String, note: Option<&'a str>, run: &Run<'a>) -> Self {
        let (points, last) = (&run.points, run.last());
        let (site_times, site_rows): (Vec<_>, Vec<_>) =
            run.timed(|point| point.sites.as_deref()).into_iter().unzip();
        let mut sites = growing_sites(run, &site_times, &site_rows);
        let more_sites = sites.len().saturating_sub(MAX_GROWING_SITES);
        sites.truncate(MAX_GROWING_SITES);
        let mut last_sites = last_sites(run);
        let last_site_count = last_sites.len();
        last_sites.truncate(MAX_LARGEST_SITES);
        let looks = run.looks();
        let verdict = judge(run);
        let onset = verdict.since_ms.map_or(0.0, |since| since as f64 / 1000.0);
        Self {
            title,
            pid: run.pid,
            note,
            flame: run.sampled_change(onset).map_or_else(Vec::new, |(change, _)| flame::frames(&change)),
            verdict,
            timed: run.is_timed(),
            times: run.times.iter().map(|time| Some((time * 1000.0).round() as u64)).collect(),
            committed: points.iter().map(|point| Some(point.committed)).collect(),
            change: last.change,
            reserved: last.reserved,
            resident: Series::if_any(points.iter().map(|point| point.resident)),
            cgroup: looks.last().and_then(|(_, look)| look.room.cgroup),
            look_times: looks.iter().map(|&(time, _)| time).collect(),
            parts: parts(run),
            heap: heap(run),
            tags: tags(run),
            site_times,
            sites,
            more_sites,
            last_sites,
            last_site_count,
            map: points
                .iter()
                .rfind(|point| !point.regions.is_empty())
                .map(|point| map::areas(&point.regions))
                .unwrap_or_default(),
        }
    }
}

fn parts<'a>(run: &Run<'a>) -> Vec<PartSeries<'a>> {
    let looks = run.looks();
    let Some(&(_, last)) = looks.last() else { return Vec::new() };
    let mut names =
        Vec::from_iter(BTreeMap::from_iter(looks.iter().flat_map(|(_, look)| look.part_names(None))));
    names.sort_by_key(|(name, _)| Reverse(last.part(name)));
    let named = names.into_iter().map(|(name, derived)| PartSeries {
        name,
        derived,
        values: looks.iter().map(|(_, look)| Some(look.part(name))).collect(),
    });
    let values = looks.iter().map(|(_, look)| Some(look.unexplained)).collect();
    named.chain([PartSeries { name: part::UNEXPLAINED, derived: false, values }]).collect()
}

fn heap(run: &Run) -> Option<HeapSeries> {
    let series = |figure: fn(Heap) -> Option<u64>| {
        Series::if_any(run.points.iter().map(|point| point.heap.and_then(figure)))
    };
    Some(HeapSeries {
        used: series(|heap| Some(heap.used))?,
        committed: series(|heap| Some(heap.committed))?,
        young: series(|heap| Some(heap.young_collections))?,
        full: series(|heap| Some(heap.full_collections))?,
        phases: series(|heap| heap.phases),
        pause_microseconds: series(|heap| Some(heap.pause_microseconds))?,
    })
}

fn tags<'a>(run: &Run<'a>) -> Vec<TagSeries<'a>> {
    let mut peaks = BTreeMap::<usize, u64>::new();
    for tag in run.points.iter().flat_map(|point| &point.tags) {
        peaks.entry(tag.number).and_modify(|peak| *peak = tag.peak.max(*peak)).or_insert(tag.peak);
    }
    let rows = run.points.iter().map(|point| point.tags.iter().map(|tag| (tag.number, tag.committed)));
    let mut columns: Vec<_> = columns(rows).collect();
    columns.sort_by_key(|(_, values)| Reverse(values.last().copied()));
    let series = |(number, values): (usize, Vec<u64>)| {
        let now = run.last().tags.iter().find(|tag| tag.number == number);
        TagSeries {
            name: &run.names.tags[number],
            values: Series::of(&values),
            change: now.and_then(|tag| tag.change),
            peak: peaks[&number],
            reserved: now.map_or(0, |tag| tag.reserved),
            growth: growth::steady(&run.times, &values, run.scale),
        }
    };
    let is_shown =
        |tag: &TagSeries| tag.peak > 0 || tag.reserved > 0 || tag.change.is_some_and(|change| change != 0);
    columns.into_iter().map(series).filter(is_shown).collect()
}

fn growing_sites<'a>(run: &Run<'a>, times: &[f64], rows: &[&[(usize, u64)]]) -> Vec<SiteSeries<'a>> {
    let series = |(site, values): (usize, Vec<u64>)| {
        let growth = growth::steady(times, &values, run.scale)?;
        Some(SiteSeries { site: Site::named(&run.names.sites[site]), values: Series::of(&values), growth })
    };
    let mut sites: Vec<_> = columns(rows.iter().map(|row| row.iter().copied())).filter_map(series).collect();
    sites.sort_by(|one, other| other.growth.rate.total_cmp(&one.growth.rate));
    sites
}

fn last_sites<'a>(run: &Run<'a>) -> Vec<LastSite<'a>> {
    let Some(point) =
        run.points.iter().rfind(|point| point.sites.is_some() || !point.site_changes.is_empty())
    else {
        return Vec::new();
    };
    let whole = point.sites.iter().flatten().map(|&(site, committed)| (site, committed, None));
    let changed = point.site_changes.iter().map(|&(site, committed, change)| (site, committed, Some(change)));
    let mut sums = BTreeMap::<usize, (Option<i64>, u64)>::new();
    for (site, committed, change) in whole.chain(changed) {
        let sum = sums.entry(site).or_default();
        *sum =
            (change.map(|change| change.saturating_add(sum.0.unwrap_or(0))), sum.1.saturating_add(committed));
    }
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|&(_, figures)| Reverse(figures));
    let site = |(site, (change, committed)): (usize, _)| LastSite {
        site: Site::named(&run.names.sites[site]),
        committed,
        change,
    };
    sums.into_iter().map(site).collect()
}

impl<'a> Site<'a> {
    fn named(name: &'a SiteName) -> Self {
        Self { tag: &name.tag, name: name.title(), stack: &name.stack }
    }
}

impl Series {
    fn if_any(values: impl Iterator<Item = Option<u64>> + Clone) -> Option<Self> {
        values.clone().any(|value| value.is_some()).then(|| values.collect())
    }

    fn of(values: &[u64]) -> Self {
        values.iter().copied().map(Some).collect()
    }
}

impl FromIterator<Option<u64>> for Series {
    fn from_iter<Values: IntoIterator<Item = Option<u64>>>(values: Values) -> Self {
        let mut previous = 0;
        let mut step = |value| difference(std::mem::replace(&mut previous, value), value);
        Self(values.into_iter().map(|value| value.map(&mut step)).collect())
    }
}
