//! `vm nmt watch`.

mod live;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};

use crate::process::attach::{self, Patience};
use crate::process::counters::Counters;
use crate::process::select::{Target, listing};
use crate::process::{Process, State};
use crate::report::json;
use crate::report::read::{Found, each_report, why_no_report};
use crate::report::{Context, Heap, Report, sum};
use crate::terminal::{note, plural, printable, size, warn};
use live::LiveTable;

/// A detail report costs the target far more than a summary. The gap between two is a tenth of the
/// time so far, up to this, and at least three times what the last one took.
const MAX_DETAIL_GAP: Duration = Duration::from_secs(600);
/// A process this young may not have published its name and counters yet.
const STARTING: Duration = Duration::from_secs(10);
const EXIT_POLL: Duration = Duration::from_millis(200);

pub struct Options {
    pub interval: Duration,
    /// Stop after this many samples.
    pub count: Option<NonZeroUsize>,
    /// Stop after this long.
    pub duration: Option<Duration>,
    /// Whether to ask for sites and the address-space map now and then.
    pub detail: bool,
}

pub fn run(target: &Target, output: &Path, options: &Options) -> Result<()> {
    let processes = target.find()?;
    let [process] = &processes[..] else {
        bail!("several processes match; give the pid of one:{}", listing(&processes))
    };
    let mut sampler = Sampler {
        process: process.clone(),
        scale: "1",
        has_detail: options.detail,
        detail_cost: Duration::ZERO,
    };
    let started = Instant::now();
    let mut sample = Ok(sampler.take(true)?);
    let recording = Arc::new(Mutex::new(Recording::open(output)?));
    let interrupted = Arc::clone(&recording);
    // The lock keeps the exit out of a half-written line. Waiting for the loop could mean waiting for the target.
    ctrlc::set_handler(move || {
        let recording = interrupted.lock().expect("no panic while writing");
        recording.sign_off();
        std::process::exit(0);
    })?;

    let mut live = io::stdout().is_terminal().then(LiveTable::default);
    let (mut due, mut last_detail, mut taken) = (Duration::ZERO, Duration::ZERO, 0);
    loop {
        if let Ok(report) = &sample {
            recording.lock().expect("no panic while writing").append(report)?;
            taken += 1;
        } else if exits_within(process, EXIT_POLL) {
            note(format!("process {} has exited", process.pid));
            break;
        }
        show_progress(live.as_mut(), &sampler.process, &sample, taken, started.elapsed())?;
        // After a slow sample, skip the ones that were missed.
        due = (due + options.interval).max(started.elapsed());
        let is_past = |samples: usize, time: Duration| {
            options.count.is_some_and(|count| samples > count.get())
                || options.duration.is_some_and(|limit| time > limit)
        };
        if is_past(taken + 1, due) {
            break;
        }
        exits_within(process, due.saturating_sub(started.elapsed()));
        let detail_gap = (due / 10).min(MAX_DETAIL_GAP).max(3 * sampler.detail_cost);
        let is_last = is_past(taken + 2, due + options.interval);
        let wants_detail = is_last || due - last_detail >= detail_gap;
        if wants_detail {
            last_detail = due;
        }
        sample = sampler.take(wants_detail);
    }
    recording.lock().expect("no panic while writing").sign_off();
    Ok(())
}

/// Sleeps, but not past the death of the process.
fn exits_within(process: &Process, time: Duration) -> bool {
    let deadline = Instant::now() + time;
    while process.state() != State::Gone {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return false };
        thread::sleep(left.min(EXIT_POLL));
    }
    true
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
            let _ =
                writeln!(io::stderr(), "{clock}: committed {}, RSS {resident}", size(report.total.committed));
        }
        (None, Err(error)) => warn(format!("missed a sample: {error:#}")),
    }
    Ok(())
}

/// Asks for text, which every kind of process can give.
struct Sampler {
    process: Process,
    scale: &'static str,
    has_detail: bool,
    detail_cost: Duration,
}

