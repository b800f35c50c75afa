//! Total pause time and peak RSS beside HotSpot's Serial collector, at equal heap and young sizes.
//!
//! Each run is a process of its own: `java` on a program from `benches/programs`, or this benchmark again on
//! a model of that program. Both print `-Xlog:gc` lines and a checksum, which must agree.

mod binary_trees;
mod lru_cache;

use gc::{Bytes, Collection, Config, Listener};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

const PROGRAMS: [(&str, fn(Config) -> i64); 2] =
    [("BinaryTrees", binary_trees::run), ("LruCache", lru_cache::run)];
/// `-Xmx` and `-Xmn` in megabytes, or each collector's defaults.
const SIZES: [Option<(usize, usize)>; 4] = [Some((64, 8)), Some((128, 32)), Some((256, 64)), None];
const RUNS: usize = 3;
/// Tells a child which entries of `PROGRAMS` and `SIZES` to run.
const MODEL_VARIABLE: &str = "COLLECTION_PAUSES_MODEL";

struct PrintCollections;

impl Listener for PrintCollections {
    fn collection_finished(&self, collection: &Collection) {
        println!("{collection}");
    }
}

fn run_model(choice: &str) {
    let (program, sizes) = choice.split_once(' ').unwrap();
    let (max, young) = SIZES[sizes.parse::<usize>().unwrap()].unzip();
    let config = Config {
        max_size: max.map(Bytes::megabytes),
        young_size: young.map(Bytes::megabytes),
        listener: Some(Arc::new(PrintCollections)),
        ..Config::default()
    };
    println!("checksum {}", PROGRAMS[program.parse::<usize>().unwrap()].1(config));
}

struct Run {
    pause_milliseconds: f64,
    peak_megabytes: f64,
    checksum: String,
}

#[expect(clippy::zombie_processes, reason = "wait4 reaps the child, and also gives its peak RSS")]
fn measure(command: &mut Command) -> Run {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = String::new();
    child.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    let mut status = 0;
    // SAFETY: zeroes are a valid `rusage`, and both pointers are to live locals.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?} failed");
    let pause = |line: &str| line.rsplit(' ').next()?.strip_suffix("ms")?.parse::<f64>().ok();
    let units_per_megabyte = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    Run {
        pause_milliseconds: output.lines().filter(|line| line.contains(" Pause ")).filter_map(pause).sum(),
        peak_megabytes: usage.ru_maxrss as f64 / f64::from(units_per_megabyte),
        checksum: output.lines().find(|line| line.starts_with("checksum")).unwrap().into(),
    }
}

fn jdk_tool(name: &str) -> Command {
    Command::new(
        std::env::var_os("JDK25_HOME").map_or(name.into(), |home| Path::new(&home).join("bin").join(name)),
    )
}

/// The best of several runs on each side, and their ratio.
fn compare(runs: &[[Run; 2]], figure: fn(&Run) -> f64) -> String {
    let [ours, theirs] =
        [0, 1].map(|side| runs.iter().map(|pair| figure(&pair[side])).fold(f64::MAX, f64::min));
    format!("{ours:.1} | {theirs:.1} | {:.2}", ours / theirs)
}

fn main() {
    if let Ok(choice) = std::env::var(MODEL_VARIABLE) {
        return run_model(&choice);
    }
    // `cargo test --benches` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("collection_pauses");
    let sources = PROGRAMS.map(|(name, _)| format!("{}/programs/{name}.java", env!("CARGO_MANIFEST_DIR")));
    let compiled = jdk_tool("javac").arg("-d").arg(&classes).args(sources).status();
    assert!(compiled.expect("this benchmark needs a JDK, in JDK25_HOME or on PATH").success());

    println!("| Program | Sizes | Pauses, ms | HotSpot | Ratio | Peak RSS, MB | HotSpot | Ratio |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for (program_index, (program, _)) in PROGRAMS.into_iter().enumerate() {
        for (sizes_index, sizes) in SIZES.into_iter().enumerate() {
            let flags = sizes.map_or(String::new(), |(max, young)| format!("-Xmx{max}m -Xmn{young}m"));
            let mut model = Command::new(std::env::current_exe().unwrap());
            model.env(MODEL_VARIABLE, format!("{program_index} {sizes_index}"));
            let mut java = jdk_tool("java");
            java.args(["-XX:+UseSerialGC", "-Xlog:gc"]).args(flags.split_whitespace());
            java.arg("-cp").arg(&classes).arg(program);
            let runs: Vec<_> = (0..RUNS).map(|_| [measure(&mut model), measure(&mut java)]).collect();
            assert!(
                runs.iter().all(|[ours, theirs]| ours.checksum == theirs.checksum),
                "the model is not {program}"
            );
            let (pauses, peaks) =
                (compare(&runs, |run| run.pause_milliseconds), compare(&runs, |run| run.peak_megabytes));
            println!(
                "| {program} | {} | {pauses} | {peaks} |",
                if flags.is_empty() { "default" } else { &flags }
            );
        }
    }
}
