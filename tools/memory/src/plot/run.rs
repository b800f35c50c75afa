//! What the page is told about one process.

use std::cmp::Reverse;

use serde::Serialize;

use super::map::{self, Area};
use super::timeline::{Collection, Point, SiteName, columns};
use crate::growth::{self, Growth};
use crate::report::{Heap, difference};

const MAX_SITES: usize = 12;
/// Growth of RSS is worth a remark once this much of it is not in the tracker's figures.
const UNTRACKED_SCALE: u64 = 1 << 20;

#[derive(Serialize)]
pub struct Run<'a> {
    title: &'a str,
    pid: Option<u32>,
    note: Option<&'a str>,
    /// Whether `times` are milliseconds. If not, they count reports in thousandths.
    timed: bool,
    times: Series,
    committed: Series,
    reserved: u64,
    resident: Option<Series>,
    untracked_growth: Option<Growth>,
    heap: Option<HeapSeries>,
    /// Largest first.
    tags: Vec<TagSeries<'a>>,
    site_times: Vec<f64>,
    /// Those that grow steadily, fastest first.
    sites: Vec<SiteSeries<'a>>,
    more_sites: usize,
    map: Vec<Area<'a>>,
}

/// Each value as its difference from the one before. Most are zero, which keeps a day's page small.
#[derive(Serialize)]
struct Series(Vec<Option<i64>>);

#[derive(Serialize)]
struct HeapSeries {
    used: Series,
    committed: Series,
    young: Series,
    full: Series,
    pause_microseconds: Series,
}

#[derive(Serialize)]
struct TagSeries<'a> {
    name: &'a str,
    values: Series,
    peak: u64,
    reserved: u64,
    growth: Option<Growth>,
}

#[derive(Serialize)]
struct SiteSeries<'a> {
    tag: &'a str,
    name: String,
    stack: &'a [String],
    values: Series,
    growth: Growth,
}

impl<'a> Run<'a> {
    /// `points` is in order of time, and not empty.
    pub fn new(
        title: &'a str,
        pid: Option<u32>,
        note: Option<&'a str>,
        points: &[&'a Point],
        names: &'a Collection,
    ) -> Self {
        let last = points[points.len() - 1];
        let ticks = points
            .iter()
            .zip(1..)
            .map(|(point, number)| point.time_ms.unwrap_or(number * 1000).max(0) as u64);
        let ticks: Vec<_> = ticks.collect();
        let times: Vec<_> = ticks.iter().map(|&ticks| ticks as f64 / 1000.0).collect();
        let scale = points.iter().map(|point| point.scale).max().unwrap_or(1);
        let detailed =
            points.iter().zip(&times).filter_map(|(point, &time)| Some((time, point.sites.as_deref()?)));
        let (site_times, site_rows): (Vec<_>, Vec<_>) = detailed.unzip();
        let mut sites = growing_sites(&site_times, &site_rows, scale, &names.sites);
        let more_sites = sites.len().saturating_sub(MAX_SITES);
        sites.truncate(MAX_SITES);
        let heap = |figure: fn(Heap) -> u64| points.iter().map(|point| point.heap.map(figure)).collect();
        Self {
            title,
            pid,
            note,
            timed: last.time_ms.is_some(),
            times: Series::of(&ticks),
            committed: points.iter().map(|point| Some(point.committed)).collect(),
            reserved: last.reserved,
            resident: points
                .iter()
                .any(|point| point.resident.is_some())
                .then(|| points.iter().map(|point| point.resident).collect()),
            untracked_growth: untracked_growth(&times, points),
            heap: points.iter().any(|point| point.heap.is_some()).then(|| HeapSeries {
                used: heap(|heap| heap.used),
                committed: heap(|heap| heap.committed),
                young: heap(|heap| heap.young_collections),
                full: heap(|heap| heap.full_collections),
                pause_microseconds: heap(|heap| heap.pause_microseconds),
            }),
            tags: tags(&times, points, scale, &names.tags),
            site_times,
            sites,
            more_sites,
            map: points
                .iter()
                .rfind(|point| !point.regions.is_empty())
                .map(|point| map::areas(&point.regions))
                .unwrap_or_default(),
        }
    }
}

fn tags<'a>(times: &[f64], points: &[&Point], scale: u64, names: &'a [String]) -> Vec<TagSeries<'a>> {
    let last = points[points.len() - 1];
    let rows = points.iter().map(|point| point.tags.iter().map(|&(tag, committed, _)| (tag, committed)));
    let mut columns: Vec<_> = columns(rows).collect();
    columns.sort_by_key(|(_, values)| Reverse(values.last().copied()));
    let series = |(tag, values): (usize, Vec<u64>)| TagSeries {
        name: &names[tag],
        values: Series::of(&values),
        peak: values.iter().copied().max().unwrap_or(0),
        reserved: last.tags.iter().find(|row| row.0 == tag).map_or(0, |row| row.2),
        growth: growth::steady(times, &values, scale),
    };
    columns.into_iter().map(series).filter(|tag| tag.peak > 0 || tag.reserved > 0).collect()
}

fn growing_sites<'a>(
    times: &[f64],
    rows: &[&[(usize, u64)]],
    scale: u64,
    names: &'a [SiteName],
) -> Vec<SiteSeries<'a>> {
    let series = |(site, values): (usize, Vec<u64>)| {
        let SiteName { tag, stack } = &names[site];
        let growth = growth::steady(times, &values, scale)?;
        Some(SiteSeries { tag, name: site_name(stack), stack, values: Series::of(&values), growth })
    };
    let mut sites: Vec<_> = columns(rows.iter().map(|row| row.iter().copied())).filter_map(series).collect();
    sites.sort_by(|one, other| other.growth.rate.total_cmp(&one.growth.rate));
    sites
}

/// The first frame that has a symbol.
fn site_name(stack: &[String]) -> String {
    match (stack.iter().find(|line| !line.starts_with("0x")), stack.first()) {
        (Some(named), _) => named.clone(),
        (None, Some(address)) => format!("{address} (no symbol: generated or stripped code)"),
        (None, None) => "no call stack".to_owned(),
    }
}

/// A leak in a native library shows only as RSS drawing away from the committed total.
fn untracked_growth(times: &[f64], points: &[&Point]) -> Option<Growth> {
    let resident: Vec<_> = points.iter().map(|point| point.resident).collect::<Option<_>>()?;
    let resident_growth = growth::steady(times, &resident, UNTRACKED_SCALE)?;
    let most = points.iter().map(|point| point.committed).max()?;
    let lead =
        points.iter().zip(resident).map(|(point, resident)| resident.saturating_add(most - point.committed));
    let growth = growth::steady(times, &lead.collect::<Vec<_>>(), UNTRACKED_SCALE)?;
    (growth.rate > resident_growth.rate / 4.0).then_some(growth)
}

impl Series {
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
