//! Amounts added up by the line that they came from, and the forms that reports on them share.

use std::cmp::Reverse;
use std::fmt::{self, Display};
use std::time::Instant;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::arguments::{Arguments, Reply};
use crate::program::{Author, Program};
use crate::runtime::{Blame, Location};

/// What came from one line by way of the same callers.
#[derive(Serialize)]
pub(super) struct Site {
    /// The class or the kind of thing that most of it is.
    pub what: String,
    pub amount: u64,
    /// Whether `amount` is an estimate from samples.
    pub estimated: bool,
    pub author: Author,
    /// Of the newest sample, or 0 if that is not known.
    pub age_seconds: f64,
    /// As [`Blame::describe`] gives them.
    pub frames: Vec<String>,
}

/// One sample's or one resource's part in a site.
pub(super) struct Share<'o, What> {
    pub blame: Blame<'o>,
    pub what: What,
    pub amount: u64,
    pub estimated: bool,
    pub time: Option<Instant>,
}

/// The largest `most` sites, the largest first.
pub(super) fn tally<'o, What: Copy + Ord>(
    program: &Program,
    shares: impl Iterator<Item = Share<'o, What>>,
    most: usize,
    name: impl Fn(What) -> String,
) -> Vec<Site> {
    let mut by_line = FxHashMap::<&[Location], Vec<Share<What>>>::default();
    shares.for_each(|share| by_line.entry(share.blame.frames).or_default().push(share));
    let total = |shares: &[Share<What>]| shares.iter().map(|share| share.amount).sum::<u64>();
    let mut groups = Vec::from_iter(by_line.into_values());
    groups.sort_by_cached_key(|shares| Reverse(total(shares)));
    let site = |mut shares: Vec<Share<What>>| {
        let key = |share: &Share<What>| (share.what, share.blame.callees.as_ptr());
        shares.sort_by_key(key);
        let typical =
            &shares.chunk_by(|one, other| key(one) == key(other)).max_by_key(|alike| total(alike))?[0];
        Some(Site {
            what: name(typical.what),
            amount: total(&shares),
            estimated: shares.iter().any(|share| share.estimated),
            author: typical.blame.author(program),
            age_seconds: shares
                .iter()
                .filter_map(|it| it.time)
                .max()
                .map_or(0.0, |it| it.elapsed().as_secs_f64()),
            frames: typical.blame.describe(program),
        })
    };
    groups.into_iter().take(most).filter_map(site).collect()
}

impl Site {
    /// `amount` is this site's in words.
    pub(super) fn write(
        &self,
        out: &mut fmt::Formatter<'_>,
        indent: usize,
        amount: impl Display,
    ) -> fmt::Result {
        let amount = format!("{}{amount}", if self.estimated { "~" } else { "" });
        writeln!(out, "{:indent$}{amount:>10}  {} at {}", "", self.what, self.frames[0])?;
        self.frames[1..].iter().try_for_each(|frame| writeln!(out, "{:indent$}{:14}{frame}", "", ""))
    }
}

/// Such as `1.5 MB`.
pub(super) fn size(bytes: u64) -> String {
    let power = bytes.checked_ilog(1024).unwrap_or(0).min(4);
    let number = bytes as f64 / f64::from(1024).powi(power as i32);
    format!("{number:.*} {}", usize::from(power > 0), ["B", "KB", "MB", "GB", "TB"][power as usize])
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Text,
    Json,
}

impl Format {
    pub(super) fn take(arguments: &mut Arguments) -> Result<Format, String> {
        match arguments.take("format").as_deref() {
            None | Some("text") => Ok(Format::Text),
            Some("json") => Ok(Format::Json),
            Some(other) => Err(format!("format is text or json, not '{other}'.")),
        }
    }

    pub(super) fn reply(self, report: &(impl Display + Serialize)) -> Reply {
        match self {
            Format::Text => Ok(report.to_string()),
            Format::Json => {
                serde_json::to_string(report).map(|text| text + "\n").map_err(|error| error.to_string())
            }
        }
    }
}

pub(super) const UNTRACKED: &str = "Lines are not known, because of -XX:-TrackOrigins.";
