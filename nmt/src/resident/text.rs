//! The `resident` report as text.

use super::own::{Group, Resident};
use crate::Scale;
use crate::report::INDENT;
use std::fmt::{self, Formatter};

impl Resident {
    pub fn to_text(&self, scale: Scale) -> String {
        fmt::from_fn(|out| self.write(out, scale)).to_string()
    }

    fn write(&self, out: &mut Formatter<'_>, scale: Scale) -> fmt::Result {
        let heading = |out: &mut Formatter<'_>, name: &str, bytes| {
            writeln!(out, "-{name:>26} (resident={})", scale.amount(bytes))
        };
        let group = |out: &mut Formatter<'_>, name, group: &Group| {
            heading(out, name, group.bytes)?;
            for part in group.parts.iter().filter(|part| scale.shows(part.bytes)) {
                writeln!(out, "{INDENT}({} {})", scale.amount(part.bytes), part.name)?;
            }
            writeln!(out)
        };
        writeln!(out, "\nResident Memory:\n")?;
        writeln!(out, "(Figures are measured, except those marked as derived from others)\n")?;
        writeln!(out, "Total: rss={}\n", scale.amount(self.rss))?;
        group(out, "Tracked mappings", &self.mappings)?;
        heading(out, "Thread stacks", self.stacks)?;
        writeln!(out, "{INDENT}(threads #{})\n", self.threads)?;

        let pool = &self.malloc;
        heading(out, "Malloc pool", pool.bytes)?;
        let parts = [
            ("tracked", pool.tracked),
            ("held free", pool.held_free),
            ("C code or allocator overhead", pool.c_code_or_overhead),
        ];
        for (name, bytes) in parts {
            writeln!(out, "{INDENT}({name}={}, derived)", scale.amount(bytes))?;
        }
        if let Some(free) = pool.free_by_malloc {
            writeln!(out, "{INDENT}(malloc has {} free, resident or not)", scale.amount(free))?;
        }
        writeln!(out)?;

        group(out, "Files and libraries", &self.files)?;
        group(out, "Untracked mappings", &self.untracked)?;
        let remainder = self.remainder.unsigned_abs();
        let sign = if self.remainder < 0 && scale.shows(remainder) { "-" } else { "" };
        writeln!(out, "-{:>26} (resident={sign}{}, derived)\n", "Remainder", scale.amount(remainder))?;
        if scale.shows(pool.tracked_elsewhere) {
            let bytes = scale.amount(pool.tracked_elsewhere);
            writeln!(
                out,
                "({bytes} of tracked blocks are not malloc's: their allocator's pool is among the untracked mappings, derived)\n"
            )?;
        }
        Ok(())
    }
}
