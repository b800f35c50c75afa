//! What is known about a process before its resident set is divided.

use std::ops::Range;

/// Everything that [`divide`](super::divide) goes by.
pub struct Evidence<'a, Owner> {
    /// The kernel's map, ascending and without overlaps.
    pub areas: &'a [Area],
    /// What the process says about its address space, ascending.
    pub claims: &'a [Claim<Owner>],
    /// Its pages.
    pub memory: &'a dyn Memory,
}

/// One entry of the kernel's map. Neighbouring mappings with the same flags share one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Area {
    /// Where it lies.
    pub addresses: Range<usize>,
    /// Such as `rw-p`.
    pub permissions: String,
    /// A path, a name in brackets such as `[heap]`, or nothing.
    pub name: String,
    /// Its part of the RSS.
    pub resident: u64,
    /// The same, with each page divided by the number of times that it is mapped.
    pub proportional: u64,
    /// It was mapped with `MAP_NORESERVE`, as glibc maps the heaps of its arenas.
    pub no_reserve: bool,
    /// It may not have huge pages, which since Linux 6.7 is so for every thread's stack.
    pub no_huge_pages: bool,
    /// It has guard pages inside it, as a thread's stack has since glibc 2.42.
    pub has_guard: bool,
}

/// A range that the process has reserved for some purpose.
#[derive(Clone, Debug)]
pub struct Claim<Owner> {
    /// Where it lies.
    pub addresses: Range<usize>,
    /// Whose it is.
    pub owner: Owner,
}

/// The pages of a process.
pub trait Memory {
    /// The size of a page in bytes.
    fn page_size(&self) -> usize;
    /// The parts of `addresses` that are in memory.
    fn resident(&self, addresses: Range<usize>) -> Runs;
    /// Fills `buffer` from `address`, unless that is unmapped or may not be read.
    fn read(&self, address: usize, buffer: &mut [u8]) -> Option<()>;
}

impl dyn Memory + '_ {
    /// The 64-bit words at `address`.
    pub fn words<const N: usize>(&self, address: usize) -> Option<[usize; N]> {
        let mut words = [[0; 8]; N];
        self.read(address, words.as_flattened_mut())?;
        Some(words.map(|word| u64::from_ne_bytes(word) as usize))
    }
}

/// Ranges of addresses, ascending and apart.
#[derive(Clone, Debug, Default)]
pub struct Runs(pub Vec<Range<usize>>);

impl Runs {
    /// Adds a range that lies above all the others.
    pub fn push(&mut self, addresses: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if last.end == addresses.start => last.end = addresses.end,
            _ => self.0.push(addresses),
        }
    }

    /// The parts that lie in `addresses`.
    pub fn within(&self, addresses: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let Range { start, end } = addresses;
        let later = self.0[self.0.partition_point(|run| run.end <= start)..].iter();
        later.map(move |run| run.start.max(start)..run.end.min(end)).take_while(|part| !part.is_empty())
    }

    /// How many bytes lie in `addresses`.
    pub fn bytes_within(&self, addresses: Range<usize>) -> u64 {
        self.within(addresses).map(|part| part.len() as u64).sum()
    }
}

impl Area {
    /// Whether a file or shared memory is behind it. The kernel's own code counts as a file.
    pub fn is_file(&self) -> bool {
        self.name.starts_with('/') || self.name.starts_with("[v") || self.permissions.ends_with('s')
    }

    /// Whether it is private memory that can be written.
    pub fn is_anonymous_data(&self) -> bool {
        !self.is_file() && self.permissions.starts_with("rw")
    }

    /// Whether it is only reserved, or a guard.
    pub fn is_inaccessible(&self) -> bool {
        !self.is_file() && self.permissions.starts_with("---")
    }
}
