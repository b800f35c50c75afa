//! The figures of a profile, above all where dmtracedump cannot check them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, Cursor};

use trace::grouping::Grouping;
use trace::profile::Profile;
use trace::reader::Clock;
use trace::replay::{Detail, Replay};

use crate::writer::{ENTER, EXAMPLE, Event, Trace};

/// Exclusive time, inclusive time, calls and recursive calls, by label.
pub type Figures = BTreeMap<String, [u64; 4]>;

pub fn replay(bytes: &[u8]) -> Replay {
    Replay::new(Cursor::new(bytes), None, Detail::Paths).unwrap()
}

pub fn figures(replay: &Replay, grouping: Grouping) -> Figures {
    let rows = Profile::new(replay, &replay.threads, grouping).rows.into_iter();
    rows.map(|row| (row.label, row.times))
        .map(|(label, times)| (label, [times.exclusive, times.inclusive, times.calls, times.recursive_calls]))
        .collect()
}

fn links(replay: &Replay) -> Vec<String> {
    let profile = Profile::new(replay, &replay.threads, Grouping::Method);
    let lists = profile.links().into_iter().flat_map(|links| [links.callers, links.callees]);
    let describe = |link: &trace::profile::Link| {
        (&profile.rows[link.rank].label, link.recursive, link.tally.calls, link.tally.time)
    };
    lists.map(|list| format!("{:?}", list.iter().map(describe).collect::<Vec<_>>())).collect()
}

#[test]
fn the_worked_example_adds_up() {
    let replay = replay(&Trace::parse(EXAMPLE).bytes());
    let methods = figures(&replay, Grouping::Method);
    assert_eq!(methods["(toplevel)"], [0, 130, 0, 0]);
    assert_eq!(methods["A.main ()V"], [20, 100, 1, 0]);
    assert_eq!(methods["A.f ()V"], [45, 60, 1, 1]);
    assert_eq!(methods["B.f ()V"], [40, 40, 2, 0]);
    assert_eq!(methods["B.g ()V"], [25, 35, 2, 0]);
    assert_eq!(figures(&replay, Grouping::Class)["A"], [65, 100, 2, 1]);
    assert_eq!(figures(&replay, Grouping::Class)["B"], [65, 65, 4, 0]);
    assert_eq!(figures(&replay, Grouping::Name)["f"], [85, 100, 3, 1]);
}

/// The definition, with no shortcuts: each gap goes to the top frame and to every row on the stack.
fn by_definition(trace: &Trace, grouping: Grouping) -> Figures {
    let label = |place: usize| match (trace.methods.get(place), grouping) {
        (None, _) => "(unknown)".to_owned(),
        (Some([class, name, signature]), Grouping::Method) => format!("{class}.{name} {signature}"),
        (Some([class, ..]), Grouping::Class) => class.clone(),
        (Some([_, name, _]), Grouping::Name) => name.clone(),
    };
    let mut figures = Figures::new();
    for thread in 1..=trace.threads {
        let (mut methods, mut rows, mut previous) = (Vec::new(), vec!["(toplevel)".to_owned()], None);
        for event in trace.events.iter().filter(|event| event.thread == thread) {
            let gap = event.time - previous.replace(event.time).unwrap_or(event.time);
            figures.entry(rows.last().unwrap().clone()).or_default()[0] += gap;
            for row in BTreeSet::from_iter(&rows) {
                figures.entry(row.clone()).or_default()[1] += gap;
            }
            let method = event.method.min(trace.methods.len());
            if event.action == ENTER {
                figures.entry(label(method)).or_default()[if methods.contains(&method) { 3 } else { 2 }] += 1;
                methods.push(method);
                rows.push(label(method));
            } else {
                methods.pop();
                rows.pop();
            }
        }
    }
    figures
}

