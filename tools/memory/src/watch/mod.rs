//! `vm nmt watch`.

mod live;
mod recording;

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::process::Process;
use crate::process::attach::Patience;
use crate::process::select::Target;
use crate::report::Report;
use crate::sampler::{Depth, Extras, Sampler};
use crate::terminal::{note, plural, printable, size, warn};
use live::LiveTable;
use recording::Recording;

/// A detail report costs the target far more than a summary, and a look reads much of its memory.
const DETAIL_PACE: Pace = Pace { share_of_elapsed: 10, max_gap: Duration::from_secs(600), times_cost: 3 };
const LOOK_PACE: Pace = Pace { share_of_elapsed: 100, max_gap: Duration::from_secs(60), times_cost: 3 };
const EXIT_GRACE: Duration = Duration::from_millis(200);

/// How ever more rarely something costly is added to a sample.
struct Pace {
    share_of_elapsed: u32,
    max_gap: Duration,
    times_cost: u32,
}

impl Pace {
    /// Whether it is due at `now`. If so, that becomes the `last` time.
    fn is_due(&self, now: Duration, last: &mut Duration, cost: Duration) -> bool {
        let gap = (now / self.share_of_elapsed).min(self.max_gap).max(cost * self.times_cost);
        let is_due = now - *last >= gap;
        if is_due {
            *last = now;
        }
        is_due
    }
}

pub struct Options {
    pub interval: Duration,
    /// Stop after this many samples.
    pub count: Option<NonZeroUsize>,
    /// Stop after this long.
    pub duration: Option<Duration>,
    /// Whether to ask for sites, sampled stacks and the address-space map now and then.
    pub detail: bool,
}

pub fn run(target: &Target, output: &Path, options: &Options) -> Result<()> {
    let mut sampler = Sampler::new(target.find_one()?, Depth::Series, Patience::default());
    let extras = |look, detail| {
        let detail = detail && options.detail;
        Extras { look, detail: detail.then_some("1"), profile: detail, retention: false }
    };
    let started = Instant::now();
    let mut sample = Ok(sampler.take(extras(true, true))?);
    let recording = Arc::new(Mutex::new(Recording::open(output)?));
    let interrupted = Arc::clone(&recording);
    // The lock keeps the exit out of a half-written line. Waiting for the loop could mean waiting for the target.
    ctrlc::set_handler(move || {
        let recording = interrupted.lock().expect("no panic while writing");
        recording.sign_off();
        std::process::exit(0);
    })?;

    let mut live = io::stdout().is_terminal().then(LiveTable::default);
    let [mut due, mut last_look, mut last_detail] = [Duration::ZERO; 3];
    let mut taken = 0;
    loop {
        if sample.is_err() && sampler.process().exits_within(EXIT_GRACE) {
            note(format!("process {} has exited", sampler.process().pid));
            break;
        }
        taken += usize::from(sample.is_ok());
        show_progress(live.as_mut(), sampler.process(), &sample, taken, started.elapsed())?;
        if let Ok(report) = sample {
            recording.lock().expect("no panic while writing").append(report)?;
        }
        // After a slow sample, skip the ones that were missed.
        due = (due + options.interval).max(started.elapsed());
        let is_past = |samples: usize, time: Duration| {
            options.count.is_some_and(|count| samples > count.get())
                || options.duration.is_some_and(|limit| time > limit)
        };
        if is_past(taken + 1, due) {
            break;
        }
        sampler.process().exits_within(due.saturating_sub(started.elapsed()));
        let is_last = is_past(taken + 2, due + options.interval);
        let look = LOOK_PACE.is_due(due, &mut last_look, sampler.costs.look);
        let detail = DETAIL_PACE.is_due(due, &mut last_detail, sampler.costs.detail);
        sample = sampler.take(extras(look || is_last, detail || is_last));
    }
    recording.lock().expect("no panic while writing").sign_off();
    Ok(())
}

fn show_progress(
    live: Option<&mut LiveTable>,
    process: &Process,
    sample: &Result<Report>,
    taken: usize,
    elapsed: Duration,
) -> io::Result<()> {
    let clock = humantime::format_duration(Duration::from_secs(elapsed.as_secs()));
    match (live, sample) {
        (Some(live), Ok(report)) => {
            live.add(elapsed.as_secs_f64(), report);
            live.draw(
                &process.to_string(),
                &format!("{} in {clock}; Ctrl-C stops", plural(taken, "sample")),
            )?;
        }
        (Some(live), Err(error)) => live.draw(&process.to_string(), &printable(&format!("{error:#}")))?,
        (None, Ok(report)) => {
            let resident = report.context.resident.map_or_else(|| "unknown".to_owned(), size);
            let committed =
                report.is_tracked().then(|| format!("committed {}, ", size(report.total.committed)));
            let _ = writeln!(io::stderr(), "{clock}: {}RSS {resident}", committed.unwrap_or_default());
        }
        (None, Err(error)) => warn(format!("missed a sample: {error:#}")),
    }
    Ok(())
}
