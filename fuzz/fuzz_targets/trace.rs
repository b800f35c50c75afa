//! A `.trace` file, through each command that reads one.
#![no_main]

const COMMANDS: &[&str] = &[
    "vm trace profile FILE --callers",
    "vm trace profile FILE --json --per-thread",
    "vm trace profile FILE --html",
    "vm trace profile FILE --dot --by class",
    "vm trace dump FILE",
    "vm trace diff FILE FILE",
    "vm trace FILE",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| fuzz::run_command(COMMANDS, input));
