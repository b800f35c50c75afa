//! Sizes, tables and remarks as people read them. As in HotSpot, a KB is 1024 bytes.

use std::fmt::Display;
use std::io::{self, Write};
use std::iter;

use console::measure_text_width;
use tabwriter::{Alignment, TabWriter};

pub fn note(text: impl Display) {
    remark("note", text);
}

pub fn warn(text: impl Display) {
    remark("warning", text);
}

fn remark(kind: &str, text: impl Display) {
    // A remark that cannot be printed is no reason to stop.
    let _ = writeln!(io::stderr(), "{kind}: {text}");
}

/// Text from another process or a file, made unable to move a terminal's cursor.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

pub fn size(bytes: u64) -> String {
    let power = bytes.checked_ilog(1024).unwrap_or(0);
    let unit = ["B", "KB", "MB", "GB", "TB", "PB", "EB"][power as usize];
    format!("{:.*} {unit}", usize::from(power > 0), bytes as f64 / 1024f64.powi(power as i32))
}

pub fn signed_size(bytes: i64) -> String {
    match bytes {
        0 => "0".to_owned(),
        1.. => format!("+{}", size(bytes.unsigned_abs())),
        _ => format!("-{}", size(bytes.unsigned_abs())),
    }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Names in the first column, figures in the others.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let header = header.iter().map(|&name| name.to_owned()).collect();
    let rows = iter::once(header).chain(rows).map(|row| row.iter().map(|cell| printable(cell)).collect());
    let rows: Vec<Vec<_>> = rows.collect();
    let name_width = rows.iter().map(|row| measure_text_width(&row[0])).max().unwrap_or(0);
    let mut writer = TabWriter::new(Vec::new()).alignment(Alignment::Right).padding(3);
    for row in rows {
        let name = console::pad_str(&row[0], name_width, console::Alignment::Left, None);
        writeln!(writer, "{name}\t{}\t", row[1..].join("\t")).expect("writing to memory");
    }
    let text = writer.into_inner().expect("writing to memory");
    Vec::from_iter(String::from_utf8_lossy(&text).lines().map(str::trim_end)).join("\n")
}

pub fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3600.0, "h"), (60.0, "min")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= 2.0 * length).unwrap_or((1.0, "s"));
    format!("{:.*} {unit}", usize::from(seconds < 10.0 * length), seconds / length)
}
