//! What the text reports share.

use super::scale::Scale;
use std::fmt;

/// The indent of the lines under a tag's heading.
pub(crate) const INDENT: &str = "                            ";

/// The lines that open a summary and a diff.
pub(super) fn write_opening(out: &mut fmt::Formatter<'_>, scale: Scale) -> fmt::Result {
    writeln!(out, "\nNative Memory Tracking:\n")?;
    if scale != Scale::Bytes {
        writeln!(out, "(Omitting categories weighting less than 1{})\n", scale.unit())?;
    }
    Ok(())
}
