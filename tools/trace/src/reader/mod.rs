//! Reads Android's method trace format: versions 1 to 3, whole or streaming.
//!
//! ```text
//! whole:      key text, "SLOW" header, records
//! streaming:  "SLOW" header, records mixed with the threads and methods they name, key text
//! record:     thread (u8 in version 1, else u16), method id | action (u32), one or two times (u32)
//! ```

mod key;
mod source;

use std::io::{self, BufRead, Seek};

use anyhow::{Context, Result, anyhow, bail, ensure};

pub use key::{Key, Method, MethodId, MethodIndex, ThreadId};
use source::Source;

const MAGIC: &[u8; 4] = b"SLOW";
const STREAMING_VERSION_BITS: u16 = 0xF0;
const DUAL_CLOCK_RECORD_BYTES: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// Time that each thread spent on a processor
    ThreadCpu,
    /// Elapsed time, waiting included
    Wall,
}

impl Clock {
    /// Names a clock, or a trace's only time field when its key does not say which it is.
    pub fn describe(clock: Option<Self>) -> &'static str {
        match clock {
            Some(Self::ThreadCpu) => "thread-cpu clock",
            Some(Self::Wall) => "wall clock",
            None => "unnamed clock",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Enter,
    Exit,
    /// An exit by exception.
    Unwind,
    /// No writer uses it; dmtracedump takes it for an exit.
    Reserved,
}

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub offset: u64,
    pub thread: ThreadId,
    pub method: MethodId,
    pub action: Action,
    /// Microseconds on the chosen clock, modulo 2³².
    pub time: u32,
}

#[derive(Clone, Copy)]
struct Layout {
    version: u16,
    streaming: bool,
    record_bytes: usize,
    /// Where the chosen clock is, counted from the method word.
    time_position: usize,
}

impl Layout {
    #[inline(always)]
    fn decode(self, bytes: &[u8], offset: u64) -> Record {
        let (thread, rest) = match self.version {
            1 => (bytes[0].into(), &bytes[1..]),
            _ => (u16::from_le_bytes([bytes[0], bytes[1]]), &bytes[2..]),
        };
        let word = |at: usize| u32::from_le_bytes(rest[at..at + 4].try_into().expect("four bytes"));
        let action = match word(0) & 3 {
            0 => Action::Enter,
            1 => Action::Exit,
            2 => Action::Unwind,
            _ => Action::Reserved,
        };
        let method = MethodId(word(0) & !3);
        Record { offset, thread: ThreadId(thread), method, action, time: word(self.time_position) }
    }

    /// In a streaming trace, thread 0 introduces a piece of the key.
    #[inline]
    fn is_escape(self, bytes: &[u8]) -> bool {
        self.streaming && bytes.starts_with(&[0, 0])
    }
}

/// A trace's records, read one at a time in constant memory.
pub struct Records<R> {
    source: Source<R>,
    layout: Layout,
    clock: Option<Clock>,
    count: u64,
    /// The offset of the record or definition that the input ends inside.
    cut_at: Option<u64>,
    saw_closing_key: bool,
}

/// Reads the key and stops at the first record. `clock` defaults to the trace's first.
///
/// Only a streaming trace is sought in: it is read once for its key, and again for its records.
/// Wrap a byte slice in `io::Cursor`.
pub fn open<R: BufRead + Seek>(input: R, clock: Option<Clock>) -> Result<(Key, Records<R>)> {
    let mut source = Source::new(input);
    let mut key = Key::new();
    let streaming = source.buffered()?.starts_with(MAGIC);
    if !streaming {
        read_first_line(&mut source)?;
        let complete = key.read_sections(&mut source)?;
        ensure!(complete, "offset {}: truncated inside the key, before any record", source.offset());
    }
    let layout = match read_header(&mut source, streaming) {
        Err(error) if is_end_of_input(&error) => {
            bail!("offset {}: truncated inside the header, before any record", source.offset())
        }
        layout => layout?,
    };
    let mut records = Records { source, layout, clock: None, count: 0, cut_at: None, saw_closing_key: false };
    if streaming {
        records.collect_key(&mut key)?;
    }
    records.choose_clock(&key, clock)?;
    Ok((key, records))
}

