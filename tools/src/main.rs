//! The `vm` command.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use tools::{java, jcmd, memory, trace};

/// A managed runtime that accounts for every byte it uses.
#[derive(Parser)]
#[command(name = "vm", version)]
enum Command {
    /// Link Java sources, class files and jars into one .bc file
    Compile(java::Args),
    /// Send a diagnostic command to a running process
    Jcmd(jcmd::Args),
    /// Show, compare, watch and plot native memory reports
    Nmt(memory::Args),
    /// Profile, dump and compare method traces
    Trace(trace::Args),
}

fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    java::respell(&mut arguments);
    let outcome = match Command::parse_from(arguments) {
        Command::Compile(args) => java::main(args),
        Command::Jcmd(args) => jcmd::main(args),
        Command::Nmt(args) => memory::main(args),
        Command::Trace(args) => trace::main(args),
    };
    outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        // With stderr gone as well, the exit status is all that is left to report with.
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}

/// A reader that stops early, as `head` does, has had all it wanted.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
