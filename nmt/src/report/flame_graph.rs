//! A flame graph, as an SVG picture that needs no script and no other file.

use super::scale::Scale;
use crate::profile::Profile;
use std::fmt::{self, Formatter};

const WIDTH: f64 = 1200.0;
const ROW: usize = 17;
const HEADING: usize = 30;
const LETTER_WIDTH: f64 = 6.7;
/// Narrower boxes are left out.
const NARROWEST: f64 = 0.5;

/// A stack's names, outermost first, and its bytes.
type Path<'a> = (Vec<&'a str>, f64);

/// A frame that a run of neighbouring stacks share.
struct Bar<'a> {
    name: &'a str,
    depth: usize,
    /// The bytes to the left of it.
    start: f64,
    bytes: f64,
}

impl Profile {
    /// An SVG flame graph of the estimated bytes, with the tags at the bottom. Pointing at a box shows
    /// its whole name and size. A change shows only the stacks that grew.
    pub fn to_flame_graph(&self) -> String {
        let folded = self.to_folded();
        let mut paths: Vec<Path<'_>> = folded.lines().filter_map(parse).collect();
        paths.sort_by(|one, other| one.0.cmp(&other.0));
        let subject = if self.is_change { "Growth of live memory" } else { "Live memory" };
        fmt::from_fn(|out| write(out, subject, &paths)).to_string()
    }
}

fn parse(line: &str) -> Option<Path<'_>> {
    let (names, bytes) = line.rsplit_once(' ')?;
    Some((names.split(';').collect(), bytes.parse().ok()?))
}

fn bars<'a>(sorted: &[Path<'a>]) -> Vec<Bar<'a>> {
    let (mut closed, mut open, mut start) = (Vec::new(), Vec::<Bar<'_>>::new(), 0.0);
    for (names, bytes) in sorted {
        let shared = open.iter().zip(names).take_while(|(bar, name)| bar.name == **name).count();
        closed.extend(open.drain(shared..));
        open.extend(names.iter().enumerate().skip(shared).map(|(depth, name)| Bar {
            name,
            depth,
            start,
            bytes: 0.0,
        }));
        open.iter_mut().for_each(|bar| bar.bytes += bytes);
        start += bytes;
    }
    closed.extend(open);
    closed
}

fn write(out: &mut Formatter<'_>, subject: &str, paths: &[Path<'_>]) -> fmt::Result {
    let total: f64 = paths.iter().map(|(_, bytes)| bytes).sum();
    let mut bars = bars(paths);
    bars.retain(|bar| bar.bytes / total * WIDTH >= NARROWEST);
    let height = HEADING + ROW * bars.iter().map(|bar| bar.depth + 1).max().unwrap_or(0);
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="monospace" font-size="11">"#
    )?;
    writeln!(out, r#"<rect width="{WIDTH}" height="{height}" fill="white"/>"#)?;
    writeln!(
        out,
        r#"<text x="4" y="18" font-size="14">{subject}: {}, estimated from samples</text>"#,
        size(total)
    )?;
    for Bar { name, depth, start, bytes } in bars {
        let (x, y, width) = (start / total * WIDTH, height - ROW * (depth + 1), bytes / total * WIDTH);
        // A name keeps its colour from one graph to the next.
        let hue = name.bytes().fold(0, |hue, byte| (hue * 31 + u32::from(byte)) % 45) + 10;
        write!(
            out,
            "<g><title>{}: {} ({:.1}%)</title>",
            escape(name.chars()),
            size(bytes),
            100.0 * bytes / total
        )?;
        write!(
            out,
            r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{ROW}" fill="hsl({hue},85%,70%)" stroke="white" stroke-width="0.5"/>"#
        )?;
        let room = ((width - 4.0) / LETTER_WIDTH) as usize;
        if room >= 3 {
            write!(
                out,
                r#"<text x="{:.1}" y="{}">{}</text>"#,
                x + 2.0,
                y + 12,
                escape(name.chars().take(room))
            )?;
        }
        writeln!(out, "</g>")?;
    }
    writeln!(out, "</svg>")
}

fn size(bytes: f64) -> String {
    let scale = if bytes < f64::from(10 << 20) { Scale::KB } else { Scale::MB };
    format!("~{}", scale.amount(bytes as u64))
}

fn escape(text: impl Iterator<Item = char>) -> String {
    let legal: String = text.filter(|letter| !letter.is_control()).collect();
    legal.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
