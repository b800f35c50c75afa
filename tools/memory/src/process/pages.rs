//! Another process's pages, through `/proc`. Reading them neither stops nor changes it.

use std::fs::File;
use std::io::{self, BufReader};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use nmt::resident::{Area, Memory, Runs, read_areas};

use crate::os::Pid;

const ENTRY_BYTES: usize = 8;
const ENTRIES_AT_A_TIME: usize = 16 << 10;
const PRESENT: u64 = 1 << 63;

pub struct Pages {
    pid: Pid,
    pagemap: File,
    /// This takes the right to trace the process, which many systems give to root alone.
    contents: Option<File>,
}

impl Pages {
    pub fn open(pid: Pid) -> io::Result<Self> {
        Ok(Self {
            pid,
            pagemap: File::open(pid.path("pagemap"))?,
            contents: File::open(pid.path("mem")).ok(),
        })
    }

    pub fn is_readable(&self) -> bool {
        self.contents.is_some()
    }

    pub fn areas(&self) -> io::Result<Vec<Area>> {
        read_areas(BufReader::with_capacity(64 << 10, File::open(self.pid.path("smaps"))?))
    }
}

impl Memory for Pages {
    fn page_size(&self) -> usize {
        nmt::page_size()
    }

    fn resident(&self, addresses: Range<usize>) -> Runs {
        let size = self.page_size();
        let pages = addresses.start / size..addresses.end.div_ceil(size);
        let (mut runs, mut buffer) =
            (Runs::default(), vec![0; pages.len().min(ENTRIES_AT_A_TIME) * ENTRY_BYTES]);
        for first in pages.clone().step_by(ENTRIES_AT_A_TIME) {
            let entries = &mut buffer[..(pages.end - first).min(ENTRIES_AT_A_TIME) * ENTRY_BYTES];
            if self.pagemap.read_exact_at(entries, (first * ENTRY_BYTES) as u64).is_err() {
                break;
            }
            for (page, &entry) in (first..).zip(entries.as_chunks().0) {
                if u64::from_ne_bytes(entry) & PRESENT != 0 {
                    runs.push((page * size).max(addresses.start)..((page + 1) * size).min(addresses.end));
                }
            }
        }
        runs
    }

    fn read(&self, address: usize, buffer: &mut [u8]) -> Option<()> {
        self.contents.as_ref()?.read_exact_at(buffer, address as u64).ok()
    }
}
