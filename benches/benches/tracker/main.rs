//! The tracker's cost beside its peers: `cargo bench -p benches --bench tracker`.
//!
//! A process has one allocator and one level, so each contender is a [`worker`] process that times
//! what it is asked to. Criterion samples them one after another. The closing table
//! interleaves them instead and keeps the fastest run of each, so its ratios hold on a busy machine.
//! `-- --table` prints the table alone. HotSpot takes part if `JDK25_HOME` is set.

mod allocators;
mod worker;

use criterion::Criterion;
use std::env;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

/// Each is a request that workers answer.
const JOBS: [&str; 4] = ["pair 1", "pair 2", "scattered 1", "syn 1"];
/// Runs are short and many, so that some are undisturbed.
const RUN: Duration = Duration::from_millis(1);

struct Contender {
    name: String,
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Contender {
    fn start(name: String, command: &mut Command) -> Contender {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("a worker");
        let replies = BufReader::new(process.stdout.take().expect("a pipe"));
        Contender { name, process, replies }
    }

    /// The worker's time, or `None` if the job is not one for this contender.
    fn time(&mut self, job: &str, iterations: u64) -> Option<Duration> {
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

fn contenders() -> Vec<Contender> {
    let rust = |name: &str, allocator: &str, level: &str| {
        let mut command = Command::new(env::current_exe().expect("this program's path"));
        Contender::start(name.to_owned(), command.env("TRACKER_WORKER", allocator).env("NMT", level))
    };
    let levels = ["off", "summary", "detail"];
    let mut all = vec![rust("System", "system", "off")];
    all.extend(levels.map(|level| rust(&format!("nmt {level}"), "nmt", level)));
    all.extend(["cap", "stats_alloc", "tracking-allocator", "dhat"].map(|peer| rust(peer, peer, "off")));
    if let Some(jdk) = tests::Jdk::of_version(25) {
        all.extend(levels.map(|level| {
            let mut java = jdk.tool("java");
            java.args(["--sun-misc-unsafe-memory-access=allow", "-XX:+UseSerialGC"])
                .arg(format!("-XX:NativeMemoryTracking={level}"))
                .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/tracker/Worker.java"));
            Contender::start(format!("HotSpot {level}"), java.stderr(Stdio::null()))
        }));
    }
    all
}

fn sample(contenders: &mut [Contender]) {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for job in JOBS {
        let mut group = criterion.benchmark_group(job);
        for contender in contenders.iter_mut() {
            if contender.time(job, 0).is_some() {
                group.bench_function(contender.name.clone(), |bencher| {
                    bencher.iter_custom(|iterations| contender.time(job, iterations).expect("a time"));
                });
            }
        }
    }
}

/// Each contender's least nanoseconds per iteration.
fn fastest(contenders: &mut [Contender], job: &str) -> Vec<Option<f64>> {
    let iterations: Vec<_> = contenders.iter_mut().map(|contender| contender.calibrate(job)).collect();
    let mut best = vec![None; contenders.len()];
    for _ in 0..if job.starts_with("syn") { 15 } else { 100 } {
        for ((contender, iterations), best) in contenders.iter_mut().zip(&iterations).zip(&mut best) {
            let each = iterations.and_then(|n| Some(contender.time(job, n)?.as_nanos() as f64 / n as f64));
            *best = each.into_iter().chain(*best).reduce(f64::min);
        }
    }
    best
}

fn print_table(contenders: &mut [Contender]) {
    let columns = JOBS.map(|job| fastest(contenders, job));
    println!("\n| ns (× System) | {} |\n|---|{}", JOBS.join(" | "), "--:|".repeat(JOBS.len()));
    for (row, contender) in contenders.iter().enumerate() {
        let cell = |column: &Vec<Option<f64>>| match (column[row], column[0]) {
            (Some(time), Some(system)) => format!("{time:.1} ({:.2})", time / system),
            _ => String::new(),
        };
        println!("| {} | {} |", contender.name, columns.each_ref().map(cell).join(" | "));
    }
    println!("\nTargets, × System for the pair and for syn: off 1.25 and 1.03; summary 1.8 and 1.15;");
    println!("detail 12 and 2.5, or 3 and 1.5 if built with -C force-frame-pointers=yes.");
}

fn main() {
    if env::var_os("TRACKER_WORKER").is_some() {
        return worker::serve();
    }
    let has = |flag: &str| env::args().any(|argument| argument == flag);
    let mut contenders = contenders();
    if !has("--table") {
        sample(&mut contenders);
    }
    if has("--bench") && !has("--list") {
        print_table(&mut contenders);
    }
}
