//! The words after `vm run`, one to a line. They are parsed and never acted on.
#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let words = input.split(|&byte| byte == b'\n').map(|word| OsStr::from_bytes(word).to_owned());
    _ = tools::run::Settings::parse(words.collect());
});
