//! Matches the rows of two profiles.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::grouping::Grouping;
use super::profile::{Profile, Times};
use super::reader::Method;

/// What rows are ordered by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Time in the method itself
    Exclusive,
    /// Time in the method and all that it calls
    Inclusive,
    /// Calls, recursive ones included
    Calls,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Exclusive, Self::Inclusive, Self::Calls];

    pub fn getter(self) -> fn(&Times) -> u64 {
        match self {
            Self::Exclusive => |times| times.exclusive,
            Self::Inclusive => |times| times.inclusive,
            Self::Calls => |times| times.calls + times.recursive_calls,
        }
    }
}

/// One row on both sides. A side is `None` if the row never ran there.
pub struct Change<'a> {
    pub label: &'a str,
    pub leader: &'a Method,
    pub old: Option<Times>,
    pub new: Option<Times>,
}

impl Change<'_> {
    pub fn values(&self, measure: Measure) -> [Option<u64>; 2] {
        [self.old, self.new].map(|side| side.as_ref().map(measure.getter()))
    }

    /// New minus old.
    pub fn difference(&self, measure: Measure) -> i64 {
        let [old, new] = self.values(measure);
        new.unwrap_or(0).wrapping_sub(old.unwrap_or(0)).cast_signed()
    }
}

/// Every row of either profile, with the largest change in `order`, up or down, first.
pub fn compare<'a>(old: &'a Profile, new: &'a Profile, order: Measure) -> Vec<Change<'a>> {
    let mut changes = BTreeMap::new();
    for (profile, is_new) in [(new, true), (old, false)] {
        for row in &profile.rows {
            // Dalvik writes java/lang/String where ART writes java.lang.String.
            let identity = match profile.grouping {
                Grouping::Name => row.label.clone(),
                Grouping::Method | Grouping::Class => row.label.replace('/', "."),
            };
            let blank = Change { label: &row.label, leader: row.leader, old: None, new: None };
            let change = changes.entry(identity).or_insert(blank);
            // Two class loaders give one method two ids, and so two rows.
            let times = if is_new { &mut change.new } else { &mut change.old }.get_or_insert_default();
            times.exclusive += row.times.exclusive;
            times.inclusive = times.inclusive.saturating_add(row.times.inclusive);
            times.calls += row.times.calls;
            times.recursive_calls += row.times.recursive_calls;
        }
    }
    let mut changes: Vec<_> = changes.into_values().collect();
    changes.sort_by_key(|change| {
        let sizes =
            [order, Measure::Inclusive, Measure::Calls].map(|by| change.difference(by).unsigned_abs());
        Reverse(sizes)
    });
    changes
}
