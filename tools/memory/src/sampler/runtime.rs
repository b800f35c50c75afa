//! What a runtime says about its own memory, in commands that stop none of its threads.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::process::counters::Counters;
use crate::report::{Heap, sum};

/// The reply to `GC.heap_info`.
#[derive(Debug, Default, PartialEq)]
pub struct HeapInfo {
    /// The reserved addresses. ZGC gives none.
    pub ranges: Vec<Range<usize>>,
    pub used: u64,
    pub max: u64,
}

/// What is needed of the reply to `VM.info`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VmInfo {
    /// The card table and the marking bitmaps.
    pub gc_tables: Vec<Range<usize>>,
    /// The sizes of all live malloc blocks.
    pub outstanding: Option<u64>,
    /// `None` if references are whole addresses.
    pub references: Option<Compression>,
    pub classes: Option<Compression>,
    pub has_compact_headers: bool,
}

/// How a 32-bit number stands for an address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Compression {
    pub base: usize,
    pub shift: u32,
}

impl Compression {
    pub fn address(self, number: u32) -> usize {
        self.base.wrapping_add((number as usize) << self.shift)
    }
}

impl HeapInfo {
    pub fn parse(text: &str) -> Option<Self> {
        let mut info = Self::default();
        // The lines of spaces repeat their generation's figures, and metaspace is not the heap.
        for line in text.lines().filter(|line| !line.contains("space")) {
            let is_summary = line.contains(" total ") || line.contains("ZHeap");
            if is_summary || line.trim_start().starts_with("- [") {
                info.ranges.extend(range(line));
            }
            if is_summary {
                info.used = info.used.checked_add(size_after(line, "used ")?)?;
                info.max = info.max.checked_add(size_after(line, "max capacity ").unwrap_or(0))?;
            } else if line.contains(" max, ") && line.ends_with(" used") {
                info.used = size_after(line, "committed, ")?;
            }
        }
        info.max = sum(info.ranges.iter().map(|range| range.len() as u64).chain([info.max]));
        (info.max > 0).then_some(info)
    }
}

impl VmInfo {
    pub fn parse(text: &str) -> Self {
        let line = |start: &str| text.lines().find(|line| line.starts_with(start));
        let compression = |line: &str, base: &str, shift: &str| Compression {
            base: line.split_once(base).and_then(|(_, rest)| addresses(rest).next()).unwrap_or(0),
            shift: size_after(line, shift).unwrap_or(0).min(31) as u32,
        };
        let is_table = |line: &&str| line.starts_with("Card table byte_map") || line.contains(" Bits: ");
        let heap = line("Heap address: ").filter(|line| line.contains("Compressed Oops mode"));
        Self {
            gc_tables: text.lines().filter(is_table).filter_map(range).collect(),
            outstanding: size_after(text, "C-Heap outstanding allocations: "),
            references: heap.map(|line| compression(line, "mode: ", "shift amount: ")),
            classes: line("Narrow klass base: ").map(|line| compression(line, "base: ", "shift: ")),
            has_compact_headers: text.contains("UseCompactObjectHeaders 1"),
        }
    }
}

/// The code heaps in the reply to `Compiler.codecache`.
pub fn code_ranges(text: &str) -> Vec<Range<usize>> {
    text.lines().filter(|line| line.contains("bounds [")).filter_map(range).collect()
}

/// Committed metaspace in a reply to `GC.heap_info` or, from JDK 25, to `VM.metaspace basic`.
pub fn metaspace_committed(text: &str) -> Option<u64> {
    size_after(text.lines().find(|line| line.trim_start().starts_with("Metaspace "))?, "committed ")
}

/// What our own tracker measures from inside, in its reply to `resident scale=1`.
#[derive(Debug, Default, PartialEq)]
pub struct Inside {
    /// Resident bytes by tag.
    pub mappings: Vec<(String, u64)>,
    pub stacks: u64,
    /// Resident bytes in freed blocks.
    pub retained: u64,
}

impl Inside {
    pub fn parse(text: &str) -> Option<Self> {
        let (_, mappings) = text.split_once("Tracked mappings")?;
        let mapping = |line: &str| {
            let (bytes, tag) = line.trim().strip_prefix('(')?.strip_suffix(')')?.split_once(' ')?;
            Some((tag.to_owned(), bytes.trim_end_matches('B').parse().ok()?))
        };
        Some(Self {
            mappings: mappings.lines().skip(1).map_while(mapping).collect(),
            stacks: size_after(text, "Thread stacks (resident=")?,
            retained: size_after(text, "(held free=")?,
        })
    }
}

