//! Runs the programs in `benches/programs` on this VM and on HotSpot, in turns.

mod allocation;
mod measure;
mod program;
mod steady;
mod table;
mod whole;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use program::{Program, Rules};
use serde_json::json;
use tests::Jdk;

#[derive(Parser)]
#[command(name = "cargo bench --bench scoreboard --")]
struct Args {
    /// Only the programs whose paths in benches/programs contain one of these, such as Queens or steady/
    names: Vec<String>,
    /// Runs of each; a figure is the least of them
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// An option for both VMs, besides -Xmx1g
    #[arg(long, allow_hyphen_values = true)]
    option: Vec<String>,
    /// Also times whole processes with -Xint on both VMs, which takes minutes
    #[arg(long)]
    interpreters: bool,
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

fn main() -> Result<()> {
    let args = Args::parse();
    if !args.bench {
        return Ok(());
    }
    let jdk = Jdk::all().pop().context("the scoreboard needs a JDK, 21 or later for all of it")?;
    let rules = Rules { jdk: &jdk, rounds: args.rounds, options: &args.option };
    let programs = |folder| Program::build_all(folder, &args.names, &jdk);

    let json = if args.tracking {
        let rows = programs("")?.iter().map(whole::tracking_cost).collect::<Result<Vec<_>>>()?;
        ensure!(!rows.is_empty(), "no program has such a name");
        whole::print_tracking(&rows)?;
        json!({ "instructions_off_summary_detail": rows })
    } else {
        let groups = ["", "steady", "allocation", "libraries", "native", "threads"].map(programs);
        let groups = groups.into_iter().collect::<Result<Vec<_>>>()?;
        ensure!(groups.iter().any(|group| !group.is_empty()), "no program has such a name");
        println!("Against JDK {} with the Serial collector.", jdk.version);
        json!({
            "jdk": jdk.version,
            "rounds": args.rounds,
            "whole_process": whole::report(&groups[0], &rules, args.interpreters)?,
            "steady_state": steady::report(&groups[1], &rules)?,
            "allocation": groups[2].first().map(|program| allocation::report(program, &rules)).transpose()?,
            "libraries": whole::report(&groups[3], &rules, false)?,
            "native_memory": whole::report(&groups[4], &rules, false)?,
            "virtual_threads": whole::report(&groups[5], &rules, false)?,
        })
    };
    let path = tests::root().join(&args.json);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&path, format!("{json:#}\n")).with_context(|| format!("cannot write {}", path.display()))?;
    println!("\nJSON: {}", args.json.display());
    Ok(())
}
