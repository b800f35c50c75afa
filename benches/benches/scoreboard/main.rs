//! Runs every program in `benches/programs` on this VM, on `java -Xint` and on `java`, in turns.

mod measure;
mod table;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use measure::{Figures, count_instructions, measure};
use serde::Serialize;
use tests::{Jdk, finish, vm};

/// It shows start-up, and would flatter the means.
const START_UP: &str = "Hello";

#[derive(Parser)]
#[command(name = "cargo bench --bench scoreboard --")]
struct Args {
    /// Only the programs whose names contain one of these
    names: Vec<String>,
    /// Runs of each; a figure is the least of them
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// An option for all three, besides -Xmx1g
    #[arg(long, allow_hyphen_values = true)]
    option: Vec<String>,
    /// Counts this VM's instructions at each tracking level instead, with valgrind
    #[arg(long)]
    tracking: bool,
    /// Where the JSON goes, from the root of the repository
    #[arg(long, default_value = "target/scoreboard.json")]
    json: PathBuf,
    /// `cargo bench` passes this; `cargo test --benches` does not, and nothing is run
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Serialize)]
struct Row {
    program: String,
    vm: Figures,
    interpreter: Figures,
    jit: Figures,
    ratios: Ratios,
}

#[derive(Clone, Copy, Serialize)]
struct Ratios {
    /// How many times faster than `java -Xint`.
    speed_against_interpreter: f64,
    speed_against_jit: f64,
    /// As a part of the figure of `java` with its JIT; `None` if that never paused.
    pause: Option<f64>,
    peak_rss: f64,
}

struct Program {
    name: String,
    expected: String,
    /// Holds the class files and `program.bc`.
    folder: tempfile::TempDir,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if !args.bench {
        return Ok(());
    }
    let jdk = Jdk::all().pop().context("the scoreboard needs a JDK, 17 or later")?;
    let mut sources = fs::read_dir(tests::root().join("benches/programs"))?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    let is_wanted = |name: &str| {
        name.ends_with(".java") && (args.names.is_empty() || args.names.iter().any(|it| name.contains(it)))
    };
    sources.retain(|path| is_wanted(&path.file_name().unwrap_or_default().to_string_lossy()));
    sources.sort();
    ensure!(!sources.is_empty(), "no program has such a name");
    let programs = sources.iter().map(|source| Program::build(source, &jdk));

    let json = if args.tracking {
        let rows = programs.map(|program| program?.tracking_cost()).collect::<Result<Vec<_>>>()?;
        table::print_tracking(&rows)?;
        serde_json::json!({ "instructions_off_summary_detail": rows })
    } else {
        let rows = programs.map(|program| program?.race(&jdk, &args)).collect::<Result<Vec<_>>>()?;
        let means = geometric_means(rows.iter().filter(|row| row.program != START_UP || rows.len() == 1));
        table::print(&rows, means, jdk.version)?;
        serde_json::json!({ "jdk": jdk.version, "rounds": args.rounds, "programs": rows, "geometric_means": means })
    };
    let path = tests::root().join(&args.json);
    fs::write(&path, format!("{json:#}\n")).with_context(|| format!("cannot write {}", path.display()))?;
    println!("JSON: {}", args.json.display());
    Ok(())
}

impl Program {
    fn build(source: &Path, jdk: &Jdk) -> Result<Program> {
        let folder = tempfile::tempdir()?;
        finish(jdk.tool("javac").arg("-d").arg(folder.path()).arg(source)).success();
        let output = folder.path().join("program.bc");
        finish(vm(["compile"]).arg(folder.path()).arg("-o").arg(output).env("JAVA_HOME", &jdk.home))
            .success();
        let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        eprintln!("{name}");
        Ok(Program { name, expected: fs::read_to_string(source.with_extension("out"))?, folder })
    }

    fn race(&self, jdk: &Jdk, args: &Args) -> Result<Row> {
        let run = |mut command: Command, program: &[&str]| {
            command.current_dir(&self.folder).args(["-XX:+UseSerialGC", "-Xmx1g"]).args(&args.option);
            measure(command, program, &self.expected).with_context(|| self.name.clone())
        };
        let mut least = [Figures::WORST; 3];
        for _ in 0..args.rounds {
            let mut interpreter = jdk.tool("java");
            interpreter.arg("-Xint");
            least[0].keep_least(run(vm(["run"]), &["program.bc"])?);
            least[1].keep_least(run(interpreter, &["-cp", ".", &self.name])?);
            least[2].keep_least(run(jdk.tool("java"), &["-cp", ".", &self.name])?);
        }
        let [vm, interpreter, jit] = least;
        let ratios = Ratios {
            speed_against_interpreter: interpreter.wall_seconds / vm.wall_seconds,
            speed_against_jit: jit.wall_seconds / vm.wall_seconds,
            pause: (jit.pause_ms > 0.0).then(|| vm.pause_ms / jit.pause_ms),
            peak_rss: vm.peak_rss_mb / jit.peak_rss_mb,
        };
        Ok(Row { program: self.name.clone(), vm, interpreter, jit, ratios })
    }

    fn tracking_cost(&self) -> Result<(String, [u64; 3])> {
        let count = |level| {
            let tracking = format!("-XX:NativeMemoryTracking={level}");
            count_instructions(
                self.folder.path(),
                &["run", "program.bc", "-Xmx1g", "-XX:-PrintNMTStatistics", &tracking],
            )
        };
        Ok((self.name.clone(), [count("off")?, count("summary")?, count("detail")?]))
    }
}

fn geometric_means<'r>(rows: impl Iterator<Item = &'r Row>) -> Ratios {
    let ratios: Vec<Ratios> = rows.map(|row| row.ratios).collect();
    let mean = |of: fn(&Ratios) -> Option<f64>| {
        let logs: Vec<f64> = ratios.iter().filter_map(of).filter(|&ratio| ratio > 0.0).map(f64::ln).collect();
        (logs.iter().sum::<f64>() / logs.len() as f64).exp()
    };
    Ratios {
        speed_against_interpreter: mean(|it| Some(it.speed_against_interpreter)),
        speed_against_jit: mean(|it| Some(it.speed_against_jit)),
        pause: Some(mean(|it| it.pause)).filter(|mean| mean.is_finite()),
        peak_rss: mean(|it| Some(it.peak_rss)),
    }
}