fn read_first_line(source: &mut Source<impl BufRead>) -> Result<()> {
    let cause = match source.buffered()? {
        [] => "the file is empty",
        [0x1f, 0x8b, ..] => "it is compressed; unpack it with gunzip",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            "it was saved as UTF-16 text, as PowerShell's > does; copy it again with `adb pull`"
        }
        _ => match source.line() {
            // Such a copy also puts a byte in front of every 0x0A among the records.
            Ok(Some(line)) if line.ends_with("*version\r") => {
                "its CRLF line ends show that it was copied as text; copy it again with `adb pull`"
            }
            Ok(Some(line)) if line.trim_start_matches('\u{feff}').trim() == "*version" => return Ok(()),
            _ => "it starts with neither *version nor SLOW",
        },
    };
    bail!("offset 0: not a readable method trace: {cause}")
}

fn check_version(version: u16) -> Result<()> {
    ensure!((1..=3).contains(&version), "trace version {version} is not supported, only 1 to 3 are");
    Ok(())
}

fn read_header(source: &mut Source<impl BufRead>, streaming: bool) -> Result<Layout> {
    let start = source.offset();
    let magic = source.array()?;
    ensure!(&magic == MAGIC, "offset {start}: expected SLOW, found \"{}\"", magic.escape_ascii());

    let mut version = source.u16()?;
    if streaming {
        ensure!(
            version & STREAMING_VERSION_BITS == STREAMING_VERSION_BITS,
            "offset 0: these are records without a key; put the .key file in front of the .data file"
        );
        version &= !STREAMING_VERSION_BITS;
        ensure!(version != 1, "offset 4: version 1 has no streaming form");
    }
    check_version(version).with_context(|| format!("offset {}", start + 4))?;

    let header_bytes = u64::from(source.u16()?);
    let _start_time: [u8; 8] = source.array()?;
    let record_bytes = match version {
        1 => 9,
        2 => 10,
        _ => match source.u16()? {
            size @ ..10 => bail!("offset {}: a record cannot fit in {size} bytes", start + 16),
            size => size.into(),
        },
    };
    let Some(padding) = header_bytes.checked_sub(source.offset() - start) else {
        bail!("offset {}: the header cannot fit in {header_bytes} bytes", start + 6)
    };
    source.bytes(padding as usize)?;
    Ok(Layout { version, streaming, record_bytes, time_position: 4 })
}

fn is_end_of_input(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof)
}

impl<R: BufRead + Seek> Records<R> {
    pub fn version(&self) -> u16 {
        self.layout.version
    }

    pub fn clock(&self) -> Option<Clock> {
        self.clock
    }

    /// How many records have been read.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Passes each remaining record to `visit`, and stops at its first error.
    #[inline]
    pub fn for_each(&mut self, visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        self.scan(None, visit)
    }

    /// Once the records have run out, says why the trace is known to be incomplete.
    pub fn truncation(&self, key: &Key) -> Option<String> {
        let (count, end) = (self.count, self.source.offset());
        let promised = key.number("num-method-calls").filter(|&promised| promised > count);
        let cause = if let Some(offset) = self.cut_at {
            format!("it ends inside the entry at offset {offset}")
        } else if self.layout.streaming && !self.saw_closing_key {
            format!("it ends at offset {end} without its closing key")
        } else if let Some(promised) = promised {
            format!("it ends at offset {end}, and its key counts {promised} records")
        } else if key.property("data-file-overflow") == Some("true") {
            "the buffer filled up while tracing (data-file-overflow=true)".to_owned()
        } else {
            return None;
        };
        Some(format!("the trace is truncated: {cause}; using the {count} records that are there"))
    }

