//! The kernel's account of an address space, `/proc/PID/smaps`.

use super::evidence::Area;
use std::io::{self, BufRead};

/// Reads line by line: in a process's own report, the whole text would change what it describes.
///
/// The kernel writes a few entries at a time. If the map changes meanwhile, an entry can cover
/// addresses that were already listed. The later entry then replaces those, so nothing counts twice.
pub fn read_areas(mut smaps: impl BufRead) -> io::Result<Vec<Area>> {
    let mut areas: Vec<Area> = Vec::new();
    let mut bytes = Vec::new();
    while smaps.read_until(b'\n', &mut bytes)? > 0 {
        match (bytes.as_slice(), areas.last_mut()) {
            ([b'R', b's', b's', b':', size @ ..], Some(area)) => area.resident = kilobytes(size)?,
            ([b'P', b's', b's', b':', size @ ..], Some(area)) => area.proportional = kilobytes(size)?,
            ([b'V', b'm', b'F', flags @ ..], Some(area)) => {
                let has = |flag: &[u8]| flags.split(u8::is_ascii_whitespace).any(|word| word == flag);
                (area.no_reserve, area.no_huge_pages, area.has_guard) = (has(b"nr"), has(b"nh"), has(b"gu"));
            }
            ([b'0'..=b'9' | b'a'..=b'f', ..], _) => {
                if let Some(area) = heading(&String::from_utf8_lossy(&bytes)) {
                    forget_from(&mut areas, area.addresses.start);
                    areas.push(area);
                }
            }
            _ => {}
        }
        bytes.clear();
    }
    Ok(areas)
}

fn kilobytes(text: &[u8]) -> io::Result<u64> {
    let text = String::from_utf8_lossy(text);
    Ok(text.trim().trim_end_matches(" kB").parse::<u64>().map_err(io::Error::other)? << 10)
}

/// `start-end permissions offset device inode name`.
fn heading(line: &str) -> Option<Area> {
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    Some(Area {
        addresses: usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?,
        permissions: fields.next()?.to_owned(),
        name: fields.nth(3).unwrap_or_default().trim().to_owned(),
        ..Area::default()
    })
}

/// An area that is cut keeps the share of its resident bytes that it keeps of its length.
fn forget_from(areas: &mut Vec<Area>, address: usize) {
    while areas.pop_if(|area| area.addresses.start >= address).is_some() {}
    if let Some(area) = areas.last_mut().filter(|area| area.addresses.end > address) {
        let kept = (address - area.addresses.start) as f64 / area.addresses.len() as f64;
        area.addresses.end = address;
        for bytes in [&mut area.resident, &mut area.proportional] {
            *bytes = (*bytes as f64 * kept) as u64;
        }
    }
}