#[test]
fn every_grouping_follows_its_definition() {
    for seed in 0..30 {
        let trace = Trace::random(seed);
        for grouping in Grouping::ALL {
            assert_eq!(
                figures(&replay(&trace.bytes()), grouping),
                by_definition(&trace, grouping),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn frames_open_at_the_start_begin_with_their_thread() {
    let mut frames_put_back = 0;
    for seed in 0..100 {
        let mut cut = Trace::random(seed);
        cut.events.drain(..cut.events.len() / 2);
        let mut mended = cut.clone();
        for thread in 1..=cut.threads {
            let events: Vec<_> = cut.events.iter().filter(|event| event.thread == thread).collect();
            let mut depth = 0;
            for event in &events {
                depth += if event.action == ENTER { 1 } else { -1 };
                if depth < 0 {
                    mended.events.insert(0, Event { action: ENTER, time: events[0].time, ..**event });
                    (depth, frames_put_back) = (0, frames_put_back + 1);
                }
            }
        }
        let (cut, mended) = (replay(&cut.bytes()), replay(&mended.bytes()));
        for grouping in Grouping::ALL {
            assert_eq!(figures(&cut, grouping), figures(&mended, grouping), "seed {seed}");
        }
        assert_eq!(links(&cut), links(&mended), "seed {seed}");
    }
    assert!(frames_put_back > 100);
}

#[test]
fn streaming_and_buffer_boundaries_change_nothing() {
    for seed in 0..20 {
        let mut trace = Trace::random(seed);
        let expected = figures(&replay(&trace.bytes()), Grouping::Method);
        trace.version = trace.version.max(2);
        for bytes in [trace.bytes(), trace.streaming_bytes()] {
            let input = BufReader::with_capacity(4 + seed as usize * 3, Cursor::new(bytes));
            let replay = Replay::new(input, None, Detail::Methods).unwrap();
            assert_eq!(figures(&replay, Grouping::Method), expected, "seed {seed}");
            assert_eq!(replay.warnings, [""; 0], "seed {seed}");
        }
    }
}

#[test]
fn either_clock_of_a_dual_trace_can_be_read() {
    let trace = Trace { dual: true, ..Trace::parse(EXAMPLE) };
    for bytes in [trace.bytes(), trace.streaming_bytes()] {
        for (clock, time) in [(None, 45), (Some(Clock::ThreadCpu), 45), (Some(Clock::Wall), 135)] {
            let replay = Replay::new(Cursor::new(&bytes), clock, Detail::Methods).unwrap();
            assert_eq!(figures(&replay, Grouping::Method)["A.f ()V"][0], time);
        }
    }
}

#[test]
fn a_wrapped_clock_is_extended() {
    let trace =
        Trace::parse("+A.a@4294967290 +A.b@4294967300 -A.b@6000000000 +A.b@8000000000 -A.b@9000000000");
    let replay = replay(&trace.bytes());
    assert_eq!(figures(&replay, Grouping::Method)["A.a ()V"], [2_000_000_010, 4_705_032_710, 1, 0]);
    assert!(replay.warnings.is_empty());
}

#[test]
fn a_long_gap_across_the_wrap_is_told_from_a_step_back_by_the_key() {
    let mut trace = Trace::parse("+A.a@1000000000 -A.a@4400000000");
    assert!(replay(&trace.bytes()).warnings[0].contains("steps back"));
    trace.properties = "elapsed-time-usec=4400000001\n".to_owned();
    assert_eq!(figures(&replay(&trace.bytes()), Grouping::Method)["A.a ()V"][1], 3_400_000_000);
}

#[test]
fn high_thread_ids_and_deep_stacks_are_profiled() {
    let mut trace = Trace::parse("+A.a@0");
    trace.events = (0..50_000).map(|time| Event { thread: 65_535, method: 0, action: ENTER, time }).collect();
    assert_eq!(figures(&replay(&trace.bytes()), Grouping::Method)["A.a ()V"], [49_999, 49_999, 1, 49_999]);
}
