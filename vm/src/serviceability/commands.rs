//! The diagnostic commands that `jcmd` and the built-in `diagnostic` reach.

use std::sync::Arc;

use nmt::attach::Registration;

use super::arguments::{self, Reply};
use super::recording::Recorders;
use super::recording::flight::commands as jfr;
use super::recording::method_trace;
use super::{compiler, heap_dump, histogram, resources, retention, thread_dump};
use crate::runtime::Vm;

struct Command {
    name: &'static str,
    help: &'static str,
    /// Gets the words after the name. The calling thread is not running in the heap.
    run: fn(&Recorders, &Vm, &str) -> Reply,
}

const COMMANDS: &[Command] = &[
    Command {
        name: "Compiler.codecache",
        help: "Print how much of the cache for machine code is used.\n\nImpact: Low\n\nSyntax: Compiler.codecache",
        run: |_, vm, words| without_arguments(words).map(|()| compiler::code_cache(vm)),
    },
    Command {
        name: "Compiler.perfmap",
        help: compiler::PERF_MAP_HELP,
        run: |_, vm, words| compiler::perf_map(vm, words),
    },
    Command {
        name: "GC.class_histogram",
        help: histogram::HELP,
        run: |_, vm, words| histogram::run(vm, words),
    },
    Command { name: "GC.heap_dump", help: heap_dump::HELP, run: |_, vm, words| heap_dump::run(vm, words) },
    Command {
        name: "Thread.print",
        help: thread_dump::print::HELP,
        run: |_, vm, words| thread_dump::print::run(vm, words),
    },
    Command {
        name: "Thread.dump_to_file",
        help: thread_dump::file::HELP,
        run: |_, vm, words| thread_dump::file::run(vm, words),
    },
    Command {
        name: "GC.heap_info",
        help: "Print the size and use of each space of the heap.\n\nImpact: Low\n\nSyntax: GC.heap_info",
        run: |_, vm, words| without_arguments(words).map(|()| vm.heap.usage().to_string()),
    },
    Command { name: "GC.retention", help: retention::HELP, run: |_, vm, words| retention::run(vm, words) },
    Command {
        name: "GC.run",
        help: "Run a full collection.\n\nImpact: Medium: depends on the live objects\n\nSyntax: GC.run",
        run: |_, vm, words| {
            without_arguments(words)?;
            vm.stop_the_world(|world| world.collect(gc::Cause::DiagnosticCommand));
            Ok(String::new())
        },
    },
    Command {
        name: "JFR.check",
        help: jfr::CHECK_HELP,
        run: |it, vm, words| jfr::check(&it.flight, vm, words),
    },
    Command { name: "JFR.dump", help: jfr::DUMP_HELP, run: |it, vm, words| jfr::dump(&it.flight, vm, words) },
    Command {
        name: "JFR.start",
        help: jfr::START_HELP,
        run: |it, vm, words| jfr::start(&it.flight, vm, words),
    },
    Command { name: "JFR.stop", help: jfr::STOP_HELP, run: |it, vm, words| jfr::stop(&it.flight, vm, words) },
    Command {
        name: "MethodTrace.start",
        help: method_trace::START_HELP,
        run: |it, vm, words| method_trace::start_command(&it.tracer, vm, words),
    },
    Command {
        name: "MethodTrace.stop",
        help: method_trace::STOP_HELP,
        run: |it, vm, words| method_trace::stop_command(&it.tracer, vm, words),
    },
    Command {
        name: "VM.command_line",
        help: "Print the flags and the program that this VM was started with.\n\nImpact: Low\n\nSyntax: VM.command_line",
        run: |_, vm, words| {
            let options = &vm.state.options;
            let text = format!(
                "VM Arguments:\njvm_args: {}\njava_command: {}\n",
                options.flags.join(" "),
                options.command
            );
            without_arguments(words).map(|()| text)
        },
    },
    Command {
        name: "VM.flags",
        help: "Print the flags that were given, and the heap size that was chosen.\n\nImpact: Low\n\nSyntax: VM.flags",
        run: |_, vm, words| without_arguments(words).map(|()| flags(vm)),
    },
    Command { name: "VM.resources", help: resources::HELP, run: |_, vm, words| resources::run(vm, words) },
    Command {
        name: "VM.uptime",
        help: "Print how long the VM has been running.\n\nImpact: Low\n\nSyntax: VM.uptime",
        run: |_, vm, words| {
            without_arguments(words).map(|()| format!("{:.3} s\n", vm.state.started.elapsed().as_secs_f64()))
        },
    },
    Command {
        name: "VM.version",
        help: "Print the version of the VM and of its bytecode format.\n\nImpact: Low\n\nSyntax: VM.version",
        run: |_, _, words| {
            let (version, format) = (env!("CARGO_PKG_VERSION"), bytecode::FORMAT_VERSION);
            without_arguments(words).map(|()| format!("vm version {version}\nBytecode format {format}\n"))
        },
    },
];

pub(crate) fn register(recorders: &Arc<Recorders>, vm: &Vm) -> Vec<Registration> {
    let register = |command: &Command| {
        let (recorders, vm, run) = (recorders.clone(), vm.clone(), command.run);
        nmt::attach::register(command.name, command.help, move |words| {
            run(&recorders, &vm, words)
                .map_err(|problem| format!("java.lang.IllegalArgumentException: {}\n", problem.trim_end()))
        })
    };
    COMMANDS.iter().map(register).collect()
}

/// Answers a whole command line for this very runtime, whether or not the process listens.
pub(crate) fn perform(recorders: &Recorders, vm: &Vm, line: &str) -> Reply {
    let (name, words) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    match COMMANDS.iter().find(|command| command.name == name) {
        Some(command) => (command.run)(recorders, vm, words.trim()),
        None if name == "VM.native_memory" => nmt::command(words).map_err(|error| error.to_string()),
        None => Err(format!("Unknown diagnostic command {name}")),
    }
}

/// Describes the heap to a log that wants it at the program's end.
pub(crate) fn log_exit(vm: &Vm) {
    let (topic, level) = (gc::LogTopic::Exit, gc::LogLevel::Info);
    if let Some(log) = vm.state.options.heap.listener.as_ref().filter(|log| log.log_enabled(topic, level)) {
        log.log(topic, level, format_args!("Heap"));
        vm.heap.usage().to_string().lines().for_each(|line| log.log(topic, level, format_args!(" {line}")));
    }
}

fn without_arguments(words: &str) -> Result<(), String> {
    arguments::Arguments::split(words)?.finish()
}

fn flags(vm: &Vm) -> String {
    const MAX_HEAP_SIZE: &str = "-XX:MaxHeapSize=";
    let chosen = format!("{MAX_HEAP_SIZE}{}", vm.heap.max_size().0);
    let given = vm
        .state
        .options
        .flags
        .iter()
        .filter(|flag| flag.starts_with("-XX:") && !flag.starts_with(MAX_HEAP_SIZE));
    let mut flags: Vec<&str> = given.chain([&chosen]).map(String::as_str).collect();
    flags.sort_by_key(|flag| flag.trim_start_matches(['-', 'X', ':', '+']));
    flags.join(" ") + "\n"
}