fn addresses(text: &str) -> impl Iterator<Item = usize> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("0x[0-9a-f]+").expect("the pattern is fixed"));
    ADDRESS.find_iter(text).filter_map(|found| usize::from_str_radix(&found.as_str()[2..], 16).ok())
}

/// From the first address to the last in `[low, high)` or `[low, committed, high)`.
fn range(line: &str) -> Option<Range<usize>> {
    let mut bounds = addresses(line.split_once('[')?.1.split([']', ')']).next()?);
    Some(bounds.next()?..bounds.last()?).filter(|range| !range.is_empty())
}

fn size_after(text: &str, label: &str) -> Option<u64> {
    let rest = text.split_once(label)?.1.trim_start();
    let (digits, unit) =
        rest.split_at(rest.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(rest.len()));
    let power =
        ['K', 'M', 'G', 'T'].iter().position(|&letter| unit.starts_with(letter)).map_or(0, |at| at + 1);
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

fn space_figures(counters: &Counters, spaces: &[&str], figure: &str) -> u64 {
    sum(spaces.iter().filter_map(|space| counters.number(&format!("sun.gc.generation.{space}.{figure}"))))
}

fn collector_figure(counters: &Counters, collector: u32, figure: &str) -> u64 {
    counters.number(&format!("sun.gc.collector.{collector}.{figure}")).unwrap_or(0)
}

/// What the survivor spaces and the old generation hold, if the heap has an eden.
pub fn outside_eden(counters: &Counters) -> Option<u64> {
    counters.number("sun.gc.generation.0.space.1.used")?;
    Some(space_figures(counters, &["0.space.1", "0.space.2", "1.space.0"], "used"))
}

pub fn collector_activity(counters: &Counters) -> u64 {
    sum((0..3).map(|collector| collector_figure(counters, collector, "invocations")))
}

pub fn old_activity(counters: &Counters) -> u64 {
    let young = outside_eden(counters).map(|_| collector_figure(counters, 0, "invocations"));
    collector_activity(counters).saturating_sub(young.unwrap_or(0))
}

pub fn loaded_classes(counters: &Counters) -> Option<u64> {
    let count = |name| counters.number(&format!("java.cls.{name}Classes"));
    Some(count("loaded")?.saturating_sub(count("unloaded")?))
}

/// The figures of `jstat -gc`, but with the concurrent collectors' counters taken for what they count.
pub fn heap(counters: &Counters) -> Option<Heap> {
    /// ZGC pauses at the start and end of marking, and at the start of relocation. A major collection
    /// adds the last two for the old generation.
    const Z_PAUSES: u64 = 3;
    const Z_MAJOR_PAUSES: u64 = 5;
    let [first, second, third] =
        [0, 1, 2].map(|collector| collector_figure(counters, collector, "invocations"));
    let is_named = |collector, start| {
        counters
            .text(&format!("sun.gc.collector.{collector}.name"))
            .is_some_and(|name| name.starts_with(start))
    };
    let mut pause_ticks = sum((0..3).map(|collector| collector_figure(counters, collector, "time")));
    let (young_collections, full_collections, phases) = if is_named(2, "Z concurrent") {
        (0, third / Z_PAUSES, None)
    } else if is_named(2, "ZGC major") {
        (first / Z_PAUSES, third / Z_MAJOR_PAUSES, None)
    } else if is_named(1, "Shenandoah") {
        // It counts and times every phase, concurrent or not, and a cycle has any number from ten up.
        pause_ticks = counters.number("sun.rt.safepointTime").unwrap_or(0);
        (0, 0, Some(first + second))
    } else {
        (first, second, None)
    };
    let heap = Heap {
        used: space_figures(counters, &["0.space.0", "0.space.1", "0.space.2", "1.space.0"], "used"),
        committed: space_figures(counters, &["0", "1"], "capacity"),
        young_collections,
        full_collections,
        phases,
        pause_microseconds: pause_ticks / (counters.number("sun.os.hrt.frequency")? / 1_000_000).max(1),
    };
    (heap.committed > 0).then_some(heap)
}
