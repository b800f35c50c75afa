//! Compiling the user's source files, or finding that it has been done.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bumpalo::Bump;

use super::class_path::ClassPath;
use super::files::{Classes, has_extension, parse, read, root_of};
use super::jdk::Jdk;
use super::{cache, javac};

/// javac finds other sources beside the given ones, as it does for `java Main.java`.
pub(super) fn compile(jdk: &Jdk, sources: &[PathBuf], class_path: &ClassPath) -> Result<Classes> {
    let read_all = || sources.iter().map(|source| read(source)).collect::<Result<Vec<_>>>();
    let texts = read_all()?;
    let roots = roots(sources, &texts)?;
    let search_path = |paths: Vec<&Path>| {
        // An empty path would mean the current folder.
        let paths = paths.into_iter().chain([Path::new("/dev/null/none")]);
        std::env::join_paths(paths).context("javac cannot search a path that has a `:` in it")
    };
    let options: [OsString; 4] = [
        "-sourcepath".into(),
        search_path(roots.iter().map(PathBuf::as_path).collect())?,
        "-cp".into(),
        search_path(class_path.paths().collect())?,
    ];

    let jars: Vec<_> = class_path.paths().map(cache::stamp).collect();
    let folders: BTreeSet<&Path> = sources.iter().filter_map(|source| source.parent()).collect();
    let neighbours: Vec<_> = folders.into_iter().map(source_names).collect();
    let entry = cache::Entry::new("program", (jdk, &options, sources, &texts, jars, neighbours));
    if let Some(classes) = entry.load() {
        return Ok(classes);
    }
    let classes = javac::compile(jdk, &options, sources)?;

    // The result is kept only if the key covers all that went into it.
    let given: BTreeSet<PathBuf> = sources.iter().filter_map(|source| source.canonicalize().ok()).collect();
    let is_given = |(name, bytes): (&String, &Vec<u8>)| {
        parse(&Bump::new(), bytes, name).is_ok_and(|class| {
            let places = roots.iter().map(|root| root.join(name).with_file_name(class.source));
            places.filter_map(|place| place.canonicalize().ok()).all(|place| given.contains(&place))
        })
    };
    if !class_path.paths().any(Path::is_dir) && classes.iter().all(is_given) && read_all()? == texts {
        entry.store(&classes);
    }
    Ok(classes)
}

/// The folders at which the sources' packages start.
fn roots(sources: &[PathBuf], texts: &[Vec<u8>]) -> Result<BTreeSet<PathBuf>> {
    let declaration = regex_lite::Regex::new(r"(?m)^(?:.*\*/|\x{feff})?\s*package\s+([^\s;]+)\s*;")?;
    let roots = sources.iter().zip(texts).filter_map(|(source, text)| {
        let text = String::from_utf8_lossy(text);
        let package =
            declaration.captures(&text).map_or(String::new(), |found| found[1].replace('.', "/") + "/");
        root_of(source, &format!("{package}{}", source.file_stem()?.display()))
    });
    Ok(roots.filter(|root| !root.join("module-info.java").exists()).collect())
}

/// A new source file can change what a name in its neighbours means.
fn source_names(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| has_extension(path, "java")).collect()
}
