//! `vm nmt plot`: gathers reports into runs, and writes the page.

mod map;
mod run;
mod timeline;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Result, bail, ensure};

use crate::report::read::{Source, holds_report};
use crate::terminal::{note, warn};
use nmt::output::is_same_file;
use run::Run;
use timeline::{Collection, Point};

const STYLE: &str = concat!(include_str!("uplot/uPlot.min.css"), include_str!("page.css"));
const SCRIPT: &str = concat!(
    "/* uPlot\n",
    include_str!("uplot/LICENSE"),
    "*/\n",
    include_str!("uplot/uPlot.iife.min.js"),
    include_str!("format.js"),
    include_str!("charts.js"),
    include_str!("page.js"),
);
/// Files closer in time than this were copied or unpacked, not written as the reports were taken.
const MIN_FILE_GAP_MS: i64 = 500;
/// Tags times samples: ten days of one-second samples with 64 tags.
const MAX_CELLS: usize = 64 * 864_000;

pub fn run(files: &[PathBuf], output: &Path) -> Result<()> {
    let mut collection = Collection::default();
    let mut programs = HashMap::new();
    for path in files {
        ensure!(!is_same_file(output, path), "the page would replace its input {}", path.display());
        gather(&Source::open(path)?, &mut collection, &mut programs)?;
    }
    let is_report = |file: File| {
        let mut bytes = Vec::new();
        _ = file.take(1 << 20).read_to_end(&mut bytes);
        !bytes.starts_with(b"<") && holds_report(&bytes)
    };
    ensure!(
        !(output.is_file() && File::open(output).is_ok_and(is_report)),
        "the page would replace the report {}",
        output.display()
    );
    let cells = collection.tags.len().saturating_mul(collection.points.len());
    ensure!(cells <= MAX_CELLS, "tags times samples come to {cells}, over the limit of {MAX_CELLS}");
    let time_note = settle_times(&mut collection.points, files);
    time_note.iter().for_each(note);

    let file_name = files[0].file_name().filter(|name| *name != "-").map(|name| name.to_string_lossy());
    let title =
        |pid| programs.get(&pid).map(String::as_str).or(file_name.as_deref()).unwrap_or("Native memory");
    let runs = split_by_process(&collection.points).into_iter();
    let runs: Vec<_> =
        runs.map(|(pid, points)| Run::new(title(pid), pid, time_note, &points, &collection)).collect();
    // With no `<` in it, no name can close the script element or open a comment.
    let data = serde_json::to_string(&runs)?.replace('<', "\\u003c");
    let page = include_str!("page.html")
        .replace("@STYLE@", STYLE)
        .replace("@SCRIPT@", SCRIPT)
        .replace("@DATA@", &data);
    nmt::output::write_file(output, |file| file.write_all(page.as_bytes()))?;
    Ok(())
}

/// One cut-off report does not spoil a long log, but a file with no whole report is an error.
fn gather(
    source: &Source,
    collection: &mut Collection,
    programs: &mut HashMap<Option<u32>, String>,
) -> Result<()> {
    let mut damaged = Vec::new();
    let count = source.each(|report| match report {
        Ok(mut report) => {
            if report.detail_is_cut {
                warn(format!(
                    "{}: the detail of a report is cut off, so only its summary is drawn",
                    source.name
                ));
                report.snapshot.regions.clear();
            }
            programs.extend(report.context.program.take().map(|program| (report.context.pid, program)));
            collection.add(report);
        }
        Err(error) => damaged.push(error),
    })?;
    if damaged.len() == count {
        bail!("{}: {:#}", source.name, damaged[0]);
    }
    damaged.iter().for_each(|error| warn(format!("{}: {error:#}; it is left out", source.name)));
    Ok(())
}

/// Leaves every point with a time or none with one. Says where the times came from, if not the reports.
fn settle_times(points: &mut [Point], files: &[PathBuf]) -> Option<&'static str> {
    let all_timed = points.iter().all(|point| point.time_ms.is_some());
    if all_timed && (points.len() == 1 || points.iter().any(|point| point.time_ms != points[0].time_ms)) {
        return None;
    }
    let times: Vec<_> = files.iter().filter_map(|path| modified_ms(path)).collect();
    let mut sorted = times.clone();
    sorted.sort_unstable();
    let spread_out = sorted.windows(2).all(|pair| pair[1] - pair[0] >= MIN_FILE_GAP_MS);
    if points.len() > 1 && points.len() == files.len() && times.len() == files.len() && spread_out {
        points.iter_mut().zip(times).for_each(|(point, time)| point.time_ms = Some(time));
        return Some("times are those at which the files were last modified");
    }
    points.iter_mut().for_each(|point| point.time_ms = None);
    (points.len() > 1).then_some("not every report has a time, so they are drawn in the order given")
}

fn modified_ms(path: &Path) -> Option<i64> {
    path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()
}

/// A run for each process, each in order of time. Single reports of several processes are one series.
fn split_by_process(points: &[Point]) -> Vec<(Option<u32>, Vec<&Point>)> {
    let mut by_pid = BTreeMap::<_, Vec<_>>::new();
    for point in points {
        by_pid.entry(point.pid).or_default().push(point);
    }
    let known: Vec<_> = by_pid.keys().flatten().copied().collect();
    let mut runs: Vec<_> = match known[..] {
        [pid] => vec![(Some(pid), points.iter().collect())],
        _ if by_pid.len() == points.len() => vec![(None, points.iter().collect())],
        _ => by_pid.into_iter().collect(),
    };
    for (_, points) in &mut runs {
        points.sort_by_key(|point| point.time_ms);
    }
    runs.sort_by_key(|(_, points)| points[0].time_ms);
    runs
}
