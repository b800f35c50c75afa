//! The parser of attach requests. No socket is opened and no command runs.
#![no_main]

use nmt::attach::{Parsed, parse_request};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // How the bytes are split on their way must not change the verdict.
    let early = parse_request(&input[..input.len() / 2]);
    let whole = parse_request(input);
    assert!(early == Parsed::Incomplete || early == whole, "{early:?} became {whole:?}");
});
