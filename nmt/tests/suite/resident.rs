//! `resident`: the process's RSS, by name.

use super::Case;
use super::support::*;
use nmt::resident::{Evidence, HeapSurvey, Holder, Memory, Runs, divide, read_areas};
use nmt::{Mapping, Tag};
use std::fs::{self, File};
use std::hint::black_box;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Barrier;

pub const CASES: &[Case] = cases![
    TRACKING little_is_left_unexplained,
    TRACKING only_touched_pages_of_a_mapping_count,
    TRACKING memory_that_malloc_keeps_is_shown,
    TRACKING memory_that_c_code_allocated_is_shown,
    TRACKING an_untracked_mapping_is_listed,
    TRACKING a_walk_of_the_heaps_agrees_with_malloc,
    TRACKING an_entry_that_the_kernel_repeats_counts_once,
    TRACKING thousands_of_threads_are_stacks,
    TRACKING the_report_survives_a_change_of_user,
];

/// The report in KB, checked to add up.
fn resident() -> String {
    let text = report("resident");
    let groups = text.lines().filter(|line| line.starts_with('-'));
    let signed =
        |line: &str| line.split_once('=').unwrap().1.split_once("KB").unwrap().0.parse::<i64>().unwrap();
    assert!(groups.map(signed).sum::<i64>().abs_diff(number_after(&text, "rss=") as i64) <= 6, "{text}");
    text
}

#[track_caller]
fn assert_about(text: &str, label: &str, megabytes: u64) {
    assert!(number_after(text, label).abs_diff(megabytes << 10) < 2048, "{label} in:\n{text}");
}

fn touched(size: usize) -> Vec<u8> {
    black_box(Tag::TEST.scope(|| vec![1; size]))
}

fn little_is_left_unexplained() {
    let on_thread = |_| std::thread::spawn(|| (0..500).map(|_| touched(4000)).collect::<Vec<_>>());
    let small: Vec<_> = [(); 4].map(on_thread).map(|thread| thread.join().unwrap()).into();
    let _large = (touched(24 * MB), small);
    report("detail");
    let text = resident();
    assert_about(&text, "(tracked=", 32);
    let remainder = number_after(&text.replace("=-", "="), "Remainder (resident=");
    assert!(remainder + number_after(&text, "Untracked mappings (resident=") < 512, "{text}");
    assert_has(&text, "libc.so");
}

fn only_touched_pages_of_a_mapping_count() {
    let mappings = [Tag::JAVA_HEAP, Tag::GC].map(|tag| Mapping::reserve(MB, tag).unwrap());
    for (mapping, touched) in mappings.iter().zip([640 * KB, 128 * KB]) {
        mapping.commit(0..MB).unwrap();
        // SAFETY: the pages are committed.
        unsafe { mapping.as_ptr().write_bytes(1, touched) };
    }
    let text = resident();
    for line in ["Tracked mappings (resident=768KB)", "(640KB Java Heap)", "(128KB GC)"] {
        assert_has(&text, line);
    }
}

fn memory_that_malloc_keeps_is_shown() {
    let mut blocks: Vec<_> = (0..8192).map(|_| touched(4 * KB)).collect();
    // Live blocks among the freed ones keep malloc from shrinking its heap.
    let mut index = 0;
    blocks.retain(|_| (index += 1, index % 256 == 0).1);
    let text = resident();
    assert_about(&text, "(held free=", 32);
    assert_about(&text, "(tracked=", 0);
}

fn memory_that_c_code_allocated_is_shown() {
    for size in [4 * KB; 4096].into_iter().chain([16 * MB]) {
        // SAFETY: the block has that size.
        unsafe { black_box(libc::malloc(size)).cast::<u8>().write_bytes(1, size) };
    }
    let text = resident();
    assert_about(&text, "(C code or allocator overhead=", 32);
    assert_about(&text, "(tracked=", 0);
}

