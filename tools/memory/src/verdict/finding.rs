//! What a verdict says.

use std::io::{self, Write};

use serde::Serialize;

use crate::terminal::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Cause {
    None,
    HeapFirstTouch,
    Heap,
    DirectBuffers,
    Threads,
    Metaspace,
    Code,
    Tag,
    MallocUntracked,
    MallocRetained,
    MappedFiles,
    AnonymousMappings,
    Descriptors,
    Unknown,
}

impl From<Cause> for &'static str {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::None => "none",
            Cause::HeapFirstTouch => "heap-first-touch",
            Cause::Heap => "heap",
            Cause::DirectBuffers => "direct-buffers",
            Cause::Threads => "threads",
            Cause::Metaspace => "metaspace",
            Cause::Code => "code",
            Cause::Tag => "tag",
            Cause::MallocUntracked => "malloc-untracked",
            Cause::MallocRetained => "malloc-retained",
            Cause::MappedFiles => "mapped-files",
            Cause::AnonymousMappings => "anonymous-mappings",
            Cause::Descriptors => "descriptors",
            Cause::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub cause: Cause,
    pub text: String,
    /// A sentence for each fact that the verdict rests on.
    pub evidence: Vec<String>,
    /// What to do about it, leading up to `next`.
    pub advice: String,
    /// A command.
    pub next: String,
    /// The part or tag that grows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The line of the program that is blamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<String>,
    /// That line again, and then what it called and its callers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<String>,
    /// The field or the root that keeps what grows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    /// The steps from a root to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_second: Option<u64>,
    /// When the growth began, in milliseconds since 1970, if that was after the first sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_to_limit: Option<u64>,
}

impl Verdict {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "Verdict: {}\n{}", <&str>::from(self.cause), printable(&self.text))?;
        self.evidence.iter().try_for_each(|fact| writeln!(out, "  - {}", printable(fact)))?;
        for (heading, lines) in [("The line", &self.frames), ("The path from a root", &self.path)] {
            if !lines.is_empty() {
                writeln!(out, "\n{heading}:")?;
                lines.iter().try_for_each(|line| writeln!(out, "    {}", printable(line)))?;
            }
        }
        writeln!(out, "\n{}\n    {}", printable(&self.advice), printable(&self.next))
    }
}
