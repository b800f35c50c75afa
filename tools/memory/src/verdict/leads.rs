//! The series that this project's VM can give a line or a field for.

use std::collections::BTreeSet;

use super::series::{Lead, Series, Suspect};
use crate::history::Run;
use crate::report::look::{Look, part};
use crate::report::origins::{Pool, Resource, Resources, Retention, Side, Site};
use crate::report::sum;

const KB: u64 = 1 << 10;
const MB: u64 = 1 << 20;
/// Fewer walks of the heap than this decide nothing.
const MIN_WALKS: usize = 3;
const MIN_SLICES: u64 = 32;

/// The bytes that one counts as when suspects are ranked, and how many more there must be to count at all.
pub fn stake(kind: Resource) -> (u64, u64) {
    match kind {
        Resource::Thread => (512 * KB, 8),
        Resource::VirtualThread => (4 * KB, 64),
        Resource::Zlib => (256 * KB, 8),
        Resource::File | Resource::Socket | Resource::Mapping | Resource::Unknown => (128 * KB, 8),
        Resource::Block => (1, 256 * KB),
    }
}

/// The walks of the heap, if there are enough to go by.
pub fn walks<'a>(run: &Run<'a>) -> Vec<(f64, &'a Retention)> {
    let walks = run.timed(|point| point.look.as_ref()?.retention.as_ref());
    if walks.len() < MIN_WALKS { Vec::new() } else { walks }
}

pub fn lists<'a>(run: &Run<'a>) -> Vec<(f64, &'a Resources)> {
    run.timed(|point| point.look.as_ref()?.resources.as_ref())
}

pub fn at_line(sites: &[Site], line: &str) -> u64 {
    sum(sites.iter().filter(|site| site.line() == line).map(|site| site.amount))
}

pub fn all(run: &Run) -> Vec<Series> {
    let (mut all, walks) = (opened(run), walks(run));
    if let Some((_, last)) = walks.last() {
        all.extend([Side::Heap, Side::Native].into_iter().flat_map(|side| held(&walks, last, side)));
        all.extend(last.pools.iter().flat_map(|pool| pooled(run, &walks, last, pool)));
        // No walk meets the memory that no object owns.
        let (times, bytes) =
            lists(run).iter().map(|(time, list)| (*time, list.amount(Resource::Block))).unzip();
        all.push(Series { suspect: Suspect::Direct, times, bytes, floor: MB, warms_up: false });
    }
    all
}

fn series<T: Copy>(lead: Lead, points: &[(f64, T)], floor: u64, figure: impl Fn(T) -> u64) -> Series {
    let (times, bytes) = points.iter().map(|&(time, point)| (time, figure(point))).unzip();
    Series { suspect: Suspect::Lead(lead), times, bytes, floor, warms_up: false }
}

fn opened(run: &Run) -> Vec<Series> {
    let lists = lists(run);
    let mut all = Vec::new();
    for open in
        lists.last().iter().flat_map(|(_, last)| &last.resources).filter(|it| it.kind != Resource::Unknown)
    {
        let (each, least) = stake(open.kind);
        for line in BTreeSet::from_iter(open.sites.iter().map(Site::line)) {
            let lead = Lead::Opened { kind: open.kind, line: line.to_owned() };
            let series = series(lead, &lists, each * least, |list| {
                at_line(list.sites(open.kind), line).saturating_mul(each)
            });
            // A pool of threads or of connections fills as work arrives.
            all.push(Series { warms_up: true, ..series });
        }
    }
    all
}

fn held(walks: &[(f64, &Retention)], last: &Retention, side: Side) -> Vec<Series> {
    let names =
        BTreeSet::from_iter(last.holders.iter().filter(|it| it.bytes(side) > 0).map(|it| it.name.as_str()));
    let floor = if side == Side::Heap { 96 * KB } else { 256 * KB };
    let of_holder = |name: &str| {
        let rooted = |walk: &Retention| {
            let of_threads = walk.holders_named(name).filter(|it| it.root == "thread" || it.root == "frame");
            sum(of_threads.filter_map(|it| Some(it.path.first()?.objects)))
        };
        let lead = Lead::Held {
            side,
            holder: Some(name.to_owned()),
            follows_threads: rooted(last) > rooted(walks[0].1) + 1,
        };
        series(lead, walks, floor, |walk| sum(walk.holders_named(name).map(|it| it.bytes(side))))
    };
    let unlisted = |walk: &Retention| {
        walk.reachable.on(side).saturating_sub(sum(walk.holders.iter().map(|it| it.reached.on(side))))
    };
    let rest = series(Lead::Held { side, holder: None, follows_threads: true }, walks, 3 * MB, unlisted);
    names.into_iter().map(of_holder).map(by_steps).chain([rest]).collect()
}

/// A pool grows a block at a time, so its resident pages and its slices tell sooner than its size.
fn pooled(run: &Run, walks: &[(f64, &Retention)], last: &Retention, pool: &Pool) -> Vec<Series> {
    let lead = || Lead::Pool { side: pool.side(), site: pool.site.clone() };
    let figures =
        |figure: fn(&Pool) -> u64| series(lead(), walks, MB, |walk| walk.pool(&pool.site).map_or(0, figure));
    // Before its second block or its first few slices, it may not have been known for a pool.
    let known = Vec::from_iter(walks.iter().filter_map(|&(time, walk)| Some((time, walk.pool(&pool.site)?))));
    let mut all = vec![by_steps(series(lead(), &known, MB, |pool| pool.bytes))];
    if pool.native && pool.bytes >= last.reachable.on(Side::Native) / 10 * 9 {
        let is_live =
            |look: &Look| look.malloc.as_ref().and_then(|it| it.direct) <= Some(pool.bytes / 10 * 12);
        let looks = Vec::from_iter(run.looks().into_iter().filter(|(_, look)| is_live(look)));
        all.push(Series { warms_up: true, ..series(lead(), &looks, 2 * MB, |look| look.part(part::DIRECT)) });
    }
    let growth = all.iter().map(Series::rise).max().unwrap_or(0);
    let kept = figures(|pool| pool.slices.as_ref().map_or(0, |slices| slices.count));
    // An object may be dropped with its slice and do no harm, unless the pool is the worse for it. A library's
    // pool is, sooner or later, though its first block may last for hours.
    let taken = (growth >= 256 * KB || pool.author == "library")
        .then(|| figures(|pool| sum(pool.takers.iter().map(|site| site.amount))));
    for counts in [kept].into_iter().chain(taken).filter(|counts| counts.rise() >= MIN_SLICES) {
        let each = (growth / counts.rise()).max(KB);
        let bytes = counts.bytes.iter().map(|count| count.saturating_mul(each)).collect();
        all.push(Series { bytes, floor: MIN_SLICES * each / 2, ..counts });
    }
    all
}

/// What only ever rises, in a few large steps as an array that doubles does, is judged by the steps alone, unless
/// the next one is overdue.
fn by_steps(series: Series) -> Series {
    let Series { times, bytes, .. } = &series;
    let steps = Vec::from_iter((0..bytes.len()).filter(|&at| at == 0 || bytes[at] != bytes[at - 1]));
    match steps[..] {
        [_, .., before, last]
            if bytes.is_sorted()
                && 3 * steps.len() <= bytes.len()
                && times[times.len() - 1] - times[last] <= 2.0 * (times[last] - times[before]) =>
        {
            let (times, bytes) = steps.iter().map(|&at| (times[at], bytes[at])).unzip();
            Series { times, bytes, floor: series.floor.max(MB), ..series }
        }
        _ => series,
    }
}
