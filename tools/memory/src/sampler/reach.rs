//! How much of a JVM's heap is reachable, estimated from outside and without a collection.
//!
//! Until a collector has run, garbage and a leak fill the heap alike, and no figure of the JVM's tells
//! them apart. So this marks conservatively: any word in a root or in a marked object that leads to the
//! header of an object marks it. The JVM runs on meanwhile, which makes the result an estimate.

use std::ops::Range;

use nmt::resident::{Memory, Runs};
use rustc_hash::FxHashMap;

use super::runtime::{Compression, VmInfo};

const PAGE: usize = 4096;
const CACHED_PAGES: usize = 2048;
/// With more pages to read than this, about a second's work, the estimate is given up.
const MAX_READS: u32 = 300_000;
/// Any JVM has more objects. To find fewer is to have misread their layout.
const MIN_OBJECTS: u64 = 2000;
/// The largest instance whose class does not give its size: a class's mirror with its static fields.
const MAX_MIRROR: usize = 4096;
/// In the field that follows the layout helper.
const REFERENCE_KIND: u16 = 1;
const COMPACT_CLASS_SHIFT: u32 = 42;

/// What a class says about its objects, in the word that HotSpot calls its layout helper.
#[derive(Clone, Copy)]
enum Layout {
    Instance { size: usize, may_be_larger: bool, is_reference: bool },
    Array { header: usize, element_shift: u32, has_references: bool },
}

pub struct Jvm<'a> {
    pub memory: &'a dyn Memory,
    pub info: &'a VmInfo,
    /// The resident pages of the heap.
    pub heap: &'a Runs,
    /// Where libjvm.so is mapped. A class is a C++ object whose virtual methods lie there.
    pub library: Range<usize>,
}

pub fn reachable_bytes(jvm: &Jvm, roots: impl Iterator<Item = Range<usize>>) -> Option<u64> {
    let span = jvm.heap.0.first()?.start..jvm.heap.0.last()?.end;
    let mut marker = Marker {
        jvm,
        classes: jvm.info.classes?,
        marks: vec![0; span.len().div_ceil(8 * 64)],
        span,
        layouts: FxHashMap::default(),
        pages: vec![(0, [0; PAGE]); CACHED_PAGES],
        reads: 0,
        pending: Vec::new(),
        objects: 0,
    };
    let mut buffer = Vec::new();
    for root in roots {
        buffer.resize(root.len(), 0);
        marker.reads += root.len().div_ceil(4 * PAGE) as u32;
        if marker.reads < MAX_READS && jvm.memory.read(root.start, &mut buffer).is_some() {
            buffer.as_chunks().0.iter().for_each(|&word| marker.reach(u64::from_ne_bytes(word) as usize));
        }
    }
    let mut bytes = 0;
    while let Some(object) = marker.pending.pop().filter(|_| marker.reads < MAX_READS) {
        bytes += marker.scan(object).unwrap_or(0) as u64;
    }
    (marker.reads < MAX_READS && marker.objects >= MIN_OBJECTS).then_some(bytes)
}

struct Marker<'a> {
    jvm: &'a Jvm<'a>,
    classes: Compression,
    span: Range<usize>,
    /// A bit for each eight bytes of `span`.
    marks: Vec<u64>,
    layouts: FxHashMap<u32, Option<Layout>>,
    /// Each with its address. A copy of the whole heap could push the JVM's cgroup over its limit.
    pages: Vec<(usize, [u8; PAGE])>,
    reads: u32,
    pending: Vec<usize>,
    objects: u64,
}

