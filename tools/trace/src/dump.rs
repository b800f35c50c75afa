//! `vm trace dump`: the records themselves. Stacks are not checked, so it also shows damage.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::files::{self, Input};
use super::reader::{self, Action, Clock, Key, Record, Records, ThreadId};
use super::replay::ThreadFilter;
use super::replay::timeline::Timeline;

/// Deeper records say their depth in figures, or a deep recursion would print its square in spaces.
const MAX_INDENT: u64 = 200;

/// How records are printed.
pub trait Listing {
    fn begin(&mut self, out: &mut dyn Write, key: &Key, records: &Records<Input>) -> io::Result<()>;
    fn record(&mut self, out: &mut dyn Write, key: &Key, record: Record) -> io::Result<()>;
}

pub fn print(
    path: &Path,
    clock: Option<Clock>,
    threads: ThreadFilter,
    mut listing: impl Listing,
) -> Result<()> {
    let name = || path.display().to_string();
    // A bar would be drawn in among the records.
    let input = files::open(path, !io::stdout().is_terminal())?;
    let (key, mut records) = reader::open(input, clock).with_context(name)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let mut kept = FxHashMap::default();
    listing.begin(&mut out, &key, &records)?;
    let listed = records.for_each(|record| {
        if *kept.entry(record.thread).or_insert_with(|| threads.keeps(&key, record.thread)) {
            listing.record(&mut out, &key, record).context(files::STDOUT_FAILED)?;
        }
        Ok(())
    });
    listed.with_context(name)?;
    out.flush().context(files::STDOUT_FAILED)?;
    let truncation = records.truncation(&key);
    drop(records); // Clears the progress bar.
    truncation.inspect(|warning| files::warn(path, warning));
    threads.check(&key, kept.into_keys()).with_context(name)
}

/// One line a record: text indented by depth, or JSON.
pub struct Indented {
    json: bool,
    threads: FxHashMap<ThreadId, (Timeline, u64)>,
}

#[derive(serde::Serialize)]
struct JsonRecord<'a> {
    offset: u64,
    thread: ThreadId,
    thread_name: &'a str,
    time_us: u64,
    action: &'a str,
    depth: u64,
    method_id: u32,
    class: &'a str,
    name: &'a str,
    signature: &'a str,
}

impl Indented {
    pub fn new(json: bool) -> Self {
        Self { json, threads: FxHashMap::default() }
    }
}

impl Listing for Indented {
    fn begin(&mut self, out: &mut dyn Write, key: &Key, records: &Records<Input>) -> io::Result<()> {
        if self.json {
            return Ok(());
        }
        writeln!(out, "Version {}, {}, times in µs\n", records.version(), Clock::describe(records.clock()))?;
        writeln!(out, "thread  name")?;
        for id in key.threads() {
            writeln!(out, "{:6}  {}", id.0, key.thread_name(id))?;
        }
        writeln!(out, "\n    offset  thread        time  action  method")
    }

    fn record(&mut self, out: &mut dyn Write, key: &Key, record: Record) -> io::Result<()> {
        let Record { offset, thread, method, .. } = record;
        let (timeline, open_frames) =
            self.threads.entry(thread).or_insert_with(|| (Timeline::new(record.time, key), 0));
        timeline.advance(record.time);
        let time_us = timeline.now();
        let depth = if record.action == Action::Enter {
            *open_frames += 1;
            *open_frames - 1
        } else {
            *open_frames = open_frames.saturating_sub(1);
            *open_frames
        };
        let action = match record.action {
            Action::Enter => "enter",
            Action::Exit | Action::Reserved => "exit",
            Action::Unwind => "unwind",
        };
        if self.json {
            let (class, name, signature) = key.method(key.index_of(method)).alphabetical();
            let (thread_name, method_id) = (key.thread_name(thread), method.0);
            let line = JsonRecord {
                offset,
                thread,
                thread_name,
                time_us,
                action,
                depth,
                method_id,
                class,
                name,
                signature,
            };
            serde_json::to_writer(&mut *out, &line)?;
            return writeln!(out);
        }
        let indent = "  ".repeat(depth.min(MAX_INDENT) as usize);
        write!(out, "{offset:10}  {:6}  {time_us:10}  {action:6}  {indent}", thread.0)?;
        if depth > MAX_INDENT {
            write!(out, "[depth {depth}] ")?;
        }
        writeln!(out, "{}", key.describe(method))
    }
}
