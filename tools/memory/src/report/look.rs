//! One look at a process from outside: its RSS in parts, and what tells one cause of growth from another.

use serde::{Deserialize, Serialize};

use super::origins::{Resources, Retention};

/// The names of the parts. Recordings hold them, so they never change.
pub mod part {
    pub const HEAP: &str = "Java heap";
    /// Before JDK 23, ZGC maps its heap three times, and RSS counts a page once for each.
    pub const HEAP_VIEWS: &str = "Java heap, counted again";
    pub const METASPACE: &str = "Metaspace";
    pub const CODE: &str = "Code cache";
    pub const STACKS: &str = "Thread stacks";
    pub const DIRECT: &str = "Direct buffers";
    pub const TRACKED: &str = "Malloc: tracked";
    pub const UNTRACKED: &str = "Malloc: untracked";
    pub const RETAINED: &str = "Malloc: freed and kept";
    pub const UNREAD: &str = "Malloc: not examined";
    pub const LIBRARIES: &str = "Program and libraries";
    pub const FILES: &str = "Mapped files";
    /// Not among the parts, but shown with them.
    pub const UNEXPLAINED: &str = "Anonymous, unexplained";
    /// Comes before the name of a tag.
    pub const MAPPINGS: &str = "Mappings: ";
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Look {
    pub kind: Kind,
    pub rss: u64,
    /// Largest first. With `unexplained` they add up to `rss`.
    pub parts: Vec<Part>,
    /// Anonymous memory that neither malloc nor the runtime accounts for.
    pub unexplained: u64,
    pub swap: u64,
    pub room: Room,
    /// Whether the process answered commands, whether its tracker did, and whether its memory could be read.
    pub answers: bool,
    pub is_tracked: bool,
    pub is_readable: bool,
    pub threads: u64,
    /// The commonest names of threads, without their numbers.
    pub thread_names: Vec<(String, u64)>,
    pub classes: Option<u64>,
    /// The mapped files with the most resident bytes.
    pub files: Vec<(String, u64)>,
    /// Shared libraries that are neither the JDK's nor the C runtime's.
    pub libraries: Vec<String>,
    /// The library of a malloc other than glibc's.
    pub other_malloc: Option<String>,
    pub malloc: Option<Blocks>,
    pub heap: Option<HeapUse>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// Only `explain` asks for it, so no recording has it.
    #[serde(skip)]
    pub retention: Option<Retention>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Vm,
    /// A Rust program that called `nmt::attach::listen`.
    Service,
    Jvm,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub resident: u64,
    /// It is a share of measured pages, worked out from sizes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub derived: bool,
}

/// How much more memory the process can get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Room {
    pub cgroup: Option<Cgroup>,
    /// The machine's `MemAvailable`.
    pub available: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cgroup {
    pub used: u64,
    /// The part of `used` that is file cache, which the kernel drops before it kills.
    pub cache: u64,
    pub limit: Option<u64>,
}

/// Malloc's live blocks by their sizes, resident or not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Blocks {
    /// Of those that are neither tracked nor direct buffers.
    pub untracked: u64,
    /// `None` where they cannot be told from other blocks.
    pub direct: Option<u64>,
    /// zlib's open streams.
    pub deflaters: u64,
    pub inflaters: u64,
    /// The sizes that hold the most bytes, each with its number of blocks.
    pub sizes: Vec<(u64, u64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HeapUse {
    pub max: u64,
    pub used: u64,
    /// What is used outside eden, or all that is used where there is no eden.
    pub outside_eden: u64,
    /// Rises whenever the collector works.
    pub activity: Option<u64>,
    /// The same for its work on the old generation, or on a heap that has no eden.
    pub old_activity: Option<u64>,
    /// The objects that references lead to: an estimate, made without a collection.
    pub reachable: Option<u64>,
}

impl Look {
    pub fn part(&self, name: &str) -> u64 {
        self.parts.iter().find(|part| part.name == name).map_or(0, |part| part.resident)
    }

    /// The name of each part and whether it is derived; then those of an earlier look that have vanished.
    pub fn part_names<'a>(&'a self, earlier: Option<&'a Self>) -> impl Iterator<Item = (&'a str, bool)> {
        let vanished =
            earlier.into_iter().flat_map(|look| &look.parts).filter(|part| self.part(&part.name) == 0);
        self.parts.iter().chain(vanished).map(|part| (part.name.as_str(), part.derived))
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vm => "vm",
            Self::Service => "service",
            Self::Jvm => "jvm",
            Self::Unknown => "unknown",
        }
    }

    /// Whether it has a Java heap and direct buffers.
    pub fn is_runtime(self) -> bool {
        matches!(self, Self::Vm | Self::Jvm)
    }
}

impl Cgroup {
    /// What can still be had before the kernel kills.
    pub fn headroom(self) -> Option<u64> {
        Some(self.limit?.saturating_sub(self.used.saturating_sub(self.cache)))
    }
}
