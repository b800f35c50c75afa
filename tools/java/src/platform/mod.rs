//! All that the linker knows about the JDK and about the kernel, as data. No other module names a class of
//! either, but for the few that the class file format itself names.

pub mod calls;
pub mod features;
pub mod names;
pub mod tables;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Comes before the area in the description of a class that is left out.
pub const LEFT_OUT: &str = "left out with ";

/// By prefix: its area, or `None` if it is linked after all.
static EXCLUDED: LazyLock<FxHashMap<String, Option<&str>>> = LazyLock::new(|| {
    let (mut prefixes, mut area) = (FxHashMap::default(), None);
    for line in include_str!("excluded.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line.strip_prefix('[') {
            Some(heading) => area = heading.strip_suffix(']'),
            None => drop(prefixes.insert(
                line.trim_start_matches('+').replace('.', "/"),
                area.filter(|_| !line.starts_with('+')),
            )),
        }
    }
    prefixes
});

/// The area with which the JDK's class of this name is left out, if it is. A nested class goes with its outer one.
pub fn exclusion(name: &str) -> Option<&'static str> {
    let prefixes =
        name.rmatch_indices(['/', '$']).map(|(index, mark)| &name[..index + usize::from(mark == "/")]);
    std::iter::once(name).chain(prefixes).find_map(|prefix| EXCLUDED.get(prefix)).copied().flatten()
}

/// The heading under which something that is missing is reported. `None` for what a feature would bring.
pub fn area_of(what: &str) -> Option<&str> {
    Some(match what.split_once(LEFT_OUT) {
        Some((_, area)) => area.trim_end_matches(')'),
        None if features::GATES.iter().any(|gate| gate.3 == what) => return None,
        None if what.starts_with("class ") => "classes that are not on the class path",
        None if what.starts_with("native ") => "native code",
        None => "other",
    })
}
