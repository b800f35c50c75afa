//! Saving a report.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Writes `contents` to `path`, replacing an earlier file only once the new one is whole.
pub(crate) fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let draft = path.with_added_extension(format!("{:x}.tmp", super::process::random_seed()));
    let mut file = File::create_new(&draft)?;
    file.write_all(contents)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}
