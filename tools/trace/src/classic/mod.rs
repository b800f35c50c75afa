//! dmtracedump's command line, so that scripts written for it carry over.

mod listing;
mod report;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};

use super::commands::{self, DiffArgs};
use super::grouping::Grouping;
use super::profile::Profile;
use super::replay::{Detail, ThreadFilter};
use super::report::{Named, View, graph};
use super::{dump, files, page};

#[derive(clap::Args)]
#[command(next_help_heading = "dmtracedump's flags", args_override_self = true)]
pub struct Flags {
    /// The trace to profile, in dmtracedump's layout
    file: Option<PathBuf>,
    /// List the records instead
    #[arg(short = 'o')]
    records: bool,
    /// Write an HTML page instead
    #[arg(short = 'h')]
    html: bool,
    /// Compare OLD with FILE instead
    #[arg(short = 'd', value_name = "OLD")]
    old: Option<PathBuf>,
    /// Also draw the call graph, with Graphviz
    #[arg(short = 'g', value_name = "PNG")]
    graph: Option<PathBuf>,
    /// Keep the graph's source as PNG.dot
    #[arg(short = 'k')]
    keep_dot: bool,
    /// Draw a callee that has at least this much of its caller's time (0 to 99) [default: 20]
    #[arg(short = 't', value_name = "PERCENT", allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// Has no effect: the page sorts its tables without sortable.js
    #[arg(short = 's', value_name = "URL")]
    sortable_url: Option<String>,
}

pub fn main(flags: &Flags) -> Result<()> {
    let path = flags.file.as_deref().context("name the trace to read; `vm trace --help` shows the usage")?;
    if flags.records {
        return dump::print(path, None, ThreadFilter(&[]), listing::Dotted::default());
    }
    if let Some(old) = &flags.old {
        return commands::diff(&DiffArgs::plain(old, path, flags.html));
    }
    flags.graph.iter().try_for_each(|png| files::refuse_to_replace(png, &[path]))?;
    let replay = files::load(path, None, &[], if flags.html { Detail::Paths } else { Detail::Callers })?;
    let trace = Named { path, replay: &replay };
    // The graph comes first, so that it is drawn even if the report's reader stops early.
    if let Some(png) = &flags.graph {
        draw(png, &trace.profile(Grouping::Method), flags)?;
    }
    files::write(None, |out| match flags.html {
        true => page::profile(out, trace, &View::ALL_METHODS),
        false => report::write(out, &replay),
    })
}

fn draw(png: &Path, profile: &Profile, flags: &Flags) -> Result<()> {
    let threshold = flags.threshold.filter(|percentage| (0.0..100.0).contains(percentage));
    let mut source = Vec::new();
    graph::write(&mut source, profile, threshold.unwrap_or(graph::DEFAULT_THRESHOLD), node_label)?;
    if flags.keep_dot {
        files::write(Some(&png.with_added_extension("dot")), |out| out.write_all(&source))?;
    }
    let mut dot = Command::new("dot")
        .arg("-Tpng")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run `dot`; -g needs Graphviz, while `vm trace profile --dot` does not")?;
    let mut stdin = dot.stdin.take().expect("stdin is piped");
    let drawn = thread::scope(|scope| {
        // If `dot` stops reading, its exit status says why.
        scope.spawn(move || stdin.write_all(&source));
        dot.wait_with_output()
    })?;
    ensure!(drawn.status.success(), "`dot` could not draw {}: {}", png.display(), drawn.status);
    files::write(Some(png), |out| out.write_all(&drawn.stdout))
}

fn node_label(profile: &Profile, rank: usize) -> String {
    let (name, times) = (profile.rows[rank].leader.short_label(), profile.rows[rank].times);
    format!("[{rank}] {name} ({}, {}, {})", times.inclusive / 1000, times.exclusive / 1000, times.calls)
}
