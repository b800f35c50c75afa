//! Reports as JSON: the tracker's snapshots and diffs, and the samples of `vm nmt watch`.

mod diff;
mod resident;
mod sample;
mod snapshot;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::model::Report;

pub use sample::{SAMPLE_OPENING, sample_line};
pub use snapshot::snapshot_document;

/// Of each format, the latest that this release reads.
const MAX_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Label {
    format: String,
    version: u32,
}

/// Reads a document whose format starts with `nmt-`.
pub fn read(document: &str) -> Result<Report> {
    // A day's recording is read in one pass over each line.
    if document.starts_with(SAMPLE_OPENING)
        && let Ok((..=MAX_VERSION, report)) = sample::read(document)
    {
        return Ok(report);
    }
    let Label { format, version } = serde_json::from_str(document)?;
    ensure!(version <= MAX_VERSION, "it has version {version}, and this release reads up to {MAX_VERSION}");
    match format.as_str() {
        "nmt-sample" => Ok(sample::read(document)?.1),
        "nmt-snapshot" => snapshot::read(document),
        "nmt-diff" => diff::read(document),
        "nmt-resident" | "nmt-explanation" => Ok(resident::read(document)?),
        _ => bail!("its format is {format:?}, which holds no memory figures"),
    }
}