    fn choose_clock(&mut self, key: &Key, wanted: Option<Clock>) -> Result<()> {
        // A streaming trace that lost its closing key still shows two clocks by its record size.
        let two_times = self.layout.record_bytes >= DUAL_CLOCK_RECORD_BYTES;
        let clocks: &[Clock] = match key.property("clock") {
            Some("dual") | None if two_times => &[Clock::ThreadCpu, Clock::Wall],
            Some("dual" | "thread-cpu") => &[Clock::ThreadCpu],
            Some("wall" | "global") => &[Clock::Wall],
            _ => &[],
        };
        self.clock = clocks.first().copied();
        if let Some(clock) = wanted {
            let position = clocks.iter().position(|&present| present == clock).ok_or_else(|| {
                anyhow!(
                    "the trace has no {}, only its {}",
                    Clock::describe(wanted),
                    Clock::describe(self.clock)
                )
            })?;
            self.layout.time_position += 4 * position;
            self.clock = wanted;
        }
        Ok(())
    }

    fn collect_key(&mut self, key: &mut Key) -> Result<()> {
        let first_record = self.source.offset();
        self.scan(Some(key), |_| Ok(()))?;
        self.count = 0;
        self.source
            .rewind_to(first_record)
            .context("a streaming trace is read twice; save it to a file first")
    }

    /// Definitions on the way go into `key`, or are skipped without one.
    #[inline]
    fn scan(&mut self, mut key: Option<&mut Key>, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let layout = self.layout;
        loop {
            let (start, mut used) = (self.source.offset(), 0);
            for bytes in self.source.buffered()?.chunks_exact(layout.record_bytes) {
                if layout.is_escape(bytes) {
                    break;
                }
                visit(layout.decode(bytes, start + used as u64))?;
                used += layout.record_bytes;
            }
            self.source.consume(used);
            self.count += (used / layout.record_bytes) as u64;

            // What follows is a definition, a record that straddles two buffers, or the end.
            if self.source.buffered()?.is_empty() {
                return Ok(());
            }
            let offset = self.source.offset();
            match self.read_entry(key.as_deref_mut()) {
                Ok(Some(record)) => {
                    self.count += 1;
                    visit(record)?;
                }
                Ok(None) => {}
                Err(error) if is_end_of_input(&error) => self.cut_at = Some(offset),
                Err(error) => return Err(error),
            }
        }
    }

    /// Reads one record, or one definition and returns `None`.
    fn read_entry(&mut self, key: Option<&mut Key>) -> Result<Option<Record>> {
        let source = &mut self.source;
        let offset = source.offset();
        let mut bytes = source.bytes(2)?;
        if !self.layout.is_escape(&bytes) {
            bytes.extend(source.bytes(self.layout.record_bytes - 2)?);
            return Ok(Some(self.layout.decode(&bytes, offset)));
        }
        let (definition, length) = match source.array()? {
            [1] => (Definition::Method, source.u16()?.into()),
            [2] => (Definition::Thread(ThreadId(source.u16()?)), source.u16()?.into()),
            [3] => (Definition::ClosingKey, u32::from_le_bytes(source.array()?)),
            [code] => bail!("offset {}: unknown streaming code {code}", offset + 2),
        };
        let text = source.bytes(length as usize)?;
        let Some(key) = key else { return Ok(None) };
        match definition {
            Definition::Method => key
                .add_method(String::from_utf8_lossy(&text).trim())
                .with_context(|| format!("offset {offset}"))?,
            Definition::Thread(id) => key.add_thread(id, &String::from_utf8_lossy(&text)),
            Definition::ClosingKey => {
                let mut text = source.within(&text);
                let complete = text.line()?.as_deref() == Some("*version") && key.read_sections(&mut text)?;
                ensure!(complete, "offset {offset}: the closing key does not run from *version to *end");
                self.saw_closing_key = true;
            }
        }
        Ok(None)
    }
}

enum Definition {
    Method,
    Thread(ThreadId),
    ClosingKey,
}
