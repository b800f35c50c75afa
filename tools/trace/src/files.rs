//! Opens traces behind a progress bar, and sends reports where they were asked for.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressBarIter, ProgressFinish, ProgressStyle};

use super::reader::Clock;
use super::replay::{Detail, Replay};
use nmt::output::is_same_file;

/// Small enough to stay in the processor's cache between the read and the replay.
const BUFFER_BYTES: usize = 128 << 10;

pub const STDOUT_FAILED: &str = "cannot write to standard output";

pub type Input = BufReader<ProgressBarIter<File>>;

/// `-` is standard input. The bar is drawn only if `show_progress` is set and stderr is a terminal.
pub fn open(path: &Path, show_progress: bool) -> Result<Input> {
    let file = if path == "-" { standard_input() } else { File::open(path) };
    let file = file.with_context(|| format!("cannot open {}", path.display()))?;
    let metadata = file.metadata()?;
    let (bar, template) = match (show_progress, metadata.is_file()) {
        (false, _) => (ProgressBar::hidden(), ""),
        (true, true) => (ProgressBar::new(metadata.len()), "reading {wide_bar} {bytes}/{total_bytes}"),
        (true, false) => (ProgressBar::no_length(), "reading {spinner} {bytes}"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear);
    Ok(BufReader::with_capacity(BUFFER_BYTES, bar.wrap_read(file)))
}

/// A streaming trace has its key at the end, so what comes from a pipe is first copied to a file.
fn standard_input() -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut io::stdin().lock(), &mut copy)?;
    copy.rewind()?;
    Ok(copy)
}

/// Replays the trace at `path`, keeps the `threads` named, and prints its warnings.
pub fn load(path: &Path, clock: Option<Clock>, threads: &[String], detail: Detail) -> Result<Replay> {
    let name = || path.display().to_string();
    let mut replay = Replay::new(open(path, true)?, clock, detail).with_context(name)?;
    replay.keep_threads(threads).with_context(name)?;
    replay.warnings.iter().for_each(|warning| warn(path, warning));
    Ok(replay)
}

pub fn warn(path: &Path, warning: &str) {
    // The report is still worth writing when stderr is closed.
    let _ = writeln!(io::stderr(), "warning: {}: {warning}", path.display());
}

/// `-o` is a slip of the hand away from destroying a trace that cannot be recorded again.
pub fn refuse_to_replace(output: &Path, traces: &[&Path]) -> Result<()> {
    let is_trace = traces.iter().any(|trace| is_same_file(output, trace));
    ensure!(!is_trace, "{} is the trace being read; write the report to another file", output.display());
    Ok(())
}

/// Writes to `output`, or to stdout without one.
pub fn write(output: Option<&Path>, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if let Some(path) = output {
        return Ok(nmt::output::write_file(path, fill)?);
    }
    let mut stdout = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    fill(&mut stdout).and_then(|()| stdout.flush()).context(STDOUT_FAILED)
}
