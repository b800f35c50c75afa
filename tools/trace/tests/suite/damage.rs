//! Truncated, damaged and mishandled files.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::Cursor;

use trace::grouping::Grouping;
use trace::profile::Profile;
use trace::replay::{Detail, Replay};

use crate::numbers::{figures, replay};
use crate::writer::{EXAMPLE, Event, Trace};

thread_local! {
    static BYTES_ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES_ALLOCATED.set(BYTES_ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System.alloc` with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated_by(work: impl FnOnce()) -> usize {
    let before = BYTES_ALLOCATED.get();
    work();
    BYTES_ALLOCATED.get() - before
}

fn error(bytes: &[u8]) -> String {
    let error = Replay::new(Cursor::new(bytes), None, Detail::Methods).err().expect("the trace is refused");
    format!("{error:#}")
}

fn find(bytes: &[u8], text: &str) -> usize {
    bytes.windows(text.len()).position(|window| window == text.as_bytes()).unwrap()
}

/// The example trace with its key text edited.
fn with_key(edit: impl Fn(&str) -> String) -> Vec<u8> {
    let bytes = Trace::parse(EXAMPLE).bytes();
    let (key, rest) = bytes.split_at(find(&bytes, "SLOW"));
    [edit(str::from_utf8(key).unwrap()).as_bytes(), rest].concat()
}

#[test]
fn a_trace_cut_anywhere_gives_what_is_there_or_names_the_offset() {
    let trace = Trace { properties: "num-method-calls=12\n".to_owned(), ..Trace::parse(EXAMPLE) };
    let bytes = trace.bytes();
    for length in "*version\n".len()..bytes.len() {
        let Some(in_records) = length.checked_sub(trace.offset_of(0)) else {
            assert!(error(&bytes[..length]).starts_with(&format!("offset {length}: truncated")));
            continue;
        };
        let shorter = Trace { events: trace.events[..in_records / 10].to_vec(), ..Trace::parse(EXAMPLE) };
        let cut = replay(&bytes[..length]);
        assert_eq!(figures(&cut, Grouping::Method), figures(&replay(&shorter.bytes()), Grouping::Method));
        assert!(cut.warnings[0].contains(&format!("offset {}", length - in_records % 10)), "{length}");
    }
    let bytes = trace.streaming_bytes();
    for length in 32..bytes.len() {
        assert!(replay(&bytes[..length]).warnings[0].contains("truncated"), "{length}");
    }
}

#[test]
fn damage_names_its_offset() {
    let bytes = Trace::parse(EXAMPLE).bytes();
    let header = find(&bytes, "SLOW");
    for (offset, byte, cause) in [
        (0, b'#', "not a readable method trace"),
        (9, b'4', "version 4 is not supported"),
        (find(&bytes, "*threads"), b'#', "expected name=value or *threads"),
        (find(&bytes, "1\tmain"), b'x', "expected a thread"),
        (find(&bytes, "0x8"), b'z', "expected a method"),
        (header, b'F', "expected SLOW, found \"FLOW\""),
        (header + 4, 5, "version 5 is not supported"),
        (header + 6, 8, "header cannot fit"),
        (header + 16, 0, "record cannot fit"),
    ] {
        let mut damaged = bytes.clone();
        damaged[offset] = byte;
        let message = error(&damaged);
        assert!(message.starts_with(&format!("offset {offset}: ")) && message.contains(cause), "{message}");
    }
    let mut streaming = Trace::parse(EXAMPLE).streaming_bytes();
    streaming[34] = 9;
    assert_eq!(error(&streaming), "offset 34: unknown streaming code 9");
}

#[test]
fn stray_bytes_among_the_records_name_their_offset() {
    let mut trace = Trace::parse(EXAMPLE);
    let (mut bytes, offset) = (trace.bytes(), trace.offset_of(3));
    bytes.insert(offset, 0x55);
    assert!(error(&bytes).starts_with(&format!("offset {offset}: damaged record")));

    trace.threads = 1;
    let expected = format!("offset {}: thread 2 is not in the key", trace.offset_of(10));
    assert_eq!(replay(&trace.bytes()).warnings, [expected]);
}

#[test]
fn a_step_back_counts_as_no_time() {
    let trace = Trace::parse("+A.a@100 +A.b@110 -A.b@108 -A.a@120");
    let replay = replay(&trace.bytes());
    assert_eq!(figures(&replay, Grouping::Method)["A.a ()V"], [22, 22, 1, 0]);
    assert!(replay.warnings[0].starts_with(&format!("offset {}: ", trace.offset_of(2))));
}

#[test]
fn keys_are_read_as_other_writers_and_editors_leave_them() {
    let expected = figures(&replay(&Trace::parse(EXAMPLE).bytes()), Grouping::Method);
    let edits: [fn(&str) -> String; 4] = [
        |key| format!("\u{feff}{key}"),
        |key| key.replace("*methods\n", "\n*methods\n\n"),
        |key| key.replace("\tSource.java\t1\n", "\n").replace("\t2\n", "\n").replace("0x10", "16"),
        |key| key.replace("1\tmain\n", "65537\tmain\n"),
    ];
    for edit in edits {
        let replay = replay(&with_key(edit));
        assert_eq!(figures(&replay, Grouping::Method), expected);
        assert_eq!(replay.thread_label(&replay.threads[0]), "1 main");
    }
}

#[test]
fn mishandled_files_are_told_the_cause() {
    let bytes = Trace::parse(EXAMPLE).bytes();
    let as_text: Vec<u8> =
        bytes.iter().flat_map(|&byte| if byte == b'\n' { b"\r\n".to_vec() } else { vec![byte] }).collect();
    assert!(error(&as_text).contains("CRLF"));
    assert!(error(b"").contains("empty"));
    assert!(error(b"\x1f\x8b\x08").contains("gunzip"));
    assert!(error(b"\xff\xfe*\0v\0").contains("UTF-16"));
    assert!(error(&bytes[find(&bytes, "SLOW")..]).contains("without a key"));
    assert!(error(&with_key(|key| key.replace("main", &"m".repeat(1 << 20)))).contains("longer than 1 MiB"));
}

#[test]
fn memory_does_not_follow_the_number_of_records() {
    let cost = |rounds: u64| {
        let mut trace = Trace::parse("+A.a@0 +B.b@1 -B.b@2 +B.c@3 -B.c@4 -A.a@5");
        let round =
            |start| trace.events.iter().map(move |&event| Event { time: event.time + start * 6, ..event });
        trace.events = (0..rounds).flat_map(round).collect();
        let bytes = trace.bytes();
        bytes_allocated_by(|| assert_eq!(replay(&bytes).records, 6 * rounds))
    };
    assert_eq!(cost(20_000), cost(200));
}

#[test]
fn mutated_traces_never_panic_or_allocate_wildly() {
    let mut random = fastrand::Rng::with_seed(1);
    let trace = Trace { dual: true, ..Trace::parse(EXAMPLE) };
    let samples =
        [trace.bytes(), trace.streaming_bytes(), Trace { version: 1, ..Trace::parse(EXAMPLE) }.bytes()];
    let mut accepted = 0;
    for round in 0..6000 {
        let mut bytes = samples[round % samples.len()].clone();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..bytes.len());
            let end = bytes.len().min(start + random.usize(1..15));
            match random.u8(..5) {
                0 => bytes[start] = random.u8(..),
                1 => bytes[start] ^= 1 << random.u8(..8),
                2 => bytes[start..end].fill(if random.bool() { 0 } else { 0xff }),
                3 => drop(bytes.drain(start..end)),
                _ => bytes.extend_from_within(start..end),
            }
        }
        let allocated = bytes_allocated_by(|| match Replay::new(Cursor::new(&bytes), None, Detail::Paths) {
            Ok(replay) => {
                accepted += 1;
                for grouping in Grouping::ALL {
                    let profile = Profile::new(&replay, &replay.threads, grouping);
                    assert_eq!(
                        profile.rows.iter().map(|row| row.times.exclusive).sum::<u64>(),
                        profile.total
                    );
                    assert!(profile.rows.iter().all(|row| row.times.inclusive <= profile.total));
                    assert_eq!(profile.links().len(), profile.rows.len());
                }
            }
            Err(error) => assert!(format!("{error:#}").contains("offset "), "round {round}: {error:#}"),
        });
        // The table of threads is the largest thing that a short file can ask for.
        assert!(allocated < 4 << 20, "round {round} allocated {allocated} bytes");
    }
    assert!((500..5500).contains(&accepted), "{accepted} mutants were accepted");
}
