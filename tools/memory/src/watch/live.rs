//! The table that `vm nmt watch` keeps up to date on a terminal.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};

use console::{Term, style, truncate_str};

use crate::growth;
use crate::report::look::{Look, part};
use crate::report::{Report, difference};
use crate::terminal::{signed_size, size, table};

/// Trends describe this many of the latest samples.
const WINDOW: usize = 3600;
const TREND_WIDTH: usize = 16;
const UNTRACKED_PARTS: [&str; 5] =
    [part::UNTRACKED, part::RETAINED, part::UNREAD, part::FILES, part::UNEXPLAINED];
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Default)]
pub struct LiveTable {
    seconds: VecDeque<f64>,
    tags: BTreeMap<String, Column>,
    /// The latest look, whose parts show what the tags do not.
    look: Option<Look>,
    total: Column,
    resident: Column,
    scale: u64,
    lines_drawn: usize,
}

#[derive(Default)]
struct Column {
    first: u64,
    recent: VecDeque<u64>,
}

impl LiveTable {
    pub fn add(&mut self, seconds: f64, report: &Report) {
        self.look = report.context.look.clone().or(self.look.take());
        let tags = report.headings.iter().map(|heading| (heading.name.as_str(), heading.figures.committed));
        let parts = self.look.iter().flat_map(|look| {
            let parts = look.parts.iter().map(|part| (part.name.as_str(), part.resident));
            parts.chain([(part::UNEXPLAINED, look.unexplained)])
        });
        let rows = BTreeMap::from_iter(
            tags.chain(parts.filter(|(name, _)| !report.is_tracked() || UNTRACKED_PARTS.contains(name))),
        );
        for name in rows.keys() {
            let absent_so_far = || Column { first: 0, recent: vec![0; self.seconds.len()].into() };
            self.tags.entry((*name).to_owned()).or_insert_with(absent_so_far);
        }
        for (name, column) in &mut self.tags {
            column.push(rows.get(name.as_str()).copied().unwrap_or(0));
        }
        self.total.push(report.total.committed);
        self.resident.push(report.context.resident.unwrap_or(0));
        self.scale = report.scale;
        if self.seconds.len() == WINDOW {
            self.seconds.pop_front();
        }
        self.seconds.push_back(seconds);
    }

    /// Draws over the previous table. The terminal's modes are left alone, so a kill needs no clean-up.
    pub fn draw(&mut self, title: &str, status: &str) -> io::Result<()> {
        let terminal = Term::buffered_stdout();
        let (height, width) = terminal.size();
        let times = Vec::from(self.seconds.clone());
        let row = |name: &str, column: &Column| column.row(name, &times, self.scale);
        let mut tags: Vec<_> =
            self.tags.iter().map(|(name, column)| (column.now(), row(name, column))).collect();
        tags.sort_by_key(|(now, (is_growing, _))| Reverse((*is_growing, *now)));
        tags.truncate(usize::from(height).saturating_sub(7));
        let totals = (self.total.now() > 0).then(|| row("Tracked total", &self.total)).into_iter();
        let totals = totals.chain([row("Resident (RSS)", &self.resident)]);
        let (growing, rows): (Vec<_>, Vec<_>) = tags.into_iter().map(|(_, row)| row).chain(totals).unzip();
        let table = table(&["Tag or part", "Size", "Change", "Steady growth", "Trend"], rows);

        let plain = [(title, false), (status, false), ("", false)];
        let lines = plain.into_iter().chain(table.lines().zip([false].into_iter().chain(growing)));
        terminal.clear_last_lines(self.lines_drawn)?;
        self.lines_drawn = 0;
        for (line, is_growing) in lines {
            let line = truncate_str(line, width.into(), "");
            writeln!(&terminal, "{}", if is_growing { style(line).yellow().bold() } else { style(line) })?;
            self.lines_drawn += 1;
        }
        terminal.flush()
    }
}

impl Column {
    fn push(&mut self, bytes: u64) {
        match self.recent.len() {
            0 => self.first = bytes,
            WINDOW => drop(self.recent.pop_front()),
            _ => {}
        }
        self.recent.push_back(bytes);
    }

    fn now(&self) -> u64 {
        self.recent.back().copied().unwrap_or(0)
    }

    /// Whether it grows steadily, and its cells.
    fn row(&self, name: &str, times: &[f64], scale: u64) -> (bool, Vec<String>) {
        let values = Vec::from(self.recent.clone());
        let growth = growth::steady(times, &values, scale);
        let rate = growth.map(|growth| format!("{}/min", signed_size((growth.rate * 60.0) as i64)));
        let change = signed_size(difference(self.first, self.now()));
        (
            growth.is_some(),
            vec![name.to_owned(), size(self.now()), change, rate.unwrap_or_default(), trend(&values)],
        )
    }
}

fn trend(values: &[u64]) -> String {
    let width = values.len().min(TREND_WIDTH);
    let shown: Vec<_> = (1..=width).map(|column| values[column * values.len() / width - 1]).collect();
    let (Some(&low), Some(&high)) = (shown.iter().min(), shown.iter().max()) else { return String::new() };
    let bar = |bytes: &u64| BARS[(7.0 * (bytes - low) as f64 / (high - low).max(1) as f64).round() as usize];
    shown.iter().map(bar).collect()
}
