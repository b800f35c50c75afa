//! `vm jcmd`: diagnostic commands for our VMs, Rust services that listen, and HotSpot JVMs.

pub mod attach;
pub mod counters;
pub mod process;
pub mod select;
mod system;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use attach::Patience;
use process::Process;
use select::Target;

const EXAMPLES: &str = "\
Examples:
  vm jcmd -l                            list VMs, Rust services and JVMs
  vm jcmd VM.native_memory summary      ask your only running VM
  vm jcmd 4736 GC.heap_info             ask a process by its pid
  vm jcmd leak.vasm VM.flags            ask every process whose program has this in its name
  vm jcmd 4736 help                     list the commands that a process has";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "vm jcmd [OPTIONS] [PID | NAME] COMMAND [ARGS]...\n       vm jcmd -l")]
pub struct Args {
    /// List the processes that take commands
    #[arg(short, long, conflicts_with = "words")]
    list: bool,
    /// Give up after this long without an answer [default: 10s to connect, 2m for the reply]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// The process, if not your only running VM, then the command and its arguments
    #[arg(trailing_var_arg = true, value_name = "WORDS")]
    words: Vec<String>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let mut stdout = io::stdout().lock();
    if args.words.is_empty() {
        for process in Process::all()? {
            writeln!(stdout, "{process}")?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let (target, words) = Target::split(&args.words)?;
    let command = if words.is_empty() { "help".to_owned() } else { words.join(" ") };
    let patience = args.timeout.map_or_else(Patience::default, Patience::uniform);
    let mut exit = ExitCode::SUCCESS;
    // One process that fails does not keep the command from the others of its name.
    for process in target.find()? {
        match execute(&process, &command, patience) {
            Ok(reply) => {
                writeln!(stdout, "{}:", process.pid)?;
                let text = if reply.text.is_empty() && reply.succeeded {
                    &b"Command executed successfully"[..]
                } else {
                    &reply.text
                };
                let sink: &mut dyn Write = if reply.succeeded { &mut stdout } else { &mut io::stderr() };
                sink.write_all(text)?;
                if !text.ends_with(b"\n") {
                    writeln!(sink)?;
                }
                if !reply.succeeded {
                    exit = ExitCode::FAILURE;
                }
            }
            Err(error) => {
                writeln!(io::stderr(), "error: {error:#}")?;
                exit = ExitCode::FAILURE;
            }
        }
    }
    Ok(exit)
}

fn execute(process: &Process, command: &str, patience: Patience) -> Result<attach::Reply> {
    if command != "PerfCounter.print" {
        return attach::send(process, command, patience);
    }
    // As with the JDK's jcmd, the client reads these itself.
    let counters =
        process.counters().with_context(|| format!("process {} publishes no counters", process.pid))?;
    Ok(attach::Reply { succeeded: true, text: counters.to_string().into_bytes() })
}

/// Reads `500ms`, `2m` or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    };
    ensure!((Duration::from_millis(1)..=YEAR).contains(&duration), "expected a time from 1ms to a year");
    Ok(duration)
}

/// Text from another process or a file, made unable to move a terminal's cursor.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
