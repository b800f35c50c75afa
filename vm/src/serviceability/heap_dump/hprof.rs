//! HPROF's framing: big-endian records, and segments of heap items.
//!
//! Ids are 4 bytes wide. Readers then assume an 8-byte header and 4-byte references, which is how
//! objects really are here, so the sizes that they work out are right.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::SystemTime;

use bytecode::{Base, Type};

/// A segment ends at the first item that finds it this long.
const SEGMENT_SIZE: usize = 256 << 10;
/// The serial of a stack trace without frames, for whatever must name one.
pub(super) const NO_TRACE: u32 = 1;

/// Names an object or a class. Strings and frames have ids of their own.
#[derive(Clone, Copy, Default)]
pub(super) struct Id(pub u32);

#[derive(Clone, Copy)]
pub(super) enum Record {
    String = 0x01,
    LoadClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1c,
    End = 0x2c,
}

#[derive(Clone, Copy)]
pub(super) enum Item {
    FrameRoot = 0x03,
    ClassRoot = 0x05,
    MonitorRoot = 0x07,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ObjectArray = 0x22,
    PrimitiveArray = 0x23,
    OtherRoot = 0xff,
}

pub(super) fn type_code(ty: Type) -> u8 {
    match ty.base {
        _ if ty.dimensions != 0 => 2,
        Base::Class(_) => 2,
        Base::Boolean => 4,
        Base::Char => 5,
        Base::Float => 6,
        Base::Double => 7,
        Base::Byte => 8,
        Base::Short => 9,
        Base::Int => 10,
        Base::Long => 11,
    }
}

/// The body of an item.
#[derive(Default)]
pub(super) struct Body(pub Vec<u8>);

impl Body {
    #[inline]
    pub(super) fn words(&mut self, words: &[u32]) -> &mut Body {
        words.iter().for_each(|word| self.0.extend_from_slice(&word.to_be_bytes()));
        self
    }

    /// The low `size` bytes.
    #[inline]
    pub(super) fn value(&mut self, bits: u64, size: usize) -> &mut Body {
        self.0.extend_from_slice(&bits.to_be_bytes()[8 - size..]);
        self
    }
}

/// All strings and other records must come before the first item.
pub(super) struct Writer<'w> {
    file: &'w mut dyn Write,
    strings: HashMap<String, u32>,
    segment: Body,
}

impl<'w> Writer<'w> {
    pub(super) fn new(file: &'w mut dyn Write) -> io::Result<Writer<'w>> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        file.write_all(
            &Body(b"JAVA PROFILE 1.0.2\0".into()).words(&[size_of::<Id>() as u32]).value(now, 8).0,
        )?;
        Ok(Writer { file, strings: HashMap::new(), segment: Body::default() })
    }

    /// The id of `text`, which is written the first time.
    pub(super) fn string(&mut self, text: &str) -> io::Result<u32> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        let id = self.strings.len() as u32 + 1;
        self.strings.insert(text.into(), id);
        self.begin(Record::String, size_of::<Id>() + text.len())?;
        self.file.write_all(&[&id.to_be_bytes(), text.as_bytes()].concat()).map(|()| id)
    }

    pub(super) fn record(&mut self, record: Record, words: &[u32]) -> io::Result<()> {
        self.begin(record, size_of_val(words))?;
        self.file.write_all(&Body::default().words(words).0)
    }

    /// Starts an item, whose body the caller appends.
    #[inline]
    pub(super) fn item(&mut self, item: Item) -> io::Result<&mut Body> {
        if self.segment.0.len() >= SEGMENT_SIZE {
            self.end_segment(0)?;
        }
        Ok(self.segment.value(item as u64, 1))
    }

    /// Ends the current item with `count` elements of `size` bytes, which `append` adds a range at a time.
    /// However many they are, only a segment's worth is in memory.
    pub(super) fn elements(
        &mut self,
        count: usize,
        size: usize,
        mut append: impl FnMut(&mut Body, std::ops::Range<usize>),
    ) -> io::Result<()> {
        let batch = SEGMENT_SIZE / size;
        if count <= batch {
            append(&mut self.segment, 0..count);
            return Ok(());
        }
        self.end_segment(count * size)?;
        for first in (0..count).step_by(batch) {
            append(&mut self.segment, first..count.min(first + batch));
            self.drain()?;
        }
        Ok(())
    }

    /// The most elements that fit in a record, whose length has 32 bits.
    pub(super) fn most_elements(size: usize) -> usize {
        (u32::MAX as usize - 2 * SEGMENT_SIZE) / size
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        if !self.segment.0.is_empty() {
            self.end_segment(0)?;
        }
        self.begin(Record::End, 0)
    }

    fn end_segment(&mut self, bytes_to_follow: usize) -> io::Result<()> {
        self.begin(Record::Segment, self.segment.0.len() + bytes_to_follow)?;
        self.drain()
    }

    fn drain(&mut self) -> io::Result<()> {
        self.file.write_all(self.segment.0.drain(..).as_slice())
    }

    fn begin(&mut self, record: Record, length: usize) -> io::Result<()> {
        self.file.write_all(&Body(vec![record as u8]).words(&[0, length as u32]).0)
    }
}
