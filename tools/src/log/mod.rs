//! `-Xlog`: HotSpot's unified logging, for the collector's tag sets.

mod decorators;
mod file;
mod selection;

use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use gc::{Listener, LogLevel, LogTopic};
use nmt::Tag;

use decorators::{Decorators, Line};
use file::{LogFile, Rotation};
use selection::Levels;

/// What the `-Xlog` options so far ask for. No file is touched until [`Settings::open`].
#[derive(Default)]
pub struct Settings {
    outputs: Vec<Planned>,
    pub legacy: Legacy,
}

/// The options from before `-Xlog`.
#[derive(Default)]
pub struct Legacy {
    /// `-verbose:gc`.
    pub is_verbose: bool,
    /// `-XX:+PrintGC`.
    pub prints: bool,
    /// `-XX:+PrintGCDetails`.
    pub prints_details: bool,
    /// `-Xloggc`, which takes the lines of the last two.
    pub file: Option<String>,
}

#[derive(PartialEq)]
enum Target {
    Stdout,
    Stderr,
    File(String),
}

struct Planned {
    target: Target,
    levels: Levels,
    decorators: Decorators,
    rotation: Rotation,
}

impl Settings {
    /// Applies `selections:output:decorators:output-options`, of which any part may be empty or missing.
    /// Returns a warning for each selection that matches nothing here.
    pub fn apply(&mut self, text: &str) -> Result<Vec<String>> {
        match text {
            "disable" => self.outputs.clear(),
            // Lines are always written at once, which keeps all that asynchronous logging promises but speed.
            "async" | "async:drop" | "async:stall" => {}
            _ => return self.configure(split_outside_quotes(text)?),
        }
        Ok(Vec::new())
    }

    fn configure(&mut self, [selections, output, decorators, options]: [&str; 4]) -> Result<Vec<String>> {
        let target = Target::parse(output)?;
        let index = self.outputs.iter().position(|known| known.target == target).unwrap_or_else(|| {
            let (levels, decorators, rotation) =
                (Levels::default(), Decorators::usual(), Rotation::default());
            self.outputs.push(Planned { target, levels, decorators, rotation });
            self.outputs.len() - 1
        });
        let output = &mut self.outputs[index];
        if !decorators.is_empty() {
            output.decorators = Decorators::parse(decorators)?;
        }
        for option in options.split(',').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            match (name, &output.target) {
                ("foldmultilines", _) => {
                    ensure!(matches!(value, "true" | "false"), "{name} is true or false")
                }
                (_, Target::File(_)) => output.rotation.set(name, value)?,
                _ => bail!("the output option '{name}' needs a file as the output"),
            }
        }
        output.levels.select(selections)
    }

    /// Opens the files, and gives what the heap must log to, if anything.
    pub fn open(mut self) -> Result<Option<Arc<dyn Listener>>> {
        let Legacy { is_verbose, prints, prints_details, file } = std::mem::take(&mut self.legacy);
        let selection = if prints_details { "gc*" } else { "gc" };
        if let Some(file) = file {
            self.configure([selection, &format!("file={file}"), "", "filecount=0"])?;
        } else if prints || prints_details {
            self.configure([selection, "", "", ""])?;
        }
        if is_verbose {
            self.configure(["gc", "", "", ""])?;
        }
        if self.outputs.is_empty() {
            return Ok(None);
        }
        Tag::LOGGING.scope(|| {
            let open = |Planned { target, levels, decorators, rotation }| {
                let sink: Box<dyn Write + Send> = match target {
                    Target::Stdout => Box::new(io::stdout()),
                    Target::Stderr => Box::new(io::stderr()),
                    Target::File(pattern) => Box::new(LogFile::open(&pattern, rotation)?),
                };
                anyhow::Ok(Output { levels, writer: Mutex::new(Some((decorators, sink))) })
            };
            let outputs = self.outputs.into_iter().map(open).collect::<Result<_>>()?;
            Ok(Some(Arc::new(Log { started: Instant::now(), outputs }) as _))
        })
    }
}

impl Target {
    fn parse(text: &str) -> Result<Target> {
        let name = match text {
            "" | "stdout" => return Ok(Target::Stdout),
            "stderr" => return Ok(Target::Stderr),
            _ => match text.split_once('=').filter(|_| !text.starts_with('"')) {
                None => text,
                Some(("file", name)) => name,
                Some((kind, _)) => bail!("unknown output '{kind}='; use stdout, stderr or file=NAME"),
            },
        };
        let name = name.trim_matches('"');
        ensure!(!name.is_empty(), "the log file has no name");
        Ok(Target::File(name.into()))
    }
}

/// A file name that holds a colon is written in double quotes.
fn split_outside_quotes(text: &str) -> Result<[&str; 4]> {
    let mut is_quoted = false;
    let mut parts = text.split(|character| {
        is_quoted ^= character == '"';
        character == ':' && !is_quoted
    });
    let four = std::array::from_fn(|_| parts.next().unwrap_or_default());
    ensure!(
        parts.next().is_none(),
        "too many colons; the form is selections:output:decorators:output-options"
    );
    (!is_quoted).then_some(four).context("a quotation mark is not closed")
}

struct Output {
    levels: Levels,
    /// `None` once a write has failed.
    writer: Mutex<Option<(Decorators, Box<dyn Write + Send>)>>,
}

struct Log {
    started: Instant,
    outputs: Vec<Output>,
}

impl Listener for Log {
    fn log_enabled(&self, topic: LogTopic, level: LogLevel) -> bool {
        self.outputs.iter().any(|output| output.levels.admit(topic, level))
    }

    fn log(&self, topic: LogTopic, level: LogLevel, message: fmt::Arguments<'_>) {
        let line = Line { uptime: self.started.elapsed(), tags: selection::tags_of(topic), level, message };
        for output in self.outputs.iter().filter(|output| output.levels.admit(topic, level)) {
            let mut writer = output.writer.lock().unwrap_or_else(PoisonError::into_inner);
            let Some((decorators, sink)) = &mut *writer else { continue };
            // One write for each line, so that the program's own output cannot land inside it.
            let written = Tag::LOGGING.scope(|| sink.write_all(decorators.format(&line).as_bytes()));
            if let Err(error) = written {
                if error.kind() != io::ErrorKind::BrokenPipe {
                    _ = writeln!(io::stderr(), "warning: the log ends here: {error}");
                }
                *writer = None;
            }
        }
    }
}
