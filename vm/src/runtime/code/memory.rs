//! The reservation that holds cells and dispatch tables. Nothing in it moves or is freed.

use std::io;
use std::ptr::NonNull;

use gc::Bytes;
use nmt::{Mapping, Tag};

use crate::runtime::throw::Throw;

const COMMIT_STEP: usize = 64 << 10;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("no room for the code of another method")]
pub(crate) struct CodeError;

pub(super) struct CodeMemory {
    mapping: Mapping,
    used: usize,
    committed: usize,
}

impl CodeMemory {
    /// Dispatch tables hold 32-bit distances, so the reservation stays below 2 GiB.
    pub(super) fn reserve(size: Bytes) -> io::Result<CodeMemory> {
        Ok(CodeMemory { mapping: Mapping::reserve(size.0.min(1 << 30), Tag::CODE)?, used: 0, committed: 0 })
    }

    pub(super) fn usage(&self) -> (Bytes, Bytes) {
        (Bytes(self.used), Bytes(self.committed))
    }

    pub(super) fn is_mostly_free(&self) -> bool {
        self.used < self.mapping.len() / 4
    }

    /// Zeroed, and aligned to 8 bytes.
    pub(super) fn allocate(&mut self, size: Bytes) -> Result<NonNull<u8>, CodeError> {
        let end = self.used + size.0.next_multiple_of(8);
        if end > self.mapping.len() {
            return Err(CodeError);
        }
        if end > self.committed {
            let committed = end.next_multiple_of(COMMIT_STEP.max(nmt::page_size())).min(self.mapping.len());
            self.mapping.commit(self.committed..committed).map_err(|_| CodeError)?;
            self.committed = committed;
        }
        let start = std::mem::replace(&mut self.used, end);
        NonNull::new(self.mapping.as_ptr().wrapping_add(start)).ok_or(CodeError)
    }
}

impl From<CodeError> for Throw {
    fn from(error: CodeError) -> Throw {
        Throw::out_of_memory(error.to_string())
    }
}
