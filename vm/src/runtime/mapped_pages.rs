//! Asking the system about some pages of a mapped file.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use nmt::page_size;
use rustix::mm::{self, Advice, MsyncFlags};

use super::faults::guarded;
use super::os::Result;
use super::tables::file_mapping::FileMapping;
use super::throw::Throw;

/// The whole pages that some bytes of a mapping lie in. They stay while a thread blocks, even if it is freed.
pub(crate) struct Pages {
    start: *mut u8,
    size: usize,
    _mapping: Arc<FileMapping>,
}

impl Pages {
    /// `None` if the mapping is shorter.
    pub(super) fn around(mapping: Arc<FileMapping>, bytes: Range<usize>) -> Option<Pages> {
        let first = bytes.start - bytes.start % page_size();
        let start = mapping.bytes().as_ptr().cast::<u8>().wrapping_add(first);
        (bytes.end <= mapping.bytes().len()).then(|| Pages {
            start,
            size: bytes.end - first,
            _mapping: mapping,
        })
    }

    /// Waits until what was written is on the file's device.
    pub(crate) fn force(&self) -> Result<()> {
        // SAFETY: it changes no memory.
        unsafe { mm::msync(self.start.cast(), self.size, MsyncFlags::SYNC) }
    }

    pub(crate) fn read_in(&self) -> std::result::Result<(), Throw> {
        // SAFETY: the advice changes no memory. The pages are kept mapped, and reading them owns nothing.
        unsafe {
            _ = mm::madvise(self.start.cast(), self.size, Advice::WillNeed);
            let firsts = (0..self.size).step_by(page_size()).map(|at| AtomicU8::from_ptr(self.start.add(at)));
            guarded(|| firsts.for_each(|byte| _ = std::hint::black_box(byte.load(Relaxed))))
        }
    }

    pub(crate) fn are_resident(&self) -> bool {
        let mut flags = [0u8; 1024];
        let step = flags.len() * page_size();
        (0..self.size).step_by(step).all(|offset| {
            let (start, size) = (self.start.wrapping_add(offset), step.min(self.size - offset));
            // SAFETY: it writes one byte for each page, and the step leaves room for them.
            let is_answered = unsafe { libc::mincore(start.cast(), size, flags.as_mut_ptr().cast()) } == 0;
            is_answered && flags[..size.div_ceil(page_size())].iter().all(|flag| flag & 1 == 1)
        })
    }
}
