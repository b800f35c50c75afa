//! Reads a large file's declarations through a small window, and leaves its code where it is.

use std::fs::File;
use std::io::Read as _;
use std::mem::take;
use std::sync::Mutex;

use nmt::Tag;

use super::packed::{PackedCode, Source};
use super::read::{Piece, Read, Reader};
use super::{FORMAT_VERSION, HEADER_SIZE, Header};
use crate::{Module, Name, Survey};

const WINDOW_SIZE: usize = 128 << 10;

struct Window {
    file: File,
    bytes: Vec<u8>,
    /// How many of those have been read.
    used: usize,
    /// The position in the file at which they end.
    end: usize,
    checksum: crc32fast::Hasher,
    names: Vec<Name>,
    pieces: Vec<Piece>,
}

impl Module {
    /// As [`Module::decode_declarations`]. `None` for a file without a survey, and for one that is not sound:
    /// reading that whole will say why.
    pub fn stream_declarations(mut file: File) -> Option<(Module, PackedCode, Survey)> {
        let mut header = [0; HEADER_SIZE];
        file.read_exact(&mut header).ok()?;
        let header = Header::parse(&header).ok().filter(|header| header.version == FORMAT_VERSION)?;
        let mut window = Window {
            file,
            bytes: Vec::new(),
            used: 0,
            end: HEADER_SIZE,
            checksum: crc32fast::Hasher::new(),
            names: Vec::new(),
            pieces: Vec::new(),
        };
        let builtins = window.next(|reader| reader.list(Reader::builtin))?;
        let classes = window.list(|window| {
            let mut class = window.next(|reader| reader.class_without_methods())?;
            class.methods = window.list(|window| window.next(|reader| reader.method()))?;
            Some(class)
        })?;
        let (entry, survey) = window.next(|reader| Ok((reader.method_id()?, reader.survey()?)))?;
        let is_at_end = window.used == window.bytes.len() && window.slide().is_none();
        let is_sound =
            is_at_end && window.end == header.file_size && window.checksum.finalize() == header.checksum;
        let pieces = Tag::CODE.scope(|| window.pieces.to_vec());
        let packed = PackedCode { source: Source::File(window.file, Mutex::default()), pieces, builtins };
        is_sound.then_some((Module { classes, entry }, packed, survey))
    }
}

impl Window {
    fn list<T>(&mut self, mut read: impl FnMut(&mut Window) -> Option<T>) -> Option<Vec<T>> {
        let count: usize = self.next(|reader| reader.number())?;
        let mut items = Vec::with_capacity(count.min(usize::from(u16::MAX)));
        for _ in 0..count {
            items.push(read(self)?);
        }
        Some(items)
    }

    /// An item that the window cuts off is read again once more has come in.
    fn next<T>(&mut self, read: impl Fn(&mut Reader) -> Read<T>) -> Option<T> {
        loop {
            let name_count = self.names.len();
            let mut reader = Reader::skipping(self.end);
            (reader.rest, reader.names) = (&self.bytes[self.used..], take(&mut self.names));
            reader.skipped = Some(take(&mut self.pieces));
            let item = read(&mut reader);
            (self.names, self.pieces) = (reader.names, reader.skipped.unwrap_or_default());
            if let Ok(item) = item {
                self.used = self.bytes.len() - reader.rest.len();
                return Some(item);
            }
            self.names.truncate(name_count);
            self.slide()?;
        }
    }

    /// `None` at the end of the file. What is unread at least doubles, so retries take linear time in all.
    fn slide(&mut self) -> Option<()> {
        self.bytes.drain(..take(&mut self.used));
        let kept = self.bytes.len();
        let wanted = kept.max(WINDOW_SIZE);
        self.bytes.reserve_exact(wanted);
        self.end +=
            (&self.file).take(wanted as u64).read_to_end(&mut self.bytes).ok().filter(|&it| it > 0)?;
        self.checksum.update(&self.bytes[kept..]);
        Some(())
    }
}
