//! `vm trace`: profiles, dumps and compares method traces in Android's format.
//!
//! `reader` yields records; `replay` runs them through a `stack` for each thread, which sums
//! calls in a `ledger`; `profile` and `diff` turn the sums into rows; `report` and `page` print those.
//! `classic` is dmtracedump's command line and layout over the same parts.
#![allow(missing_docs)]

mod call_tree;
mod classic;
mod commands;
mod diff;
mod dump;
mod files;
pub mod grouping;
mod ledger;
mod page;
pub mod profile;
pub mod reader;
pub mod replay;
mod report;
mod spans;
mod stack;
mod timeline;

use std::process::ExitCode;

use clap::ArgAction;

const EXAMPLES: &str = "\
Examples:
  vm trace profile app.trace                 where the time went
  vm trace profile app.trace -o app.html     flame graph and sortable tables
  vm trace diff old.trace new.trace          what changed
  vm trace dump app.trace | less             every entry and exit
  vm trace -g calls.png -t 5 app.trace       as dmtracedump, with its flags and layout";

#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    arg_required_else_help = true,
    disable_help_flag = true,
    after_help = EXAMPLES
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print help (-h is dmtracedump's flag for HTML)
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
    #[command(flatten)]
    classic: classic::Flags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show time and calls for each method, class or method name
    Profile(commands::ProfileArgs),
    /// List the records, indented by depth
    Dump(commands::DumpArgs),
    /// Show how time and calls changed between two traces
    Diff(commands::DiffArgs),
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Some(Command::Profile(args)) => commands::profile(&args),
        Some(Command::Dump(args)) => commands::dump(&args),
        Some(Command::Diff(args)) => commands::diff(&args),
        None => classic::main(&args.classic),
    }?;
    Ok(ExitCode::SUCCESS)
}
