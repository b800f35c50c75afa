//! A verdict while it is put into words, and the phrases that several causes share.

use super::finding::{Cause, Verdict};
use super::series::Rising;
use crate::history::{Run, SampledGrowth};
use crate::report::look::{Kind, Look};
use crate::terminal::size;

pub struct Draft<'a> {
    pub run: &'a Run<'a>,
    pid: String,
    pub verdict: Verdict,
}

/// The looks at the start and at the end of a rise.
#[derive(Clone, Copy)]
pub struct Ends<'a> {
    pub first: &'a Look,
    pub last: &'a Look,
}

impl<'a> Draft<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        Self {
            run,
            pid: run.pid.map_or_else(|| "PID".to_owned(), |pid| pid.to_string()),
            verdict: Verdict {
                cause: Cause::Unknown,
                text: String::new(),
                evidence: Vec::new(),
                advice: String::new(),
                next: String::new(),
                subject: None,
                line: None,
                frames: Vec::new(),
                holder: None,
                path: Vec::new(),
                bytes_per_second: None,
                since_ms: None,
                seconds_to_limit: None,
            },
        }
    }

    pub fn say(&mut self, cause: Cause, text: String) {
        (self.verdict.cause, self.verdict.text) = (cause, text);
    }

    pub fn cite(&mut self, fact: impl Into<String>) {
        self.verdict.evidence.push(fact.into());
    }

    /// `PID` in the command stands for the process's.
    pub fn advise(&mut self, advice: &str, command: &str) {
        (self.verdict.advice, self.verdict.next) = (advice.to_owned(), command.replace("PID", &self.pid));
    }

    pub fn watch_longer(&mut self, advice: &str) {
        self.advise(
            advice,
            "vm nmt watch PID -i 5s -d 30m -o run-PID.jsonl && vm nmt plot run-PID.jsonl -o run-PID.html",
        );
    }

    pub fn dump_heap(&mut self, advice: &str) {
        if self.is_own_vm() {
            return self.show_holders(advice);
        }
        self.advise(
            &format!("{advice} A heap dump, which pauses the process, shows what holds them:"),
            "vm jcmd PID GC.heap_dump /tmp/heap-PID.hprof",
        );
    }

    /// Whether the process is this project's VM, which has commands that a JVM lacks.
    pub fn is_own_vm(&self) -> bool {
        self.run.looks().last().is_some_and(|(_, look)| look.kind == Kind::Vm)
    }

    pub fn show_holders(&mut self, advice: &str) {
        self.advise(
            &format!(
                "{advice} This shows what holds them and which lines made them, and pauses the program:"
            ),
            "vm jcmd PID GC.retention",
        );
    }

    pub fn compare_collections(&mut self) {
        self.advise("Force a collection before and after, and compare what is used:", "vm jcmd PID GC.run && vm jcmd PID GC.heap_info && sleep 30 && vm jcmd PID GC.run && vm jcmd PID GC.heap_info");
    }

    pub fn ask_for_rights(&mut self) {
        self.advise(
            "Reading a process's memory takes the right to trace it:",
            "sudo vm nmt explain PID -d 20s",
        );
    }

    pub fn cite_rss(&mut self, since: f64) {
        let points = self.run.points.iter().zip(&self.run.times).filter(|&(_, &time)| time >= since);
        let mut known = points.filter_map(|(point, time)| Some((point.resident?, time)));
        if let (Some((first, start)), Some((last, end))) = (known.next(), known.next_back()) {
            self.cite(format!(
                "RSS went from {} to {} in {}.",
                size(first),
                size(last),
                self.run.span(end - start)
            ));
        }
    }

    /// Such as `, mostly at grow`, or nothing. Sampled stacks are whole, so they go before a detail's sites.
    pub fn place(&mut self, tag: Option<&str>, rising: &Rising) -> String {
        // A function that has little of the growth is only the largest of the noise.
        let sampled = self.run.growing_function(tag, rising.since).filter(|it| it.rate > rising.rate / 10.0);
        if let Some(SampledGrowth { name, callers, estimated_bytes, .. }) = &sampled {
            let callers =
                String::from_iter(callers.iter().take(3).map(|caller| format!(", called by {caller}")));
            self.cite(format!(
                "By an estimate from samples, {} of the new blocks come from {name}{callers}.",
                size(*estimated_bytes)
            ));
        }
        let site = sampled.map(|it| (it.name, it.rate)).or_else(|| self.run.growing_site(tag?, rising.since));
        site.map_or_else(String::new, |(site, rate)| {
            format!(", {} at {site}", if rate > rising.rate / 2.0 { "mostly" } else { "fastest" })
        })
    }
}

/// Of two lists of the largest amounts, the entry that has gained most.
pub fn largest_gain<'a, Key: PartialEq>(
    before: &[(Key, u64)],
    now: &'a [(Key, u64)],
) -> Option<(&'a Key, u64)> {
    let earlier = |key| before.iter().find(|(other, _)| other == key).map_or(0, |&(_, amount)| amount);
    let gains = now.iter().map(|(key, amount)| (key, amount.saturating_sub(earlier(key))));
    gains.filter(|&(_, gain)| gain > 0).max_by_key(|&(_, gain)| gain)
}
