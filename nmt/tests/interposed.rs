//! The suite in a program that counts C's `malloc` too, and the cases about that.

#[allow(dead_code, reason = "most cases would only repeat those of `system`")]
#[macro_use]
mod suite;

use nmt::{Profile, Tag};
use std::ffi::c_void;
use std::hint::black_box;
use suite::support::{KB, MB, assert_has, live, report};

#[global_allocator]
static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::new(std::alloc::System);
nmt::interpose_malloc!();

const CASES: &[suite::Case] = cases![
    TRACKING every_function_is_counted_exactly,
    TRACKING rusts_blocks_are_counted_once,
    EVERY_LEVEL blocks_that_bypassed_it_can_be_freed_and_grown,
    TRACKING a_refusal_leaves_the_block_as_it_was,
    TRACKING the_site_is_the_caller_of_the_library,
];

fn main() {
    // One case counts on having every tag to itself, and here "C Malloc" takes one.
    let mut hazards = suite::hazards::CASES.to_vec();
    hazards.retain(|case| !case.name().contains("excess_tags"));
    suite::run(&[&hazards, CASES], || {});
}

unsafe extern "C" {
    safe fn __libc_malloc(size: usize) -> *mut c_void;
}

fn every_function_is_counted_exactly() {
    let cases = [("off", 1), ("off", 100), ("1", 100), ("off", 20 * KB), ("off", 40 * KB), ("1", 3 * MB)];
    let tags = [(Tag::TEST, Tag::TEST), (Tag::UNKNOWN, Tag::named("C Malloc"))];
    for ((scope, tag), (interval, size)) in tags.into_iter().flat_map(|tags| cases.map(|case| (tags, case))) {
        let before = live(tag);
        let gained = || (live(tag).0 - before.0, live(tag).1 - before.1);
        report(&format!("sample={interval}"));
        // SAFETY: each block is written within its usable size, and freed once.
        unsafe {
            let blocks = scope.scope(|| {
                let mut aligned = std::ptr::null_mut();
                assert_eq!(libc::posix_memalign(&mut aligned, 4096, size), 0);
                black_box([aligned, libc::malloc(size), libc::calloc(size, 1), libc::memalign(64, size)])
            });
            assert!(blocks[0].addr().is_multiple_of(4096) && blocks[3].addr().is_multiple_of(64));
            assert_eq!(gained(), (4 * size as u64, 4));
            let grown = blocks.map(|block| {
                assert!(libc::malloc_usable_size(block) >= size);
                block.write_bytes(0xFF, libc::malloc_usable_size(block));
                black_box(libc::realloc(block, 2 * size))
            });
            assert_eq!(gained(), (8 * size as u64, 4));
            assert!(libc::realloc(grown[0], 0).is_null());
            grown[1..].iter().for_each(|block| libc::free(*block));
        }
        assert_eq!(gained(), (0, 0));
        assert!(Profile::take().stacks.iter().all(|stack| stack.tag != tag.name()));
    }
}

fn rusts_blocks_are_counted_once() {
    let mut block = Tag::TEST.scope(|| black_box(vec![0u8; 100]));
    Tag::TEST.scope(|| block.reserve_exact(MB));
    assert_eq!(live(Tag::TEST), (100 + (1 << 20), 1));
    assert!(live(Tag::named("C Malloc")).0 < 64 << 10);
}

fn blocks_that_bypassed_it_can_be_freed_and_grown() {
    // SAFETY: each block is written within its size, and freed once.
    let grown = Tag::TEST.scope(|| unsafe {
        for size in 1..3000 {
            let block = __libc_malloc(size);
            block.write_bytes(size as u8, libc::malloc_usable_size(block));
            libc::free(black_box(block));
        }
        libc::realloc(__libc_malloc(10), 500)
    });
    assert!(!black_box(grown).is_null());
    assert_eq!(live(Tag::TEST), if nmt::level() == nmt::Level::Off { (0, 0) } else { (500, 1) });
}

fn a_refusal_leaves_the_block_as_it_was() {
    report("sample=1");
    // SAFETY: the block stays live, since each attempt to resize it fails, and is then freed once.
    Tag::TEST.scope(|| unsafe {
        let block = black_box(libc::malloc(100));
        assert!(black_box(libc::realloc(block, black_box(usize::MAX - 3))).is_null());
        assert!(black_box(libc::calloc(black_box(usize::MAX / 2), 4)).is_null());
        nmt::set_malloc_limit("test:64k:oom").unwrap();
        assert!(black_box(libc::realloc(block, MB)).is_null());
        assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::ENOMEM));
        libc::free(block);
    });
    assert_eq!(live(Tag::TEST), (0, 0));
}

fn the_site_is_the_caller_of_the_library() {
    report("sample=1k");
    let text = std::ffi::CString::new(vec![b'x'; MB]).unwrap();
    // SAFETY: the argument is a C string.
    black_box(unsafe { libc::strdup(text.as_ptr()) });
    let profile = Profile::take();
    let site = profile.sites().into_iter().find(|site| site.tag == "C Malloc").unwrap();
    assert_has(site.frame.unwrap().function.as_ref().unwrap(), "the_site_is_the_caller_of_the_library");
    assert_has(profile.frames_of(site.stacks[0]).next().unwrap().function.as_ref().unwrap(), "strdup");
}
