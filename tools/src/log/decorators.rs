//! The bracketed fields in front of each line.

use std::fmt::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use gc::LogLevel;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

pub(super) struct Line<'a> {
    pub uptime: Duration,
    pub tags: &'static str,
    pub level: LogLevel,
    pub message: fmt::Arguments<'a>,
}

struct Decorator {
    names: [&'static str; 2],
    text: fn(&Line) -> String,
}

/// In the order in which they are written, whatever the order in which they were asked for.
const DECORATORS: [Decorator; 12] = [
    Decorator { names: ["time", "t"], text: |_| date(&ZonedDateTime::now()) },
    Decorator {
        names: ["utctime", "utc"],
        text: |_| date(&Timestamp::now().to_zoned_datetime(TimeZone::UTC)),
    },
    Decorator { names: ["uptime", "u"], text: |line| format!("{:.3}s", line.uptime.as_secs_f64()) },
    Decorator { names: ["timemillis", "tm"], text: |_| format!("{}ms", Timestamp::now().as_millisecond()) },
    Decorator { names: ["uptimemillis", "um"], text: |line| format!("{}ms", line.uptime.as_millis()) },
    Decorator { names: ["timenanos", "tn"], text: |_| format!("{}ns", monotonic_nanoseconds()) },
    Decorator { names: ["uptimenanos", "un"], text: |line| format!("{}ns", line.uptime.as_nanos()) },
    Decorator { names: ["hostname", "hn"], text: |_| host_name() },
    Decorator { names: ["pid", "p"], text: |_| std::process::id().to_string() },
    Decorator { names: ["tid", "ti"], text: |_| thread_id() },
    Decorator { names: ["level", "l"], text: |line| format!("{:?}", line.level).to_ascii_lowercase() },
    Decorator { names: ["tags", "tg"], text: |line| line.tags.into() },
];

/// For each decorator that is on, the width of its widest text so far, to which later ones are padded.
pub(super) struct Decorators([Option<usize>; DECORATORS.len()]);

impl Decorators {
    pub(super) fn usual() -> Decorators {
        Decorators(DECORATORS.map(|it| matches!(it.names[0], "uptime" | "level" | "tags").then_some(0)))
    }

    pub(super) fn parse(text: &str) -> Result<Decorators> {
        let mut decorators = Decorators([None; _]);
        let text = text.to_ascii_lowercase();
        for name in text.split(',').filter(|_| text != "none") {
            let index =
                DECORATORS.iter().position(|known| known.names.contains(&name)).with_context(|| {
                    format!(
                        "unknown decorator '{name}'; use none, or any of {}",
                        DECORATORS.map(|it| it.names[0]).join(", ")
                    )
                })?;
            decorators.0[index] = Some(0);
        }
        Ok(decorators)
    }

    pub(super) fn format(&mut self, line: &Line) -> String {
        let mut text = String::new();
        for (decorator, width) in DECORATORS.iter().zip(&mut self.0) {
            if let Some(width) = width {
                let field = (decorator.text)(line);
                *width = field.len().max(*width);
                _ = write!(text, "[{field:width$}]", width = *width);
            }
        }
        let space = if text.is_empty() { "" } else { " " };
        _ = writeln!(text, "{space}{}", line.message);
        text
    }
}

fn date(time: &ZonedDateTime) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S%.3f%z").to_string()
}

fn monotonic_nanoseconds() -> i64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

pub(super) fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

#[cfg(target_os = "linux")]
fn thread_id() -> String {
    rustix::thread::gettid().as_raw_nonzero().to_string()
}

/// Only Linux numbers its threads for other tools to see.
#[cfg(not(target_os = "linux"))]
fn thread_id() -> String {
    std::thread::current().name().unwrap_or_default().into()
}
