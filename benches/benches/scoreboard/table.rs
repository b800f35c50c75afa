//! Markdown tables, as docs/performance.md shows them.

use std::io::{self, Write};

use tabwriter::TabWriter;

pub const MEAN: &str = "Geometric mean";

/// A row with more cells than there are headings loses the rest.
pub fn print(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
    let mut out = TabWriter::new(io::stdout()).padding(1);
    writeln!(out, "\n| {}\t|\n|{}", headings.join("\t| "), "---\t|".repeat(headings.len()))?;
    rows.into_iter().try_for_each(|cells| writeln!(out, "| {}\t|", cells[..headings.len()].join("\t| ")))?;
    out.flush()
}

pub fn ratio(ratio: impl Into<Option<f64>>) -> String {
    ratio.into().map_or("–".to_owned(), |ratio| format!("{ratio:.2}×"))
}

/// Of the ratios above zero, if there are any.
pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = ratios.filter(|&ratio| ratio > 0.0).map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}
