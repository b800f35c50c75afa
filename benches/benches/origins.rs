//! What it costs to know where things came from, and what `GC.retention` takes.

#[expect(dead_code, reason = "there is no mean here")]
#[path = "scoreboard/table.rs"]
mod table;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tests::{Running, finish, link_source, vm};

/// Each with its argument.
const TIMED: [(&str, &str); 7] = [
    ("Hello", ""),
    ("AllocChurn", ""),
    ("BinaryTrees", ""),
    ("LogParse", ""),
    ("origins/Churn", "unsafe"),
    ("origins/Churn", "threads"),
    ("origins/Churn", "files"),
];

#[derive(Parser)]
#[command(name = "cargo bench --bench origins --")]
struct Args {
    /// Runs of each program; a figure is the least of them
    #[arg(long, default_value_t = 10)]
    rounds: u32,
    /// What is held while the heap is walked
    #[arg(long, value_delimiter = ',', default_values = ["tree", "map", "threads"])]
    shapes: Vec<String>,
    /// `cargo bench` passes this; `cargo test --benches` does not, and nothing is run
    #[arg(long, hide = true)]
    bench: bool,
}

fn link(name: &str) -> Result<PathBuf> {
    link_source(&format!("benches/programs/{name}.java"), 21, &[]).context("this needs JDK 21 or later")
}

/// Milliseconds with tracking and without. They take turns, so that a busy moment hits them alike.
fn race(program: &Path, argument: &str, rounds: u32) -> Result<[f64; 2]> {
    let mut least = [f64::MAX; 2];
    for _ in 0..rounds {
        for (least, flag) in least.iter_mut().zip(["-XX:+TrackOrigins", "-XX:-TrackOrigins"]) {
            let mut command = vm(["run", flag]);
            command.arg(program).arg("--").args(argument.split_whitespace()).stdout(Stdio::null());
            let started = Instant::now();
            ensure!(command.status()?.success(), "{command:?} failed");
            *least = least.min(started.elapsed().as_secs_f64() * 1000.0);
        }
    }
    Ok(least)
}

fn walk(program: &Path, shape: &str) -> Result<Vec<String>> {
    let holder = Running::start(vm(["run", "-Xmx3g"]).arg(program).args(["--", shape]).stdin(Stdio::piped()));
    let pid = holder.pid();
    let before = holder.status_bytes("VmRSS") >> 20;
    let mut peak = before;
    let reply = thread::scope(|scope| {
        let asker =
            scope.spawn(|| finish(&mut vm(["jcmd", "--timeout", "5m", &pid, "GC.retention", "format=json"])));
        while !asker.is_finished() {
            peak = peak.max(holder.status_bytes("VmRSS") >> 20);
            thread::sleep(std::time::Duration::from_millis(5));
        }
        asker.join().expect("it does not panic").success()
    });
    let report: serde_json::Value = serde_json::from_str(&reply[reply.find('{').context("no JSON")?..])?;
    let number = |pointer| report.pointer(pointer).and_then(|it| it.as_f64()).context(pointer);
    Ok(vec![
        shape.to_owned(),
        format!("{:.0}", number("/reachable/heap")? / f64::from(1 << 20)),
        format!("{:.1}", number("/reachable/objects")? / 1e6),
        format!("{:.1}", number("/pause_seconds")?),
        (peak - before).to_string(),
    ])
}

fn main() -> Result<()> {
    let args = Args::parse();
    if !args.bench {
        return Ok(());
    }
    let mut rows = Vec::new();
    for (name, argument) in TIMED.into_iter().filter(|_| args.rounds > 0) {
        let [on, off] = race(&link(name)?, argument, args.rounds)?;
        rows.push(vec![format!("{name} {argument}"), format!("{on:.1} / {off:.1}"), table::ratio(on / off)]);
    }
    table::print(&["Program", "Time, ms: default / -XX:-TrackOrigins", "Ratio"], rows.into_iter())?;
    let holder = link("origins/Holding")?;
    let rows = args.shapes.iter().map(|shape| walk(&holder, shape)).collect::<Result<Vec<_>>>()?;
    Ok(table::print(
        &["Held", "Heap, MB", "Objects, millions", "Pause, s", "More RSS, MB"],
        rows.into_iter(),
    )?)
}
