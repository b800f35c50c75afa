//! Snapshots made up for the tests of `vm nmt`.
#![allow(dead_code)]

use fastrand::Rng;
use nmt::snapshot::{CallStack, CommittedRange, Counter, Frame, MallocSite, MappingSite, Region, TagUsage};
use nmt::{Level, Snapshot};

pub const KB: u64 = 1024;
pub const MB: u64 = 1024 * KB;

/// A summary whose tags have malloc'd these bytes.
pub fn summary(tags: &[(&str, u64)]) -> Snapshot {
    let mut snapshot = Snapshot::default();
    snapshot.level = Level::Summary;
    for &(name, bytes) in tags {
        let mut usage = TagUsage::default();
        (usage.name, usage.malloc) = (name.to_owned(), counter(bytes, 1));
        snapshot.tags.push(usage);
    }
    snapshot
}

/// A detail report with one site for each tag, in a function of that name, loaded at `base`.
pub fn detail(sites: &[(&str, &str, u64)], base: u64) -> Snapshot {
    let mut snapshot = summary(&Vec::from_iter(sites.iter().map(|&(tag, _, bytes)| (tag, bytes))));
    snapshot.level = Level::Detail;
    for (&(tag, function, bytes), index) in sites.iter().zip(0..) {
        let mut frame = Frame::default();
        (frame.address, frame.function, frame.offset) =
            (base + index * 64, Some(function.to_owned()), base % 251);
        let mut site = MallocSite::default();
        (site.tag, site.stack.frames, site.malloc) = (tag.to_owned(), vec![frame], counter(bytes, 1));
        snapshot.malloc_sites.push(site);
    }
    snapshot
}

/// Adds a reservation under the tag at `row`, with its first `committed` bytes committed.
pub fn reserve(
    snapshot: &mut Snapshot,
    row: usize,
    start: u64,
    reserved: u64,
    committed: u64,
    stack: CallStack,
) {
    let usage = &mut snapshot.tags[row];
    (usage.mmap.reserved, usage.mmap.committed, usage.mmap.peak) = (reserved, committed, committed);
    let mut range = CommittedRange::default();
    (range.start, range.end, range.stack) = (start, start + committed, stack.clone());
    let mut region = Region::default();
    (region.start, region.end, region.tag) = (start, start + reserved, usage.name.clone());
    (region.stack, region.committed) = (stack.clone(), vec![range]);
    let mut site = MappingSite::default();
    (site.tag, site.stack, site.reserved, site.committed) = (usage.name.clone(), stack, reserved, committed);
    snapshot.regions.push(region);
    snapshot.mapping_sites.push(site);
}

fn counter(bytes: u64, count: u64) -> Counter {
    let mut counter = Counter::default();
    (counter.bytes, counter.count, counter.peak.bytes, counter.peak.count) = (bytes, count, bytes, count);
    counter
}

/// A detail snapshot that uses every field, in which each figure is at least 64 KB.
pub fn random(random: &mut Rng) -> Snapshot {
    let names = [
        "Java Heap",
        "Class",
        "Thread",
        "Thread Stack",
        "Other",
        "Native Memory Tracking",
        "Shared class space",
        "tile-cache - level 2",
        "a name that is longer than its column",
        "Größe <b>",
    ];
    let mut snapshot = summary(&names.map(|name| (name, 0)));
    snapshot.level = Level::Detail;
    snapshot.overhead = random.u64(64 * KB..MB);
    snapshot.malloc_peak = random_counter(random).peak;
    (snapshot.threads, snapshot.instance_classes, snapshot.array_classes) =
        (random.u64(..99), random.u64(..99), random.u64(..99));
    for (row, name) in names.into_iter().enumerate() {
        snapshot.tags[row].malloc = Counter::default();
        if name != "Thread Stack" {
            let mut site = MallocSite::default();
            (site.tag, site.stack, site.malloc) =
                (name.to_owned(), random_stack(random), random_counter(random));
            snapshot.tags[row].malloc = site.malloc;
            snapshot.malloc_sites.push(site);
            if random.bool() {
                snapshot.tags[row].arena = random_counter(random);
            }
        }
        if name == "Thread Stack" || random.bool() {
            let pages = random.u64(16..100_000);
            let committed = if random.bool() { pages } else { random.u64(16..=pages) };
            reserve(
                &mut snapshot,
                row,
                (99 - row as u64) << 40,
                pages * 4096,
                committed * 4096,
                random_stack(random),
            );
            snapshot.tags[row].mmap.peak += random.u64(..2) * MB;
        }
    }
    snapshot
}

fn random_counter(random: &mut Rng) -> Counter {
    let mut counter = counter(random.u64(64 * KB..900 * MB), random.u64(1..9999));
    if random.bool() {
        (counter.peak.bytes, counter.peak.count) = (counter.bytes + random.u64(1..MB), random.u64(1..9999));
    }
    counter
}

fn random_stack(random: &mut Rng) -> CallStack {
    let functions = [
        "<Vec<T> as Clone>::clone",
        "Arena::grow(unsigned long, MemTag) [clone .part.0]",
        "main::{{closure}}",
    ];
    let mut stack = CallStack::default();
    stack.guest = random.bool().then(|| "Leak.<init>(leak.vasm:12)".to_owned());
    stack.guest_context.extend(stack.guest.iter().map(|_| "from Leak.main(leak.vasm:3)".to_owned()));
    for _ in 0..random.usize(..5) {
        let mut frame = Frame::default();
        frame.address = random.u64(..);
        if random.u8(..4) > 0 {
            (frame.function, frame.offset) =
                (random.choice(functions).map(str::to_owned), random.u64(..4096));
        }
        if random.bool() {
            (frame.file, frame.line) = (Some("src/all in one.rs".to_owned()), Some(random.u32(1..999)));
        }
        frame.library = random.bool().then(|| "libc.so.6".to_owned());
        stack.frames.push(frame);
    }
    stack
}
