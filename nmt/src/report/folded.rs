//! Folded stacks, the input of flame graph tools.

use crate::snapshot::{CallStack, Frame, Snapshot};
use std::collections::BTreeMap;

impl Snapshot {
    /// A line `tag;outermost;…;innermost BYTES` for each site: live bytes for malloc, and committed
    /// bytes for mappings. The embedder's frame comes last. Empty without detail.
    pub fn to_folded(&self) -> String {
        let mallocs = self.malloc_sites.iter().map(|site| (&site.tag, &site.stack, site.malloc.bytes));
        let mappings = self.mapping_sites.iter().map(|site| (&site.tag, &site.stack, site.committed));
        let mut lines = BTreeMap::<String, u64>::new();
        for (tag, stack, bytes) in mallocs.chain(mappings).filter(|(.., bytes)| *bytes > 0) {
            let total = lines.entry(path(tag, stack)).or_default();
            *total = total.saturating_add(bytes);
        }
        lines.iter().map(|(path, bytes)| format!("{path} {bytes}\n")).collect()
    }
}

fn path(tag: &str, stack: &CallStack) -> String {
    let native = stack.frames.iter().rev().map(name);
    let names = [tag.to_owned()].into_iter().chain(native).chain(stack.guest.clone());
    // The format has no escapes, and Rust's array types contain its separator.
    names.map(|name| name.replace(';', ",").replace(['\n', '\r'], " ")).collect::<Vec<_>>().join(";")
}

fn name(frame: &Frame) -> String {
    match (&frame.function, &frame.file, frame.line) {
        (Some(function), Some(file), Some(line)) => format!("{function} ({file}:{line})"),
        (Some(function), ..) => function.clone(),
        (None, ..) => format!("{:#x}", frame.address),
    }
}
