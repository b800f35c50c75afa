//! Noticing large objects that die young.
//!
//! An object too large for eden is born in the old space. That suits one that lives long, since it is never
//! copied, but only a full collection can free it. When full collections are spent on such objects and find
//! them dead, eden is made large enough for them, for as long as the program goes on making them.

/// Eden keeps room for the largest temporary that has been seen in about this many young collections.
const MEMORY: u32 = 64;

/// What is known about the large objects of a program.
#[derive(Default)]
pub(crate) struct Temporaries {
    /// The largest object that eden should take, or zero.
    size: usize,
    /// The bytes born in the old space since the last full collection, and the largest such object.
    born_old: usize,
    largest_born_old: usize,
    /// The largest allocation that has filled eden in the last `recent_collections`.
    largest_recent: usize,
    recent_collections: u32,
}

impl Temporaries {
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    pub(crate) fn note_born_old(&mut self, size: usize) {
        self.born_old += size;
        self.largest_born_old = self.largest_born_old.max(size);
    }

    /// Learns from a young collection that an allocation of `size` bytes brought. An object is the one that
    /// fills eden with a chance in proportion to its size, so large ones that matter show up here.
    pub(crate) fn after_young(&mut self, size: usize) {
        self.largest_recent = self.largest_recent.max(size);
        self.recent_collections += 1;
        if self.recent_collections == MEMORY {
            self.size = self.size.min(self.largest_recent);
            (self.largest_recent, self.recent_collections) = (0, 0);
        }
    }

    /// Learns from a full collection. Since the last one, the old space has grown by `old_growth` and the
    /// live data by `live_growth`. Eden cannot be given room for an object above `size_limit`.
    pub(crate) fn after_full(&mut self, old_growth: usize, live_growth: usize, size_limit: usize) {
        let (born_old, largest) = (self.born_old, self.largest_born_old);
        (self.born_old, self.largest_born_old) = (0, 0);
        // An array that grows by half each time keeps a third of its bytes, and is no temporary.
        let mostly_died = live_growth < born_old / 4;
        if mostly_died && born_old > old_growth / 2 && largest <= size_limit {
            self.size = self.size.max(largest);
            (self.largest_recent, self.recent_collections) = (self.size, 0);
        }
    }
}
