//! A `.bc` file, with its length and checksum repaired so that damage reaches the verifier.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((header, body)) = input.split_first_chunk::<14>() else { return fuzz::exercise(input) };
    let (length, checksum) = (body.len() as u32, crc32fast::hash(body));
    fuzz::exercise(&[&header[..6], &length.to_le_bytes(), &checksum.to_le_bytes(), body].concat());
});
