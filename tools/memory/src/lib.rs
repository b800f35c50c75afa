//! `vm nmt`: show, compare, watch and plot native memory reports.
#![allow(missing_docs)]

mod diff;
mod growth;
pub mod jcmd;
pub mod json;
mod live;
mod plot;
pub mod read;
pub mod report;
mod show;
mod text;
mod timeline;
mod units;
mod watch;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  jcmd 4736 VM.native_memory summary | vm nmt show -
  vm nmt diff monday.txt friday.txt --fail-over 20MB
  vm nmt watch 4736 -o run.jsonl
  vm nmt plot run.jsonl -o run.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a saved report as a table sorted by size, or as JSON in bytes
    Show(show::Args),
    /// Compare two saved reports by tag and by site, largest growth first
    Diff(diff::Args),
    /// Record a running process, and show its trends
    Watch(watch::Args),
    /// Draw recordings or saved reports as one self-contained web page
    Plot(plot::Args),
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Show(args) => show::main(args),
        Command::Diff(args) => diff::main(args),
        Command::Watch(args) => watch::main(args),
        Command::Plot(args) => plot::main(args),
    }
}

// A remark that cannot be printed is no reason to stop.
fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "note: {text}");
}

fn warn(text: impl Display) {
    let _ = writeln!(io::stderr(), "warning: {text}");
}
