//! A series that could be growing, what it is a series of, and whether it rises.

use super::finding::Cause;
use crate::growth;
use crate::report::look::{Kind, Look, part};
use crate::report::origins::{Resource, Side};

#[derive(Clone, Debug, PartialEq)]
pub enum Suspect {
    LiveHeap(Basis),
    /// The heap's resident pages.
    HeapPages,
    Direct,
    Stacks,
    Metaspace,
    Code,
    Tag(String),
    Untracked,
    Retained,
    Unread,
    Files,
    Anonymous,
    /// RSS less the tracker's total, in samples that have no look.
    OutsideTracker,
    Lead(Lead),
}

/// Growth that the VM has traced to a place in the program.
#[derive(Clone, Debug, PartialEq)]
pub enum Lead {
    /// Its series counts each as so many bytes.
    Opened {
        kind: Resource,
        line: String,
    },
    /// Without a holder, what all the unlisted ones have. It follows threads if it may grow just as they do.
    Held {
        side: Side,
        holder: Option<String>,
        follows_threads: bool,
    },
    Pool {
        side: Side,
        site: String,
    },
}

/// How the heap's live objects are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// By the estimate of what is reachable, which stale references inflate and moving objects deflate.
    Reach,
    /// By what collections leave.
    Collections,
    /// By what young collections leave, which includes all the old objects that have died.
    Promotion,
    /// By what collections leave, with which the estimate of reach agrees.
    Both,
}

pub struct Series {
    pub suspect: Suspect,
    pub times: Vec<f64>,
    pub bytes: Vec<u64>,
    /// A smaller rise is no finding.
    pub floor: u64,
    /// It rises while a healthy process warms up, so a rise that slows down is no finding either.
    pub warms_up: bool,
}

/// A series that rises steadily.
#[derive(Clone, Debug)]
pub struct Rising {
    pub suspect: Suspect,
    /// Bytes per second, or per report.
    pub rate: f64,
    /// The time from which it has.
    pub since: f64,
    pub from: u64,
    pub to: u64,
}

impl Series {
    pub fn rise(&self) -> u64 {
        self.bytes.last().zip(self.bytes.first()).map_or(0, |(last, first)| last.saturating_sub(*first))
    }

    pub fn rising(&self, scale: u64) -> Option<Rising> {
        let (end, to) = (*self.times.last()?, *self.bytes.last()?);
        let (rate, since) = match (&self.suspect, &self.times[..]) {
            // What survives a collection is no noise, so one is enough.
            (Suspect::LiveHeap(_), &[start, _]) => (self.rise() as f64 / (end - start), 0),
            _ => growth::steady(&self.times, &self.bytes, scale).map(|growth| (growth.rate, growth.since))?,
        };
        let counts = rate * (end - self.times[since]) >= self.floor as f64
            && !(self.warms_up && growth::slows_down(&self.times[since..], &self.bytes[since..]));
        counts.then(|| Rising {
            suspect: self.suspect.clone(),
            rate,
            since: self.times[since],
            from: self.bytes[since],
            to,
        })
    }
}

impl Suspect {
    /// What it is called in a sentence, and in the table of parts or of tags.
    pub fn name(&self) -> &str {
        match self {
            Self::LiveHeap(_) | Self::HeapPages => part::HEAP,
            Self::Direct => part::DIRECT,
            Self::Stacks => part::STACKS,
            Self::Metaspace => part::METASPACE,
            Self::Code => part::CODE,
            Self::Tag(name) => name,
            Self::Untracked => part::UNTRACKED,
            Self::Retained => part::RETAINED,
            Self::Unread => part::UNREAD,
            Self::Files => part::FILES,
            Self::Anonymous => part::UNEXPLAINED,
            Self::OutsideTracker => "RSS outside the tracker",
            Self::Lead(Lead::Held { side: Side::Heap, .. } | Lead::Pool { side: Side::Heap, .. }) => {
                part::HEAP
            }
            Self::Lead(Lead::Held { .. } | Lead::Pool { .. }) => part::DIRECT,
            Self::Lead(Lead::Opened { kind, .. }) => match kind {
                Resource::Thread | Resource::VirtualThread => part::STACKS,
                Resource::Zlib => "Zlib",
                Resource::Mapping => part::FILES,
                Resource::Block => part::DIRECT,
                Resource::File | Resource::Socket | Resource::Unknown => "Descriptors",
            },
        }
    }

    /// The cause, if nothing else could explain the same series.
    pub fn cause(&self, look: &Look) -> Cause {
        match self {
            Self::LiveHeap(Basis::Promotion) => Cause::Unknown,
            Self::LiveHeap(_) => Cause::Heap,
            Self::HeapPages => Cause::HeapFirstTouch,
            Self::Direct => Cause::DirectBuffers,
            Self::Stacks => Cause::Threads,
            Self::Metaspace => Cause::Metaspace,
            Self::Code => Cause::Code,
            Self::Tag(name) => match name.as_str() {
                "Thread" => Cause::Threads,
                _ if look.kind == Kind::Service => Cause::Tag,
                "Java Heap" => Cause::Heap,
                "Other" => Cause::DirectBuffers,
                "Class" | "Metaspace" => Cause::Metaspace,
                "Code" => Cause::Code,
                _ => Cause::Tag,
            },
            Self::Untracked => Cause::MallocUntracked,
            Self::Retained => Cause::MallocRetained,
            Self::Files => Cause::MappedFiles,
            Self::Anonymous => Cause::AnonymousMappings,
            Self::Unread | Self::OutsideTracker => Cause::Unknown,
            Self::Lead(Lead::Held { side: Side::Heap, .. } | Lead::Pool { side: Side::Heap, .. }) => {
                Cause::Heap
            }
            Self::Lead(Lead::Held { .. } | Lead::Pool { .. }) => Cause::DirectBuffers,
            Self::Lead(Lead::Opened { kind, .. }) => match kind {
                Resource::Thread | Resource::VirtualThread => Cause::Threads,
                Resource::Zlib if look.is_tracked => Cause::Tag,
                Resource::Zlib => Cause::MallocUntracked,
                Resource::Mapping => Cause::MappedFiles,
                Resource::Block => Cause::DirectBuffers,
                Resource::File | Resource::Socket | Resource::Unknown => Cause::Descriptors,
            },
        }
    }

    /// Whether its series is of bytes that were measured, and not only ranks it among the others.
    pub fn is_measured(&self) -> bool {
        match self {
            Self::Lead(Lead::Opened { kind, .. }) => *kind == Resource::Block,
            other => !matches!(other, Self::Lead(Lead::Pool { .. })),
        }
    }

    /// Whether it would rise anyway because `other` does, which has the better account.
    pub fn follows(&self, other: &Suspect) -> bool {
        let Self::Lead(lead) = other else { return false };
        let of_threads =
            matches!(lead, Lead::Opened { kind: Resource::Thread | Resource::VirtualThread, .. });
        match self {
            // Only the VM has leads, and in it no other code calls malloc.
            Self::Untracked | Self::Retained => true,
            Self::Lead(Lead::Held { follows_threads, .. }) => *follows_threads && of_threads,
            Self::Tag(name) if name.starts_with("Thread") || name.starts_with("Virtual") => of_threads,
            Self::Tag(name) if name == "Serviceability" || name == "Internal" => true,
            Self::Tag(_) | Self::Stacks | Self::Files | Self::Direct => {
                matches!(lead, Lead::Opened { .. }) && self.name().eq_ignore_ascii_case(other.name())
            }
            _ => false,
        }
    }
}
