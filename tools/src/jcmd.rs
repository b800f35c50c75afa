//! The command line of `vm jcmd`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use memory::jcmd::{self, Request};
use memory::process::attach::Patience;
use memory::process::select::Target;

use crate::quantity::parse_duration;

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
    /// Leave out the line with the pid, so that a reply can be piped
    #[arg(short, long)]
    quiet: bool,
    /// Give up after this long without an answer [default: 10s to connect, 2m for the reply]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// The process, if not your only running VM, then the command and its arguments
    #[arg(trailing_var_arg = true, value_name = "WORDS")]
    words: Vec<String>,
}

pub fn main(args: Args) -> Result<ExitCode> {
    if args.words.is_empty() {
        jcmd::list()?;
        return Ok(ExitCode::SUCCESS);
    }
    let (target, words) = Target::split(&args.words)?;
    let request = Request {
        command: if words.is_empty() { "help".to_owned() } else { words.join(" ") },
        patience: args.timeout.map_or_else(Patience::default, Patience::uniform),
        prints_pid: !args.quiet,
    };
    Ok(if jcmd::send(&target, &request)? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
