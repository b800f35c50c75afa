//! The options of `profile`, `dump` and `diff`, and which report each asks for.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction};
use trace::diff::Measure;
use trace::dump::{self, Indented};
use trace::grouping::Grouping;
use trace::profile::Profile;
use trace::reader::Clock;
use trace::replay::{Detail, Replay, ThreadFilter};
use trace::report::{graph, json, table};
use trace::view::{Named, View};
use trace::{files, page};

const PROFILE_EXAMPLES: &str = "\
Examples:
  vm trace profile app.trace --top 20
  vm trace profile app.trace --by class --clock wall
  vm trace profile app.trace --thread main --callers --match HashMap.put
  vm trace profile app.trace --json
  vm trace profile app.trace --dot --threshold 5 | dot -Tsvg > calls.svg
  vm trace profile app.trace -o app.html";

const DUMP_EXAMPLES: &str = "\
Examples:
  vm trace dump app.trace --thread main | less
  vm trace dump app.trace --json | grep unwind";

const DIFF_EXAMPLES: &str = "\
Examples:
  vm trace diff old.trace new.trace --top 20
  vm trace diff old.trace new.trace --by class --sort calls
  vm trace diff old.trace new.trace -o changes.html";

/// `vm trace` gives up `-h` to dmtracedump's meaning, and clap passes that down to these commands.
fn help_flag() -> Arg {
    Arg::new("help").short('h').long("help").action(ArgAction::HelpShort).help("Print help")
}

/// The words that an option takes, each with its value and its help. One with no help is not listed.
type Choices<T> = &'static [(&'static str, T, &'static str)];

const CLOCKS: Choices<Clock> = &[
    ("thread-cpu", Clock::ThreadCpu, "Time that each thread spent on a processor"),
    ("cpu", Clock::ThreadCpu, ""),
    ("wall", Clock::Wall, "Elapsed time, waiting included"),
];
const GROUPINGS: Choices<Grouping> = &[
    ("method", Grouping::Method, "One row for each method"),
    ("class", Grouping::Class, "One row for each class"),
    ("name", Grouping::Name, "One row for each method name, across classes and signatures"),
];
const MEASURES: Choices<Measure> = &[
    ("exclusive", Measure::Exclusive, "Time in the method itself"),
    ("inclusive", Measure::Inclusive, "Time in the method and all that it calls"),
    ("calls", Measure::Calls, "Calls, recursive ones included"),
];

fn one_of<T: Copy + Send + Sync>(choices: Choices<T>) -> impl TypedValueParser<Value = T> {
    let words =
        choices.iter().map(|&(word, _, help)| PossibleValue::new(word).help(help).hide(help.is_empty()));
    PossibleValuesParser::new(words).map(move |typed| {
        choices.iter().find(|(word, ..)| word.eq_ignore_ascii_case(&typed)).expect("clap has checked it").1
    })
}

#[derive(clap::Args)]
struct Rows {
    /// What a row stands for
    #[arg(long, default_value = "method", ignore_case = true, value_parser = one_of(GROUPINGS))]
    by: Grouping,
    /// What rows are ordered by
    #[arg(long, default_value = "exclusive", ignore_case = true, value_parser = one_of(MEASURES))]
    sort: Measure,
    /// Show only the first N rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show only rows whose name contains TEXT, in any letter case
    #[arg(long = "match", value_name = "TEXT")]
    matching: Option<String>,
}

impl Rows {
    fn view(&self) -> View {
        View { by: self.by, sort: self.sort, top: self.top, matching: self.matching.clone() }
    }
}

#[derive(clap::Args)]
struct Selection {
    /// Which clock to read [default: the trace's first]
    #[arg(long, ignore_case = true, value_parser = one_of(CLOCKS))]
    clock: Option<Clock>,
    /// Keep only this thread; may be repeated
    #[arg(long, value_name = "ID|NAME")]
    thread: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Table,
    Json,
    Dot,
    Html,
}

#[derive(clap::Args)]
struct Output {
    /// Write JSON
    #[arg(long, group = "format")]
    json: bool,
    /// Write one self-contained HTML page
    #[arg(long, group = "format")]
    html: bool,
    /// Write to FILE; a name in .json, .html or .dot picks that format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Output {
    fn format(&self, dot: bool) -> Format {
        let extension = self.output.as_deref().and_then(Path::extension).unwrap_or_default();
        match extension.to_ascii_lowercase().to_str() {
            _ if self.json => Format::Json,
            _ if self.html => Format::Html,
            _ if dot => Format::Dot,
            Some("json") => Format::Json,
            Some("html" | "htm") => Format::Html,
            Some("dot" | "gv") => Format::Dot,
            _ => Format::Table,
        }
    }

    /// Refuses, before any trace is read, what could not be written as asked.
    fn check(&self, format: Format, view: &View, traces: &[&Path]) -> Result<()> {
        ensure!(
            matches!(format, Format::Table | Format::Json) || (view.top.is_none() && view.matching.is_none()),
            "--top and --match apply to tables and JSON only"
        );
        let extension = self.output.as_deref().and_then(Path::extension).unwrap_or_default();
        ensure!(
            !["svg", "png", "pdf"].iter().any(|image| extension.eq_ignore_ascii_case(image)),
            "no image is written here; pipe --dot to Graphviz's `dot`, or write an .html page"
        );
        self.output.iter().try_for_each(|output| files::refuse_to_replace(output, traces))
    }
}

