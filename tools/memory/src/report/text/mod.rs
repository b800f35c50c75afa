//! Finding HotSpot-format reports among the lines of a file.

mod draft;
mod line;
mod time;
mod whole;

use std::mem;

use anyhow::{Result, anyhow};

use crate::report::model::{Context, Report};
use draft::Draft;
use line::Line;

pub use whole::unexplained_bytes;

/// A pid or a time describes a report only from this close above its title.
const CONTEXT_LINES: usize = 8;

#[derive(Default)]
pub struct Reader<'a> {
    draft: Option<Draft>,
    /// The line of a title whose total has not come yet.
    title: Option<usize>,
    /// The latest lines that are part of no report.
    above: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    /// Takes the next line, and returns the report that it ends, if any.
    pub fn add(&mut self, text: &'a str, number: usize) -> Option<Result<Report>> {
        match Line::read(text) {
            Line::Title => {
                self.title = Some(number);
                self.remember(text);
                self.draft.take().map(Draft::finish)
            }
            Line::Total { figures, scale, prefix } => {
                self.title = None;
                self.remember(prefix);
                let draft = Draft::new(figures, scale, prefix, number, self.take_context());
                self.draft.replace(draft).map(Draft::finish)
            }
            line => {
                if self.draft.as_mut().is_some_and(|draft| draft.add(line, text, number)) {
                    self.above.clear();
                } else if !text.contains("(Omitting ") {
                    self.remember(text);
                }
                None
            }
        }
    }

    /// Ends the report in hand, at the end of the file or before a JSON document.
    pub fn finish(&mut self) -> Option<Result<Report>> {
        let title = self.title.take();
        let cut = title
            .map(|line| Err(anyhow!("line {line}: the report is cut off: it has no whole `Total:` line")));
        self.draft.take().map(Draft::finish).or(cut)
    }

    /// The pid that jcmd printed and the time that a script or a logger did.
    pub fn take_context(&mut self) -> Context {
        let above = mem::take(&mut self.above);
        Context {
            pid: above
                .iter()
                .rev()
                .find_map(|line| line.split_whitespace().next_back()?.strip_suffix(':')?.parse().ok()),
            time_ms: above.iter().rev().find_map(|line| time::find(line)),
            ..Context::default()
        }
    }

    pub fn remember(&mut self, text: &'a str) {
        if !text.trim().is_empty() {
            if self.above.len() == CONTEXT_LINES {
                self.above.remove(0);
            }
            self.above.push(text);
        }
    }
}
