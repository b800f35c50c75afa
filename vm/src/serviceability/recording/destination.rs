//! The file that a recording goes to.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

/// An absolute path that could be written when it was chosen.
#[derive(Clone)]
pub(super) struct Destination(PathBuf);

impl Destination {
    /// In `name`, `%p` is the pid and `%t` the time. A folder gets a file named by both.
    pub(super) fn new(name: &str, extension: &str) -> Result<Destination, String> {
        let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let (pid, time) = (std::process::id(), time.replace(['-', 'T', ':'], "_").replace('Z', ""));
        let parts = name.split("%%").map(|part| part.replace("%p", &pid.to_string()).replace("%t", &time));
        let path = path::absolute(Vec::from_iter(parts).join("%"));
        let mut path = path.map_err(|error| format!("cannot write '{name}': {error}"))?;
        if path.is_dir() || name.ends_with('/') {
            path.push(format!("vm-pid-{pid}-{time}.{extension}"));
        }
        let destination = Destination(path);
        destination.scratch_file().map_err(|error| destination.failure(error))?;
        Ok(destination)
    }

    /// A nameless file on the same disk, or among the temporary files if this is a device or a pipe.
    pub(super) fn scratch_file(&self) -> io::Result<File> {
        if self.0.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return tempfile::tempfile();
        }
        let target = self.0.canonicalize().unwrap_or_else(|_| self.0.clone());
        let folder = target.parent().unwrap_or(Path::new("/"));
        folder.metadata()?;
        // The error would otherwise name a file that the user never asked for.
        tempfile::tempfile_in(folder).map_err(|error| error.kind().into())
    }

    pub(super) fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
        nmt::output::write_file(&self.0, fill).map_err(|error| error.to_string())
    }

    pub(super) fn failure(&self, cause: impl fmt::Display) -> String {
        format!("cannot write {self}: {cause}")
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}