impl Marker<'_> {
    fn reach(&mut self, address: usize) {
        if self.span.contains(&address) && address.is_multiple_of(8) {
            let place = (address - self.span.start) / 8;
            let (word, bit) = (&mut self.marks[place / 64], 1 << (place % 64));
            if *word & bit == 0 {
                *word |= bit;
                self.pending.push(address);
            }
        }
    }

    /// Follows the references of the object, if it is one, and returns its size.
    fn scan(&mut self, object: usize) -> Option<usize> {
        let width = if self.jvm.info.references.is_some() { 4 } else { 8 };
        let fields = object + if self.jvm.info.has_compact_headers { 8 } else { 12 };
        let (size, references) = match self.layout_at(object)? {
            // The first field of a `java.lang.ref.Reference` is its referent, which it does not keep alive.
            Layout::Instance { size, is_reference: true, .. } => {
                (size, fields.next_multiple_of(width) + width..object + size)
            }
            Layout::Instance { size, may_be_larger: false, .. } => (size, fields..object + size),
            Layout::Instance { size, .. } => {
                let mut ends = (object + size..object + size + MAX_MIRROR).step_by(8);
                let end =
                    ends.find(|&end| self.is_unlocked_object(end)).unwrap_or(object + size + MAX_MIRROR);
                (size, fields..end)
            }
            Layout::Array { header, element_shift, has_references } => {
                let length = u32::from_ne_bytes(self.bytes(fields)?) as usize;
                let size = (header + (length << element_shift)).next_multiple_of(8);
                (size, object + header..object + if has_references { size } else { 0 })
            }
        };
        if object + size > self.span.end {
            return None;
        }
        self.objects += 1;
        for field in (references.start.next_multiple_of(width)..references.end).step_by(width) {
            let target = match self.jvm.info.references {
                Some(references) => self.bytes(field).map(|it| references.address(u32::from_ne_bytes(it))),
                None => self.bytes(field).map(|it| u64::from_ne_bytes(it) as usize),
            };
            let Some(target) = target else { break };
            self.reach(target);
        }
        Some(size)
    }

    fn is_unlocked_object(&mut self, address: usize) -> bool {
        self.bytes(address).is_some_and(|mark| u64::from_ne_bytes(mark) & 3 == 1)
            && self.layout_at(address).is_some()
    }

    fn layout_at(&mut self, object: usize) -> Option<Layout> {
        let class = match self.jvm.info.has_compact_headers {
            true => (u64::from_ne_bytes(self.bytes(object)?) >> COMPACT_CLASS_SHIFT) as u32,
            false => u32::from_ne_bytes(self.bytes(object + 8)?),
        };
        *self.layouts.entry(class).or_insert_with(|| {
            self.reads += 1;
            read_layout(self.jvm, self.classes.address(class))
        })
    }

    /// `address` is a multiple of `N`. Only resident pages are read: reading others would map them.
    fn bytes<const N: usize>(&mut self, address: usize) -> Option<[u8; N]> {
        let start = address / PAGE * PAGE;
        let (cached, page) = &mut self.pages[address / PAGE % CACHED_PAGES];
        if *cached != start {
            self.jvm.heap.within(start..start + PAGE).next()?;
            (*cached, self.reads) = (0, self.reads + 1);
            self.jvm.memory.read(start, page)?;
            *cached = start;
        }
        page[address - start..].first_chunk().copied()
    }
}

fn read_layout(jvm: &Jvm, class: usize) -> Option<Layout> {
    let words = |address: usize| {
        (address.is_multiple_of(8) && address < 1 << 56).then_some(())?;
        jvm.memory.resident(address..address + 16).0.first()?;
        jvm.memory.words::<2>(address)
    };
    let [methods, helper] = words(class)?;
    // A class from the shared archive has its table of virtual methods there too.
    if !jvm.library.contains(&methods) && !jvm.library.contains(&words(methods)?[0]) {
        return None;
    }
    match (helper as u32).to_be_bytes() {
        [kind @ (0x80 | 0xc0), header, _, element_shift @ 0..=3] => Some(Layout::Array {
            header: header.into(),
            element_shift: element_shift.into(),
            has_references: kind == 0x80,
        }),
        [0, ..] if helper as u32 >= 8 => Some(Layout::Instance {
            size: helper as u32 as usize & !7,
            may_be_larger: helper & 1 == 1,
            is_reference: (helper >> 32) as u16 == REFERENCE_KIND,
        }),
        _ => None,
    }
}
