//! The command line of `vm trace`.

mod dmtracedump;
mod reports;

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
    classic: dmtracedump::Flags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show time and calls for each method, class or method name
    Profile(reports::ProfileArgs),
    /// List the records, indented by depth
    Dump(reports::DumpArgs),
    /// Show how time and calls changed between two traces
    Diff(reports::DiffArgs),
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Some(Command::Profile(args)) => reports::profile(&args),
        Some(Command::Dump(args)) => reports::dump(&args),
        Some(Command::Diff(args)) => reports::diff(&args),
        None => dmtracedump::main(&args.classic),
    }?;
    Ok(ExitCode::SUCCESS)
}
