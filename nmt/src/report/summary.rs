//! The `summary` report.

use super::scale::Scale;
use super::text::{INDENT, write_opening};
use crate::Tag;
use crate::snapshot::{Counter, Snapshot, TagUsage, sum};
use std::fmt::{self, Display, Formatter};

pub(super) fn write(out: &mut Formatter<'_>, snapshot: &Snapshot, scale: Scale) -> fmt::Result {
    let (total, malloc, mmap) = (snapshot.total(), snapshot.total_malloc(), snapshot.total_mmap());
    write_opening(out, scale)?;
    writeln!(out, "Total: {}", reserved_and_committed(total.reserved, total.committed, scale))?;
    let (bytes, peak) = (scale.amount(malloc.bytes), scale.amount(malloc.peak.bytes));
    writeln!(out, "       malloc: {bytes} #{}, peak={peak} #{}", malloc.count, malloc.peak.count)?;
    writeln!(out, "       mmap:   {}\n", reserved_and_committed(mmap.reserved, mmap.committed, scale))?;

    let unused = TagUsage::default();
    for block in super::changes::blocks(&Snapshot::default(), snapshot) {
        write_tag(out, snapshot, block.name, block.now.unwrap_or(&unused), scale)?;
    }
    Ok(())
}

fn write_tag(
    out: &mut Formatter<'_>,
    snapshot: &Snapshot,
    name: &str,
    usage: &TagUsage,
    scale: Scale,
) -> fmt::Result {
    let TagUsage { malloc, arena, mmap, .. } = *usage;
    let heading = snapshot.heading(name, Some(usage));
    if !scale.shows(heading.reserved.max(malloc.peak.bytes).max(arena.peak.bytes).max(mmap.peak)) {
        return Ok(());
    }
    write!(out, "-{name:>26} ({}", reserved_and_committed(heading.reserved, heading.committed, scale))?;
    if name == Tag::CLASS_SHARED.name() {
        // Every mapping that the tracker makes is writable.
        write!(out, ", readonly={}", scale.amount(0))?;
    }
    writeln!(out, ")")?;

    if name == Tag::CLASS.name() {
        let (instance, array) = (snapshot.instance_classes, snapshot.array_classes);
        writeln!(out, "{INDENT}(classes #{})", sum([instance, array]))?;
        writeln!(out, "{INDENT}(  instance classes #{instance}, array classes #{array})")?;
    } else if name == Tag::THREAD.name() {
        let stacks = snapshot.tag(Tag::THREAD_STACK.name()).map(|usage| usage.mmap).unwrap_or_default();
        writeln!(out, "{INDENT}(threads #{})", snapshot.threads)?;
        write!(out, "{INDENT}(stack: {}", reserved_and_committed(stacks.reserved, stacks.committed, scale))?;
        if stacks.peak > 0 {
            write!(out, ", peak={}", scale.amount(stacks.peak))?;
        }
        writeln!(out, ")")?;
    }
    if scale.shows(malloc.bytes.max(malloc.peak.bytes)) {
        writeln!(out, "{INDENT}{}", malloc_line(name, malloc, scale))?;
    }
    if scale.shows(mmap.reserved.max(mmap.peak)) {
        write!(out, "{INDENT}(mmap: {}, ", reserved_and_committed(mmap.reserved, mmap.committed, scale))?;
        if mmap.peak == mmap.committed {
            writeln!(out, "at peak)")?;
        } else {
            writeln!(out, "peak={})", scale.amount(mmap.peak))?;
        }
    }
    if scale.shows(arena.bytes.max(arena.peak.bytes)) {
        writeln!(
            out,
            "{INDENT}(arena={} #{}) {}",
            scale.amount(arena.bytes),
            arena.count,
            peak(arena, scale)
        )?;
    }
    if name == Tag::NMT.name() && scale.shows(snapshot.overhead) {
        writeln!(out, "{INDENT}(tracking overhead={})", scale.amount(snapshot.overhead))?;
    }
    writeln!(out)
}

pub(super) fn reserved_and_committed(reserved: u64, committed: u64, scale: Scale) -> impl Display {
    fmt::from_fn(move |out| {
        write!(out, "reserved={}, committed={}", scale.amount(reserved), scale.amount(committed))
    })
}

pub(super) fn malloc_line(tag: &str, malloc: Counter, scale: Scale) -> impl Display {
    fmt::from_fn(move |out| {
        write!(out, "(malloc={} tag={tag}", scale.amount(malloc.bytes))?;
        if malloc.count > 0 {
            write!(out, " #{}", malloc.count)?;
        }
        write!(out, ") {}", peak(malloc, scale))
    })
}

fn peak(counter: Counter, scale: Scale) -> impl Display {
    fmt::from_fn(move |out| {
        if counter.peak.bytes == counter.bytes {
            write!(out, "(at peak)")
        } else {
            write!(out, "(peak={} #{})", scale.amount(counter.peak.bytes), counter.peak.count)
        }
    })
}
