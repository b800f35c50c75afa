//! All that the linker knows about the JDK and about the kernel, as data. No other module names a class of
//! either, but for the few that the class file format itself names.

pub mod calls;
pub mod features;
pub mod names;

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

static EXCLUDED: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let lines = include_str!("excluded.txt").lines();
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.replace('.', "/"))
        .collect()
});

/// Whether the JDK's class of this name is left out. A nested class goes with its outer one.
pub fn excludes(name: &str) -> bool {
    let packages = name.match_indices('/').map(|(index, _)| &name[..=index]);
    let outer_classes = name.match_indices('$').map(|(index, _)| &name[..index]);
    packages.chain(outer_classes).chain([name]).any(|prefix| EXCLUDED.contains(prefix))
}
