//! Finished chunks, kept in nameless temporary files so that even a killed VM leaves nothing behind.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::Instant;

/// A file's space is given back when the last chunk in it is dropped.
const FILE_BYTES: u64 = 32 << 20;

#[derive(Clone)]
struct StoredChunk {
    file: Arc<File>,
    offset: u64,
    length: u64,
    end: Instant,
}

/// A clone keeps the chunks that it has, whatever becomes of the original.
#[derive(Clone, Default)]
pub(crate) struct Spool {
    chunks: VecDeque<StoredChunk>,
    bytes: u64,
}

impl Spool {
    pub(super) fn append(&mut self, parts: &[&[u8]], end: Instant) -> io::Result<()> {
        let (file, offset) = match self.chunks.back() {
            None => (Arc::new(tempfile::tempfile()?), 0),
            // A file that grows past its size is better than a lost recording.
            Some(last) => match (last.offset >= FILE_BYTES).then(tempfile::tempfile) {
                Some(Ok(next)) => (Arc::new(next), 0),
                _ => (last.file.clone(), last.offset + last.length),
            },
        };
        let mut length = 0;
        for part in parts {
            file.write_all_at(part, offset + length)?;
            length += part.len() as u64;
        }
        self.chunks.push_back(StoredChunk { file, offset, length, end });
        self.bytes += length;
        Ok(())
    }

    /// Drops the oldest chunks that are over the size or ended before `since`, but never the newest.
    pub(crate) fn trim(&mut self, max_bytes: Option<u64>, since: Option<Instant>) {
        while self.chunks.len() > 1
            && let Some(oldest) = self.chunks.pop_front_if(|oldest| {
                max_bytes.is_some_and(|max| self.bytes > max) || since.is_some_and(|since| oldest.end < since)
            })
        {
            self.bytes -= oldest.length;
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Chunks end to end are a recording.
    pub(crate) fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.chunks.iter().try_for_each(|chunk| {
            crate::serviceability::recording::support::copy_range(
                &chunk.file,
                chunk.offset..chunk.offset + chunk.length,
                out,
            )
        })
    }
}