impl Sampler {
    fn take(&mut self, wants_detail: bool) -> Result<Report> {
        let mut reply = self.ask(&format!("summary scale={}", self.scale))?;
        // JDK 8 has no scale below KB.
        if reply.starts_with(b"Incorrect scale value") {
            self.scale = "KB";
            reply = self.ask("summary")?;
        }
        let mut report = self.read(&reply)?;
        if self.process.age().is_some_and(|age| age < STARTING) {
            self.process.refresh();
        }
        report.context = Context {
            pid: Some(self.process.pid.0),
            program: Some(self.process.program.clone()),
            time_ms: Some(jiff::Timestamp::now().as_millisecond()),
            resident: self.process.resident_bytes(),
            heap: self.process.counters().as_ref().and_then(heap),
        };
        // The summary is a finished sample, whatever becomes of the detail.
        if wants_detail
            && self.has_detail
            && let Ok(Some(detail)) = self.detail()
        {
            (report.snapshot, report.detail_is_cut) = (detail.snapshot, detail.detail_is_cut);
        }
        Ok(report)
    }

    /// In KB, which leaves out the thousands of tiny sites that a JVM has.
    fn detail(&mut self) -> Result<Option<Report>> {
        let started = Instant::now();
        let reply = self.ask("detail scale=KB")?;
        self.has_detail = !reply.starts_with(b"Detail tracking is not enabled");
        let report = self.has_detail.then(|| self.read(&reply)).transpose();
        self.detail_cost = started.elapsed();
        report
    }

    fn ask(&self, words: &str) -> Result<Vec<u8>> {
        Ok(attach::send(&self.process, &format!("VM.native_memory {words}"), Patience::default())?.text)
    }

    fn read(&self, reply: &[u8]) -> Result<Report> {
        let pid = self.process.pid;
        let mut found = None;
        each_report(reply, |report| found = Some(report));
        match found {
            Some(Found::Report(report)) => Ok(*report),
            Some(Found::Damaged(error)) => Err(error.context(format!("the reply of process {pid}"))),
            _ => bail!("process {pid} gave no native memory report: {}", why_no_report(reply)),
        }
    }
}

fn heap(counters: &Counters) -> Option<Heap> {
    let spaces = |figure: &str| {
        let spaces = ["0.space.0", "0.space.1", "0.space.2", "1.space.0"];
        sum(spaces.iter().filter_map(|space| counters.number(&format!("sun.gc.generation.{space}.{figure}"))))
    };
    let collector = |index: u32, figure: &str| {
        counters.number(&format!("sun.gc.collector.{index}.{figure}")).unwrap_or(0)
    };
    let pause_ticks = sum((0..3).map(|index| collector(index, "time")));
    let ticks_per_microsecond = (counters.number("sun.os.hrt.frequency")? / 1_000_000).max(1);
    let heap = Heap {
        used: spaces("used"),
        committed: spaces("capacity"),
        young_collections: collector(0, "invocations"),
        full_collections: collector(1, "invocations"),
        pause_microseconds: pause_ticks / ticks_per_microsecond,
    };
    (heap.committed > 0).then_some(heap)
}

/// Each sample goes out in one unbuffered write, so whatever ends the process loses no finished one.
struct Recording {
    file: File,
    path: PathBuf,
    appended: usize,
}

impl Recording {
    fn open(path: &Path) -> Result<Self> {
        let name = path.display();
        let opened = File::options().create(true).append(true).read(path.is_file()).open(path);
        let mut file = opened.with_context(|| format!("cannot write {name}"))?;
        let length = file.metadata()?.len();
        if length > 0 {
            let mut opening = vec![0; json::SAMPLE_OPENING.len().min(length as usize)];
            let mut last = [0];
            file.read_exact_at(&mut opening, 0).and_then(|()| file.read_exact_at(&mut last, length - 1))?;
            ensure!(
                json::SAMPLE_OPENING.as_bytes().starts_with(&opening),
                "{name} exists and is not a recording; choose another file"
            );
            if last != *b"\n" {
                file.write_all(b"\n")?;
            }
            note(format!("adding to the recording in {name}"));
        }
        Ok(Self { file, path: path.to_owned(), appended: 0 })
    }

    fn append(&mut self, report: &Report) -> Result<()> {
        let written = self.file.write_all(json::sample_line(report).as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))?;
        self.appended += 1;
        Ok(())
    }

    fn sign_off(&self) {
        let (path, page) = (self.path.display(), self.path.with_extension("html"));
        note(format!(
            "recorded {}; draw them with `vm nmt plot {path} -o {}`",
            plural(self.appended, "sample"),
            page.display()
        ));
    }
}
