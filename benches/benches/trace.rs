//! `vm trace profile` against dmtracedump on ten million records: `cargo bench --bench trace`.
//!
//! Runs of the two are interleaved, and the fastest of each is kept. Both use one thread, and GNU time
//! reports their CPU time and peak memory.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RECORDS: u32 = 10_000_000;
const ROUNDS: usize = 3;
const TARGET_RATIO: f64 = 3.0;

/// A random walk over a call graph in which each method has `callees` possible callees.
struct Shape {
    name: &'static str,
    threads: u16,
    methods: u32,
    callees: u32,
    depth: usize,
}

const SHAPES: [Shape; 3] = [
    Shape { name: "hot loop", threads: 1, methods: 4, callees: 1, depth: 1 },
    Shape { name: "application", threads: 8, methods: 5000, callees: 4, depth: 30 },
    Shape { name: "tangle", threads: 4, methods: 100, callees: 100, depth: 60 },
];

fn write_trace(path: &Path, shape: &Shape, records: u32) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, "*version\n3\nclock=wall\n*threads")?;
    for thread in 1..=shape.threads {
        writeln!(out, "{thread}\tthread-{thread}")?;
    }
    writeln!(out, "*methods")?;
    for method in 1..=shape.methods {
        writeln!(
            out,
            "{:#x}\tapp/Class{}\tmethod{}\t()V\tApp.java\t1",
            4 * method,
            method / 10,
            method % 500
        )?;
    }
    out.write_all(&[&b"*end\nSLOW\x03\0\x20\0"[..], &[0; 8], &[10], &[0; 15]].concat())?;

    let mut random = fastrand::Rng::with_seed(1);
    let mut stacks = vec![Vec::<u32>::new(); shape.threads.into()];
    let (mut thread, mut time) = (0, 0_u32);
    for _ in 0..records {
        if random.u8(..100) == 0 {
            thread = random.u16(..shape.threads);
        }
        let stack = &mut stacks[usize::from(thread)];
        let at_limit = stack.len() == shape.depth;
        let word = match stack.pop_if(|_| at_limit || random.bool()) {
            Some(method) => 4 * method + 1,
            None => {
                let callee = stack.last().unwrap_or(&0) * 31 + random.u32(..shape.callees);
                4 * *stack.push_mut(1 + callee % shape.methods)
            }
        };
        time += random.u32(..8);
        out.write_all(&(thread + 1).to_le_bytes())?;
        out.write_all(&word.to_le_bytes())?;
        out.write_all(&time.to_le_bytes())?;
    }
    out.flush()
}

/// CPU seconds and peak resident megabytes.
fn measure(command: &[&str], trace: &Path) -> Result<(f64, f64)> {
    let mut time = Command::new("time");
    let output = time.args(["-f", "%U %S %M"]).args(command).arg(trace).stdout(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run GNU time: {error}"))?;
    let stderr = String::from_utf8(output.stderr)?;
    match stderr.split_whitespace().map_while(|word| word.parse().ok()).collect::<Vec<f64>>()[..] {
        [user, system, kilobytes] if output.status.success() => Ok((user + system, kilobytes / 1024.0)),
        _ => Err(format!("{command:?} failed: {stderr}").into()),
    }
}

fn main() -> Result<()> {
    let vm = tests::vm_binary().to_str().ok_or("the target folder's name is not UTF-8")?;
    let folder = tempfile::tempdir()?;
    let trace = folder.path().join("bench.trace");
    let commands: [&[&str]; 3] = [&["dmtracedump"], &[vm, "trace", "profile"], &[vm, "trace"]];
    let mut out = io::stdout();
    writeln!(out, "| Trace | dmtracedump | `vm trace profile` | `vm trace` | `profile` on a tenth |")?;
    writeln!(out, "|---|---|---|---|---|")?;
    for shape in &SHAPES {
        write_trace(&trace, shape, RECORDS)?;
        let mut best = [(f64::INFINITY, 0.0); 3];
        for _ in 0..ROUNDS {
            for (command, best) in commands.iter().zip(&mut best) {
                let (seconds, megabytes) = measure(command, &trace)?;
                *best = (seconds.min(best.0), megabytes.max(best.1));
            }
        }
        let [(peer_seconds, peer_megabytes), ours @ ..] = best;
        write!(out, "| {} | {peer_seconds:.2} s, {peer_megabytes:.0} MB |", shape.name)?;
        for (seconds, megabytes) in ours {
            let ratio = peer_seconds / seconds;
            let verdict = if ratio < TARGET_RATIO { ", under target" } else { "" };
            write!(out, " {seconds:.2} s ({ratio:.1}×{verdict}), {megabytes:.0} MB |")?;
        }
        write_trace(&trace, shape, RECORDS / 10)?;
        writeln!(out, " {:.0} MB |", measure(commands[1], &trace)?.1)?;
    }
    Ok(())
}
