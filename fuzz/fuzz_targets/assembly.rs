//! Assembly text, and the program that it makes.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(bytes) = bytecode::assembly::assemble("input.vasm".as_ref(), input) {
        fuzz::exercise(&bytes);
    }
});
