//! The tracker's cost beside its peers: `cargo bench -p benches --bench tracker`.
//!
//! A process has one allocator and one level, so each contender is a [`worker`] process that times
//! what it is asked to. Criterion samples them one after another. The closing table
//! interleaves them instead and keeps the fastest run of each, so its ratios hold on a busy machine.
//! `-- --table` prints the tables alone, and `-- --service` only those of [`service`].
//! HotSpot takes part if `JDK25_HOME` is set.

mod allocators;
mod contender;
mod service;
mod worker;

use contender::{Contender, print_table};
use criterion::Criterion;
use std::env;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Each is a request that workers answer.
const JOBS: [&str; 4] = ["pair 1", "pair 2", "scattered 1", "syn 1"];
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

fn main() {
    if env::var_os("TRACKER_WORKER").is_some() {
        return worker::serve();
    }
    let has = |flag: &str| env::args().any(|argument| argument == flag);
    if has("--service") {
        return service::print_tables();
    }
    let mut contenders = contenders();
    if !has("--table") {
        sample(&mut contenders);
    }
    if has("--bench") && !has("--list") {
        print_table(&mut contenders, &JOBS);
        println!("\nTargets, × System for the pair and for syn: off 1.25 and 1.03; summary 1.8 and 1.15;");
        println!("detail 12 and 2.5, or 3 and 1.5 if built with -C force-frame-pointers=yes.");
        drop(contenders);
        service::print_tables();
    }
}
