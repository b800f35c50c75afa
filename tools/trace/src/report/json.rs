//! Profiles and diffs as JSON. Fields may be added within a version, but never changed or removed.

use std::io::{self, Write};
use std::slice;

use serde::Serialize;

use crate::diff::Measure;
use crate::grouping::Grouping;
use crate::profile::{Link, Profile, Times};
use crate::reader::{Clock, Method, ThreadId};
use crate::replay::{Replay, Thread};
use crate::view::{Named, View};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<Body> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize)]
struct Summary<'a> {
    file: String,
    clock: Option<Clock>,
    total_us: u64,
    records: u64,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Tables<Row> {
    methods: Vec<Row>,
    classes: Vec<Row>,
    names: Vec<Row>,
}

impl<Row> Tables<Row> {
    fn from(tables: [Vec<Row>; 3]) -> Self {
        let [methods, classes, names] = tables;
        Self { methods, classes, names }
    }
}

#[derive(Serialize)]
struct ProfileBody<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    threads: Vec<ThreadEntry<'a>>,
    #[serde(flatten)]
    tables: Tables<ProfileRow<'a>>,
}

#[derive(Serialize)]
struct ThreadEntry<'a> {
    id: ThreadId,
    name: &'a str,
    total_us: u64,
    #[serde(flatten)]
    tables: Option<Tables<ProfileRow<'a>>>,
}

#[derive(Serialize)]
struct ProfileRow<'a> {
    rank: usize,
    label: &'a str,
    #[serde(flatten)]
    method: Option<&'a Method>,
    #[serde(flatten)]
    times: Times,
    /// The ranks of a class's or a name's methods.
    #[serde(skip_serializing_if = "Option::is_none")]
    methods: Option<Vec<usize>>,
    callers: Vec<LinkEntry<'a>>,
    callees: Vec<LinkEntry<'a>>,
}

#[derive(Serialize)]
struct LinkEntry<'a> {
    rank: usize,
    label: &'a str,
    calls: u64,
    time_us: u64,
    recursive: bool,
}

#[derive(Serialize)]
struct DiffBody<'a> {
    old: Summary<'a>,
    new: Summary<'a>,
    #[serde(flatten)]
    tables: Tables<DiffRow<'a>>,
}

#[derive(Serialize)]
struct DiffRow<'a> {
    label: &'a str,
    #[serde(flatten)]
    method: Option<&'a Method>,
    old: Option<Times>,
    new: Option<Times>,
    change: Differences,
}

#[derive(Serialize)]
struct Differences {
    exclusive_us: i64,
    inclusive_us: i64,
    calls: i64,
    recursive_calls: i64,
}

fn write(out: &mut dyn Write, format: &'static str, body: impl Serialize) -> io::Result<()> {
    // The serialiser writes a few bytes at a time, which is slow through a trait object.
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, &Document { format, version: VERSION, body })?;
    writeln!(out)?;
    out.flush()
}

fn summary(trace: Named<'_>) -> Summary<'_> {
    let Replay { clock, records, ref warnings, .. } = *trace.replay;
    Summary { file: trace.path.display().to_string(), clock, total_us: trace.total(), records, warnings }
}

pub fn profile(out: &mut dyn Write, trace: Named, view: &View, per_thread: bool) -> io::Result<()> {
    let replay = trace.replay;
    let profiles = |threads| Grouping::ALL.map(|grouping| Profile::new(replay, threads, grouping));
    let merged = profiles(&replay.threads);
    let own: Vec<_> =
        replay.threads.iter().map(|thread| per_thread.then(|| profiles(slice::from_ref(thread)))).collect();
    let threads = replay.threads.iter().zip(&own).map(|(Thread { id, total, .. }, own)| ThreadEntry {
        id: *id,
        name: replay.key.thread_name(*id),
        total_us: *total,
        tables: own.as_ref().map(|profiles| profile_tables(profiles, view)),
    });
    let body = ProfileBody {
        summary: summary(trace),
        threads: threads.collect(),
        tables: profile_tables(&merged, view),
    };
    write(out, "vm-trace-profile", body)
}

fn profile_tables<'a>(profiles: &'a [Profile; 3], view: &View) -> Tables<ProfileRow<'a>> {
    Tables::from(profiles.each_ref().map(|profile| {
        let links = profile.links();
        let entries = |links: &[Link]| {
            let entry = |&Link { rank, recursive, tally }: &Link| {
                let label = &profile.rows[rank].label;
                LinkEntry { rank, label, calls: tally.calls, time_us: tally.time, recursive }
            };
            links.iter().map(entry).collect()
        };
        let is_method = profile.grouping == Grouping::Method;
        let row = |rank: usize| {
            let row = &profile.rows[rank];
            ProfileRow {
                rank,
                label: &row.label,
                method: is_method.then_some(row.leader),
                times: row.times,
                methods: (!is_method).then(|| profiles[0].members_of(row)),
                callers: entries(&links[rank].callers),
                callees: entries(&links[rank].callees),
            }
        };
        view.ranks(profile).into_iter().map(row).collect()
    }))
}

pub fn diff(out: &mut dyn Write, old: Named, new: Named, view: &View) -> io::Result<()> {
    let profiles = Grouping::ALL.map(|grouping| (old.profile(grouping), new.profile(grouping)));
    let tables = profiles.each_ref().map(|(old, new)| {
        let rows = view.changes(old, new).into_iter().map(|change| {
            let calls = |side: Option<Times>| side.map_or(0, |times| times.calls.cast_signed());
            let outermost_calls = calls(change.new) - calls(change.old);
            DiffRow {
                label: change.label,
                method: (old.grouping == Grouping::Method).then_some(change.leader),
                old: change.old,
                new: change.new,
                change: Differences {
                    exclusive_us: change.difference(Measure::Exclusive),
                    inclusive_us: change.difference(Measure::Inclusive),
                    calls: outermost_calls,
                    recursive_calls: change.difference(Measure::Calls) - outermost_calls,
                },
            }
        });
        rows.collect()
    });
    write(
        out,
        "vm-trace-diff",
        DiffBody { old: summary(old), new: summary(new), tables: Tables::from(tables) },
    )
}
