//! The series that a verdict weighs, and how far each must rise to count.

use super::leads;
use super::series::{Basis, Series, Suspect};
use crate::growth;
use crate::history::{Run, columns};
use crate::report::look::{HeapUse, Kind, Look, part};

const MB: u64 = 1 << 20;
const ARENA_BYTES_PER_CODE_BYTE: u64 = 24;
const MAX_ARENA_BYTES: u64 = 40 * MB;
const MIN_LIVE_RISE: u64 = 3 * MB;
/// The tags of a JVM that rise and fall with its compilers and collectors, or with the tracking itself.
const RESTLESS_TAGS: [&str; 6] =
    ["Arena Chunk", "Compiler", "GC", "GCCardSet", "JVMCI", "Native Memory Tracking"];

pub fn all(run: &Run) -> Vec<Series> {
    let looks = run.looks();
    match looks[..] {
        [_, _, .., (_, last)] => {
            let mut all = from_looks(&looks, last);
            // Walks of the heap tell exactly what these estimate, and leave garbage out.
            if !leads::walks(run).is_empty() {
                all.retain(|series| !matches!(series.suspect, Suspect::LiveHeap(_) | Suspect::Direct));
            }
            [all, from_tags(run, Some(last.kind)), leads::all(run)].into_iter().flatten().collect()
        }
        _ => from_tags(run, None).into_iter().chain(outside_tracker(run)).collect(),
    }
}

fn from_looks(looks: &[(f64, &Look)], last: &Look) -> Vec<Series> {
    let series = |suspect, floor, warms_up, figure: &dyn Fn(&Look) -> Option<u64>| {
        let (times, bytes) = looks.iter().filter_map(|&(time, look)| Some((time, figure(look)?))).unzip();
        Series { suspect, times, bytes, floor, warms_up }
    };
    let of_part = |suspect: Suspect, floor, warms_up| {
        let name = suspect.name().to_owned();
        series(suspect, floor, warms_up, &|look| Some(look.part(&name)))
    };
    let is_runtime = last.kind.is_runtime();
    // A runtime's own mallocs are among the untracked ones while its tracker is off.
    let hides_own = is_runtime && !last.is_tracked;
    let noise = if is_runtime { 4 * MB } else { MB };
    // Compilers take large arenas from malloc and free them again, in step with the code that they make.
    let compiled = last.part(part::CODE).saturating_sub(looks[0].1.part(part::CODE));
    let arenas = compiled.saturating_mul(ARENA_BYTES_PER_CODE_BYTE).min(MAX_ARENA_BYTES);
    let mut all = vec![
        series(Suspect::Direct, MB, false, &|look| look.malloc.as_ref()?.direct),
        series(Suspect::Untracked, if hides_own { 4 * MB + arenas / 4 } else { MB }, hides_own, &|look| {
            Some(look.malloc.as_ref()?.untracked)
        }),
        series(Suspect::Anonymous, noise, false, &|look| Some(look.unexplained)),
        of_part(Suspect::HeapPages, 8 * MB, true),
        of_part(Suspect::Stacks, noise / 4, false),
        of_part(Suspect::Metaspace, 3 * MB, true),
        of_part(Suspect::Code, 8 * MB, true),
        of_part(Suspect::Retained, if is_runtime { 16 * MB + arenas } else { 2 * MB }, is_runtime),
        of_part(Suspect::Unread, noise, false),
        of_part(Suspect::Files, 2 * MB, false),
    ];
    all.extend(live_heap(looks));
    all
}

fn live_heap(looks: &[(f64, &Look)]) -> Option<Series> {
    let heaps: Vec<(f64, HeapUse)> =
        looks.iter().filter_map(|&(time, look)| Some((time, look.heap?))).collect();
    let (start, end) = (heaps.first()?.0, heaps.last()?.0);
    let kept = kept_by_collections(&heaps);
    let collects_throughout = kept.len() >= 3 && end - kept[kept.len() - 1].0 <= (end - start) / 3.0;
    let (basis, points) = match reachable(&heaps) {
        None if is_only_promotion(&heaps) => (Basis::Promotion, kept),
        None => (Basis::Collections, kept),
        Some(reach) if collects_throughout && late_rate(&reach) >= late_rate(&kept) / 3.0 => {
            (Basis::Both, kept)
        }
        Some(reach) => (Basis::Reach, reach),
    };
    let (times, bytes): (Vec<_>, Vec<_>) = points.into_iter().unzip();
    let floor = MIN_LIVE_RISE.max(bytes.first()? / 100);
    Some(Series { suspect: Suspect::LiveHeap(basis), times, bytes, floor, warms_up: false })
}

