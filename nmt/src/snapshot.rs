//! A snapshot: the tracker's figures at one moment, as plain data in exact bytes.
//!
//! Totals are not stored. They are computed from the rows, so a report always adds up.

use crate::{Level, Tag};

/// Declares a struct of plain data. Later releases may add fields, so one is built from `default()`.
macro_rules! plain_data {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "json", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "json", serde(default))]
        #[non_exhaustive]
        $item
    )*};
}
pub(crate) use plain_data;

plain_data! {
    /// Everything that a summary or detail report shows.
    pub struct Snapshot {
        /// `Detail` if the regions and sites are filled in.
        pub level: Level,
        /// The tags that were ever used, in report order. "Thread Stack" has a row of its own.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Vec::is_empty"))]
        pub tags: Vec<TagUsage>,
        /// Bytes of headers, footers and alignment padding. Text shows them under the tracker's tag.
        pub overhead: u64,
        /// The peak of all malloc'd bytes, without the overhead.
        pub malloc_peak: Peak,
        /// Live threads.
        pub threads: u64,
        /// Loaded instance classes.
        pub instance_classes: u64,
        /// Loaded array classes.
        pub array_classes: u64,
        /// The virtual memory map, highest address first.
        pub regions: Vec<Region>,
        /// Sites with live blocks, largest first.
        pub malloc_sites: Vec<MallocSite>,
        /// Sites with live reservations, largest first.
        pub mapping_sites: Vec<MappingSite>,
        /// The executable and the libraries that the frames lie in.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Vec::is_empty"))]
        pub modules: Vec<Module>,
    }

    /// The code of the executable or of a shared library, with all that it takes to name its addresses later.
    pub struct Module {
        /// The file.
        pub path: String,
        /// The first address of the code.
        pub start: u64,
        /// The address after the last.
        pub end: u64,
        /// Where in the file `start` lies.
        pub file_offset: u64,
        /// The linker's id for this build, in hexadecimal; empty if it has none.
        pub build_id: String,
    }

    /// One tag's three ledgers.
    pub struct TagUsage {
        /// The printed name, such as "Java Heap".
        pub name: String,
        /// Blocks from the allocator.
        pub malloc: Counter,
        /// Arenas; the count is of arenas, not of their chunks.
        pub arena: Counter,
        /// Virtual memory.
        pub mmap: Mapped,
    }

    /// Live bytes and how many things hold them.
    #[derive(Copy)]
    pub struct Counter {
        /// Live bytes.
        pub bytes: u64,
        /// Live blocks or arenas.
        pub count: u64,
        /// The highest that `bytes` has been.
        pub peak: Peak,
    }

    /// A high-water mark.
    #[derive(Copy)]
    pub struct Peak {
        /// The most bytes that were live at once.
        pub bytes: u64,
        /// The count at that moment.
        pub count: u64,
    }

    /// Virtual memory in bytes.
    #[derive(Copy)]
    pub struct Mapped {
        /// Address space.
        pub reserved: u64,
        /// The usable part of it. For a stack, its resident pages.
        pub committed: u64,
        /// The highest that `committed` has been.
        pub peak: u64,
    }

    /// Where memory was asked for.
    pub struct CallStack {
        /// The embedder's frame, such as `Leak.grow(leak.vasm:12)`.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Option::is_none"))]
        pub guest: Option<String>,
        /// The further lines of its label, such as that frame's callers.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Vec::is_empty"))]
        pub guest_context: Vec<String>,
        /// Native frames, innermost first.
        pub frames: Vec<Frame>,
    }

    /// One native frame. Frames that were inlined into one function share an address.
    pub struct Frame {
        /// The return address.
        pub address: u64,
        /// The demangled name.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Option::is_none"))]
        pub function: Option<String>,
        /// How far `address` lies into the machine code's function. Without a `function`, it is the
        /// address as the module's file has it, which is what `addr2line` takes.
        pub offset: u64,
        /// The source file.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Option::is_none"))]
        pub file: Option<String>,
        /// The line in `file`.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Option::is_none"))]
        pub line: Option<u32>,
        /// The shared library, for code outside the executable.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Option::is_none"))]
        pub library: Option<String>,
    }

    /// One reservation of address space.
    pub struct Region {
        /// The first address.
        pub start: u64,
        /// The address after the last.
        pub end: u64,
        /// The tag's printed name.
        pub tag: String,
        /// Where it was reserved.
        pub stack: CallStack,
        /// Its committed ranges, ascending.
        pub committed: Vec<CommittedRange>,
    }

    /// A committed part of a reservation.
    pub struct CommittedRange {
        /// The first address.
        pub start: u64,
        /// The address after the last.
        pub end: u64,
        /// Where it was committed; empty for the resident pages of a stack.
        pub stack: CallStack,
    }

    /// The live blocks that one call stack allocated under one tag.
    pub struct MallocSite {
        /// The tag's printed name.
        pub tag: String,
        /// Where the blocks were allocated.
        pub stack: CallStack,
        /// Their size and number.
        pub malloc: Counter,
    }

    /// The live reservations that one call stack made under one tag.
    pub struct MappingSite {
        /// The tag's printed name.
        pub tag: String,
        /// Where they were reserved.
        pub stack: CallStack,
        /// Reserved bytes.
        pub reserved: u64,
        /// Committed bytes, wherever they were committed from.
        pub committed: u64,
    }

    /// Reserved and committed bytes over malloc, arenas and virtual memory.
    #[derive(Copy)]
    pub struct Footprint {
        /// Reserved bytes.
        pub reserved: u64,
        /// Committed bytes.
        pub committed: u64,
    }
}

