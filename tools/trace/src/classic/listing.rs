//! Records in the layout of `dmtracedump -o`.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use crate::dump::Listing;
use crate::files::Input;
use crate::reader::{Action, Key, MethodIndex, Record, Records, ThreadId};

/// A thread starts this far in, which leaves room for a few exits that have no entry.
const FIRST_DEPTH: i64 = 2;
const MAX_DOTS: i64 = 10_000;

#[derive(Default)]
pub struct Dotted {
    depths: FxHashMap<ThreadId, i64>,
}

impl Listing for Dotted {
    fn begin(&mut self, out: &mut dyn Write, key: &Key, records: &Records<Input>) -> io::Result<()> {
        writeln!(out, "VERSION: {}\nThreads ({}):", records.version(), key.threads().len())?;
        for id in key.threads() {
            writeln!(out, "{:2} {}", id.0, key.thread_name(id))?;
        }
        writeln!(out, "Trace (threadID action usecs class.method signature):")
    }

    fn record(&mut self, out: &mut dyn Write, key: &Key, record: Record) -> io::Result<()> {
        let depth = self.depths.entry(record.thread).or_insert(FIRST_DEPTH);
        let is_entry = record.action == Action::Enter;
        let shown_depth = *depth + i64::from(is_entry);
        *depth += if is_entry { 1 } else { -1 };

        let action = match record.action {
            Action::Enter => "ent",
            Action::Exit => "xit",
            Action::Unwind => "unr",
            Action::Reserved => "???",
        };
        let out_of_range = match shown_depth {
            ..0 => '-',
            0..=MAX_DOTS => ' ',
            _ => '+',
        };
        let dots = ".".repeat(shown_depth.clamp(0, MAX_DOTS) as usize);
        write!(out, "{:2} {action}  {:8}{out_of_range}{dots}", record.thread.0, record.time)?;
        match key.index_of(record.method) {
            MethodIndex::UNKNOWN => writeln!(out, "???.??? methodId: {:#x}", record.method.0),
            index => writeln!(out, "{}", key.method(index).label()),
        }
    }
}
