//! Log lines and `GC.heap_info`, in HotSpot's words.

use crate::common::*;
use gc::{LogLevel, LogTopic};

/// The text with each address as `@` and each other number as `#`.
fn outline(text: &str) -> String {
    let mut outline = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
        outline += &rest[..start];
        rest = &rest[start..];
        let is_address = rest.starts_with("0x");
        outline.push(if is_address { '@' } else { '#' });
        rest = if is_address {
            &rest[18..]
        } else {
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.')
        };
    }
    outline + rest
}

#[test]
fn log_lines_have_hotspots_form() {
    let (heap, recorder) = Recorder::heap(sized(64, Some(10 * 1024)));
    let mut context = heap.enter();
    while heap.usage().young_collections.count == 0 {
        churn(&mut context, 16);
    }
    let mut lines: Vec<_> =
        recorder.lines.lock().unwrap().iter().map(|line| (line.0, line.1, outline(&line.2))).collect();
    lines.dedup();
    let thread = "thread: @ [id: #] desired_size: #KB slow allocs: #  refill waste: #B alloc: #        #KB \
                  refills: # waste  #% gc: #B slow: #B";
    let totals = "GC(#) TLAB totals: thrds: #  refills: # max: # slow allocs: # max # waste:  #% gc: #B max: #B \
                  slow: #B max: #B";
    let new_size = "GC(#) TLAB new size: thread: @ [id: #] refills #  alloc: # desired_size: # -> #";
    let young = "GC(#) DefNew: #K(#K)->#K(#K) Eden: #K(#K)->#K(#K) From: #K(#K)->#K(#K)";
    let threshold = "GC(#) Desired survivor size # bytes, new threshold # (max threshold #)";
    let expected = [
        (LogTopic::Gc, LogLevel::Info, "Using Serial".into()),
        (LogTopic::Init, LogLevel::Info, "Heap Initial Capacity: #M".into()),
        (LogTopic::Init, LogLevel::Info, "Heap Max Capacity: #M".into()),
        (LogTopic::Tlab, LogLevel::Trace, format!("TLAB: fill {thread}")),
        (LogTopic::Tlab, LogLevel::Trace, format!("GC(#) TLAB: gc {thread}")),
        (LogTopic::Tlab, LogLevel::Debug, totals.into()),
        (LogTopic::Start, LogLevel::Info, "GC(#) Pause Young (Allocation Failure)".into()),
        (LogTopic::Age, LogLevel::Debug, threshold.into()),
        (LogTopic::Age, LogLevel::Trace, "GC(#) Age table:".into()),
        (LogTopic::Heap, LogLevel::Info, young.into()),
        (LogTopic::Heap, LogLevel::Info, "GC(#) Tenured: #K(#K)->#K(#K)".into()),
        (LogTopic::Gc, LogLevel::Info, "GC(#) Pause Young (Allocation Failure) #M->#M(#M) #ms".into()),
        (LogTopic::Cpu, LogLevel::Info, "GC(#) User=#s Sys=#s Real=#s".into()),
        (LogTopic::Tlab, LogLevel::Trace, new_size.into()),
    ];
    assert_eq!(lines, expected);

    context.collect();
    assert_eq!(recorder.lines_with("GC(0) Pause Young (Allocation Failure) 8M->0M(11M) ").len(), 1);
    assert_eq!(recorder.lines_with("GC(1) Pause Full (System.gc()) 0M->0M(11M) ").len(), 1);
}

#[test]
fn usage_displays_as_heap_info() {
    let heap = heap(sized(64, Some(10 * 1024)));
    heap.enter().allocate_array(BYTES, 2 * MB as u32 - 12).unwrap();
    let usage = heap.usage();
    let at = |megabytes: [usize; 3]| {
        format!(
            "[{})",
            megabytes.map(|offset| format!("{:#018x}", usage.old.address + offset * MB)).join(", ")
        )
    };
    let expected = [
        format!("DefNew     total 9216K, used 2048K {}", at([54, 64, 64])),
        format!(" eden space 8192K,  25% used {}", at([54, 56, 62])),
        format!(" from space 1024K,   0% used {}", at([62, 62, 63])),
        format!(" to   space 1024K,   0% used {}", at([63, 63, 64])),
        format!("Tenured    total 2048K, used 0K {}", at([0, 2, 54])),
        format!(" the  space 2048K,   0% used {}", at([0, 0, 2])),
    ];
    assert_eq!(usage.to_string(), expected.join("\n") + "\n");
}
