//! Folded stacks, the input of flame graph tools.

use crate::profile::Profile;
use crate::snapshot::{Frame, Snapshot};
use std::collections::BTreeMap;

impl Snapshot {
    /// A line `tag;outermost;…;innermost BYTES` for each site: live bytes for malloc, and committed
    /// bytes for mappings. The embedder's frame comes last. Empty without detail.
    pub fn to_folded(&self) -> String {
        let mallocs = self.malloc_sites.iter().map(|site| (&site.tag, &site.stack, site.malloc.bytes));
        let mappings = self.mapping_sites.iter().map(|site| (&site.tag, &site.stack, site.committed));
        let stacks = mallocs.chain(mappings);
        lines(stacks.map(|(tag, stack, bytes)| (path(tag, stack.frames.iter(), &stack.guest), bytes)))
    }
}

impl Profile {
    /// A line `tag;outermost;…;innermost BYTES` for each stack, with its estimated bytes. The format has
    /// no negative amounts, so a change lists only the stacks that grew.
    pub fn to_folded(&self) -> String {
        lines(self.stacks.iter().map(|stack| {
            (path(&stack.tag, self.frames_of(stack), &stack.guest), stack.estimated_bytes.max(0) as u64)
        }))
    }
}

fn lines(stacks: impl Iterator<Item = (String, u64)>) -> String {
    let mut lines = BTreeMap::<String, u64>::new();
    for (path, bytes) in stacks.filter(|(_, bytes)| *bytes > 0) {
        let total = lines.entry(path).or_default();
        *total = total.saturating_add(bytes);
    }
    lines.iter().map(|(path, bytes)| format!("{path} {bytes}\n")).collect()
}

fn path<'a>(tag: &str, frames: impl DoubleEndedIterator<Item = &'a Frame>, guest: &Option<String>) -> String {
    let names = [tag.to_owned()].into_iter().chain(frames.rev().map(name)).chain(guest.clone());
    // The format has no escapes, and Rust's array types contain its separator.
    names.map(|name| name.replace(';', ",").replace(['\n', '\r'], " ")).collect::<Vec<_>>().join(";")
}

pub(super) fn name(frame: &Frame) -> String {
    match (&frame.function, &frame.file, frame.line) {
        (Some(function), Some(file), Some(line)) => format!("{function} ({file}:{line})"),
        (Some(function), ..) => function.clone(),
        (None, ..) => match &frame.library {
            Some(library) => format!("{library}+{:#x}", frame.offset),
            None => format!("{:#x}", frame.address),
        },
    }
}