fn an_untracked_mapping_is_listed() {
    let mut mapping = memmap2::MmapMut::map_anon(8 * MB).unwrap();
    mapping.fill(1);
    // Data that looks like the header of a block of 4 MB.
    mapping[MB..MB + 16].copy_from_slice([0, 0x40_0002u64].map(u64::to_ne_bytes).as_flattened());
    let text = resident();
    assert_about(&text, "Untracked mappings (resident=", 8);
    assert_about(text.split_once("Untracked mappings").unwrap().1.split_once('\n').unwrap().1, "(", 8);
}

/// This process, as if every page were resident.
struct AllPages(File);

impl Memory for AllPages {
    fn page_size(&self) -> usize {
        nmt::page_size()
    }

    fn resident(&self, addresses: Range<usize>) -> Runs {
        Runs(vec![addresses])
    }

    fn read(&self, address: usize, buffer: &mut [u8]) -> Option<()> {
        self.0.read_exact_at(buffer, address as u64).ok()
    }
}

fn a_walk_of_the_heaps_agrees_with_malloc() {
    let churn = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        // SAFETY: `malloc` takes any size.
        let blocks = Vec::from_iter((0..9000).map(|_| unsafe { libc::malloc(random.usize(2000..16_000)) }));
        // SAFETY: each block came from `malloc`, and is freed once.
        blocks.into_iter().filter(|_| random.bool()).for_each(|block| unsafe { libc::free(block) });
    };
    churn(1);
    std::thread::spawn(move || churn(2)).join().unwrap();
    let areas = read_areas(&fs::read("/proc/self/smaps").unwrap()[..]).unwrap();
    let memory = AllPages(File::open("/proc/self/mem").unwrap());
    let mut survey = HeapSurvey { allowance: u64::MAX, ..HeapSurvey::default() };
    for piece in divide::<()>(&Evidence { areas: &areas, claims: &[], memory: &memory }) {
        if piece.holder == Holder::MallocHeap {
            survey.add(&memory, piece.addresses, |_| {});
        }
    }
    // SAFETY: the call has no arguments.
    let by_malloc = unsafe { libc::mallinfo2() };
    assert!(by_malloc.fordblks > 64 * MB && survey.resident_unread == 0, "{survey:?}");
    assert!(survey.live.abs_diff(by_malloc.uordblks as u64) < 1 << 19, "{survey:?}");
    assert!(survey.resident_free.abs_diff(by_malloc.fordblks as u64) < 1 << 19, "{survey:?}");
}

fn an_entry_that_the_kernel_repeats_counts_once() {
    let entries = [("1000-5000", 16), ("1000-9000", 32), ("a000-c000", 8), ("b000-e000", 12)];
    let smaps =
        entries.map(|(range, size)| format!("{range} rw-p 00000000 00:00 0\nRss: {size} kB\n")).concat();
    let areas = read_areas(smaps.as_bytes()).unwrap().into_iter();
    let expected = [(0x1000..0x9000, 32), (0xa000..0xb000, 4), (0xb000..0xe000, 12)];
    assert_eq!(Vec::from_iter(areas.map(|area| (area.addresses, area.resident >> 10))), expected);
}

fn thousands_of_threads_are_stacks() {
    const THREADS: usize = 2000;
    let barrier = Barrier::new(THREADS + 1);
    let text = std::thread::scope(|scope| {
        for _ in 0..THREADS {
            let wait_twice = || _ = (touched(100), barrier.wait(), barrier.wait());
            std::thread::Builder::new().stack_size(64 * KB).spawn_scoped(scope, wait_twice).unwrap();
        }
        (barrier.wait(), report("resident"), barrier.wait()).1
    });
    assert!(number_after(&text, "Thread stacks (resident=") >= 4 * THREADS as u64, "{text}");
    let unnamed =
        number_after(&text, "Untracked mappings (resident=") + number_after(&text, "Remainder (resident=");
    assert!(unnamed < 1024, "{text}");
}

fn the_report_survives_a_change_of_user() {
    let _large = touched(24 * MB);
    // SAFETY: neither call touches memory. The second closes /proc/self as the first does, without root.
    unsafe { (libc::setuid(65534), libc::prctl(libc::PR_SET_DUMPABLE, 0)) };
    assert_about(&resident(), "(tracked=", 24);
}
