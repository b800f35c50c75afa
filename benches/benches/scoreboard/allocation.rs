//! The time that compiled code takes to allocate a small object, beside bumpalo.

use std::time::Instant;

use anyhow::{Result, ensure};
use benches::Arena;
use serde::Serialize;
use serde_json::{Value, json};

use crate::program::{Contender, Program, Rules};
use crate::table::{self, ratio};

/// As in `SmallObjects.java`.
const OBJECTS_PER_ROUND: u64 = 1 << 21;
const ROUNDS_PER_RUN: usize = 100;

/// Nanoseconds for an object.
#[derive(Serialize)]
struct Row {
    bytes: usize,
    vm: f64,
    bumpalo: f64,
}

fn race<const WORDS: usize>(program: &Program, rules: &Rules) -> Result<Row> {
    let (mut arena, mut row) = (Arena::default(), Row { bytes: 8 * WORDS, vm: f64::MAX, bumpalo: f64::MAX });
    let size = format!("-Dbytes={}", row.bytes);
    for _ in 0..rules.rounds {
        let figures = program.run(Contender::Vm(&["-XX:-DoEscapeAnalysis", &size]), rules)?;
        ensure!(figures.pause_ms > 0.0, "{} never collected, so its objects were left out", program.name);
        row.vm = row.vm.min(figures.steady()? / OBJECTS_PER_ROUND as f64);
        for _ in 0..ROUNDS_PER_RUN {
            let start = Instant::now();
            arena.allocate::<WORDS>(OBJECTS_PER_ROUND);
            row.bumpalo = row.bumpalo.min(start.elapsed().as_nanos() as f64 / OBJECTS_PER_ROUND as f64);
        }
    }
    Ok(row)
}

pub fn report(program: &Program, rules: &Rules) -> Result<Value> {
    let rows = [race::<2>(program, rules)?, race::<4>(program, rules)?];
    let lines = rows.iter().map(|Row { bytes, vm, bumpalo }| {
        vec![bytes.to_string(), format!("{vm:.2}"), format!("{bumpalo:.2}"), ratio(vm / bumpalo)]
    });
    table::print(&["Bytes", "Compiled code, ns", "bumpalo", "Time beside bumpalo"], lines)?;
    Ok(json!(rows))
}
