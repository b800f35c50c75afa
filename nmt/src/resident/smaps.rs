//! The kernel's account of the address space, from `/proc/self`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;

/// A run of pages with one owner and one protection.
pub(super) struct Area {
    pub addresses: Range<usize>,
    pub permissions: String,
    /// A path, a name in brackets such as `[heap]`, or nothing.
    pub name: String,
    pub resident: u64,
}

pub(super) fn areas() -> io::Result<Vec<Area>> {
    read("/proc/self/smaps")
}

/// The resident set, counted from the page tables. The figure in `/proc/self/status` may lag.
pub(super) fn rss() -> io::Result<u64> {
    Ok(read("/proc/self/smaps_rollup")?.iter().map(|area| area.resident).sum())
}

/// Reads line by line: the whole text would be large enough to change what it describes.
fn read(path: &str) -> io::Result<Vec<Area>> {
    let mut areas: Vec<Area> = Vec::new();
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        if let (Some(size), Some(area)) = (line.strip_prefix("Rss:"), areas.last_mut()) {
            area.resident =
                size.trim_end_matches("kB").trim().parse::<u64>().map_err(io::Error::other)? << 10;
        } else {
            areas.extend(heading(&line));
        }
    }
    Ok(areas)
}

/// `start-end permissions offset device inode name`.
fn heading(line: &str) -> Option<Area> {
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    Some(Area {
        addresses: usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?,
        permissions: fields.next()?.to_owned(),
        name: fields.nth(3).unwrap_or_default().trim().to_owned(),
        resident: 0,
    })
}

/// The file that `areas[index]` maps, counting the kernel's own code as one.
pub(super) fn file_of(areas: &[Area], index: usize) -> Option<&str> {
    let name = areas[index].name.as_str();
    (name.starts_with('/') || name.starts_with("[v")).then_some(name)
}
