//! What `detail` adds to the summary: the virtual memory map and the sites.

use super::scale::Scale;
use super::summary::{malloc_line, reserved_and_committed};
use super::text::INDENT;
use crate::snapshot::{CallStack, Frame, Region, Snapshot};
use std::fmt::{self, Display, Formatter};

pub(super) fn write(out: &mut Formatter<'_>, snapshot: &Snapshot, scale: Scale) -> fmt::Result {
    writeln!(out, "Virtual memory map:")?;
    for region in &snapshot.regions {
        write_region(out, region, scale)?;
    }
    writeln!(out, "\nMemory file details\n\nDetails:\n")?;

    let mut omitted = 0;
    for site in &snapshot.malloc_sites {
        if scale.shows(site.malloc.bytes.max(site.malloc.peak.bytes)) {
            write_stack(out, &site.stack, 0)?;
            writeln!(out, "{INDENT} ({})\n", malloc_line(&site.tag, site.malloc, scale))?;
        } else {
            omitted += 1;
        }
    }
    for site in &snapshot.mapping_sites {
        if scale.shows(site.reserved) {
            write_stack(out, &site.stack, 0)?;
            let amounts = reserved_and_committed(site.reserved, site.committed, scale);
            writeln!(out, "{INDENT} ({amounts} Tag={})\n", site.tag)?;
        } else {
            omitted += 1;
        }
    }
    if omitted > 0 {
        writeln!(out, "({omitted} call sites weighting less than 1{} each omitted.)\n", scale.unit())?;
    }
    Ok(())
}

fn write_region(out: &mut Formatter<'_>, region: &Region, scale: Scale) -> fmt::Result {
    let size = region.end.saturating_sub(region.start);
    if !scale.shows(size) {
        return Ok(());
    }
    let committed: u64 =
        crate::snapshot::sum(region.committed.iter().map(|range| range.end.saturating_sub(range.start)));
    let state = if committed == size { "reserved and committed" } else { "reserved" };
    write!(out, "\n{} {state} {} for {}", bounds(region.start, region.end), scale.amount(size), region.tag)?;
    write_from(out, &region.stack, 4)?;

    if matches!(&region.committed[..], [sole] if committed == size && sole.stack == region.stack) {
        return Ok(());
    }
    for range in &region.committed {
        let size = range.end.saturating_sub(range.start);
        if scale.shows(size) {
            write!(out, "\n        {} committed {}", bounds(range.start, range.end), scale.amount(size))?;
            write_from(out, &range.stack, 12)?;
        }
    }
    Ok(())
}

fn bounds(start: u64, end: u64) -> impl Display {
    fmt::from_fn(move |out| write!(out, "[{start:#018x} - {end:#018x}]"))
}

fn write_from(out: &mut Formatter<'_>, stack: &CallStack, indent: usize) -> fmt::Result {
    writeln!(out, "{}", if stack.is_empty() { "" } else { " from" })?;
    write_stack(out, stack, indent)
}

pub(super) fn write_stack(out: &mut Formatter<'_>, stack: &CallStack, indent: usize) -> fmt::Result {
    for guest in stack.guest.iter().chain(&stack.guest_context) {
        writeln!(out, "{:indent$}[guest]{guest}", "")?;
    }
    stack.frames.iter().try_for_each(|frame| writeln!(out, "{:indent$}{frame}", ""))
}

/// A stack line: `[0x…]function+0x1f at file:line in library`, without the parts that are unknown.
impl Display for Frame {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "[{:#018x}]", self.address)?;
        if let Some(function) = &self.function {
            write!(out, "{function}+{:#x}", self.offset)?;
        }
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(out, " at {file}:{line}")?;
        }
        match &self.library {
            Some(library) if self.function.is_none() => write!(out, " in {library}+{:#x}", self.offset),
            Some(library) => write!(out, " in {library}"),
            None => Ok(()),
        }
    }
}
