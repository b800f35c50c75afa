//! dmtracedump's command line, so that scripts written for it carry over.

use std::path::PathBuf;

use anyhow::{Context, Result};
use trace::classic::{listing, picture, report};
use trace::grouping::Grouping;
use trace::replay::{Detail, ThreadFilter};
use trace::view::{Named, View};
use trace::{dump, files, page};

use super::reports::{self, DiffArgs};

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
        return reports::diff(&DiffArgs::plain(old, path, flags.html));
    }
    flags.graph.iter().try_for_each(|png| files::refuse_to_replace(png, &[path]))?;
    let replay = files::load(path, None, &[], if flags.html { Detail::Paths } else { Detail::Callers })?;
    let trace = Named { path, replay: &replay };
    // The graph comes first, so that it is drawn even if the report's reader stops early.
    if let Some(png) = &flags.graph {
        picture::draw(png, &trace.profile(Grouping::Method), flags.threshold, flags.keep_dot)?;
    }
    files::write(None, |out| match flags.html {
        true => page::profile(out, trace, &View::ALL_METHODS),
        false => report::write(out, &replay),
    })
}
