//! Buffered input that knows its offset, for error messages.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use anyhow::{Result, ensure};

const MAX_LINE_BYTES: u64 = 1 << 20;

pub struct Source<R> {
    input: R,
    offset: u64,
}

impl<R: BufRead> Source<R> {
    pub fn new(input: R) -> Self {
        Self { input, offset: 0 }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The bytes already buffered: empty only at the end of the input.
    #[inline]
    pub fn buffered(&mut self) -> io::Result<&[u8]> {
        self.input.fill_buf()
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.input.consume(count);
        self.offset += count as u64;
    }

    /// The next `count` bytes, or an `UnexpectedEof` error. Allocates only for bytes that are there.
    pub fn bytes(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.offset += self.input.by_ref().take(count as u64).read_to_end(&mut bytes)? as u64;
        if bytes.len() < count { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(bytes) }
    }

    pub fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        Ok(self.bytes(N)?.try_into().expect("`bytes` returns as many as asked for"))
    }

    pub fn u16(&mut self) -> io::Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    /// The next line without its ending, or `None` if the input ends first.
    pub fn line(&mut self) -> Result<Option<String>> {
        let mut line = Vec::new();
        let length = self.input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64;
        let complete = line.pop_if(|last| *last == b'\n').is_some();
        ensure!(complete || length < MAX_LINE_BYTES, "offset {}: a line is longer than 1 MiB", self.offset);
        self.offset += length;
        Ok(complete.then(|| String::from_utf8_lossy(&line).into_owned()))
    }

    /// A source over bytes just read from this one, which reports offsets in the whole input.
    pub fn within<'a>(&self, bytes: &'a [u8]) -> Source<&'a [u8]> {
        Source { input: bytes, offset: self.offset - bytes.len() as u64 }
    }
}

impl<R: Seek> Source<R> {
    pub fn rewind_to(&mut self, offset: u64) -> io::Result<()> {
        self.offset = self.input.seek(SeekFrom::Start(offset))?;
        Ok(())
    }
}
