//! Lays cells out one after another, fusing neighbours, and copies them to the code cache.

use std::mem::MaybeUninit;

use gc::Bytes;

use crate::interpreter::cell::{Cell, Routine, Step, Target};
use crate::interpreter::fusion::{Fusable, fuse};
use crate::runtime::Ip;
use crate::runtime::code::{CodeCache, CodeError};

/// Somewhere that cells jump to: a block, or the moves of an edge.
#[derive(Clone, Copy)]
pub(super) struct Label(pub usize);

const WORD: usize = 8;

#[derive(Default)]
pub(super) struct CellWriter {
    /// Uninitialised where a step has padding.
    words: Vec<MaybeUninit<u64>>,
    /// The word at which the last cell starts, and its step if that can be fused.
    last: Option<(usize, Fusable)>,
    /// The words at which jumping cells start, and where they go.
    jumps: Vec<(usize, Label)>,
}

impl CellWriter {
    /// Bytes so far.
    pub(super) fn offset(&self) -> u32 {
        (self.words.len() * WORD) as u32
    }

    fn write<T>(&mut self, word: usize, value: T) {
        const { assert!(align_of::<T>() <= WORD) };
        let place = &mut self.words[word..word + size_of::<T>().div_ceil(WORD)];
        // SAFETY: the place is large enough and aligned.
        unsafe { place.as_mut_ptr().cast::<T>().write(value) };
    }

    pub(super) fn push<S: Step>(&mut self, step: S) {
        let start = self.begin_cell(size_of::<Cell<S>>(), Fusable::of::<S>());
        self.write(start, Cell::new(step));
    }

    fn begin_cell(&mut self, size: usize, fusable: Option<Fusable>) -> usize {
        let start = self.words.len();
        self.words.resize(start + size / WORD, MaybeUninit::uninit());
        let previous = std::mem::replace(&mut self.last, fusable.map(|fusable| (start, fusable)));
        if let (Some((previous, first)), Some(second)) = (previous, fusable)
            && let Some(routine) = fuse(first, second)
        {
            self.write::<Routine>(previous, routine);
        }
        start
    }

    /// For a `repr(C)` step whose first field is its [`Target`].
    pub(super) fn push_jumping<S: Step>(&mut self, step: S, target: Label) {
        self.jumps.push((self.words.len(), target));
        self.push(step);
    }

    /// `offsets` gives each label's place in the code.
    pub(super) fn install(mut self, cache: &CodeCache, offsets: &[u32]) -> Result<Ip, CodeError> {
        for (start, label) in std::mem::take(&mut self.jumps) {
            self.write(start + 1, Target(offsets[label.0] as i32 - (start * WORD) as i32));
        }
        let code = cache.allocate(Bytes(self.words.len() * WORD))?;
        // SAFETY: the cache has just set this much aside, and nobody else knows of it yet.
        unsafe {
            code.as_ptr()
                .cast::<MaybeUninit<u64>>()
                .copy_from_nonoverlapping(self.words.as_ptr(), self.words.len())
        };
        Ok(Ip::new(code))
    }
}
