//! Methods' code as a file has it, which is a tenth of its size when decoded.

use std::borrow::Cow;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, PoisonError};

use nmt::Tag;
use rustc_hash::FxHashMap;

use super::read::{Piece, Reader};
use crate::{Builtin, Code, FormatError, Module, Survey};

pub struct PackedCode {
    pub(super) source: Source,
    /// By method, in the module's order.
    pub(super) pieces: Vec<Piece>,
    pub(super) builtins: Vec<Builtin>,
}

pub(super) enum Source {
    Memory(Box<[u8]>),
    /// What has been fetched is kept, so a method's code stays the same whatever happens to the file.
    File(File, Mutex<FxHashMap<usize, Fetched>>),
}

type Fetched = Result<Arc<[u8]>, UnpackError>;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum UnpackError {
    #[error("its code is damaged")]
    Damaged,
    #[error("the program's file has been overwritten, or can no longer be read")]
    Lost,
}

impl Module {
    /// Reads all but the methods' code, for which the module has empty stand-ins. A survey is only the
    /// file's claim.
    pub fn decode_declarations(bytes: &[u8]) -> Result<(Module, PackedCode, Option<Survey>), FormatError> {
        let mut reader = Reader::skipping(bytes.len());
        // Only a full reading can say where the damage is.
        let module =
            Module::read(bytes, &mut reader).map_err(|error| Module::decode(bytes).err().unwrap_or(error))?;
        let pack = || PackedCode {
            source: Source::Memory(bytes.into()),
            pieces: reader.skipped.as_deref().unwrap_or_default().to_vec(),
            builtins: reader.builtins.to_vec(),
        };
        Ok((module, Tag::CODE.scope(pack), reader.survey))
    }
}

impl PackedCode {
    /// In bytes; 0 for an abstract method.
    pub fn size_of(&self, method: usize) -> usize {
        self.pieces[method].size as usize
    }

    /// Of all methods together.
    pub fn size(&self) -> usize {
        self.pieces.iter().map(|piece| piece.size as usize).sum()
    }

    /// How many instructions it claims to have, without unpacking them.
    pub fn length_of(&self, method: usize) -> Option<usize> {
        self.read(method, |reader| reader.list(|it| it.ty().map(drop)).and_then(|_| reader.number()).ok())
            .ok()
    }

    pub fn decode(&self, method: usize) -> Result<Code, UnpackError> {
        self.read(method, |reader| reader.code().ok().filter(|_| reader.rest.is_empty()))
    }

    fn read<T>(&self, method: usize, read: impl FnOnce(&mut Reader) -> Option<T>) -> Result<T, UnpackError> {
        let piece = self.pieces[method];
        let fetched;
        let rest = match &self.source {
            Source::Memory(bytes) => &bytes[piece.start as usize..][..piece.size as usize],
            Source::File(file, known) => {
                let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
                fetched =
                    Tag::CODE.scope(|| known.entry(method).or_insert_with(|| fetch(file, piece)).clone())?;
                &fetched
            }
        };
        let mut reader = Reader::default();
        (reader.rest, reader.builtins) = (rest, Cow::from(&self.builtins));
        read(&mut reader).ok_or(UnpackError::Damaged)
    }
}

fn fetch(file: &File, piece: Piece) -> Fetched {
    let mut bytes = vec![0; piece.size as usize];
    let is_intact =
        file.read_exact_at(&mut bytes, piece.start.into()).is_ok() && Piece::hash(&bytes) == piece.hash;
    is_intact.then(|| bytes.into()).ok_or(UnpackError::Lost)
}
