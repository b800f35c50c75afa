//! The call graph as a PNG, with dmtracedump's labels.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::files;
use crate::profile::Profile;
use crate::report::graph;

/// Has Graphviz draw the graph. With `keep_source`, its input is saved beside the picture.
pub fn draw(png: &Path, profile: &Profile, threshold: Option<f64>, keep_source: bool) -> Result<()> {
    let threshold = threshold.filter(|percentage| (0.0..100.0).contains(percentage));
    let mut source = Vec::new();
    graph::write(&mut source, profile, threshold.unwrap_or(graph::DEFAULT_THRESHOLD), node_label)?;
    if keep_source {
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
