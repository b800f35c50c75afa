//! `LD_PRELOAD=libnmt_preload.so PROGRAM` counts and samples all that a program gets from `malloc`.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::alloc::System;

/// For this library's own memory. The program cannot see it, even if it is written in Rust.
#[global_allocator]
static ALLOCATOR: nmt::Tracking<System> = nmt::Tracking::new(System);

nmt::interpose_malloc!();

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = {
    extern "C" fn start() {
        nmt::attach::preload::start();
    }
    start
};
