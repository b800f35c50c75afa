//! Copying references.

use super::opaque::copy_block;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Copies references as if through a buffer, so the two may overlap. The write barrier must follow.
///
/// `memmove` would not do: it may move single bytes, and a racing thread could read half a reference.
///
/// # Panics
/// If the lengths differ.
#[inline]
pub fn copy_references(from: &[AtomicU32], to: &[AtomicU32]) {
    assert_eq!(from.len(), to.len());
    let copy_one = |(from, to): (&AtomicU32, &AtomicU32)| to.store(from.load(Relaxed), Relaxed);
    let ((from_blocks, from_rest), (to_blocks, to_rest)) = (from.as_chunks(), to.as_chunks());
    let (blocks, rest) = (from_blocks.iter().zip(to_blocks), from_rest.iter().zip(to_rest));
    if to.as_ptr() < from.as_ptr() {
        blocks.for_each(|(from, to)| copy_block(from, to));
        rest.for_each(copy_one);
    } else {
        rest.rev().for_each(copy_one);
        blocks.rev().for_each(|(from, to)| copy_block(from, to));
    }
}
