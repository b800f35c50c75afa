//! `resident`: the process's RSS, by name.

use super::Case;
use super::support::*;
use nmt::{Mapping, Tag};
use std::hint::black_box;

pub const CASES: &[Case] = cases![
    TRACKING little_is_left_unexplained,
    TRACKING only_touched_pages_of_a_mapping_count,
    TRACKING memory_that_malloc_keeps_is_shown,
    TRACKING memory_that_c_code_allocated_is_shown,
    TRACKING an_untracked_mapping_is_listed,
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
    let text = resident();
    assert_about(&text, "Untracked mappings (resident=", 8);
    assert_about(text.split_once("Untracked mappings").unwrap().1.split_once('\n').unwrap().1, "(", 8);
}
