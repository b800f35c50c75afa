//! Runs the HTTP services in `benches/programs/service` under `wrk`, on this VM and on HotSpot in turns.

#[allow(dead_code, reason = "the scoreboard uses the rest")]
#[path = "scoreboard/table.rs"]
mod table;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tests::{Jdk, Running, Service, finish};

#[derive(Parser)]
#[command(name = "cargo bench --bench service --")]
struct Args {
    /// Only the services whose names contain one of these, such as Netty
    names: Vec<String>,
    /// Launches of each; a figure is the median of them
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Seconds of load before measuring
    #[arg(long, default_value_t = 15)]
    warm_up: u32,
    /// Seconds of measured load
    #[arg(long, default_value_t = 10)]
    seconds: u32,
    #[arg(long, default_value_t = 64)]
    connections: u32,
    /// An option for both VMs
    #[arg(long, allow_hyphen_values = true)]
    option: Vec<String>,
    /// `cargo bench` passes this; `cargo test --benches` does not, and nothing is run
    #[arg(long, hide = true)]
    bench: bool,
}

const MEASURES: [&str; 4] =
    ["Requests per second", "p99 latency, ms", "Peak RSS, MB", "Launch to first reply, ms"];

fn main() -> Result<()> {
    let args = Args::parse();
    if !args.bench {
        return Ok(());
    }
    let jdk =
        Jdk::all().pop().filter(|jdk| jdk.version >= 21).context("the services need JDK 21 or later")?;
    let is_wanted = |name: &&str| args.names.is_empty() || args.names.iter().any(|part| name.contains(part));
    let mut rows = Vec::new();
    for name in Service::NAMES.into_iter().filter(is_wanted) {
        eprintln!("{name}");
        let service = Service::build(name, &jdk).context("the services need Debian's libnetty-java")?;
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..args.rounds {
            ours.push(measure(service.on_vm(&args.option), &args)?);
            theirs.push(measure(service.on_hotspot(&args.option), &args)?);
        }
        for (index, measure) in MEASURES.into_iter().enumerate() {
            let [ours, theirs] = [&ours, &theirs].map(|runs| median(runs.iter().map(|run| run[index])));
            let spell = |figure: f64| format!("{figure:.*}", if figure < 100.0 { 1 } else { 0 });
            rows.push(vec![
                name.into(),
                measure.into(),
                spell(ours),
                spell(theirs),
                table::ratio(ours / theirs),
            ]);
        }
    }
    Ok(table::print(&["Service", "Measure", "This VM", "`java`", "Ratio"], rows.into_iter())?)
}

fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures: Vec<f64> = figures.collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// In the order of [`MEASURES`].
fn measure(mut command: Command, args: &Args) -> Result<[f64; 4]> {
    let start = Instant::now();
    let running = Running::start(&mut command);
    let address = format!("127.0.0.1:{}", running.first_line().trim());
    let (mut client, mut status) = (TcpStream::connect(&address)?, [0; 12]);
    client.write_all(b"GET /first HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
    client.read_exact(&mut status)?;
    let first_reply = start.elapsed();
    ensure!(&status == b"HTTP/1.1 200", "the first request failed");

    load(&address, args.warm_up, args.connections)?;
    let report = load(&address, args.seconds, args.connections)?;
    let latency = word_after(&report, "  99%")?;
    let (number, unit) = latency.split_at(latency.find(char::is_alphabetic).unwrap_or(0));
    let to_millis = [("us", 0.001), ("ms", 1.0), ("s", 1000.0)].into_iter().find(|(name, _)| *name == unit);
    Ok([
        word_after(&report, "Requests/sec:")?.parse()?,
        number.parse::<f64>()? * to_millis.context("wrk gave an unknown unit")?.1,
        running.status_bytes("VmHWM") as f64 / f64::from(1 << 20),
        first_reply.as_secs_f64() * 1000.0,
    ])
}

fn load(address: &str, seconds: u32, connections: u32) -> Result<String> {
    let options = [format!("-d{seconds}s"), format!("-c{connections}"), format!("http://{address}/quote/42")];
    let report =
        finish(Command::new("wrk").args(["-t1", "--latency", "--timeout", "10s"]).args(options)).success();
    ensure!(!report.contains("Socket errors") && !report.contains("Non-2xx"), "requests failed:\n{report}");
    Ok(report)
}

fn word_after<'t>(text: &'t str, label: &str) -> Result<&'t str> {
    let word = text.split_once(label).and_then(|(_, rest)| rest.split_whitespace().next());
    word.with_context(|| format!("there is no {label} in:\n{text}"))
}
