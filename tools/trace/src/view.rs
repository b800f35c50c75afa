//! What a report is asked to show: which trace, which rows, and in what order.

use std::path::Path;

use super::diff::{self, Change, Measure};
use super::grouping::Grouping;
use super::profile::Profile;
use super::reader::Clock;
use super::replay::Replay;

/// Which rows a report shows, and in what order.
pub struct View {
    /// What a row stands for.
    pub by: Grouping,
    /// What rows are ordered by.
    pub sort: Measure,
    /// Keep only this many rows.
    pub top: Option<usize>,
    /// Keep only rows whose name contains this, in any letter case.
    pub matching: Option<String>,
}

impl View {
    pub const ALL_METHODS: Self =
        Self { by: Grouping::Method, sort: Measure::Exclusive, top: None, matching: None };

    pub(crate) fn ranks(&self, profile: &Profile) -> Vec<usize> {
        let ranks = profile.sorted(0..profile.rows.len(), self.sort.getter());
        self.keep(ranks, |&rank| self.matches(&profile.rows[rank].label))
    }

    pub(crate) fn changes<'a>(&self, old: &'a Profile, new: &'a Profile) -> Vec<Change<'a>> {
        self.keep(diff::compare(old, new, self.sort), |change| self.matches(change.label))
    }

    fn keep<T>(&self, rows: Vec<T>, wanted: impl Fn(&T) -> bool) -> Vec<T> {
        rows.into_iter().filter(wanted).take(self.top.unwrap_or(usize::MAX)).collect()
    }

    /// A package is written with dots or slashes, depending on the VM, and users type either.
    fn matches(&self, label: &str) -> bool {
        let plain = |text: &str| text.to_lowercase().replace('/', ".");
        self.matching.as_ref().is_none_or(|wanted| plain(label).contains(&plain(wanted)))
    }
}

/// A replayed trace and where it came from.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub path: &'a Path,
    pub replay: &'a Replay,
}

impl<'a> Named<'a> {
    /// The profile of all its threads.
    pub fn profile(self, grouping: Grouping) -> Profile<'a> {
        Profile::new(self.replay, &self.replay.threads, grouping)
    }

    pub fn total(self) -> u64 {
        self.replay.threads.iter().map(|thread| thread.total).sum()
    }

    /// Such as `130 µs on the wall clock, 2 threads, 12 records`.
    pub fn summary(self) -> String {
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        format!(
            "{} µs on the {}, {}, {}",
            self.total(),
            Clock::describe(self.replay.clock),
            counted(self.replay.threads.len() as u64, "thread"),
            counted(self.replay.records, "record"),
        )
    }
}
