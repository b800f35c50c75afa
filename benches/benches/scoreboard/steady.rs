//! The speed of programs once they are compiled, which each program times for itself.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use crate::program::Contender::{HotSpot, Vm};
use crate::program::{Program, Rules};
use crate::table::{self, geometric_mean, ratio};

/// Milliseconds for the fastest round.
#[derive(Serialize)]
struct Row<'r> {
    program: &'r str,
    vm: f64,
    java: f64,
    first_tier: f64,
}

fn race<'r>(program: &'r Program, rules: &Rules) -> Result<Row<'r>> {
    let figures = program.race([Vm(&[]), HotSpot(&[]), HotSpot(&["-XX:TieredStopAtLevel=1"])], rules)?;
    let [vm, java, first_tier] = figures.map(|figures| figures.steady().map(|nanos| nanos / 1e6));
    Ok(Row { program: &program.name, vm: vm?, java: java?, first_tier: first_tier? })
}

pub fn report(programs: &[Program], rules: &Rules) -> Result<Value> {
    if programs.is_empty() {
        return Ok(Value::Null);
    }
    let rows = programs.iter().map(|program| race(program, rules)).collect::<Result<Vec<_>>>()?;
    let beside_java = geometric_mean(rows.iter().map(|row| row.java / row.vm));
    let beside_first_tier = geometric_mean(rows.iter().map(|row| row.first_tier / row.vm));
    let lines = rows.iter().map(|&Row { program, vm, java, first_tier }| {
        let times = format!("{vm:.2} / {java:.2} / {first_tier:.2}");
        vec![program.to_owned(), times, ratio(java / vm), ratio(first_tier / vm)]
    });
    let means = vec![table::MEAN.to_owned(), String::new(), ratio(beside_java), ratio(beside_first_tier)];
    let headings = ["Program", "Round, ms: vm / java / first tier", "Speed, java", "Speed, first tier"];
    table::print(&headings, lines.chain([means]))?;
    let means = json!({ "speed_against_java": beside_java, "speed_against_first_tier": beside_first_tier });
    Ok(json!({ "programs": rows, "geometric_means": means }))
}
