//! The `summary.diff` and `detail.diff` reports.

use super::changes::{Block, Changes, blocks};
use super::detail::write_stack;
use super::scale::Scale;
use super::text::{INDENT, write_opening};
use crate::Tag;
use crate::snapshot::{Footprint, Snapshot, TagUsage, sum};
use std::fmt::{self, Display, Formatter};

pub(super) fn write(out: &mut Formatter<'_>, before: &Snapshot, now: &Snapshot, scale: Scale) -> fmt::Result {
    write_opening(out, scale)?;
    writeln!(out, "Total: {}\n", footprints(before.total(), now.total(), scale))?;
    let (old, new) = (before.total_malloc(), now.total_malloc());
    writeln!(out, "malloc={} {}\n", scale.change(old.bytes, new.bytes), count(old.count, new.count))?;
    writeln!(out, "mmap: {}\n", footprints(before.total_mmap(), now.total_mmap(), scale))?;
    for block in blocks(before, now) {
        write_tag(out, before, now, &block, scale)?;
    }
    write_sites(out, &Changes::between(before, now), scale)
}

fn write_tag(
    out: &mut Formatter<'_>,
    before: &Snapshot,
    now: &Snapshot,
    block: &Block<'_>,
    scale: Scale,
) -> fmt::Result {
    let shows = |before: u64, now: u64| scale.shows(now.max(now.abs_diff(before)));
    let name = block.name;
    let (old_heading, new_heading) = (before.heading(name, block.before), now.heading(name, block.now));
    if !shows(old_heading.reserved, new_heading.reserved) {
        return Ok(());
    }
    writeln!(out, "-{name:>26} ({})", footprints(old_heading, new_heading, scale))?;

    if name == Tag::CLASS.name() {
        let classes = |snapshot: &Snapshot| sum([snapshot.instance_classes, snapshot.array_classes]);
        writeln!(out, "{INDENT}(classes {})", count(classes(before), classes(now)))?;
        let instance = count(before.instance_classes, now.instance_classes);
        let array = count(before.array_classes, now.array_classes);
        writeln!(out, "{INDENT}(  instance classes {instance}, array classes {array})")?;
    } else if name == Tag::THREAD.name() {
        let stacks =
            |snapshot: &Snapshot| snapshot.tag(Tag::THREAD_STACK.name()).map(mapped).unwrap_or_default();
        writeln!(out, "{INDENT}(threads {})", count(before.threads, now.threads))?;
        writeln!(out, "{INDENT}(stack: {})", footprints(stacks(before), stacks(now), scale))?;
    }
    let unused = TagUsage::default();
    let (old, new) = (block.before.unwrap_or(&unused), block.now.unwrap_or(&unused));
    if shows(old.malloc.bytes, new.malloc.bytes) {
        write!(out, "{INDENT}(malloc={}", scale.change(old.malloc.bytes, new.malloc.bytes))?;
        if new.malloc.count > 0 && name != Tag::ARENA_CHUNK.name() {
            write!(out, " {}", count(old.malloc.count, new.malloc.count))?;
        }
        writeln!(out, ")")?;
    }
    if shows(old.mmap.reserved, new.mmap.reserved) {
        writeln!(out, "{INDENT}(mmap: {})", footprints(mapped(old), mapped(new), scale))?;
    }
    if shows(old.arena.bytes, new.arena.bytes) {
        let bytes = scale.change(old.arena.bytes, new.arena.bytes);
        writeln!(out, "{INDENT}(arena={bytes} {})", count(old.arena.count, new.arena.count))?;
    }
    if name == Tag::NMT.name() {
        writeln!(out, "{INDENT}(tracking overhead={})", scale.change(before.overhead, now.overhead))?;
    }
    writeln!(out)
}

fn write_sites(out: &mut Formatter<'_>, changes: &Changes<'_>, scale: Scale) -> fmt::Result {
    for site in &changes.malloc_sites {
        let [bytes, blocks] = site.figures;
        if scale.shows(bytes.size()) {
            write_stack(out, site.stack, 0)?;
            let (amount, delta) = (scale.amount(bytes.now), scale.delta(bytes.before, bytes.now));
            write!(out, "{INDENT}(malloc={amount} type={}{delta}", site.tag)?;
            if blocks.now > 0 {
                write!(out, " {}", count(blocks.before, blocks.now))?;
            }
            writeln!(out, ")\n")?;
        }
    }
    for site in &changes.mapping_sites {
        let [reserved, committed] = site.figures;
        if scale.shows(reserved.size().max(committed.size())) {
            write_stack(out, site.stack, 0)?;
            let before = Footprint { reserved: reserved.before, committed: committed.before };
            let now = Footprint { reserved: reserved.now, committed: committed.now };
            writeln!(out, "{INDENT}(mmap: {} Type={})\n", footprints(before, now, scale), site.tag)?;
        }
    }
    Ok(())
}

fn mapped(usage: &TagUsage) -> Footprint {
    Footprint { reserved: usage.mmap.reserved, committed: usage.mmap.committed }
}

fn footprints(before: Footprint, now: Footprint, scale: Scale) -> impl Display {
    let reserved = scale.change(before.reserved, now.reserved);
    let committed = scale.change(before.committed, now.committed);
    fmt::from_fn(move |out| write!(out, "reserved={reserved}, committed={committed}"))
}

/// `#7 +4`.
fn count(before: u64, now: u64) -> impl Display {
    fmt::from_fn(move |out| write!(out, "#{}", Scale::Bytes.change(before, now)))
}
