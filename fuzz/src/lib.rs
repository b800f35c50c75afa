//! What the fuzz targets share.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use bytecode::assembly::{assemble, disassemble};
use bytecode::{Instruction, Module};
use clap::Parser;
use gc::Bytes;
use tools::{memory, trace};
use vm::{Options, Program, Runtime};

const RUN_TIME: Duration = Duration::from_millis(40);

/// How the names of the built-ins start that a fuzzed program may call. None of them touches the host,
/// save for standard output, and none starts a thread.
const HARMLESS: &[&str] = &[
    "address_exchange",
    "address_free",
    "address_load",
    "address_s",
    "allocated_bytes",
    "array_",
    "backtrace",
    "bit_count",
    "buffer_",
    "ceil",
    "clear_interrupt",
    "clone",
    "collect",
    "count_ascii",
    "double_to_string",
    "floor",
    "heap_committed",
    "heap_max",
    "heap_used",
    "holds_lock",
    "identity_hash",
    "interrupt",
    "is_interrupted",
    "leading_zeros",
    "long_to_string",
    "method_class",
    "method_name",
    "method_source",
    "narrow",
    "next_cleared",
    "notify",
    "park",
    "parse_long",
    "pow",
    "print",
    "sleep",
    "sqrt",
    "string_",
    "thread_id",
    "thread_join",
    "thread_local_",
    "thread_rename",
    "thread_state",
    "trailing_zeros",
    "type_",
    "unpark",
    "wait",
    "widen",
];

/// If the bytes are a valid program, it must survive a round trip through assembly, and a short run.
pub fn exercise(bytes: &[u8]) {
    let Ok(program) = Program::load(bytes) else { return };
    let module = Module::decode(bytes).expect("it has loaded");
    let mut text = Vec::new();
    disassemble(&module, &mut text).expect("a Vec takes it");
    let again = assemble(Path::new("again.vasm"), &text).expect("a disassembly assembles");
    assert!(again == module.encode(), "the round trip changed the program");
    if is_harmless(&module) {
        run(program, NonZeroU32::new(bytes.len() as u32 % 4 * 5));
    }
}

fn is_harmless(module: &Module) -> bool {
    let bodies = module.methods().filter_map(|(_, method)| method.code.as_ref());
    bodies.flat_map(|code| &code.instructions).all(|instruction| match instruction {
        Instruction::Native { builtin, .. } => HARMLESS.iter().any(|start| builtin.name().starts_with(start)),
        _ => true,
    })
}

fn run(program: Program, stress: Option<NonZeroU32>) {
    let mut options = Options::default();
    options.stack_size = Bytes::kilobytes(32);
    options.heap.max_size = Some(Bytes::megabytes(2));
    (options.heap.stress, options.heap.verify) = (stress, true);
    (options.compiler.call_threshold, options.compiler.in_background) = (1, false);
    run_for(program, options, RUN_TIME);
}

/// The calls of a method, and the rounds of a loop, before it is compiled.
#[derive(Clone, Copy)]
pub struct Compilation {
    /// `-XX:CompileThreshold`.
    pub calls: u32,
    /// `-XX:BackEdgeThreshold`.
    pub rounds: u32,
}

/// Of a valid program; `None` if it runs for too long.
pub fn exit_status(bytes: &[u8], compilation: Option<Compilation>) -> Option<i32> {
    let mut options = Options::default();
    options.heap.max_size = Some(Bytes::megabytes(32));
    (options.heap.stress, options.heap.verify) = (NonZeroU32::new(101), true);
    (options.compiler.enabled, options.compiler.in_background) = (compilation.is_some(), false);
    if let Some(Compilation { calls, rounds }) = compilation {
        (options.compiler.call_threshold, options.compiler.loop_threshold) = (calls, rounds);
    }
    run_for(Program::load(bytes).expect("it was assembled"), options, Duration::from_secs(5))
}

fn run_for(program: Program, options: Options, time: Duration) -> Option<i32> {
    let runtime = &Runtime::new(program, options).expect("a verified program starts");
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            let is_late = ended.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout);
            runtime.halt(0);
            is_late
        });
        let status = runtime.run(Vec::new()).expect("the main thread starts");
        drop(running);
        (!watchdog.join().expect("it does not panic")).then_some(status)
    })
}

#[derive(Parser)]
enum Command {
    Nmt(memory::Args),
    Trace(trace::Args),
}

/// Runs one of the command lines, chosen by the input's length, with the input as each `FILE`.
/// A command may fail, but not panic.
pub fn run_command(lines: &[&str], input: &[u8]) {
    let path = std::env::temp_dir().join(format!("vm-fuzz-{}", std::process::id()));
    std::fs::write(&path, input).expect("the folder is writable");
    let words = lines[input.len() % lines.len()].split(' ');
    let words = words.map(|word| if word == "FILE" { path.as_os_str() } else { word.as_ref() });
    _ = match Command::try_parse_from(words).expect("the command line is valid") {
        Command::Nmt(args) => memory::main(args),
        Command::Trace(args) => trace::main(args),
    };
    std::fs::remove_file(path).expect("the file is still there");
}
