//! The command line of `vm nmt`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use memory::diff::Gate;
use memory::process::select::Target;
use memory::{diff, explain, plot, show, watch};

use crate::quantity::{parse_duration, parse_size};

const EXAMPLES: &str = "\
Examples:
  vm nmt explain 4736 -d 20s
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
    /// Say what any process's memory is made of, why it grows, and what to do next
    Explain(ExplainArgs),
    /// Print a saved report as a table sorted by size, or as JSON in bytes
    Show(ShowArgs),
    /// Compare two saved reports by tag and by site, largest growth first
    Diff(DiffArgs),
    /// Record a running process, and show its trends
    Watch(WatchArgs),
    /// Draw recordings or saved reports as one self-contained web page
    Plot(PlotArgs),
}

const EXPLAIN_EXAMPLES: &str = "\
Examples:
  vm nmt explain 4736               what its RSS is made of
  vm nmt explain 4736 -d 20s        what grows, and why
  vm nmt explain postgres --json";

#[derive(clap::Args)]
#[command(after_help = EXPLAIN_EXAMPLES)]
struct ExplainArgs {
    /// The pid or name of any process [default: your only running VM]
    #[arg(value_name = "PID | NAME", value_parser = Target::parse)]
    target: Option<Target>,
    /// Watch for this long, and give a verdict
    #[arg(short, long, value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// Never stop a `vm run` process to find what holds its objects and buffers
    #[arg(long)]
    no_pause: bool,
    /// Print JSON, in bytes
    #[arg(long)]
    json: bool,
}

const SHOW_EXAMPLES: &str = "\
Examples:
  vm nmt show report.txt
  vm nmt show service.log --report 3
  jcmd 4736 VM.native_memory detail | vm nmt show - --json";

#[derive(clap::Args)]
#[command(after_help = SHOW_EXAMPLES)]
struct ShowArgs {
    /// Text from HotSpot or this VM, the tracker's JSON, or a recording; - is standard input
    file: PathBuf,
    /// Print JSON, in bytes
    #[arg(long)]
    json: bool,
    /// Which of the file's reports to show, counted from 1 [default: the last]
    #[arg(long, value_name = "N")]
    report: Option<usize>,
    /// How many sites to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    sites: usize,
}

const DIFF_EXAMPLES: &str = "\
Examples:
  vm nmt diff monday.txt friday.txt
  vm nmt diff main.txt branch.txt --fail-over 20MB
  vm nmt diff main.txt branch.txt --fail-over 512k --tag Other
  vm nmt diff main.jsonl branch.jsonl --fail-over 50MB --rss

The exit status is 1 for a failed gate, and 2 if the reports could not be compared.";

#[derive(clap::Args)]
#[command(after_help = DIFF_EXAMPLES)]
struct DiffArgs {
    /// The earlier report, in any form that `vm nmt show` reads
    old: PathBuf,
    /// The later report
    new: PathBuf,
    /// Exit with status 1 if total committed memory grew by more than this (a KB is 1024 bytes)
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    fail_over: Option<u64>,
    /// Apply --fail-over to this tag instead of the total
    #[arg(long, value_name = "NAME", requires = "fail_over")]
    tag: Option<String>,
    /// Apply --fail-over to the RSS, which recordings and `explain --json` have
    #[arg(long, requires = "fail_over", conflicts_with = "tag")]
    rss: bool,
    /// How many sites to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    sites: usize,
    /// Print JSON, in bytes
    #[arg(long)]
    json: bool,
}

const WATCH_EXAMPLES: &str = "\
Examples:
  vm nmt watch -o run.jsonl                            your only running VM, until Ctrl-C
  vm nmt watch 4736 -o run.jsonl --interval 10s --duration 8h";

#[derive(clap::Args)]
#[command(after_help = WATCH_EXAMPLES)]
struct WatchArgs {
    /// The pid or name of any process [default: your only running VM]
    #[arg(value_name = "PID", value_parser = Target::parse)]
    target: Option<Target>,
    /// The recording, a line of JSON for each sample; an earlier recording is continued
    #[arg(short, long, value_name = "FILE.jsonl")]
    output: PathBuf,
    /// The time between samples
    #[arg(short, long, value_name = "TIME", default_value = "1s", value_parser = parse_duration)]
    interval: Duration,
    /// Stop after this many samples
    #[arg(short = 'n', long, value_name = "N")]
    count: Option<NonZeroUsize>,
    /// Stop after this long
    #[arg(short, long, value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// Never ask for sites, sampled stacks and the address-space map
    #[arg(long)]
    no_detail: bool,
}

const PLOT_EXAMPLES: &str = "\
Examples:
  vm nmt plot run.jsonl -o run.html
  vm nmt plot nmt-*.txt -o run.html      reports that a shell loop saved";

#[derive(clap::Args)]
#[command(after_help = PLOT_EXAMPLES)]
struct PlotArgs {
    /// Recordings of `vm nmt watch`, or reports in any form that `vm nmt show` reads
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
}

pub fn main(args: Args) -> Result<ExitCode> {
    match args.command {
        Command::Explain(ExplainArgs { target, duration, no_pause, json }) => explain::run(
            &target.unwrap_or(Target::OnlyVm),
            &explain::Options { duration, json, may_pause: !no_pause },
        ),
        Command::Show(ShowArgs { file, json, report, sites }) => {
            show::run(&file, &show::Options { json, report, sites })
        }
        Command::Diff(args) => return compare(args),
        Command::Watch(WatchArgs { target, output, interval, count, duration, no_detail }) => {
            let options = watch::Options { interval, count, duration, detail: !no_detail };
            watch::run(&target.unwrap_or(Target::OnlyVm), &output, &options)
        }
        Command::Plot(PlotArgs { files, output }) => plot::run(&files, &output),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// As with diff(1), a script can tell a finding from trouble.
fn compare(DiffArgs { old, new, fail_over, tag, rss, sites, json }: DiffArgs) -> Result<ExitCode> {
    let gate = tag.map_or(if rss { Gate::Rss } else { Gate::Total }, Gate::Tag);
    let (message, status) = match diff::run(&old, &new, &diff::Options { fail_over, gate, sites, json }) {
        Ok(None) => return Ok(ExitCode::SUCCESS),
        Ok(Some(failure)) => (failure, 1),
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            return Err(error);
        }
        Err(error) => (format!("{error:#}"), 2),
    };
    // With stderr gone, the status is all that is left to report with.
    _ = writeln!(io::stderr(), "error: {message}");
    Ok(status.into())
}
