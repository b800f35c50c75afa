//! The results as Markdown tables, as docs/performance.md shows them.

use std::io::{self, Write};

use tabwriter::TabWriter;

use crate::{Ratios, Row};

fn write_table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
    let mut out = TabWriter::new(io::stdout()).padding(1);
    writeln!(out, "| {}\t|\n|{}", headings.join("\t| "), "---\t|".repeat(headings.len()))?;
    rows.into_iter().try_for_each(|cells| writeln!(out, "| {}\t|", cells.join("\t| ")))?;
    out.flush()
}

fn cells(name: &str, ratios: Ratios, [wall, pauses, rss]: [String; 3]) -> Vec<String> {
    let Ratios { speed_against_interpreter, speed_against_jit, pause, peak_rss } = ratios;
    let [interpreter, jit, pause, peak_rss] =
        [Some(speed_against_interpreter), Some(speed_against_jit), pause, Some(peak_rss)]
            .map(|ratio| ratio.map_or("–".to_owned(), |ratio| format!("{ratio:.2}×")));
    vec![name.to_owned(), wall, interpreter, jit, pauses, pause, rss, peak_rss]
}

pub fn print(rows: &[Row], means: Ratios, jdk: u32) -> io::Result<()> {
    println!("Against JDK {jdk} with the Serial collector. Pauses and RSS are compared with its JIT's.");
    let headings = [
        "Program",
        "Seconds: vm / -Xint / JIT",
        "Speed, -Xint",
        "Speed, JIT",
        "Pauses, ms",
        "Ratio",
        "Peak RSS, MB",
        "Ratio",
    ];
    let rows = rows.iter().map(|Row { program, vm, interpreter, jit, ratios }| {
        let wall =
            format!("{:.3} / {:.3} / {:.3}", vm.wall_seconds, interpreter.wall_seconds, jit.wall_seconds);
        let pauses = format!("{:.0} / {:.0}", vm.pause_ms, jit.pause_ms);
        cells(program, *ratios, [wall, pauses, format!("{:.0} / {:.0}", vm.peak_rss_mb, jit.peak_rss_mb)])
    });
    write_table(&headings, rows.chain([cells("Geometric mean", means, Default::default())]))
}

pub fn print_tracking(rows: &[(String, [u64; 3])]) -> io::Result<()> {
    let rows = rows.iter().map(|(name, [off, summary, detail])| {
        let more = |count: &u64| format!("{:+.3}%", 100.0 * (*count as f64 / *off as f64 - 1.0));
        vec![name.clone(), format!("{:.1}", *off as f64 / 1e6), more(summary), more(detail)]
    });
    write_table(&["Program", "Million instructions, off", "Summary", "Detail"], rows)
}
