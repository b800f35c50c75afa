//! Which lines an output gets: `gc`, `gc*=debug`, `gc+tlab=trace,gc+heap=off`.

use anyhow::{Result, bail};
use gc::{LogLevel, LogTopic};

const TAG_SETS: [(LogTopic, &str); 9] = [
    (LogTopic::Gc, "gc"),
    (LogTopic::Age, "gc,age"),
    (LogTopic::Cpu, "gc,cpu"),
    (LogTopic::Exit, "gc,exit"),
    (LogTopic::Heap, "gc,heap"),
    (LogTopic::Init, "gc,init"),
    (LogTopic::Start, "gc,start"),
    (LogTopic::Task, "gc,task"),
    (LogTopic::Tlab, "gc,tlab"),
];

/// Tags of HotSpot's that command lines often carry. They earn a warning, where a misspelling is an error.
const IDLE_TAGS: &str = "alloc cds class classhisto codecache compaction compilation container ergo exceptions \
    humongous jfr jit jni liveness load logging marking metaspace module monitorinflation nmt os pagesize phases \
    plab promotion ref refine region remset safepoint startuptime stats stringdedup stringtable thread unload";

pub(super) fn tags_of(topic: LogTopic) -> &'static str {
    TAG_SETS.iter().find(|set| set.0 == topic).map_or("gc", |set| set.1)
}

/// By tag set, the most detailed level that is written.
#[derive(Default)]
pub(super) struct Levels([Option<LogLevel>; TAG_SETS.len()]);

impl Levels {
    pub(super) fn admit(&self, topic: LogTopic, level: LogLevel) -> bool {
        TAG_SETS.iter().zip(self.0).any(|(set, most)| set.0 == topic && Some(level) <= most)
    }

    /// Later selections override earlier ones. Returns a warning for each that matches nothing.
    pub(super) fn select(&mut self, selections: &str) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for selection in selections.to_ascii_lowercase().split(',') {
            let (tags, level) = selection.split_once('=').unwrap_or((selection, "info"));
            let level = parse_level(level)?;
            let pattern = Pattern::parse(tags)?;
            let mut is_matched = false;
            for (_, most) in TAG_SETS.iter().zip(&mut self.0).filter(|(set, _)| pattern.matches(set.1)) {
                (*most, is_matched) = (level, true);
            }
            if !is_matched && level.is_some() {
                warnings.push(format!("nothing is logged under '{tags}'; {}", available()));
            }
        }
        Ok(warnings)
    }
}

/// The collector has no warnings or errors to log, so those levels are as good as off.
fn parse_level(text: &str) -> Result<Option<LogLevel>> {
    Ok(match text {
        "off" | "error" | "warning" => None,
        "info" => Some(LogLevel::Info),
        "debug" => Some(LogLevel::Debug),
        "trace" => Some(LogLevel::Trace),
        _ => bail!("unknown level '{text}'; use off, error, warning, info, debug or trace"),
    })
}

fn available() -> String {
    format!("the tag sets are {}", TAG_SETS.map(|set| set.1.replace(',', "+")).join(", "))
}

struct Pattern<'a> {
    tags: Vec<&'a str>,
    /// Whether a tag set may have other tags too.
    is_open: bool,
}

impl<'a> Pattern<'a> {
    fn parse(text: &'a str) -> Result<Pattern<'a>> {
        if matches!(text, "" | "all") {
            return Ok(Pattern { tags: Vec::new(), is_open: true });
        }
        let tags: Vec<_> = text.strip_suffix('*').unwrap_or(text).split('+').collect();
        let known = || TAG_SETS.iter().flat_map(|set| set.1.split(',')).chain(IDLE_TAGS.split_whitespace());
        if let Some(unknown) = tags.iter().find(|&&tag| known().all(|known| known != tag)) {
            bail!("unknown tag '{unknown}'; {}", available());
        }
        Ok(Pattern { tags, is_open: text.ends_with('*') })
    }

    fn matches(&self, set: &str) -> bool {
        self.tags.iter().all(|&tag| set.split(',').any(|member| member == tag))
            && (self.is_open || set.split(',').all(|member| self.tags.contains(&member)))
    }
}
