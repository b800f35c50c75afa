//! Runs random programs on both of the VM's back ends and on a naive interpreter, and compares what they compute.
//!
//! `SEEDS=1000..5000 cargo test -p tools --test differential` tries other programs. Only `--release`
//! builds fuse steps. A program that disagrees is cut down and saved as assembly.

mod body;
mod plan;
mod reference;
mod values;

use std::num::NonZeroU32;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use bytecode::Module;
use bytecode::assembly::{assemble, disassemble};
use gc::Bytes;
use vm::{Options, Program, Runtime};

const SEEDS: Range<u64> = 0..120;
/// About how many collections a stressed run has.
const COLLECTIONS: usize = 150;
const PATIENCE: Duration = Duration::from_secs(60);

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return SEEDS };
    let (first, end) = text.split_once("..").expect("SEEDS is FIRST..END");
    first.parse().expect("a number")..end.parse().expect("a number")
}

fn assembled(source: &str) -> anyhow::Result<Vec<u8>> {
    Ok(assemble(Path::new("random.vasm"), source.as_bytes())?)
}

/// The calls of a method and the rounds of a loop before it is compiled, if it ever is.
const THRESHOLDS: [Option<(u32, u32)>; 4] = [None, Some((0, 0)), Some((u32::MAX, 0)), Some((25, 25))];

fn run(bytes: &[u8], stress: Option<NonZeroU32>, thresholds: Option<(u32, u32)>) -> i32 {
    let mut options = Options::default();
    let compiler = &mut options.compiler;
    (compiler.enabled, compiler.in_background) = (thresholds.is_some(), false);
    (compiler.call_threshold, compiler.loop_threshold) = thresholds.unwrap_or_default();
    options.heap.max_size = Some(Bytes::megabytes(32));
    (options.heap.stress, options.heap.verify) = (stress, stress.is_some());
    let runtime = Runtime::new(Program::load(bytes).expect("it was verified"), options).expect("it starts");
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let runtime = &runtime;
        scope.spawn(move || {
            _ = ended.recv_timeout(PATIENCE);
            runtime.halt(-1);
        });
        let _running = running;
        runtime.run(Vec::new()).expect("it runs")
    })
}

enum Verdict {
    Agrees,
    /// The naive interpreter gave up.
    TooLong,
    Differs(String),
}

fn judge(bytes: &[u8]) -> Verdict {
    let Some(expected) = reference::run(bytes) else { return Verdict::TooLong };
    let period = NonZeroU32::new((1 + expected.allocations / COLLECTIONS) as u32);
    let stressed = THRESHOLDS.map(|thresholds| (period, thresholds));
    for (stress, thresholds) in stressed.into_iter().chain([(None, THRESHOLDS[1])]) {
        let status = run(bytes, stress, thresholds);
        if status != expected.status {
            return Verdict::Differs(format!(
                "{status} is not {}, with stress {stress:?} and thresholds {thresholds:?}",
                expected.status
            ));
        }
    }
    Verdict::Agrees
}

/// Blanks out ever shorter runs of instructions, for as long as the results still differ.
fn shrink(source: &str) -> String {
    let mut lines: Vec<&str> = source.lines().collect();
    let generated = lines.len() - plan::SUPPORT.lines().count();
    for length in [64, 16, 4, 1, 1] {
        for start in (0..generated).step_by(length) {
            let mut fewer = lines.clone();
            let run = &mut fewer[start..generated.min(start + length)];
            run.iter_mut().filter(|line| body::is_removable(line)).for_each(|line| *line = "");
            let differs = |bytes: Vec<u8>| matches!(judge(&bytes), Verdict::Differs(_));
            if fewer != lines && assembled(&fewer.join("\n")).is_ok_and(differs) {
                lines = fewer;
            }
        }
    }
    lines.join("\n")
}

fn save(name: &str, source: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, source).expect("the folder is writable");
    path
}

#[test]
fn random_programs_compute_what_a_naive_interpreter_does() {
    let mut too_long = 0;
    for seed in seeds() {
        let source = plan::program(seed);
        // What is left to go on if the process dies.
        save("differential-latest.vasm", &source);
        match judge(&assembled(&source).unwrap_or_else(|error| panic!("seed {seed}: {error}"))) {
            Verdict::Agrees => {}
            Verdict::TooLong => too_long += 1,
            Verdict::Differs(difference) => {
                let path = save(&format!("differential-{seed}.vasm"), &shrink(&source));
                panic!("seed {seed}: {difference}; a smaller program is in {}", path.display());
            }
        }
    }
    assert!(too_long <= 1 + seeds().count() / 10, "{too_long} programs were too long to compare");
}

#[test]
fn disassembling_and_assembling_gives_the_same_bytes() {
    for seed in seeds().step_by(4) {
        let bytes = assembled(&plan::program(seed)).expect("it is well typed");
        let mut text = Vec::new();
        disassemble(&Module::decode(&bytes).expect("it decodes"), &mut text).expect("a Vec takes it");
        assert!(assemble(Path::new("again.vasm"), &text).expect("it assembles") == bytes, "seed {seed}");
    }
}
