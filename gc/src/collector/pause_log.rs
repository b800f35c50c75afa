//! The log lines around one collection, in the form that HotSpot's Serial collector gives them.

use super::collection::{Outcome, Request};
use super::young::{AgeTable, MAX_TENURING_AGE};
use crate::bytes::KB;
use crate::memory::{Geometry, Space};
use crate::os;
use crate::report::{CollectionKind, Log, LogLevel, LogTopic};
use std::fmt;
use std::time::Duration;

pub(crate) struct PauseLog<'a> {
    log: Log<'a>,
    id: u64,
    processor_times: Option<[Duration; 2]>,
}

impl<'a> PauseLog<'a> {
    pub(crate) fn begin(log: Log<'a>, id: u64, Request { kind, cause, .. }: Request) -> PauseLog<'a> {
        log.write(LogTopic::Start, LogLevel::Info, format_args!("GC({id}) Pause {kind:?} ({cause})"));
        PauseLog {
            log,
            id,
            processor_times: log.enabled(LogTopic::Cpu, LogLevel::Info).then(os::processor_times),
        }
    }

    pub(crate) fn end(self, Outcome { collection, before, after, findings, workers }: &Outcome) {
        if let (present @ 2.., limit) = workers {
            let task = match collection.kind {
                CollectionKind::Young => "evacuation",
                CollectionKind::Full => "full compaction",
            };
            self.write(
                LogTopic::Task,
                LogLevel::Info,
                format_args!("Using {present} workers of {limit} for {task}"),
            );
        }
        if let Some((threshold, table)) = &findings.ages {
            self.ages(*threshold, table, after.from.capacity());
        }
        let change = |spaces: fn(&Geometry) -> [Space; 2]| {
            let sum =
                |geometry, size: fn(&Space) -> usize| spaces(geometry).iter().map(size).sum::<usize>() / KB;
            let sizes =
                [before, after].map(|geometry| (sum(geometry, Space::used), sum(geometry, Space::capacity)));
            fmt::from_fn(move |out| {
                write!(out, "{}K({}K)->{}K({}K)", sizes[0].0, sizes[0].1, sizes[1].0, sizes[1].1)
            })
        };
        let young = change(|geometry| [geometry.eden, geometry.from]);
        let eden = change(|geometry| [geometry.eden, Space::default()]);
        let from = change(|geometry| [geometry.from, Space::default()]);
        let old = change(|geometry| [geometry.old, Space::default()]);
        self.write(LogTopic::Heap, LogLevel::Info, format_args!("DefNew: {young} Eden: {eden} From: {from}"));
        self.write(LogTopic::Heap, LogLevel::Info, format_args!("Tenured: {old}"));
        self.log.write(LogTopic::Gc, LogLevel::Info, format_args!("{collection}"));

        if let Some([user_before, system_before]) = self.processor_times {
            let [user, system] = os::processor_times();
            let times =
                [user.saturating_sub(user_before), system.saturating_sub(system_before), collection.duration];
            let [user, system, real] = times.map(|time| time.as_secs_f64());
            self.write(
                LogTopic::Cpu,
                LogLevel::Info,
                format_args!("User={user:.2}s Sys={system:.2}s Real={real:.2}s"),
            );
        }
    }

    fn ages(&self, threshold: usize, table: &AgeTable, survivor_capacity: usize) {
        let threshold = format_args!("threshold {threshold} (max threshold {MAX_TENURING_AGE})");
        let desired = survivor_capacity / 2;
        self.write(
            LogTopic::Age,
            LogLevel::Debug,
            format_args!("Desired survivor size {desired} bytes, new {threshold}"),
        );
        self.write(LogTopic::Age, LogLevel::Trace, format_args!("Age table:"));
        let mut total = 0;
        for (age, &bytes) in (1..).zip(table).filter(|entry| *entry.1 != 0) {
            total += bytes;
            self.write(
                LogTopic::Age,
                LogLevel::Trace,
                format_args!("- age {age:3}: {bytes:10} bytes, {total:10} total"),
            );
        }
    }

    fn write(&self, topic: LogTopic, level: LogLevel, line: fmt::Arguments<'_>) {
        self.log.write(topic, level, format_args!("GC({}) {line}", self.id));
    }
}
