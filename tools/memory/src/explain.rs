//! `vm nmt explain`.

use std::io::{self, BufWriter, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use crate::history::{History, Run};
use crate::process::Process;
use crate::process::attach::Patience;
use crate::process::select::Target;
use crate::report::difference;
use crate::report::look::{Cgroup, Kind, Look};
use crate::sampler::{Depth, Extras, Sampler};
use crate::show::write_parts;
use crate::terminal::{note, size, warn};
use crate::verdict::{Verdict, judge};

const LOOKS: u32 = 48;
/// Where looks are slow, a series runs over its time to get this many.
const MIN_LOOKS: usize = 6;
const MIN_INTERVAL: Duration = Duration::from_millis(100);
/// A JVM names the frames of every thread's stack in its map, which for more threads takes too long.
const MAX_THREADS_FOR_DETAIL: usize = 200;
/// Between two walks of its heap a program runs this many times as long as one takes, but is walked at least so often.
const RUN_PER_PAUSE: u32 = 30;
const MIN_WALKS: u32 = 4;

pub struct Options {
    /// How long to watch. Without it there is one look.
    pub duration: Option<Duration>,
    pub json: bool,
    /// Whether this project's VM may be stopped for walks of its heap.
    pub may_pause: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    format: &'a str,
    version: u32,
    pid: u32,
    program: &'a str,
    kind: Kind,
    rss: u64,
    unexplained: u64,
    #[serde(flatten)]
    changes: Option<Changes>,
    swap: u64,
    cgroup: Option<Cgroup>,
    parts: Vec<Row<'a>>,
    verdict: &'a Verdict,
}

#[derive(Serialize)]
struct Changes {
    seconds: f64,
    rss_change: i64,
    unexplained_change: i64,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    resident: u64,
    derived: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<i64>,
}

pub fn run(target: &Target, options: &Options) -> Result<()> {
    let started = Instant::now();
    let depth = if options.duration.is_some() { Depth::Series } else { Depth::Glance };
    let mut sampler = Sampler::new(target.find_one()?, depth, Patience::default());
    let mut history = History::default();
    let retention = options.may_pause && depth == Depth::Series;
    let mut first = sampler.take(Extras { retention, ..extras(sampler.process(), depth, true) })?;
    if first.context.look.is_none() {
        // This time a failure is an error, and says why.
        first.context.look = Some(sampler.look(None)?);
    }
    history.add(first);
    if let Some(duration) = options.duration {
        watch(&mut sampler, &mut history, started + duration, duration)?;
    }
    let run = history.as_run().context("no sample was taken")?;
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out, sampler.process(), &run, options)?;
    Ok(out.flush()?)
}

/// The sites at both ends of a series name the one that grows. A glance needs only a JVM's map.
fn extras(process: &Process, depth: Depth, is_at_an_end: bool) -> Extras {
    let is_jvm = process.kind == Kind::Jvm;
    let has_time = || !is_jvm || process.thread_count() <= MAX_THREADS_FOR_DETAIL;
    let scale = if depth == Depth::Series { Some("KB") } else { is_jvm.then_some("MB") };
    Extras {
        look: true,
        detail: scale.filter(|_| is_at_an_end && has_time()),
        profile: is_at_an_end && depth == Depth::Series,
        retention: false,
    }
}

fn watch(sampler: &mut Sampler, history: &mut History, mut end: Instant, duration: Duration) -> Result<()> {
    let interval = (duration / LOOKS).max(MIN_INTERVAL);
    let (mut due, mut walked, mut walks) = (Instant::now(), Instant::now(), 0);
    for number in 2.. {
        let rest = sampler
            .costs
            .retention
            .map(|pause| pause.saturating_mul(RUN_PER_PAUSE).min(duration / MIN_WALKS));
        // Where walks are slow it runs over its time, since too few would decide nothing.
        end = end.max(walked + rest.unwrap_or_default() * MIN_WALKS.saturating_sub(walks));
        due = (due + interval).max(Instant::now() + sampler.costs.look.min(interval)).min(end);
        let is_last = due == end && number >= MIN_LOOKS;
        let retention = rest.is_some_and(|rest| is_last || due >= walked + rest);
        let sample = match sampler.process().exits_within(due.saturating_duration_since(Instant::now())) {
            true => None,
            false => {
                Some(sampler.take(Extras { retention, ..extras(sampler.process(), Depth::Series, is_last) }))
            }
        };
        if retention {
            (walked, walks) = (Instant::now(), walks + 1);
        }
        match sample {
            Some(Ok(sample)) => history.add(sample),
            Some(Err(error)) if !sampler.process().exits_within(MIN_INTERVAL) => {
                warn(format!("missed a sample: {error:#}"))
            }
            _ if history.points.len() < 3 => bail!("process {} has exited", sampler.process().pid),
            _ => {
                note(format!("process {} has exited; this is how it was until then", sampler.process().pid));
                return Ok(());
            }
        }
        if is_last {
            break;
        }
    }
    Ok(())
}

fn write(out: &mut impl Write, process: &Process, run: &Run, options: &Options) -> Result<()> {
    let looks = run.looks();
    let ((start, first), (end, last)) = (looks[0], looks[looks.len() - 1]);
    let first = options.duration.map(|_| first);
    let verdict = judge(run);
    if options.json {
        let document = Document {
            format: "nmt-explanation",
            version: 1,
            pid: process.pid.0,
            program: &process.program,
            kind: last.kind,
            rss: last.rss,
            unexplained: last.unexplained,
            changes: first.map(|first| Changes {
                seconds: ((end - start) * 1000.0).round() / 1000.0,
                rss_change: difference(first.rss, last.rss),
                unexplained_change: difference(first.unexplained, last.unexplained),
            }),
            swap: last.swap,
            cgroup: last.room.cgroup,
            parts: rows(first, last),
            verdict: &verdict,
        };
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&document)?)?);
    }
    writeln!(out, "{process}\n")?;
    write_parts(out, first, last)?;
    if last.swap > 0 {
        writeln!(out, "A further {} is in swap.", size(last.swap))?;
    }
    if let Some(Cgroup { used, cache, limit }) = last.room.cgroup {
        let limit = limit
            .map_or_else(|| "has no limit".to_owned(), |limit| format!("has a limit of {}", size(limit)));
        writeln!(
            out,
            "Its cgroup uses {}, of which {} is file cache, and {limit}.",
            size(used),
            size(cache)
        )?;
    }
    writeln!(out)?;
    Ok(verdict.write(out)?)
}

fn rows<'a>(first: Option<&'a Look>, last: &'a Look) -> Vec<Row<'a>> {
    let row = |(name, derived)| {
        let resident = last.part(name);
        Row { name, resident, derived, change: first.map(|first| difference(first.part(name), resident)) }
    };
    last.part_names(first).map(row).collect()
}
