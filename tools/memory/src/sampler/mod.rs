//! Taking samples of a running process: its tracker's report, and a look at it from outside.
//!
//! No command that is sent here collects or trims, and only [`Extras::retention`] stops a thread.

mod blocks;
mod direct;
mod looker;
mod parts;
mod reach;
mod runtime;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use nmt::{Profile, Snapshot};

use crate::process::attach::{Line, Patience};
use crate::process::{Process, State};
use crate::report::look::{Kind, Look};
use crate::report::read::{Found, each_report, why_no_report};
use crate::report::{Context, Report};
use crate::terminal::warn;
pub use looker::Depth;
use looker::Looker;

/// A process this young may not have published its name and counters yet.
const STARTING: Duration = Duration::from_secs(10);
/// A heap that has kept more than this would stand still for too long to be walked unasked.
const MAX_WALKED_HEAP: u64 = 512 << 20;
const WALK: &str = "GC.retention top=64 format=json";

/// What a sample has besides the tracker's summary.
#[derive(Clone, Copy)]
pub struct Extras {
    pub look: bool,
    /// Sites and the address-space map, with figures in this unit.
    pub detail: Option<&'static str>,
    pub profile: bool,
    /// A walk of the heap, if the process is this project's VM.
    pub retention: bool,
}

/// How long the latest look, detail and profile, and walk of the heap took.
#[derive(Clone, Copy, Default)]
pub struct Costs {
    pub look: Duration,
    pub detail: Duration,
    /// `None` until the heap has been walked.
    pub retention: Option<Duration>,
}

/// Asks for text, which every kind of process can give.
pub struct Sampler {
    line: Line,
    looker: Looker,
    /// Each is cleared for good when the process says that it has none.
    has_tracker: bool,
    has_detail: bool,
    has_byte_scale: bool,
    pub costs: Costs,
}

impl Sampler {
    /// A process that cannot be attached to is still looked at, as far as the kernel's view allows.
    pub fn new(process: Process, depth: Depth, patience: Patience) -> Self {
        let mut line = Line::new(process, patience);
        if line.process.kind != Kind::Unknown
            && let Err(error) = line.open()
        {
            warn(format!("{error:#}; going by what the kernel shows"));
        }
        let looker = Looker::new(depth);
        Self {
            line,
            looker,
            has_tracker: true,
            has_detail: true,
            has_byte_scale: true,
            costs: Costs::default(),
        }
    }

    pub fn process(&self) -> &Process {
        &self.line.process
    }

    pub fn take(&mut self, extras: Extras) -> Result<Report> {
        if self.process().age().is_some_and(|age| age < STARTING) {
            self.line.refresh();
        }
        // The detail comes first, because the first one grows the process. The sample can do without it.
        let started = Instant::now();
        let detail = extras.detail.and_then(|scale| self.detail(scale).ok().flatten());
        let profile = extras.profile.then(|| self.profile()).flatten();
        if detail.is_some() || profile.is_some() {
            self.costs.detail = started.elapsed();
        }

        let started = Instant::now();
        let summary = self.summary()?;
        let tracked = summary.as_ref().map(|summary| &summary.snapshot);
        let mut look = match extras.look.then(|| self.look(tracked)) {
            Some(Err(error)) if tracked.is_none() => return Err(error),
            look => look.and_then(Result::ok),
        };
        if look.is_some() {
            self.costs.look = started.elapsed();
        }
        if let Some(look) = look.as_mut().filter(|look| look.kind == Kind::Vm) {
            self.ask_for_origins(look, extras.retention);
        }

        let process = self.process();
        self.check_alive()?;
        let mut report = summary.unwrap_or_else(Report::untracked);
        report.context = Context {
            pid: Some(process.pid.0),
            program: Some(process.program.clone()),
            time_ms: Some(jiff::Timestamp::now().as_millisecond()),
            resident: look.as_ref().map(|look| look.rss).or_else(|| process.status_bytes("VmRSS")),
            heap: process.counters().as_ref().and_then(runtime::heap),
            look,
            profile,
        };
        if let Some(detail) = detail {
            (report.snapshot, report.detail_is_cut) = (detail.snapshot, detail.detail_is_cut);
        }
        Ok(report)
    }

    pub fn look(&mut self, summary: Option<&Snapshot>) -> Result<Look> {
        let look = self.looker.look(&self.line, summary);
        self.check_alive()?;
        look
    }

    fn ask_for_origins(&mut self, look: &mut Look, may_walk: bool) {
        look.resources =
            self.line.ask("VM.resources format=json").and_then(|text| serde_json::from_str(&text).ok());
        let is_small = look.heap.is_some_and(|heap| heap.outside_eden <= MAX_WALKED_HEAP);
        if may_walk && (is_small || self.costs.retention.is_some()) {
            look.retention = self.line.ask(WALK).and_then(|text| serde_json::from_str(&text).ok());
            let pause =
                look.retention.as_ref().and_then(|it| Duration::try_from_secs_f64(it.pause_seconds).ok());
            self.costs.retention = pause.or(self.costs.retention);
        }
    }

    /// An exit makes all that follows fail, with causes that would mislead.
    fn check_alive(&self) -> Result<()> {
        ensure!(self.process().state() != State::Gone, "process {} has exited", self.process().pid);
        Ok(())
    }

    /// Sampling is never turned on from here: that would change the process.
    fn profile(&self) -> Option<Profile> {
        let process = self.process();
        (process.has_preload || (process.kind != Kind::Jvm && self.line.is_open())).then_some(())?;
        let reply = self.line.send("VM.native_memory profile format=json").ok()?;
        Profile::from_json(str::from_utf8(&reply.text).ok()?).ok().filter(|profile| profile.interval > 0)
    }

    fn summary(&mut self) -> Result<Option<Report>> {
        self.native_memory("summary", "1")
    }

    fn detail(&mut self, scale: &str) -> Result<Option<Report>> {
        let detail = if self.has_detail { self.native_memory("detail", scale)? } else { None };
        if let Some(detail) = detail.as_ref().filter(|_| self.process().kind == Kind::Jvm) {
            self.looker.learn_map(&detail.snapshot);
        }
        Ok(detail)
    }

    fn native_memory(&mut self, action: &str, scale: &str) -> Result<Option<Report>> {
        if !(self.has_tracker && self.line.is_open()) {
            return Ok(None);
        }
        let scale = if scale == "1" && !self.has_byte_scale { "KB" } else { scale };
        let reply = self.line.send(&format!("VM.native_memory {action} scale={scale}"))?.text;
        if reply.starts_with(b"Native memory tracking ") {
            self.has_tracker = false;
            return Ok(None);
        } else if reply.starts_with(b"Detail tracking is not enabled") {
            self.has_detail = false;
            return Ok(None);
        } else if reply.starts_with(b"Incorrect scale value") && scale == "1" {
            // JDK 8 has no scale below KB.
            self.has_byte_scale = false;
            return self.native_memory(action, scale);
        }
        let pid = self.process().pid;
        let mut found = None;
        each_report(&reply, |report| found = Some(report));
        match found {
            Some(Found::Report(report)) => Ok(Some(*report)),
            Some(Found::Damaged(error)) => Err(error.context(format!("the reply of process {pid}"))),
            _ => bail!("process {pid} gave no native memory report: {}", why_no_report(&reply)),
        }
    }
}