#[derive(clap::Args)]
#[command(after_help = PROFILE_EXAMPLES, arg = help_flag())]
pub struct ProfileArgs {
    /// The trace to read; - is standard input
    file: PathBuf,
    #[command(flatten)]
    rows: Rows,
    /// Show each row's callers and callees
    #[arg(long, alias = "callees")]
    callers: bool,
    /// Profile each thread on its own
    #[arg(long)]
    per_thread: bool,
    /// List the threads and their times
    #[arg(long, group = "format", conflicts_with_all = ["callers", "per_thread"])]
    threads: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
    /// Write a Graphviz call graph
    #[arg(long, group = "format")]
    dot: bool,
    /// In the graph, draw a callee that has at least this much of its caller's time [default: 20]
    #[arg(short, long, value_name = "PERCENT", value_parser = parse_percentage)]
    threshold: Option<f64>,
}

fn parse_percentage(text: &str) -> Result<f64> {
    match text.trim_end_matches('%').parse() {
        Ok(percentage @ 0.0..=100.0) => Ok(percentage),
        _ => bail!("expected a percentage from 0 to 100"),
    }
}

fn totals_for(grouping: Grouping) -> Detail {
    if grouping == Grouping::Method { Detail::Methods } else { Detail::Groups }
}

pub fn profile(args: &ProfileArgs) -> Result<()> {
    let (view, selection) = (&args.rows.view(), &args.selection);
    let format = if args.threads { Format::Table } else { args.output.format(args.dot) };
    args.output.check(format, view, &[&args.file])?;
    ensure!(args.threshold.is_none() || format == Format::Dot, "--threshold applies to --dot only");
    ensure!(!args.per_thread || format != Format::Dot, "a graph merges threads; pick one with --thread");
    let detail = match format {
        Format::Table if !args.callers => totals_for(view.by),
        Format::Table | Format::Json | Format::Dot => Detail::Callers,
        Format::Html => Detail::Paths,
    };
    let replay = files::load(&args.file, selection.clock, &selection.thread, detail)?;
    let trace = Named { path: &args.file, replay: &replay };
    files::write(args.output.output.as_deref(), |out| match format {
        Format::Table if args.threads => table::threads(out, trace),
        Format::Table => table::profile(out, trace, view, args.per_thread, args.callers),
        Format::Json => json::profile(out, trace, view, args.per_thread),
        Format::Html => page::profile(out, trace, view),
        Format::Dot => {
            let threshold = args.threshold.unwrap_or(graph::DEFAULT_THRESHOLD);
            graph::write(out, &Profile::new(&replay, &replay.threads, view.by), threshold, graph::label)
        }
    })
}

#[derive(clap::Args)]
#[command(after_help = DUMP_EXAMPLES, arg = help_flag())]
pub struct DumpArgs {
    /// The trace to read; - is standard input
    file: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Write one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn dump(args: &DumpArgs) -> Result<()> {
    let Selection { clock, thread } = &args.selection;
    dump::print(&args.file, *clock, ThreadFilter(thread), Indented::new(args.json))
}

#[derive(clap::Args)]
#[command(after_help = DIFF_EXAMPLES, arg = help_flag())]
pub struct DiffArgs {
    /// The trace from before the change
    old: PathBuf,
    /// The trace from after it
    new: PathBuf,
    #[command(flatten)]
    rows: Rows,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl DiffArgs {
    /// What dmtracedump's `-d` asks for.
    pub fn plain(old: &Path, new: &Path, html: bool) -> Self {
        Self {
            old: old.to_owned(),
            new: new.to_owned(),
            rows: Rows { by: Grouping::Method, sort: Measure::Exclusive, top: None, matching: None },
            selection: Selection { clock: None, thread: Vec::new() },
            output: Output { json: false, html, output: None },
        }
    }
}

pub fn diff(args: &DiffArgs) -> Result<()> {
    let (view, selection) = (&args.rows.view(), &args.selection);
    ensure!(args.old != *"-" || args.new != *"-", "only one of the two traces can come from standard input");
    let format = args.output.format(false);
    ensure!(format != Format::Dot, "a diff has no call graph; write a table, JSON or HTML");
    args.output.check(format, view, &[&args.old, &args.new])?;
    let detail = if format == Format::Table { totals_for(view.by) } else { Detail::Groups };
    let load = |path| files::load(path, selection.clock, &selection.thread, detail);
    let (old, mut new): (Replay, Replay) = (load(&args.old)?, load(&args.new)?);
    if old.clock != new.clock {
        let [old_clock, new_clock] = [old.clock, new.clock].map(Clock::describe);
        let warning = format!("its {new_clock} is compared with the old trace's {old_clock}; see --clock");
        files::warn(&args.new, &warning);
        new.warnings.push(warning);
    }
    let (old, new) = (Named { path: &args.old, replay: &old }, Named { path: &args.new, replay: &new });
    files::write(args.output.output.as_deref(), |out| match format {
        Format::Json => json::diff(out, old, new, view),
        Format::Html => page::diff(out, old, new, view),
        Format::Table | Format::Dot => table::diff(out, old, new, view),
    })
}