/// The estimates, if most looks have one. Each is the highest of three, which hides one that a collection spoilt.
fn reachable(heaps: &[(f64, HeapUse)]) -> Option<Vec<(f64, u64)>> {
    let estimates = Vec::from_iter(heaps.iter().filter_map(|&(time, heap)| Some((time, heap.reachable?))));
    let highest =
        |at: usize| estimates[at.saturating_sub(2)..=at].iter().map(|&(_, bytes)| bytes).max().unwrap_or(0);
    let are_enough = estimates.len() >= 3 && 4 * estimates.len() >= 3 * heaps.len();
    are_enough.then(|| (0..estimates.len()).map(|at| (estimates[at].0, highest(at))).collect())
}

/// At the first look, and at each that follows a collection.
fn kept_by_collections(heaps: &[(f64, HeapUse)]) -> Vec<(f64, u64)> {
    // A concurrent collector may not have freed anything yet at the first look after it starts.
    let kept = |at: usize| heaps[at..].iter().take(2).map(|(_, heap)| heap.outside_eden).min().unwrap_or(0);
    let places = (0..heaps.len()).filter(|&at| at == 0 || has_collected(&heaps[at - 1].1, &heaps[at].1));
    let mut points = Vec::from_iter(places.map(|at| (heaps[at].0, kept(at))));
    // Eden held objects of unknown age at the start, so a single collection must keep more than all of them.
    // Enough collections do without the start.
    match &mut points[..] {
        [(_, start), _] => *start = heaps[0].1.used,
        [_, _, _, _, ..] => _ = points.remove(0),
        _ => {}
    }
    points
}

/// Whether all that the old generation has gained could be garbage by now. It could not if that has been
/// collected, or if one young collection found more alive than the whole heap held at the start.
fn is_only_promotion(heaps: &[(f64, HeapUse)]) -> bool {
    let [(_, first), .., (_, last)] = heaps else { return false };
    let promoted = heaps
        .array_windows()
        .map(|[(_, before), (_, after)]| after.outside_eden.saturating_sub(before.outside_eden));
    last.old_activity.is_some()
        && last.old_activity == first.old_activity
        && promoted.max() <= Some(first.used.saturating_add(MIN_LIVE_RISE))
}

/// The rate from the middle third to the last, which leaves out a start that was only a warm-up.
fn late_rate(points: &[(f64, u64)]) -> f64 {
    let count = (points.len() / 3).max(1);
    let mean = |points: &[(f64, u64)]| {
        let sums =
            points.iter().fold((0.0, 0.0), |sums, &(time, bytes)| (sums.0 + time, sums.1 + bytes as f64));
        (sums.0 / count as f64, sums.1 / count as f64)
    };
    let (middle, last) = points[points.len() - 2 * count..].split_at(count);
    let ((start, low), (end, high)) = (mean(middle), mean(last));
    (high - low) / (end - start)
}

pub fn has_collected(earlier: &HeapUse, later: &HeapUse) -> bool {
    earlier.activity != later.activity || (later.activity.is_none() && later.used < earlier.used)
}

/// `kind` is known if the samples have looks, which measure some tags better than the tracker does.
fn from_tags(run: &Run, kind: Option<Kind>) -> Vec<Series> {
    let is_measured = |name: &str| match kind {
        Some(Kind::Jvm) => ["Java Heap", "Other", "Thread", "Class", "Metaspace", "Code"].contains(&name),
        Some(Kind::Vm) => ["Java Heap", "Other"].contains(&name),
        _ => false,
    };
    let rows = run.points.iter().map(|point| point.tags.iter().map(|tag| (tag.number, tag.committed)));
    let series = |(number, bytes): (usize, Vec<u64>)| {
        let name = &run.names.tags[number];
        let is_restless = RESTLESS_TAGS.contains(&name.as_str());
        let (floor, warms_up) = match kind {
            _ if is_measured(name) => return None,
            Some(Kind::Jvm | Kind::Vm) if is_restless || name == "Code" => (32 * MB, true),
            Some(Kind::Jvm) => (3 * MB, true),
            Some(_) => (MB / 4, false),
            None => (0, false),
        };
        Some(Series { suspect: Suspect::Tag(name.clone()), times: run.times.clone(), bytes, floor, warms_up })
    };
    columns(rows).filter_map(series).collect()
}

/// In a recording with no looks, a leak in a native library shows only as RSS drawing away from the total.
fn outside_tracker(run: &Run) -> Option<Series> {
    let resident: Vec<_> = run.points.iter().map(|point| point.resident).collect::<Option<_>>()?;
    growth::steady(&run.times, &resident, MB)?;
    let most = run.points.iter().map(|point| point.committed).max()?;
    let lead = run
        .points
        .iter()
        .zip(resident)
        .map(|(point, resident)| resident.saturating_add(most - point.committed));
    Some(Series {
        suspect: Suspect::OutsideTracker,
        times: run.times.clone(),
        bytes: lead.collect(),
        floor: 2 * MB,
        warms_up: false,
    })
}
