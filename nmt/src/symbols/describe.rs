//! All that a module's files say about some of its addresses.

use super::dwarf::{Place, Search};
use super::elf::{Elf, Functions};
use super::{kind, names};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

/// What is known about one address.
pub(super) struct Description {
    /// The symbol of the function that holds it, and where that starts.
    pub symbol: String,
    pub start: u64,
    /// Innermost first.
    pub places: Vec<Place>,
}

/// Describes those of the ascending `addresses`, which are as the file has them, that lie in a known
/// function. It also names the crates that Cargo fetched, if some Rust function has no file to tell by.
pub(super) fn describe(
    path: &Path,
    build_id: &[u8],
    addresses: &[u64],
) -> Option<(BTreeMap<u64, Description>, HashSet<String>)> {
    // A library that was upgraded while the process ran is another file under the same name.
    let module = Elf::open(path).filter(|file| file.build_id().is_empty() || file.build_id() == build_id)?;
    let debug_file = module.raw_section(".debug_info").is_empty().then(|| module.debug_file(path)).flatten();
    let file = debug_file.as_ref().unwrap_or(&module);
    let package = path.canonicalize().ok().and_then(|path| Elf::open(&path.with_added_extension("dwp")));
    let search =
        Search { file, package: package.as_ref(), wants_names_in: |file| !kind::is_library_file(file) };
    // The C library is never a site, and its lines take long to unpack.
    let is_c_runtime = path.file_name().is_some_and(|name| kind::is_c_runtime(&name.to_string_lossy()));
    let mut places =
        if is_c_runtime { BTreeMap::new() } else { search.places(addresses).unwrap_or_default() };

    let functions =
        file.functions().or_else(|| module.functions()).or_else(|| module.exported_functions())?;
    let mut descriptions = BTreeMap::new();
    for (range, name) in functions.iter() {
        let from_start = &addresses[addresses.partition_point(|address| *address < range.start)..];
        for address in from_start.iter().take_while(|address| range.contains(address)) {
            let symbol = functions.name(name);
            let known = descriptions.entry(*address).or_insert_with(|| Description {
                symbol: symbol.to_string(),
                start: range.start,
                places: places.remove(address).unwrap_or_default(),
            });
            // Of a function's aliases, the shortest is the one that programs call it by.
            if known.start == range.start && symbol.len() < known.symbol.len() {
                known.symbol = symbol.into_owned();
            }
        }
    }
    let lacks_files = descriptions.values().any(|it| it.places.is_empty() && names::demangle(&it.symbol).1);
    Some((descriptions, if lacks_files { fetched_crates(&module, &functions) } else { HashSet::new() }))
}

/// The crates that Cargo fetched. Even without debug information, their paths are among the program's
/// constants, for the messages of panics: `…/registry/src/INDEX/tokio-1.0.0/src/lib.rs`.
fn fetched_crates(module: &Elf, functions: &Functions<'_>) -> HashSet<String> {
    let (mut crates, mut recent) = (HashSet::new(), [&[][..]; 3]);
    for part in module.raw_section(".rodata").split(|byte| *byte == b'/') {
        let folder = match recent {
            [b"registry", b"src", _] => Some(part),
            // A checkout's folder ends in a hash.
            [_, b"git", b"checkouts"] => part.rsplitn(2, |byte| *byte == b'-').nth(1),
            _ => None,
        };
        crates.extend(folder.and_then(|folder| str::from_utf8(folder).ok()).map(names::crate_in));
        recent = [recent[1], recent[2], part];
    }
    // A crate that never panics leaves no path. But if a fetched crate implements one of its traits, as in
    // `serde_json::de::<impl serde_core::Deserialize for …>`, it is a dependency too.
    for (_, name) in functions.iter().filter(|(_, name)| functions.name(*name).contains("impl")) {
        if let Some((place, implemented)) = names::demangle(&functions.name(name)).0.split_once("::<impl ")
            && names::crates_of(place).next().is_some_and(|it| crates.contains(it))
        {
            crates.extend(names::crates_of(implemented).map(str::to_owned));
        }
    }
    crates
}
