//! Writing a file so that a failure leaves the earlier one intact.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use atomic_write_file::unix::OpenOptionsExt as _;
use atomic_write_file::{AtomicWriteFile, OpenOptions};

/// Replaces `path` with what `fill` writes, or leaves it untouched. Errors name the path.
///
/// A device or a pipe, such as `/dev/stdout`, is written in place: renaming would replace the node.
pub fn write_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    write_with(&AtomicWriteFile::options(), path, fill)
}

/// Like [`write_file`], for contents that only their owner may read.
pub fn write_private_file(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    write_with(AtomicWriteFile::options().preserve_mode(false).mode(0o600), path, fill)
}

fn write_with(
    options: &OpenOptions,
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let buffered = |file: &mut dyn Write| {
        let mut writer = BufWriter::new(file);
        fill(&mut writer)?;
        writer.flush()
    };
    let written = if path.as_os_str().as_encoded_bytes().ends_with(b"/") && !path.exists() {
        Err(io::Error::new(io::ErrorKind::NotFound, "there is no such folder"))
    } else if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        File::create(path).and_then(|mut file| buffered(&mut file))
    } else {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        options.open(target).and_then(|mut file| {
            buffered(&mut file)?;
            file.commit()
        })
    };
    written.map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}

/// Whether both paths lead to one thing that exists, as when an output would replace an input.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
