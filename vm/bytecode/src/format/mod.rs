//! The `.bc` file format, described in docs/bytecode.md.
//!
//! A module has exactly one encoding, which is why disassembling and assembling gives the same bytes.

mod packed;
mod read;
mod stream;
mod write;

pub use packed::{PackedCode, UnpackError};

use super::{ClassKind, MethodKind, Strength};

const MAGIC: [u8; 4] = *b"\x89VBC";

/// The newest version that this build reads. It is the first with a [`Survey`](crate::Survey) after the module.
pub const FORMAT_VERSION: u16 = 2;
const PLAIN_VERSION: u16 = 1;
/// From this many bytes up, a module is written with its survey, so that a loader need not read all its code.
const SURVEYED_SIZE: usize = 256 << 10;

/// Magic, version (u16), body length (u32) and the body's CRC-32, little-endian.
const HEADER_SIZE: usize = 14;

struct Header {
    version: u16,
    file_size: usize,
    checksum: u32,
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Header, FormatError> {
        if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(FormatError::NotBytecode);
        }
        let Some(header) = bytes.first_chunk::<HEADER_SIZE>() else {
            return Err(FormatError::Truncated { actual: bytes.len(), expected: HEADER_SIZE, place: None });
        };
        let word =
            |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);
        let version = u16::from_le_bytes([header[4], header[5]]);
        if !(PLAIN_VERSION..=FORMAT_VERSION).contains(&version) {
            return Err(FormatError::Version(version));
        }
        Ok(Header { version, file_size: HEADER_SIZE + word(6) as usize, checksum: word(10) })
    }
}

// A position in one of these lists is the value's number in a file.
const CLASS_KINDS: [ClassKind; 3] = [ClassKind::Concrete, ClassKind::Abstract, ClassKind::Interface];
const METHOD_KINDS: [MethodKind; 3] = [MethodKind::Static, MethodKind::Virtual, MethodKind::Direct];
const STRENGTHS: [Strength; 3] = [Strength::Strong, Strength::Soft, Strength::Weak];

/// Why bytes are not a module.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    #[error("not a .bc file: it does not start with the bytes 89 56 42 43")]
    NotBytecode,
    #[error(
        "the file has format version {0}, and this VM reads up to version {FORMAT_VERSION}: use a newer VM"
    )]
    Version(u16),
    #[error("the file is truncated: it has {actual} of {expected} bytes{}", .place.as_ref().map_or(String::new(), |place| format!(" and ends in {place}")))]
    Truncated { actual: usize, expected: usize, place: Option<String> },
    #[error("the file is damaged: its checksum does not match its contents")]
    Checksum,
    #[error("the file is damaged at byte {offset}, in {place}: {problem}")]
    Damaged { offset: usize, place: String, problem: String },
}
