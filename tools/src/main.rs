//! The `vm` command.

use std::alloc::System;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use nmt::{Level, Tag, Tracking};
use tools::{assembly, compile, jcmd, memory, run, trace};

/// The level stays unknown until `vm run` has read its options.
#[global_allocator]
static ALLOCATOR: Tracking<System> = Tracking::deferred(System);

const EXAMPLES: &str = "Examples:
  vm run examples/trees.vasm -XX:NativeMemoryTracking=summary
  vm run App.java -XX:NativeMemoryTracking=detail -- arg1 arg2
  vm jcmd VM.native_memory summary
  vm nmt watch -o run.jsonl && vm nmt plot run.jsonl -o run.html
  vm trace profile app.trace";

/// A managed runtime that accounts for every byte it uses.
#[derive(Parser)]
#[command(name = "vm", version, after_help = EXAMPLES)]
enum Command {
    /// Run a program
    Run(run::Args),
    /// Assemble a .vasm file
    Asm(assembly::AsmArgs),
    /// Print a .bc file as assembly
    Disasm(assembly::DisasmArgs),
    /// Link Java sources, class files and jars into one .bc file
    Compile(compile::Args),
    /// Send a diagnostic command to a running process
    Jcmd(jcmd::Args),
    /// Explain a process's memory; show, compare, watch and plot its reports
    Nmt(memory::Args),
    /// Profile, dump and compare method traces
    Trace(trace::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  vm completions bash > ~/.local/share/bash-completion/completions/vm")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let outcome = Tag::INTERNAL.scope(|| {
        let mut arguments: Vec<_> = std::env::args_os().collect();
        compile::respell(&mut arguments);
        perform(run::Args::recognize(&arguments).map_or_else(|| Command::parse_from(arguments), Command::Run))
    });
    outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        // With stderr gone as well, the exit status is all that is left to report with.
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}

fn perform(command: Command) -> anyhow::Result<ExitCode> {
    if !matches!(command, Command::Run(_)) {
        nmt::set_level(Level::Off)?;
    }
    match command {
        Command::Run(args) => run::main(args),
        Command::Asm(args) => assembly::asm(args),
        Command::Disasm(args) => assembly::disasm(args),
        Command::Compile(args) => compile::main(args),
        Command::Jcmd(args) => jcmd::main(args),
        Command::Nmt(args) => memory::main(args),
        Command::Trace(args) => trace::main(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "vm", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// A reader that stops early, as `head` does, has had all it wanted.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
