//! What it costs to leave a profiler on: in a Rust program from outside the workspace, and in C programs.
//! Heaptrack takes part if it is installed, and so does each C program.

use crate::contender::{Contender, print_table};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

const JOBS: [&str; 4] = ["pair 1", "syn 1", "handoff 2", "handoff 100"];
const HEAPTRACK: &str = "/usr/lib/heaptrack/libheaptrack_preload.so";

const SQL: &str = "create table t(id integer primary key, name text, score real);
    with recursive n(i) as (select 1 union all select i + 1 from n where i < 60000)
        insert into t select i, printf('name %d', i * 7919 % 10007), i % 101 from n;
    create index by_name on t(name);
    select count(*), max(length(names)) from (select group_concat(upper(name)) names from t group by score);";
const PERL: &str = r#"my %h; $h{"key $_"} = [split ' ', "a b $_"] for 1..60000; print scalar(sort keys %h)"#;
const C_PROGRAMS: [&[&str]; 2] = [&["sqlite3", ":memory:", SQL], &["perl", "-e", PERL]];

type Variables<'a> = &'a [(&'a str, &'a str)];

pub fn print_tables() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().expect("Cargo's folder");
    let workers = build(&root.join("benches/outside"), &target.join("outside"));
    let preload = build(&root.join("nmt/preload"), target).join("libnmt_preload.so");
    let preload: Variables<'_> = &[("LD_PRELOAD", preload.to_str().expect("a plain path"))];
    let heaptrack: Variables<'_> = &[("LD_PRELOAD", HEAPTRACK), ("DUMP_HEAPTRACK_OUTPUT", "/dev/null")];
    let is_installed = |name: &str| name != "heaptrack" || Path::new(HEAPTRACK).exists();

    let rust: [(&str, &str, Variables<'_>); 8] = [
        ("System", "on_system", &[]),
        ("nmt summary", "on_nmt", &[]),
        ("nmt summary, sample=512k", "on_nmt", &[("NMT_SAMPLE", "512k")]),
        ("nmt summary, MallocLimit=1g", "on_nmt", &[("MALLOC_LIMIT", "1g")]),
        ("libnmt_preload.so", "on_system", preload),
        ("jemalloc", "on_jemalloc", &[]),
        (
            "jemalloc, profiling at 512k",
            "on_jemalloc",
            &[("_RJEM_MALLOC_CONF", "prof:true,lg_prof_sample:19")],
        ),
        ("heaptrack", "on_system", heaptrack),
    ];
    let start = |(name, worker, variables): (&str, &str, Variables<'_>)| {
        Contender::start(name.to_owned(), Command::new(workers.join(worker)).envs(variables.iter().copied()))
    };
    print_table(&mut Vec::from_iter(rust.into_iter().filter(|row| is_installed(row.0)).map(start)), &JOBS);
    println!("\nA handoff is 1,000 blocks, each made on one thread and freed on the next.");
    println!("Targets: summary's pair and handoff 1.5 × System; sampling on syn 3% over summary, and a");
    println!("smaller share than profiling costs jemalloc.");

    assert!(Command::new(workers.join("accuracy")).status().expect("a program").success());

    let mut profilers = vec![("none", &[][..]), ("libnmt_preload.so", preload), ("heaptrack", heaptrack)];
    profilers.retain(|(name, _)| is_installed(name));
    print_c_programs(&profilers);
    println!("\nTarget: the preload 1.05.");
}

/// Builds the package in `folder`, and returns where its results are.
fn build(folder: &Path, target: &Path) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--quiet", "--target-dir"]).arg(target).current_dir(folder);
    assert!(cargo.status().expect("Cargo").success(), "cannot build {}", folder.display());
    target.join("release")
}

fn print_c_programs(profilers: &[(&str, Variables<'_>)]) {
    let names: Vec<&str> = profilers.iter().map(|(name, _)| *name).collect();
    println!("\n| CPU ms (× none) | {} |\n|---|{}", names.join(" | "), "--:|".repeat(names.len()));
    for program in C_PROGRAMS.into_iter().filter(|program| cpu_time(program, &[]).is_some()) {
        let mut best = vec![f64::MAX; profilers.len()];
        for _ in 0..30 {
            for ((_, variables), best) in profilers.iter().zip(&mut best) {
                *best = best.min(cpu_time(program, variables).expect("a run").as_secs_f64() * 1000.0);
            }
        }
        let cells: Vec<_> = best.iter().map(|time| format!("{time:.1} ({:.3})", time / best[0])).collect();
        println!("| {} | {} |", program[0], cells.join(" | "));
    }
}

/// The CPU time of one run, if it succeeds.
fn cpu_time(program: &[&str], variables: Variables<'_>) -> Option<Duration> {
    let of_children = || {
        // SAFETY: zeroes are a valid `rusage`, which the call only fills in.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
            usage
        };
        let times = [usage.ru_utime, usage.ru_stime].map(|it| it.tv_sec * 1_000_000 + it.tv_usec);
        Duration::from_micros((times[0] + times[1]) as u64)
    };
    let before = of_children();
    let mut command = Command::new(program[0]);
    let status = command.args(&program[1..]).envs(variables.iter().copied()).stdout(Stdio::null()).status();
    status.ok()?.success().then(|| of_children() - before)
}
