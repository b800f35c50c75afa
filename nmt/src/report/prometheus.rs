//! The Prometheus text format.

use crate::snapshot::{Snapshot, TagUsage};
use std::fmt::{self, Formatter};

type Gauge<T> = (&'static str, &'static str, fn(&T) -> u64);

const PER_TAG: [Gauge<TagUsage>; 10] = [
    ("reserved_bytes", "Malloc, arena and reserved virtual memory.", |tag| tag.footprint().reserved),
    ("committed_bytes", "Malloc, arena and committed virtual memory.", |tag| tag.footprint().committed),
    ("malloc_bytes", "Bytes in live blocks.", |tag| tag.malloc.bytes),
    ("malloc_blocks", "Live blocks.", |tag| tag.malloc.count),
    ("malloc_peak_bytes", "The most bytes that were in live blocks at once.", |tag| tag.malloc.peak.bytes),
    ("arena_bytes", "Bytes in arenas.", |tag| tag.arena.bytes),
    ("arenas", "Live arenas.", |tag| tag.arena.count),
    ("mmap_reserved_bytes", "Reserved virtual memory.", |tag| tag.mmap.reserved),
    ("mmap_committed_bytes", "Committed virtual memory.", |tag| tag.mmap.committed),
    ("mmap_peak_bytes", "The most virtual memory that was committed at once.", |tag| tag.mmap.peak),
];

const PER_PROCESS: [Gauge<Snapshot>; 2] = [
    ("tracking_overhead_bytes", "Headers, footers and padding of live blocks.", |snapshot| snapshot.overhead),
    ("threads", "Live threads.", |snapshot| snapshot.threads),
];

impl Snapshot {
    /// The summary as Prometheus gauges named `nmt_…`, with the tag as a label.
    pub fn to_prometheus(&self) -> String {
        fmt::from_fn(|out| write(out, self)).to_string()
    }
}

fn write(out: &mut Formatter<'_>, snapshot: &Snapshot) -> fmt::Result {
    for (name, help, value) in PER_TAG {
        writeln!(out, "# HELP nmt_{name} {help}\n# TYPE nmt_{name} gauge")?;
        for usage in &snapshot.tags {
            let label = usage.name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            writeln!(out, "nmt_{name}{{tag=\"{label}\"}} {}", value(usage))?;
        }
    }
    for (name, help, value) in PER_PROCESS {
        writeln!(out, "# HELP nmt_{name} {help}\n# TYPE nmt_{name} gauge\nnmt_{name} {}", value(snapshot))?;
    }
    Ok(())
}
