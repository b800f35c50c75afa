//! Damaged blocks and bad frees. Every case misuses the allocator on purpose, and must abort.
#![allow(clippy::undocumented_unsafe_blocks, reason = "none of this is safe")]

use super::Case;
use super::support::*;
use std::alloc::{dealloc, realloc};
use std::hint::black_box;

const HEADER: &str = "header canary broken";
const FOOTER: &str = "footer canary broken at 0x";
const OWNER: &str = "and tag Test";
const SITE: &str = "support::raw_block";

pub const CASES: &[Case] = cases![
    TRACKING s29_an_underrun aborts ["NMT Block at 0x", "detected a memory corruption bug", HEADER, OWNER],
    DETAIL s29_an_overrun aborts [FOOTER, "(buffer overflow?)", OWNER, SITE, "s29_an_overrun"],
    DETAIL s29_an_overrun_of_8192_bytes aborts [FOOTER, "8192 bytes"],
    DETAIL s29_an_overrun_of_8193_bytes aborts [FOOTER, "8193 bytes"],
    DETAIL s29_an_overrun_before_realloc aborts [FOOTER, OWNER],
    TRACKING s30_a_double_free aborts [HEADER],
    DETAIL a_double_free_names_its_site aborts [HEADER, "already freed", OWNER, SITE],
    TRACKING s30_an_unaligned_free aborts ["Not a valid malloc pointer: 0x", "block address is unaligned"],
    TRACKING s30_a_free_of_a_low_address aborts ["0x0000000000000100: invalid block address"],
    SUMMARY a_free_with_the_wrong_size aborts ["header looks invalid"],
    DETAIL an_overwritten_site aborts ["header looks invalid", OWNER, SITE],
];

fn damaged(size: usize, offset: isize) -> *mut u8 {
    let block = raw_block(bytes(size));
    unsafe { block.offset(offset).write_volatile(0x55) };
    black_box(block)
}

fn free(block: *mut u8, size: usize) {
    unsafe { dealloc(black_box(block), bytes(size)) }
}

fn s29_an_underrun() {
    free(damaged(1, -1), 1);
}

fn s29_an_overrun() {
    free(damaged(1, 1), 1);
}

fn s29_an_overrun_of_8192_bytes() {
    free(damaged(8192, 8192), 8192);
}

fn s29_an_overrun_of_8193_bytes() {
    free(damaged(8193, 8193), 8193);
}

fn s29_an_overrun_before_realloc() {
    black_box(unsafe { realloc(damaged(16, 16), bytes(16), 32) });
}

fn free_twice(size: usize) {
    let block = raw_block(bytes(size));
    free(block, size);
    free(block, size);
}

fn s30_a_double_free() {
    free_twice(1);
}

fn a_double_free_names_its_site() {
    free_twice(64);
}

fn s30_an_unaligned_free() {
    free(raw_block(bytes(16)).wrapping_add(6), 16);
}

fn s30_a_free_of_a_low_address() {
    free(std::ptr::without_provenance_mut(0x100), 16);
}

fn a_free_with_the_wrong_size() {
    free(raw_block(bytes(64)), 32);
}

fn an_overwritten_site() {
    free(damaged(64, -5), 64);
}
