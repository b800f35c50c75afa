//! The diagnostic commands that `jcmd` and the built-in `diagnostic` reach.

pub(crate) mod arguments;
mod heap_dump;
mod histogram;
mod out_of_memory;
pub(crate) mod perf_data;
mod thread_dump;
pub(crate) mod ticker;

use nmt::attach::Registration;

use crate::recording::flight::commands as jfr;
use crate::recording::method_trace;
use crate::runtime::Vm;

/// The text for standard output, or what was wrong with the command.
pub(crate) type Reply = Result<String, String>;

struct Command {
    name: &'static str,
    help: &'static str,
    /// Gets the words after the name. The calling thread is not running in the heap.
    run: fn(&Vm, &str) -> Reply,
}

const COMMANDS: &[Command] = &[
    histogram::COMMAND,
    heap_dump::COMMAND,
    thread_dump::COMMAND,
    Command {
        name: "GC.heap_info",
        help: "Print the size and use of each space of the heap.\n\nImpact: Low\n\nSyntax: GC.heap_info",
        run: |vm, words| without_arguments(words).map(|()| vm.heap.usage().to_string()),
    },
    Command {
        name: "GC.run",
        help: "Run a full collection.\n\nImpact: Medium: depends on the live objects\n\nSyntax: GC.run",
        run: |vm, words| {
            without_arguments(words)?;
            vm.stop_the_world(|world| world.collect(gc::Cause::DiagnosticCommand));
            Ok(String::new())
        },
    },
    Command { name: "JFR.check", help: jfr::CHECK_HELP, run: jfr::check },
    Command { name: "JFR.dump", help: jfr::DUMP_HELP, run: jfr::dump },
    Command { name: "JFR.start", help: jfr::START_HELP, run: jfr::start },
    Command { name: "JFR.stop", help: jfr::STOP_HELP, run: jfr::stop },
    Command { name: "MethodTrace.start", help: method_trace::START_HELP, run: method_trace::start_command },
    Command { name: "MethodTrace.stop", help: method_trace::STOP_HELP, run: method_trace::stop_command },
    Command {
        name: "VM.command_line",
        help: "Print the flags and the program that this VM was started with.\n\nImpact: Low\n\nSyntax: VM.command_line",
        run: |vm, words| {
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
        run: |vm, words| without_arguments(words).map(|()| flags(vm)),
    },
    Command {
        name: "VM.uptime",
        help: "Print how long the VM has been running.\n\nImpact: Low\n\nSyntax: VM.uptime",
        run: |vm, words| {
            without_arguments(words).map(|()| format!("{:.3} s\n", vm.state.started.elapsed().as_secs_f64()))
        },
    },
    Command {
        name: "VM.version",
        help: "Print the version of the VM and of its bytecode format.\n\nImpact: Low\n\nSyntax: VM.version",
        run: |_, words| {
            let (version, format) = (env!("CARGO_PKG_VERSION"), bytecode::FORMAT_VERSION);
            without_arguments(words).map(|()| format!("vm version {version}\nBytecode format {format}\n"))
        },
    },
];

pub(crate) fn register(vm: &Vm) -> Vec<Registration> {
    let register = |command: &Command| {
        let (vm, run) = (vm.clone(), command.run);
        nmt::attach::register(command.name, command.help, move |words| {
            run(&vm, words)
                .map_err(|problem| format!("java.lang.IllegalArgumentException: {}\n", problem.trim_end()))
        })
    };
    COMMANDS.iter().map(register).collect()
}

/// Answers a whole command line for this very runtime, whether or not the process listens.
pub(crate) fn perform(vm: &Vm, line: &str) -> Reply {
    let (name, words) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    match COMMANDS.iter().find(|command| command.name == name) {
        Some(command) => (command.run)(vm, words.trim()),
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
