//! Native memory reports as text or JSON, through each command that reads them.
#![no_main]

const COMMANDS: &[&str] = &[
    "vm nmt show FILE",
    "vm nmt show FILE --json",
    "vm nmt diff FILE FILE",
    "vm nmt plot FILE -o /dev/null",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| fuzz::run_command(COMMANDS, input));
