//! Samples made up for the tests of verdicts and pages.
#![allow(dead_code)]

use memory::report::look::{Blocks, Cgroup, HeapUse, Kind, Look, Part, part};
use memory::report::{Context, Report};

const MB: u64 = 1 << 20;
pub const START_MS: i64 = 1_772_366_400_000;

/// An idle JVM whose tracker is off, in a cgroup with 600 MB to spare.
pub fn idle_jvm() -> Look {
    let mut look = Look {
        kind: Kind::Jvm,
        answers: true,
        is_readable: true,
        threads: 20,
        malloc: Some(Blocks { direct: Some(0), ..Blocks::default() }),
        heap: Some(HeapUse {
            max: 512 * MB,
            activity: Some(0),
            old_activity: Some(0),
            reachable: Some(MB),
            ..HeapUse::default()
        }),
        ..Look::default()
    };
    look.room.cgroup = Some(Cgroup { used: 500 * MB, cache: 100 * MB, limit: Some(1000 * MB) });
    grow(&mut look, part::LIBRARIES, 30 * MB);
    look
}

pub fn grow(look: &mut Look, name: &str, bytes: u64) {
    look.rss += bytes;
    match name {
        part::UNEXPLAINED => look.unexplained += bytes,
        _ => look.parts.push(Part { name: name.to_owned(), resident: bytes, derived: false }),
    }
    if let Some(blocks) = look.malloc.as_mut().filter(|_| name == part::UNTRACKED) {
        blocks.untracked += bytes;
    }
}

pub fn sample(second: u64, look: Look) -> Report {
    let context = Context {
        pid: Some(7),
        program: Some("app".to_owned()),
        time_ms: Some(START_MS + 1000 * second as i64),
        resident: Some(look.rss),
        look: Some(look),
        ..Context::default()
    };
    Report { context, ..Report::untracked() }
}
