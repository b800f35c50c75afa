//! Runs every record of a trace through its thread's stack.

mod account;
pub(crate) mod call_tree;
pub(crate) mod ledger;
mod spans;
mod stack;
pub(crate) mod timeline;

use std::io::{BufRead, Seek};

use anyhow::{Context, Result, ensure};

use crate::grouping::Groups;
use crate::reader::{self, Action, Clock, Key, MethodIndex, Record, ThreadId};
pub use ledger::Detail;
use ledger::Ledger;
use stack::{Names, Stack};
use timeline::Timeline;

pub struct Thread {
    pub id: ThreadId,
    /// The time from its first record to its last.
    pub total: u64,
    pub ledger: Ledger,
}

/// A thread whose records are still being read.
struct Running {
    id: ThreadId,
    stack: Stack,
    timeline: Timeline,
}

impl Running {
    fn finish(self) -> Thread {
        Thread { id: self.id, total: self.stack.now(), ledger: self.stack.finish() }
    }
}

/// All that is kept of a trace once its records have been read.
pub struct Replay {
    pub key: Key,
    pub groups: Groups,
    pub clock: Option<Clock>,
    pub records: u64,
    /// The threads that have records, busiest first.
    pub threads: Vec<Thread>,
    pub warnings: Vec<String>,
}

impl Replay {
    pub fn new(input: impl BufRead + Seek, clock: Option<Clock>, detail: Detail) -> Result<Self> {
        let (key, mut records) = reader::open(input, clock)?;
        let groups = Groups::new(&key);
        let names = Names { key: &key, groups: &groups };
        let mut threads: Vec<Option<Box<Running>>> = Vec::new();
        let (mut steps_back, mut first_step_back) = (0_u64, None);
        let mut first_unlisted = None;

        records.for_each(
            #[inline(always)]
            |record| {
                let thread = match threads.get_mut(usize::from(record.thread.0)) {
                    Some(Some(thread)) => thread,
                    _ => {
                        check_thread(&key, record, &mut first_unlisted)?;
                        add_thread(&mut threads, record, detail, names)
                    }
                };
                match thread.timeline.advance(record.time) {
                    Some(gap) => thread.stack.pass_time(gap),
                    None => {
                        steps_back += 1;
                        first_step_back.get_or_insert(record.offset);
                    }
                }
                let outcome = match record.action {
                    Action::Enter => thread.stack.enter(record.method, names),
                    Action::Exit | Action::Unwind | Action::Reserved => {
                        thread.stack.exit(record.method, names)
                    }
                };
                let Record { offset, thread, .. } = record;
                outcome.with_context(move || format!("offset {offset}: thread {}", thread.0))
            },
        )?;

        let mut threads: Vec<Thread> = threads.into_iter().flatten().map(|thread| thread.finish()).collect();
        threads.sort_by_key(|thread| std::cmp::Reverse(thread.total));

        let mut warnings = Vec::from_iter(records.truncation(&key));
        if let Some(Record { offset, thread, .. }) = first_unlisted {
            warnings.push(format!("offset {offset}: thread {} is not in the key", thread.0));
        }
        if let Some(offset) = first_step_back {
            warnings.push(format!(
                "offset {offset}: the clock steps back; such steps ({steps_back} in all) count as no time"
            ));
        }
        Ok(Self { clock: records.clock(), records: records.count(), key, groups, threads, warnings })
    }

    /// Drops every thread that `wanted` does not name. An empty list keeps them all.
    pub fn keep_threads(&mut self, wanted: &[String]) -> Result<()> {
        let filter = ThreadFilter(wanted);
        filter.check(&self.key, self.threads.iter().map(|thread| thread.id))?;
        self.threads.retain(|thread| filter.keeps(&self.key, thread.id));
        Ok(())
    }

    /// A thread's id and name, as a heading.
    pub fn thread_label(&self, thread: &Thread) -> String {
        format!("{} {}", thread.id.0, self.key.thread_name(thread.id))
    }
}

/// Healthy traces omit the odd method or thread from their key. Stray or shifted bytes miss both.
#[cold]
fn check_thread(key: &Key, first: Record, first_unlisted: &mut Option<Record>) -> Result<()> {
    let Record { offset, thread, method, .. } = first;
    if !key.lists_thread(thread) {
        ensure!(
            key.index_of(method) != MethodIndex::UNKNOWN,
            "offset {offset}: damaged record: neither thread {} nor method {:#x} is in the key",
            thread.0,
            method.0
        );
        first_unlisted.get_or_insert(first);
    }
    Ok(())
}

#[cold]
fn add_thread<'a>(
    threads: &'a mut Vec<Option<Box<Running>>>,
    first: Record,
    detail: Detail,
    names: Names,
) -> &'a mut Box<Running> {
    let place = usize::from(first.thread.0);
    threads.resize_with(threads.len().max(place + 1), || None);
    let (stack, timeline) = (Stack::new(detail, names), Timeline::new(first.time, names.key));
    threads[place].insert(Box::new(Running { id: first.thread, stack, timeline }))
}

/// The threads asked for, each by id or by name.
#[derive(Clone, Copy)]
pub struct ThreadFilter<'a>(pub &'a [String]);

impl ThreadFilter<'_> {
    pub fn keeps(self, key: &Key, id: ThreadId) -> bool {
        self.0.is_empty() || self.0.iter().any(|wanted| Self::names(wanted, key, id))
    }

    /// Fails if a thread asked for is neither in the key nor among those `recorded`.
    pub fn check(self, key: &Key, recorded: impl Iterator<Item = ThreadId>) -> Result<()> {
        let present: Vec<_> = recorded.chain(key.threads()).collect();
        for wanted in self.0 {
            ensure!(
                present.iter().any(|&id| Self::names(wanted, key, id)),
                "no thread has the id or name {wanted:?}; `vm trace profile --threads` lists them"
            );
        }
        Ok(())
    }

    fn names(wanted: &str, key: &Key, id: ThreadId) -> bool {
        wanted.parse().is_ok_and(|number: u32| number as u16 == id.0)
            || key.thread_name(id).eq_ignore_ascii_case(wanted)
    }
}
