//! From the bytes of a file to the reports in it, whether text or JSON.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::{json, text};
use crate::report::model::Report;
use crate::terminal::printable;
use crate::terminal::size;
use crate::terminal::{note, warn};

/// Days of one-second samples.
const MAX_FILE_BYTES: u64 = 2 << 30;
/// A longer line is not from a text report.
const MAX_TEXT_LINE_BYTES: usize = 64 << 10;

/// One report of a file, or why it cannot be used.
pub enum Found {
    Report(Box<Report>),
    Damaged(anyhow::Error),
    /// A sample that a kill or a full disk interrupted, at this line. The others are still good.
    TornSample(usize),
}

/// Calls `found` for each report in order. It holds one at a time, however many there are.
pub fn each_report(bytes: &[u8], mut found: impl FnMut(Found)) {
    let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.lines().any(is_log_record) {
        text = Cow::Owned(text.split_inclusive('\n').map(unwrap_logged).collect());
    }
    // Web pages keep indentation with no-break spaces.
    if text.contains('\u{a0}') && !text.starts_with('{') {
        text = Cow::Owned(text.replace('\u{a0}', " "));
    }
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let outcome =
        |report: Result<Report>| report.map_or_else(Found::Damaged, |report| Found::Report(report.into()));
    let mut reader = text::Reader::default();
    let (mut start, mut json_end) = (0, 0);
    for (line, number) in text.split_inclusive(line_end).zip(1..) {
        let (line_start, rest) = (start, &text[start..]);
        start += line.len();
        if line_start < json_end {
            continue;
        }
        let (prefix, document) = if line.trim() == "{" {
            let document = indented_json(rest);
            json_end = line_start + document.len();
            ("", document)
        } else {
            line.split_at(line.find(r#"{"format""#).or_else(|| line.find("{\"")).unwrap_or(line.len()))
        };
        if !is_ours(document) {
            // Blanks with no newline are the indent of a line that was cut off, not a blank line.
            let is_stub = !line.ends_with(line_end) && line.trim().is_empty();
            if line.len() <= MAX_TEXT_LINE_BYTES && !is_stub {
                reader.add(line, number).map(outcome).map(&mut found);
            }
            continue;
        }
        reader.finish().map(outcome).map(&mut found);
        reader.remember(prefix);
        let context = reader.take_context();
        found(match json::read(document) {
            Ok(mut report) => {
                report.context.pid = report.context.pid.or(context.pid);
                report.context.time_ms = report.context.time_ms.or(context.time_ms);
                Found::Report(report.into())
            }
            Err(_) if document.starts_with(json::SAMPLE_OPENING) && is_cut(document) => {
                Found::TornSample(number)
            }
            Err(_) if is_cut(document) => {
                let place = match document.lines().count() {
                    ..=1 => String::new(),
                    lines => format!(" or broken after line {}", number + lines - 1),
                };
                Found::Damaged(anyhow!("line {number}: the JSON report is cut off{place}"))
            }
            Err(error) => {
                Found::Damaged(error.context(format!("line {number}: cannot read the JSON report")))
            }
        });
    }
    reader.finish().map(outcome).map(&mut found);
}

/// Whether there is any report, even a damaged one.
pub fn holds_report(bytes: &[u8]) -> bool {
    let mut is_found = false;
    each_report(bytes, |_| is_found = true);
    is_found
}

fn is_log_record(line: &str) -> bool {
    line.starts_with("{\"") && !line.starts_with("{\"format\"")
}

/// The lines inside a record of a JSON log, such as Docker's or Logstash's, each after the record's time.
fn unwrap_logged(line: &str) -> Cow<'_, str> {
    const MESSAGE_KEYS: [&str; 7] = ["log", "message", "msg", "MESSAGE", "textPayload", "body", "text"];
    const TIME_KEYS: [&str; 4] = ["time", "@timestamp", "timestamp", "ts"];
    // Each logger has fields of its own.
    let record = is_log_record(line).then(|| serde_json::from_str::<Map<String, Value>>(line).ok()).flatten();
    let Some(record) = record else { return line.into() };
    let text_at = |keys: &[&str]| keys.iter().find_map(|key| record.get(*key)?.as_str());
    let report = record.values().filter_map(Value::as_str).find(|text| text.contains("Total: reserved="));
    let Some(message) = report.or_else(|| text_at(&MESSAGE_KEYS)) else { return line.into() };
    let time = text_at(&TIME_KEYS).unwrap_or_default();
    let lines = message.strip_suffix('\n').unwrap_or(message).split('\n');
    lines.map(|line| format!("{time} {}\n", line.trim_end_matches('\r'))).collect()
}

fn is_ours(document: &str) -> bool {
    let mut formats = document.split("\"format\"").skip(1);
    formats.any(|rest| rest.trim_start_matches([':', ' ']).starts_with("\"nmt-"))
}

fn is_cut(document: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(document.trim_end()).is_err_and(|error| error.is_eof())
}

/// The document that `text` starts with, or the lines before the one where it stops being JSON.
fn indented_json(text: &str) -> &str {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(error)) if error.is_eof() => text,
        Some(Err(error)) => &text[..text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum()],
        _ => &text[..values.byte_offset()],
    }
}

