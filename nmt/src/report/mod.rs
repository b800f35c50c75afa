//! Reports: pure functions from snapshots and profiles to text, JSON and the formats of other tools.

mod changes;
mod detail;
mod diff;
mod flame_graph;
mod folded;
#[cfg(feature = "json")]
pub(crate) mod json;
#[cfg(feature = "pprof")]
mod pprof;
mod profile;
#[cfg(feature = "prometheus")]
mod prometheus;
mod scale;
mod summary;
mod text;

pub use scale::Scale;
pub(crate) use text::INDENT;

use crate::{Level, Snapshot};
use std::fmt;

impl Snapshot {
    /// HotSpot 25's `summary` report.
    pub fn summary_text(&self, scale: Scale) -> String {
        fmt::from_fn(|out| summary::write(out, self, scale)).to_string()
    }

    /// HotSpot 25's `detail` report if this snapshot has detail, and its `summary` otherwise.
    pub fn to_text(&self, scale: Scale) -> String {
        let report = fmt::from_fn(|out| {
            summary::write(out, self, scale)?;
            if self.level == Level::Detail { detail::write(out, self, scale) } else { Ok(()) }
        });
        report.to_string()
    }

    /// HotSpot 25's `detail.diff` report if both snapshots have detail, and its `summary.diff`
    /// otherwise. Sites come largest growth first.
    pub fn diff_text(&self, baseline: &Snapshot, scale: Scale) -> String {
        fmt::from_fn(|out| diff::write(out, baseline, self, scale)).to_string()
    }
}
