//! A worker's process as the benchmark sees it, and the table that compares several.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

/// Runs are short and many, so that some are undisturbed.
const RUN: Duration = Duration::from_millis(1);

pub struct Contender {
    pub name: String,
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Contender {
    pub fn start(name: String, command: &mut Command) -> Contender {
        command.env("TRACKER_SOURCES", concat!(env!("CARGO_MANIFEST_DIR"), "/../nmt/src"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("a worker");
        let replies = BufReader::new(process.stdout.take().expect("a pipe"));
        Contender { name, process, replies }
    }

    /// The worker's time, or `None` if the job is not one for this contender.
    pub fn time(&mut self, job: &str, iterations: u64) -> Option<Duration> {
        writeln!(self.process.stdin.as_mut().expect("a pipe"), "{job} {iterations}").expect("a request");
        let mut reply = String::new();
        assert!(self.replies.read_line(&mut reply).is_ok_and(|len| len > 0), "{} has died", self.name);
        reply.trim().parse().ok().map(Duration::from_nanos)
    }

    /// How many iterations take at least [`RUN`]. Finding out also warms the worker up.
    fn calibrate(&mut self, job: &str) -> Option<u64> {
        let mut iterations = 1;
        while (0..5).map(|_| self.time(job, iterations)).min()?? < RUN {
            iterations *= 2;
        }
        Some(iterations)
    }
}

impl Drop for Contender {
    fn drop(&mut self) {
        // Waiting closes the worker's input, which ends it.
        _ = self.process.wait();
    }
}

/// Each contender's least nanoseconds per iteration.
fn fastest(contenders: &mut [Contender], job: &str) -> Vec<Option<f64>> {
    let iterations: Vec<_> = contenders.iter_mut().map(|contender| contender.calibrate(job)).collect();
    let mut best = vec![None; contenders.len()];
    for _ in 0..if job.starts_with("syn") || job.starts_with("handoff") { 25 } else { 100 } {
        for ((contender, iterations), best) in contenders.iter_mut().zip(&iterations).zip(&mut best) {
            let each = iterations.and_then(|n| Some(contender.time(job, n)?.as_nanos() as f64 / n as f64));
            *best = each.into_iter().chain(*best).reduce(f64::min);
        }
    }
    best
}

/// The first contender is the one that the others are compared with.
pub fn print_table(contenders: &mut [Contender], jobs: &[&str]) {
    let columns: Vec<_> = jobs.iter().map(|job| fastest(contenders, job)).collect();
    println!("\n| ns (× System) | {} |\n|---|{}", jobs.join(" | "), "--:|".repeat(jobs.len()));
    for (row, contender) in contenders.iter().enumerate() {
        let cell = |column: &Vec<Option<f64>>| match (column[row], column[0]) {
            (Some(time), Some(system)) => format!("{time:.1} ({:.3})", time / system),
            _ => String::new(),
        };
        println!("| {} | {} |", contender.name, Vec::from_iter(columns.iter().map(cell)).join(" | "));
    }
}
