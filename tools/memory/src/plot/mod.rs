//! `vm nmt plot`: gathers reports into runs, and writes the page.

mod flame;
mod map;
mod sheet;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Result, bail, ensure};

use crate::history::{History, Point, Run};
use crate::report::Report;
use crate::report::read::{Source, holds_report};
use crate::terminal::{note, warn};
use nmt::output::is_same_file;
use sheet::Sheet;

const STYLE: &str = concat!(include_str!("uplot/uPlot.min.css"), include_str!("page.css"));
const SCRIPT: &str = concat!(
    "/* uPlot\n",
    include_str!("uplot/LICENSE"),
    "*/\n",
    include_str!("uplot/uPlot.iife.min.js"),
    include_str!("format.js"),
    include_str!("charts.js"),
    include_str!("stacks.js"),
    include_str!("tables.js"),
    include_str!("flame.js"),
    include_str!("page.js"),
);
/// Files closer in time than this were copied or unpacked, not written as the reports were taken.
const MIN_FILE_GAP_MS: i64 = 500;
/// Tags times samples: ten days of one-second samples with 64 tags.
const MAX_CELLS: usize = 64 * 864_000;

/// What tells the reports of one process from another's.
struct Label {
    pid: Option<u32>,
    program: Option<String>,
    /// The place of its file among the inputs.
    file: usize,
}

pub fn run(files: &[PathBuf], output: &Path) -> Result<()> {
    let (mut history, mut labels) = (History::default(), Vec::new());
    for (file, path) in files.iter().enumerate() {
        ensure!(!is_same_file(output, path), "the page would replace its input {}", path.display());
        gather(&Source::open(path)?, |mut report| {
            labels.push(Label { pid: report.context.pid, program: report.context.program.take(), file });
            history.add(report);
        })?;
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
    let cells = history.names.tags.len().saturating_mul(history.points.len());
    ensure!(cells <= MAX_CELLS, "tags times samples come to {cells}, over the limit of {MAX_CELLS}");
    let time_note = settle_times(&mut history.points, files);
    time_note.iter().for_each(note);

    let title = |label: &Label| {
        let file_name =
            files[label.file].file_name().filter(|name| *name != "-").map(|name| name.to_string_lossy());
        label.program.clone().or(file_name.map(String::from)).unwrap_or_else(|| "Native memory".to_owned())
    };
    let runs = split_by_process(&history, &labels);
    let sheets = Vec::from_iter(runs.iter().map(|(label, run)| Sheet::new(title(label), time_note, run)));
    // With no `<` in it, no name can close the script element or open a comment.
    let data = serde_json::to_string(&sheets)?.replace('<', "\\u003c");
    let page = include_str!("page.html")
        .replace("@STYLE@", STYLE)
        .replace("@SCRIPT@", SCRIPT)
        .replace("@DATA@", &data);
    nmt::output::write_file(output, |file| file.write_all(page.as_bytes()))?;
    Ok(())
}

/// One cut-off report does not spoil a long log, but a file with no whole report is an error.
fn gather(source: &Source, mut keep: impl FnMut(Report)) -> Result<()> {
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
            if report.is_abridged {
                warn(format!(
                    "{}: a report is abridged, so the tags that it leaves out are not drawn",
                    source.name
                ));
            }
            keep(report);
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

/// A run for each process, in order of time, with a label to name it by.
///
/// Reports with no pid belong to the only pid in their file, if there is one. Otherwise a file with
/// several is the log of a process of its own, and files with one each are the output of a shell loop.
fn split_by_process<'a>(history: &'a History, labels: &'a [Label]) -> Vec<(&'a Label, Run<'a>)> {
    let mut files = HashMap::<usize, (usize, BTreeSet<u32>)>::new();
    for label in labels {
        let (count, pids) = files.entry(label.file).or_default();
        *count += 1;
        pids.extend(label.pid);
    }
    let mut processes = BTreeMap::<_, Vec<_>>::new();
    for (label, point) in labels.iter().zip(&history.points) {
        let (count, pids) = &files[&label.file];
        let pid = label.pid.or(pids.first().copied().filter(|_| pids.len() == 1));
        // In containers, every process may have the same pid.
        let key = (pid, &label.program, (pid.is_none() && *count > 1).then_some(label.file));
        processes.entry(key).or_default().push((label, point));
    }
    let mut runs = Vec::from_iter(processes.into_iter().map(|((pid, ..), mut reports)| {
        reports.sort_by_key(|(_, point)| point.time_ms);
        let label = reports[0].0;
        (label, Run::new(pid, reports.into_iter().map(|(_, point)| point).collect(), &history.names))
    }));
    runs.sort_by_key(|(_, run)| run.points[0].time_ms);
    runs
}
