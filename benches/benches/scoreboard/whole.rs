//! Time, pauses and memory of whole processes.

use std::io;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use crate::measure::{Figures, count_instructions};
use crate::program::Contender::{HotSpot, Vm};
use crate::program::{Program, Rules};
use crate::table::{self, geometric_mean, ratio};

/// It shows start-up, and would flatter the means.
const START_UP: &str = "Hello";

#[derive(Serialize)]
struct Row<'r> {
    program: &'r str,
    vm: Figures,
    java: Figures,
    /// The same two with `-Xint`.
    interpreters: Option<[Figures; 2]>,
    ratios: Ratios,
}

/// This VM's figures as multiples of `java`'s.
#[derive(Clone, Copy, Serialize)]
struct Ratios {
    speed: Option<f64>,
    /// `None` if `java` never paused.
    pause: Option<f64>,
    peak_rss: Option<f64>,
    interpreter_speed: Option<f64>,
}

fn race<'r>(program: &'r Program, rules: &Rules, with_interpreters: bool) -> Result<Row<'r>> {
    let [vm, java] = program.race([Vm(&[]), HotSpot(&[])], rules)?;
    let interpreters =
        with_interpreters.then(|| program.race([Vm(&["-Xint"]), HotSpot(&["-Xint"])], rules)).transpose()?;
    let ratios = Ratios {
        speed: Some(java.wall_seconds / vm.wall_seconds),
        pause: (java.pause_ms > 0.0).then(|| vm.pause_ms / java.pause_ms),
        peak_rss: Some(vm.peak_rss_mb / java.peak_rss_mb),
        interpreter_speed: interpreters.map(|[vm, java]| java.wall_seconds / vm.wall_seconds),
    };
    Ok(Row { program: &program.name, vm, java, interpreters, ratios })
}

fn cells(name: &str, ratios: Ratios, figures: [String; 4]) -> Vec<String> {
    let ratios = [ratios.speed, ratios.pause, ratios.peak_rss, ratios.interpreter_speed].map(ratio);
    let pairs = figures.into_iter().zip(ratios).flat_map(<[String; 2]>::from);
    [name.to_owned()].into_iter().chain(pairs).collect()
}

pub fn report(programs: &[Program], rules: &Rules, with_interpreters: bool) -> Result<Value> {
    if programs.is_empty() {
        return Ok(Value::Null);
    }
    let rows = programs.iter().map(|it| race(it, rules, with_interpreters)).collect::<Result<Vec<_>>>()?;
    let mean = |of: fn(Ratios) -> Option<f64>| {
        geometric_mean(rows.iter().filter(|row| row.program != START_UP).filter_map(|row| of(row.ratios)))
    };
    let means = Ratios {
        speed: mean(|it| it.speed),
        pause: mean(|it| it.pause),
        peak_rss: mean(|it| it.peak_rss),
        interpreter_speed: mean(|it| it.interpreter_speed),
    };
    let mut headings =
        vec!["Program", "Seconds: vm / java", "Speed", "Pauses, ms", "Ratio", "Peak RSS, MB", "Ratio"];
    if with_interpreters {
        headings.extend(["Seconds with -Xint", "Speed"]);
    }
    let seconds = |[vm, java]: [Figures; 2]| format!("{:.3} / {:.3}", vm.wall_seconds, java.wall_seconds);
    let lines = rows.iter().map(|&Row { program, vm, java, interpreters, ratios }| {
        let pauses = format!("{:.0} / {:.0}", vm.pause_ms, java.pause_ms);
        let rss = format!("{:.0} / {:.0}", vm.peak_rss_mb, java.peak_rss_mb);
        cells(
            program,
            ratios,
            [seconds([vm, java]), pauses, rss, interpreters.map(seconds).unwrap_or_default()],
        )
    });
    table::print(&headings, lines.chain([cells(table::MEAN, means, Default::default())]))?;
    Ok(json!({ "programs": rows, "geometric_means": means }))
}

pub fn tracking_cost(program: &Program) -> Result<(String, [u64; 3])> {
    let count = |level| {
        let tracking = format!("-XX:NativeMemoryTracking={level}");
        // With -Xbatch, a method is compiled at the same point of every run.
        count_instructions(
            program.folder.path(),
            &["run", "program.bc", "-Xmx1g", "-Xbatch", "-XX:-PrintNMTStatistics", &tracking],
        )
    };
    Ok((program.name.clone(), [count("off")?, count("summary")?, count("detail")?]))
}

pub fn print_tracking(rows: &[(String, [u64; 3])]) -> io::Result<()> {
    let rows = rows.iter().map(|(name, [off, summary, detail])| {
        let more = |count: &u64| format!("{:+.3}%", 100.0 * (*count as f64 / *off as f64 - 1.0));
        vec![name.clone(), format!("{:.1}", *off as f64 / 1e6), more(summary), more(detail)]
    });
    table::print(&["Program", "Million instructions, off", "Summary", "Detail"], rows)
}
