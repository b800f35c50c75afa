//! Reading and listing files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bumpalo::Bump;

use crate::classfile::Definition;

/// The bytes of class files, by class name.
pub(super) type Classes = BTreeMap<String, Vec<u8>>;

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub(super) fn parse<'a>(arena: &'a Bump, bytes: &'a [u8], place: &str) -> Result<Definition<'a>> {
    Definition::parse(arena, bytes, None).with_context(|| format!("{place} is not a valid class file"))
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// The files in a folder and below it, in an order that does not depend on the file system.
pub(super) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry.with_context(|| format!("cannot list {}", folder.display()))?;
        files.extend(entry.file_type().is_file().then(|| entry.into_path()));
    }
    Ok(files)
}

/// The folder at which a class's package starts, if its file lies where its name says.
pub(super) fn root_of(file: &Path, class: &str) -> Option<PathBuf> {
    let spellings =
        [Path::new(".").join(file), file.canonicalize().ok()?].map(|path| path.with_extension(""));
    let path = spellings.iter().find(|path| path.ends_with(class))?;
    path.ancestors().nth(class.split('/').count()).map(Path::to_owned)
}
