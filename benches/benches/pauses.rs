//! The pauses of a program with much live data: on this VM with one collecting thread and with all, and on
//! HotSpot's Parallel collector.

#[path = "scoreboard/table.rs"]
mod table;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tests::{Jdk, finish, vm};

#[derive(Parser)]
#[command(name = "cargo bench --bench pauses --")]
struct Args {
    /// The shapes of live data
    #[arg(default_values = ["trees", "map", "list", "arrays"])]
    shapes: Vec<String>,
    /// The sizes of live data
    #[arg(long, value_delimiter = ',', default_values = ["100", "1024"])]
    megabytes: Vec<u32>,
    /// Runs of each; a figure is the least of them
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// An option for both VMs, besides an -Xmx of four times the live data
    #[arg(long, allow_hyphen_values = true)]
    option: Vec<String>,
    /// `cargo bench` passes this; `cargo test --benches` does not, and nothing is run
    #[arg(long, hide = true)]
    bench: bool,
}

/// In milliseconds.
#[derive(Clone, Copy)]
struct Pauses {
    total: f64,
    longest: f64,
}

impl Pauses {
    /// Also returns what the program printed.
    fn from_output(output: &str) -> (Pauses, String) {
        let (log, printed): (Vec<_>, Vec<_>) = output.lines().partition(|line| line.starts_with('['));
        let time = |line: &&str| line.split_whitespace().last()?.strip_suffix("ms")?.parse().ok();
        let times: Vec<f64> = log.iter().filter_map(time).collect();
        (
            Pauses { total: times.iter().sum(), longest: times.into_iter().fold(0.0, f64::max) },
            printed.concat(),
        )
    }
}

/// This VM with one thread and with all, and HotSpot. They take turns, so that a busy moment hits them alike.
fn race(folder: &Path, jdk: &Jdk, shape: &str, megabytes: u32, args: &Args) -> Result<[Pauses; 3]> {
    let mut least = [Pauses { total: f64::MAX, longest: f64::MAX }; 3];
    let mut checksum = None;
    for _ in 0..args.rounds {
        let contenders = [
            (vm(["run"]), &["-XX:ParallelGCThreads=1", "program.bc", "--"][..]),
            (vm(["run"]), &["program.bc", "--"]),
            (jdk.tool("java"), &["-XX:+UseParallelGC", "-cp", ".", "LiveData"]),
        ];
        for (least, (mut command, words)) in least.iter_mut().zip(contenders) {
            command.current_dir(folder).arg("-Xlog:gc").arg(format!("-Xmx{}m", 4 * megabytes));
            let output =
                command.args(&args.option).args(words).arg(shape).arg(megabytes.to_string()).output()?;
            ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
            let (pauses, printed) = Pauses::from_output(&String::from_utf8_lossy(&output.stdout));
            ensure!(*checksum.get_or_insert(printed.clone()) == printed, "{command:?} has another checksum");
            *least =
                Pauses { total: least.total.min(pauses.total), longest: least.longest.min(pauses.longest) };
        }
    }
    Ok(least)
}

fn main() -> Result<()> {
    let args = Args::parse();
    if !args.bench {
        return Ok(());
    }
    let jdk = Jdk::all().pop().context("this benchmark needs a JDK, 17 or later")?;
    let folder = tempfile::tempdir()?;
    let (folder, source) = (folder.path(), tests::root().join("benches/programs/pauses/LiveData.java"));
    finish(jdk.tool("javac").arg("-d").arg(folder).arg(source)).success();
    finish(vm(["compile", ".", "-o", "program.bc"]).current_dir(folder).env("JAVA_HOME", &jdk.home))
        .success();

    let (mut rows, mut all_ratios) = (Vec::new(), Vec::new());
    for &megabytes in &args.megabytes {
        for shape in &args.shapes {
            eprintln!("{shape}, {megabytes} MB");
            let [one, all, java] = race(folder, &jdk, shape, megabytes, &args)?;
            let pairs = [(all.total, java.total), (all.longest, java.longest), (one.total, all.total)];
            let cells = pairs.map(|(a, b)| [format!("{a:.0} / {b:.0}"), table::ratio(a / b)]);
            rows.push([&[format!("{shape}, {megabytes} MB")], cells.as_flattened()].concat());
            all_ratios.push(pairs.map(|(a, b)| a / b));
        }
    }
    let mean = |column: usize| table::ratio(table::geometric_mean(all_ratios.iter().map(|row| row[column])));
    rows.push(
        [&[table::MEAN.to_owned()], [0, 1, 2].map(|it| [String::new(), mean(it)]).as_flattened()].concat(),
    );
    println!("Against JDK {} with the Parallel collector.", jdk.version);
    let headings = [
        "Live data",
        "Total, ms: vm / java",
        "Ratio",
        "Longest, ms",
        "Ratio",
        "Total: one thread / all",
        "Gain",
    ];
    Ok(table::print(&headings, rows.into_iter())?)
}
