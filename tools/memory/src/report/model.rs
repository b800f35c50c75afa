//! One report, from any source, in bytes.

use nmt::snapshot::{CallStack, Footprint, Frame};
use nmt::{Level, Profile, Snapshot, Tag};
use serde::{Deserialize, Serialize};

use super::look::Look;

/// No figure is larger, so a difference of two fits an `i64`.
pub const MAX_BYTES: u64 = 1 << 62;
/// Far above the tracker's own limit. A snapshot finds a tag by searching, so more would be slow.
pub const MAX_TAGS: usize = 4096;

/// A snapshot computes its totals from its rows. Text rounds each figure and leaves out small rows,
/// so the totals that it states are kept beside the snapshot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub snapshot: Snapshot,
    /// The bytes that figures were rounded to.
    pub scale: u64,
    pub total: Figures,
    /// As the text has them: "Thread" includes the stacks, and they add up to the total.
    pub headings: Vec<Heading>,
    /// For a diff, the change of committed bytes at each of [`Report::sites`].
    pub site_changes: Vec<i64>,
    /// Some sites or regions are missing.
    pub detail_is_cut: bool,
    /// Someone has left out tags and marked the place, so a tag that is absent may have held anything.
    pub is_abridged: bool,
    pub context: Context,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub reserved: u64,
    pub committed: u64,
    /// Against the baseline of a diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub reserved: i64,
    pub committed: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heading {
    pub name: String,
    pub figures: Figures,
}

/// What is known about a report besides its figures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Context {
    pub pid: Option<u32>,
    pub program: Option<String>,
    /// Milliseconds since 1970.
    pub time_ms: Option<i64>,
    pub resident: Option<u64>,
    pub heap: Option<Heap>,
    pub look: Option<Look>,
    /// The sampled blocks, if the process samples.
    pub profile: Option<Profile>,
}

/// The figures of `jstat -gc`. Collections and pauses count from the start of the process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heap {
    pub used: u64,
    pub committed: u64,
    pub young_collections: u64,
    pub full_collections: u64,
    /// Shenandoah counts the phases of its cycles, and not the cycles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phases: Option<u64>,
    pub pause_microseconds: u64,
}

/// A malloc site or a reservation site.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub tag: &'a str,
    pub stack: &'a CallStack,
    pub reserved: u64,
    pub committed: u64,
    /// Live blocks; `None` for a reservation site.
    pub blocks: Option<u64>,
}

impl Report {
    pub fn from_snapshot(snapshot: Snapshot) -> Self {
        let mut names: Vec<_> = snapshot.tags.iter().map(|usage| usage.name.as_str()).collect();
        // These two have a heading for bytes that are in no row of their own.
        names.extend(
            [Tag::THREAD, Tag::NMT]
                .map(Tag::name)
                .into_iter()
                .filter(|name| snapshot.tag(name).is_none() && snapshot.footprint(name).reserved > 0),
        );
        names.retain(|name| *name != Tag::THREAD_STACK.name());
        let heading =
            |name: &str| Heading { name: name.to_owned(), figures: snapshot.footprint(name).into() };
        let headings = names.into_iter().map(heading).collect();
        Self { scale: 1, total: snapshot.total().into(), headings, snapshot, ..Self::default() }
    }

    /// A sample of a process that has no tracker.
    pub fn untracked() -> Self {
        let mut snapshot = Snapshot::default();
        snapshot.level = Level::Off;
        Self { snapshot, scale: 1, ..Self::default() }
    }

    pub fn is_tracked(&self) -> bool {
        self.snapshot.level != Level::Off || !self.headings.is_empty()
    }

    pub fn is_diff(&self) -> bool {
        self.total.change.is_some()
    }

    /// Whether a site that is absent held nothing. A diff lists only the sites that changed.
    pub fn has_all_sites(&self) -> bool {
        self.snapshot.level == Level::Detail && !self.is_diff() && !self.detail_is_cut
    }

    /// Malloc sites, then reservation sites.
    pub fn sites(&self) -> impl Iterator<Item = Site<'_>> {
        let malloc = self.snapshot.malloc_sites.iter().map(|site| Site {
            tag: &site.tag,
            stack: &site.stack,
            reserved: site.malloc.bytes,
            committed: site.malloc.bytes,
            blocks: Some(site.malloc.count),
        });
        malloc.chain(self.snapshot.mapping_sites.iter().map(|site| Site {
            tag: &site.tag,
            stack: &site.stack,
            reserved: site.reserved,
            committed: site.committed,
            blocks: None,
        }))
    }
}

impl From<Footprint> for Figures {
    fn from(footprint: Footprint) -> Self {
        Self { reserved: footprint.reserved, committed: footprint.committed, change: None }
    }
}

impl Change {
    pub fn between(old: Figures, new: Figures) -> Self {
        Self {
            reserved: difference(old.reserved, new.reserved),
            committed: difference(old.committed, new.committed),
        }
    }
}

pub fn difference(old: u64, new: u64) -> i64 {
    new.min(MAX_BYTES) as i64 - old.min(MAX_BYTES) as i64
}

/// Adds without overflow, since the figures come from a file.
pub fn sum(amounts: impl IntoIterator<Item = u64>) -> u64 {
    amounts.into_iter().fold(0, u64::saturating_add)
}

/// A stack as people read it, without the addresses and offsets that differ from run to run.
pub fn stack_lines(stack: &CallStack) -> Vec<String> {
    stack
        .guest
        .iter()
        .chain(&stack.guest_context)
        .cloned()
        .chain(stack.frames.iter().map(frame_line))
        .collect()
}

pub fn frame_line(frame: &Frame) -> String {
    let mut line = frame.function.clone().unwrap_or_else(|| format!("{:#x}", frame.address));
    if let (Some(file), Some(number)) = (&frame.file, frame.line) {
        line += &format!(" at {file}:{number}");
    }
    if let Some(library) = &frame.library {
        line += &format!(" in {library}");
    }
    line
}

/// The name of a frame's function, or else its place in its library.
pub fn function_name(frame: &Frame) -> String {
    match (&frame.function, &frame.library) {
        (Some(function), _) => function.clone(),
        (None, Some(library)) => format!("{library}+{:#x}", frame.offset),
        (None, None) => "(generated or stripped code)".to_owned(),
    }
}