/// A file named on the command line; `-` is standard input.
pub struct Source {
    pub name: String,
    bytes: Vec<u8>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let is_stdin = path == "-";
        let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
        let too_large = || format!("{name} is over the limit of {}", size(MAX_FILE_BYTES));
        ensure!(is_stdin || !path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES), too_large());
        let mut bytes = Vec::new();
        let read = if is_stdin {
            io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
        } else {
            File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        };
        ensure!(read.with_context(|| format!("cannot read {name}"))? as u64 <= MAX_FILE_BYTES, too_large());
        Ok(Self { name, bytes })
    }

    /// Calls `found` for each report or damaged report, and returns how many there were: at least one.
    pub fn each(&self, mut found: impl FnMut(Result<Report>)) -> Result<usize> {
        let mut count = 0;
        each_report(&self.bytes, |report| {
            let report = match report {
                Found::Report(report) => Ok(*report),
                Found::Damaged(error) => Err(error),
                Found::TornSample(line) => {
                    return warn(format!("{}: line {line}: skipped an unfinished sample", self.name));
                }
            };
            count += 1;
            found(report);
        });
        ensure!(count > 0, "{} holds no native memory report: {}", self.name, why_no_report(&self.bytes));
        Ok(count)
    }

    /// The report with this number, counted from 1, or else the last. Says so when there is a choice.
    pub fn one(&self, wanted: Option<usize>) -> Result<Report> {
        let (mut number, mut chosen, mut last_whole) = (0, None, None);
        let count = self.each(|report| {
            number += 1;
            last_whole = report.is_ok().then_some(number).or(last_whole);
            if wanted.is_none_or(|wanted| wanted == number) {
                chosen = Some(report);
            }
        })?;
        let name = &self.name;
        let report = match (chosen, last_whole) {
            (None, _) => bail!("{name} has no report {}: it holds {count}", wanted.unwrap_or(count)),
            (Some(Ok(report)), _) => report,
            (Some(Err(error)), None) => bail!("{name}: {error:#}"),
            (Some(Err(error)), Some(whole)) => {
                bail!("{name}: {error:#}; report {whole} of {count} is whole (see `vm nmt show --report`)")
            }
        };
        if count > 1 && wanted.is_none() {
            note(format!("{name} holds {count} reports; this is the last"));
        }
        if report.detail_is_cut {
            warn(format!("{name}: the summary is whole, but the detail after it is cut off"));
        }
        if let Some(bytes) = text::unexplained_bytes(&report) {
            let cause = match report.is_abridged {
                true => "the report is abridged",
                false => "the scale hides small tags, or the last ones are cut off",
            };
            warn(format!("{name}: {} of the total is in no tag: {cause}", size(bytes)));
        }
        Ok(report)
    }
}

/// What to tell someone whose file or process gave no report.
pub fn why_no_report(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(4096)]);
    if text.contains("tracking is not enabled") {
        return "tracking is not enabled; start the process with -XX:NativeMemoryTracking=summary, or a Rust \
                service with NMT=summary"
            .to_owned();
    }
    if text.contains('\0') {
        return "it is binary, compressed, or UTF-16 with no byte order mark".to_owned();
    }
    if text.starts_with('{')
        && let Some(Err(error)) = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>().next()
        && error.is_syntax()
    {
        return format!("it is not valid JSON: {error}");
    }
    match text.lines().map(str::trim).find(|line| line.contains(char::is_alphabetic)) {
        Some(line) => {
            let start = printable(&line[..line.floor_char_boundary(80)]);
            format!(
                "expected a `Total: reserved=…, committed=…` line or the tracker's JSON, and it starts `{start}`"
            )
        }
        None => "it has no text".to_owned(),
    }
}