/// Adds without overflow, because a snapshot may come from a file.
pub(crate) fn sum(amounts: impl IntoIterator<Item = u64>) -> u64 {
    amounts.into_iter().fold(0, u64::saturating_add)
}

impl Snapshot {
    /// The row with this printed name.
    pub fn tag(&self, name: &str) -> Option<&TagUsage> {
        self.tags.iter().find(|usage| usage.name == name)
    }

    /// The `Total:` line.
    pub fn total(&self) -> Footprint {
        self.total_mmap().plus_malloc(self.total_malloc().bytes)
    }

    /// The `malloc:` line: all blocks, arenas and overhead.
    pub fn total_malloc(&self) -> Counter {
        let rows = self.tags.iter().flat_map(|usage| [usage.malloc.bytes, usage.arena.bytes]);
        Counter {
            bytes: sum(rows.chain([self.overhead])),
            count: sum(self.tags.iter().map(|usage| usage.malloc.count)),
            peak: self.malloc_peak,
        }
    }

    /// The `mmap:` line, which includes stacks.
    pub fn total_mmap(&self) -> Footprint {
        Footprint {
            reserved: sum(self.tags.iter().map(|usage| usage.mmap.reserved)),
            committed: sum(self.tags.iter().map(|usage| usage.mmap.committed)),
        }
    }

    /// What the text report prints in a tag's heading. "Thread" includes "Thread Stack", which is
    /// therefore zero here, and "Native Memory Tracking" includes the overhead.
    pub fn footprint(&self, name: &str) -> Footprint {
        self.heading(name, self.tag(name))
    }

    /// [`Snapshot::footprint`] for a row that the caller has already found.
    pub(crate) fn heading(&self, name: &str, row: Option<&TagUsage>) -> Footprint {
        let own = row.map(TagUsage::footprint).unwrap_or_default();
        if name == Tag::THREAD.name() {
            let stacks = self.tag(Tag::THREAD_STACK.name()).map(TagUsage::footprint).unwrap_or_default();
            Footprint {
                reserved: sum([own.reserved, stacks.reserved]),
                committed: sum([own.committed, stacks.committed]),
            }
        } else if name == Tag::THREAD_STACK.name() {
            Footprint::default()
        } else if name == Tag::NMT.name() {
            own.plus_malloc(self.overhead)
        } else {
            own
        }
    }
}

impl TagUsage {
    pub(crate) fn is_used(&self) -> bool {
        (self.malloc, self.arena, self.mmap) != Default::default()
    }

    /// This row's malloc, arena and virtual memory together.
    pub fn footprint(&self) -> Footprint {
        let mapped = Footprint { reserved: self.mmap.reserved, committed: self.mmap.committed };
        mapped.plus_malloc(sum([self.malloc.bytes, self.arena.bytes]))
    }
}

impl Footprint {
    fn plus_malloc(self, bytes: u64) -> Footprint {
        Footprint { reserved: sum([self.reserved, bytes]), committed: sum([self.committed, bytes]) }
    }
}

impl CallStack {
    /// Whether there is nothing to print.
    pub fn is_empty(&self) -> bool {
        self.guest.is_none() && self.frames.is_empty()
    }
}
