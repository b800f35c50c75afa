//! A log file that rotates: `gc.log` is current, and `gc.log.0`, `gc.log.1`, … are earlier parts.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::decorators::host_name;

const MOST_FILES: u32 = 1000;

#[derive(Clone, Copy)]
pub(super) struct Rotation {
    /// How many earlier parts are kept. With none, the file is overwritten and never rotates.
    count: u32,
    /// The size at which a part ends, or 0 for no limit.
    size: u64,
}

impl Default for Rotation {
    fn default() -> Rotation {
        Rotation { count: 5, size: 20 << 20 }
    }
}

impl Rotation {
    pub(super) fn set(&mut self, option: &str, value: &str) -> Result<()> {
        match option {
            "filecount" => {
                let count = value.parse().ok().filter(|&count| count <= MOST_FILES);
                self.count =
                    count.with_context(|| format!("filecount is 0 to {MOST_FILES}, not '{value}'"))?;
            }
            "filesize" => {
                let size = parse_size::Config::new().with_binary().parse_size(value).ok();
                self.size = size.with_context(|| format!("filesize is a size such as 20M, not '{value}'"))?;
            }
            _ => bail!("unknown output option '{option}'; use filecount or filesize"),
        }
        Ok(())
    }
}

/// Each write must be a whole line.
pub(super) struct LogFile {
    path: PathBuf,
    rotation: Rotation,
    file: File,
    written: u64,
    next_part: u32,
}

impl LogFile {
    /// In `pattern`, `%p` stands for the process id, `%t` for the time and `%hn` for the host.
    pub(super) fn open(pattern: &str, mut rotation: Rotation) -> Result<LogFile> {
        let time = jiff::ZonedDateTime::now().strftime("%Y-%m-%d_%H-%M-%S").to_string();
        let name = pattern.replace("%p", &std::process::id().to_string()).replace("%t", &time);
        let path = PathBuf::from(name.replace("%hn", &host_name()));
        // A device, a pipe or a link such as /dev/stdout must stay where it is.
        if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
            rotation.count = 0;
        }
        let age =
            |&part: &u32| fs::metadata(part_path(&path, rotation, part)).and_then(|it| it.modified()).ok();
        let mut next_part = (0..rotation.count).min_by_key(age).unwrap_or(0);
        let file = start_part(&path, rotation, &mut next_part)?;
        Ok(LogFile { path, rotation, file, written: 0, next_part })
    }
}

fn part_path(path: &Path, rotation: Rotation, part: u32) -> PathBuf {
    let digits = rotation.count.saturating_sub(1).to_string().len();
    path.with_added_extension(format!("{part:0digits$}"))
}

/// Moves the current file aside, if there is one, and makes a new one.
fn start_part(path: &Path, rotation: Rotation, next_part: &mut u32) -> io::Result<File> {
    let mut start = || {
        if rotation.count != 0 && path.exists() {
            fs::rename(path, part_path(path, rotation, *next_part))?;
            *next_part = (*next_part + 1) % rotation.count;
        }
        File::create(path)
    };
    start().map_err(|error| naming(path, &error))
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write the log file {}: {error}", path.display()))
}

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.rotation.count != 0 && (1..=self.written).contains(&self.rotation.size) {
            self.file = start_part(&self.path, self.rotation, &mut self.next_part)?;
            self.written = 0;
        }
        self.file.write_all(line).map_err(|error| naming(&self.path, &error))?;
        self.written += line.len() as u64;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
