//! Keeps threads from using up the mappings that Linux allows a process.
//!
//! A thread maps its signal stack once it runs, and aborts the process if it cannot. So would the next large
//! `malloc`. A start has to be refused before it comes to that.

use std::io::{self, BufRead, BufReader};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// What is left to the rest of the process.
const RESERVE: usize = 1024;

/// How many can be claimed before they are counted again, which takes milliseconds.
static UNCOUNTED: AtomicUsize = AtomicUsize::new(4096);

pub(super) fn claim(mappings: usize) -> io::Result<()> {
    if UNCOUNTED.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(mappings)).is_ok() {
        return Ok(());
    }
    let Some((used, limit)) = count() else { return Ok(()) };
    let spare = limit.checked_sub(used + RESERVE + mappings).ok_or_else(|| {
        io::Error::other(format!("the process has {used} mappings, and vm.max_map_count allows {limit}"))
    })?;
    UNCOUNTED.store(spare, Relaxed);
    Ok(())
}

/// `None` where there is no such limit, or no descriptor to read it with.
fn count() -> Option<(usize, usize)> {
    let limit = std::fs::read_to_string("/proc/sys/vm/max_map_count").ok()?.trim().parse().ok()?;
    let maps = BufReader::new(std::fs::File::open("/proc/self/maps").ok()?);
    Some((maps.split(b'\n').map_while(Result::ok).count(), limit))
}
