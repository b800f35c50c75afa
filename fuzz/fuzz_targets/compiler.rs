//! Compares the compiler with the interpreter. The input picks one of the differential test's random
//! programs, the instructions that are left out of it, and how early it is compiled.
#![no_main]

#[path = "../../tools/tests/differential/body.rs"]
mod body;
#[path = "../../tools/tests/differential/plan.rs"]
mod plan;
#[path = "../../tools/tests/differential/values.rs"]
mod values;

use fuzz::{Compilation, exit_status};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[calls, rounds, seed @ ..], omissions)) = input.split_first_chunk::<10>() else { return };
    let source = plan::program(u64::from_le_bytes(seed));
    let mut lines: Vec<&str> = source.lines().collect();
    let generated = lines.len() - plan::SUPPORT.lines().count();
    for &number in omissions.as_chunks().0 {
        let line = &mut lines[usize::from(u16::from_le_bytes(number)) % generated];
        *line = if body::is_removable(line) { "" } else { line };
    }
    let Ok(bytes) = bytecode::assembly::assemble("random.vasm".as_ref(), lines.join("\n").as_bytes()) else {
        return;
    };
    let compilation = Compilation { calls: calls.into(), rounds: rounds.into() };
    if let Some((interpreted, compiled)) =
        exit_status(&bytes, None).zip(exit_status(&bytes, Some(compilation)))
    {
        assert_eq!(compiled, interpreted, "{}", lines.join("\n"));
    }
});
