//! Android's `.trace` format, version 3, on the wall clock.
//!
//! The key that names threads and methods comes first in the file, but is known last. So records go
//! to a scratch file, and are copied behind the key at the end.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use crate::program::{MethodNumber, Program};
use crate::serviceability::recording::destination::Destination;
use crate::serviceability::recording::support::complain;
use crate::serviceability::recording::support::copy_range;
use crate::serviceability::recording::support::descriptor;

const RECORD_BYTES: usize = 10;
const HEADER_BYTES: usize = 32;
/// The highest thread id that dmtracedump can read. From there on, those of ended threads are used again.
const PORTABLE_THREADS: usize = 32767;

pub(super) type Record = [u8; RECORD_BYTES];

#[derive(Clone, Copy)]
pub(super) enum Action {
    Enter,
    Exit,
    Unwind,
}

/// A thread's id in the file, from 1.
#[derive(Clone, Copy)]
pub(super) struct Lane(u16);

/// Microseconds since the start, which wrap as the format's do.
#[derive(Clone, Copy)]
pub(super) struct Time(u32);

pub(super) fn record(lane: Lane, method: MethodNumber, action: Action, time: Time) -> Record {
    let mut record = [0; RECORD_BYTES];
    record[..2].copy_from_slice(&lane.0.to_le_bytes());
    record[2..6].copy_from_slice(&(method_id(method) | action as u32).to_le_bytes());
    record[6..].copy_from_slice(&time.0.to_le_bytes());
    record
}

/// The low two bits are for the action.
fn method_id(method: MethodNumber) -> u32 {
    (method.0 + 1) << 2
}

#[derive(Default)]
struct Lanes {
    /// The name of each, and whether it has had more than one thread.
    names: Vec<(String, bool)>,
    free: Vec<Lane>,
}

pub(super) struct TraceFile {
    pub destination: Destination,
    started: (Instant, SystemTime),
    scratch: File,
    scratch_bytes: AtomicU64,
    /// By method number.
    was_entered: Box<[AtomicBool]>,
    lanes: Mutex<Lanes>,
    /// Why records were lost. A trace with a hole in it is not written.
    failure: OnceLock<String>,
}

impl TraceFile {
    pub(super) fn new(program: &Program, destination: Destination) -> Result<TraceFile, String> {
        Ok(TraceFile {
            scratch: destination.scratch_file().map_err(|error| destination.failure(error))?,
            scratch_bytes: AtomicU64::new(0),
            was_entered: (0..program.method_count()).map(|_| AtomicBool::new(false)).collect(),
            lanes: Mutex::default(),
            failure: OnceLock::new(),
            destination,
            started: (Instant::now(), SystemTime::now()),
        })
    }

    pub(super) fn now(&self) -> Time {
        let elapsed = self.started.0.elapsed();
        Time((elapsed.as_secs() * 1_000_000 + u64::from(elapsed.subsec_micros())) as u32)
    }

    pub(super) fn note_entered(&self, method: MethodNumber) {
        // Reading first keeps the line shared between processors.
        let was_entered = &self.was_entered[method.index()];
        if !was_entered.load(Relaxed) {
            was_entered.store(true, Relaxed);
        }
    }

    pub(super) fn open_lane(&self) -> Lane {
        let Lanes { names, free } = &mut *self.lanes.lock();
        if names.len() >= PORTABLE_THREADS
            && let Some(lane) = free.pop()
        {
            names[usize::from(lane.0) - 1].1 = true;
            return lane;
        }
        let Ok(id) = u16::try_from(names.len() + 1) else {
            self.fail(format!("more than {} threads were alive at once", u16::MAX));
            return Lane(u16::MAX);
        };
        names.push(Default::default());
        Lane(id)
    }

    /// The lane's records have all been appended.
    pub(super) fn close_lane(&self, lane: Lane, name: String) {
        let mut lanes = self.lanes.lock();
        lanes.names[usize::from(lane.0) - 1].0 = name;
        lanes.free.push(lane);
    }

    /// Records need be in order only within a thread, so threads append without waiting for each other.
    pub(super) fn append(&self, records: &[Record]) {
        let bytes = records.as_flattened();
        if self.failure.get().is_none() {
            let offset = self.scratch_bytes.fetch_add(bytes.len() as u64, Relaxed);
            self.scratch.write_all_at(bytes, offset).unwrap_or_else(|error| self.fail(error.to_string()));
        }
    }

    fn fail(&self, cause: String) {
        if self.failure.set(self.destination.failure(&cause)).is_ok() {
            complain("warning", &format!("the method trace to {} is lost: {cause}", self.destination));
            // The disk may be full, and the program has more need of it.
            _ = self.scratch.set_len(0);
        }
    }

    /// Every lane has been closed. Gives the number of records.
    pub(super) fn write(&self, program: &Program) -> Result<u64, String> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        let bytes = self.scratch_bytes.load(Relaxed);
        let (records, elapsed) = (bytes / RECORD_BYTES as u64, self.started.0.elapsed());
        self.destination.write(|out| {
            self.write_key(out, program, records, elapsed)?;
            let start =
                self.started.1.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as u64;
            let [version, offset, size] = [3, HEADER_BYTES as u16, RECORD_BYTES as u16].map(u16::to_le_bytes);
            let mut header = [&b"SLOW"[..], &version, &offset, &start.to_le_bytes(), &size].concat();
            header.resize(HEADER_BYTES, 0);
            out.write_all(&header)?;
            copy_range(&self.scratch, 0..bytes, out)
        })?;
        Ok(records)
    }

    fn write_key(
        &self,
        out: &mut dyn Write,
        program: &Program,
        records: u64,
        elapsed: Duration,
    ) -> io::Result<()> {
        let (elapsed, pid) = (elapsed.as_micros(), std::process::id());
        writeln!(out, "*version\n3\ndata-file-overflow=false\nclock=wall\nelapsed-time-usec={elapsed}")?;
        writeln!(out, "num-method-calls={records}\npid={pid}\n*threads")?;
        // dmtracedump refuses a key without a thread or a method.
        let names = &self.lanes.lock().names;
        if names.is_empty() {
            writeln!(out, "1\tmain")?;
        }
        for ((name, is_shared), id) in names.iter().zip(1..) {
            writeln!(out, "{id}\t{}{}", field(name), if *is_shared { " and earlier threads" } else { "" })?;
        }
        writeln!(out, "*methods")?;
        let module = &program.module;
        self.note_entered(program.number_of(module.entry));
        for (id, method) in module.methods() {
            let (number, class) = (program.number_of(id), module.class(id.class));
            if self.was_entered[number.index()].load(Relaxed) {
                let texts = [&*class.name, &method.name, &descriptor(program, id), &class.source].map(field);
                let line = program.code(id).into_iter().flat_map(|code| code.lines).find(|&line| line > 0);
                writeln!(
                    out,
                    "{:#x}\t{}\t{}",
                    method_id(number),
                    texts.join("\t"),
                    line.map_or(-1, i64::from)
                )?;
            }
        }
        writeln!(out, "*end")
    }
}

/// A name, made unable to end its field or its line.
fn field(text: &str) -> String {
    const MAX_BYTES: usize = 64 << 10;
    let text = text[..text.floor_char_boundary(MAX_BYTES)].replace(char::is_control, " ");
    if text.trim().is_empty() { "?".into() } else { text }
}
