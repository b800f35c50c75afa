//! JSON, Prometheus, folded stacks and pprof.

use super::Case;
use super::support::*;
use nmt::{Mapping, Scale, Snapshot, Tag};
use serde_json::{Value, json};
use std::io::Read;

pub const CASES: &[Case] = cases![
    DETAIL every_report_has_versioned_json,
    TRACKING json_reads_back_to_the_same_text,
    SUMMARY damaged_json_is_refused_with_a_cause,
    SUMMARY prometheus_labels_are_escaped,
    DETAIL folded_stacks_add_up,
    DETAIL pprof_holds_each_site,
];

fn workload() -> (Vec<u8>, Mapping) {
    let mapping = Mapping::reserve(MB, Tag::TEST).unwrap();
    mapping.commit(0..64 * KB).unwrap();
    (nmt::GuestFrame::register("Guest.main(a;b.vasm:1)").scope(|| malloc(Tag::TEST, 12_345)), mapping)
}

fn every_report_has_versioned_json() {
    let parse = |words: &str, format: &str| {
        let document: Value =
            serde_json::from_str(&report(&format!("{words} format=json scale=GB"))).unwrap();
        assert_eq!((&document["format"], &document["version"]), (&json!(format), &json!(1)));
        document
    };
    let test_row =
        |rows: &Value, key| rows.as_array().unwrap().iter().find(|row| row[key] == "Test").unwrap().clone();
    report("baseline");
    let _workload = workload();
    let summary = test_row(&parse("summary", "nmt-snapshot")["tags"], "name");
    assert_eq!(
        (&summary["malloc"]["bytes"], &summary["committed"]),
        (&json!(12_345), &json!(12_345 + 65_536))
    );
    let whole = parse("summary", "nmt-snapshot");
    for figure in ["reserved", "committed"] {
        let rows = whole["tags"].as_array().unwrap().iter();
        assert_eq!(rows.map(|row| row[figure].as_u64().unwrap()).sum::<u64>(), whole["total"][figure]);
    }
    let site = test_row(&parse("detail", "nmt-snapshot")["malloc_sites"], "tag");
    assert_eq!(site["stack"]["guest"], "Guest.main(a;b.vasm:1)");
    let grown = json!({"baseline": 0, "now": 12_345, "delta": 12_345});
    assert_eq!(test_row(&parse("summary.diff", "nmt-diff")["tags"], "name")["malloc"]["bytes"], grown);
    assert_eq!(test_row(&parse("detail.diff", "nmt-diff")["malloc_sites"], "tag")["bytes"], grown);
    assert_eq!(parse("statistics", "nmt-statistics")["site_table"]["stack_depth"], 4);
    assert!(parse("resident", "nmt-resident")["rss"].as_u64().unwrap() > 1 << 20);
}

fn json_reads_back_to_the_same_text() {
    let _workload = workload();
    let snapshot = Snapshot::take();
    let read = Snapshot::from_json(&format!("\u{feff}{}\r\n", snapshot.to_json())).unwrap();
    assert_eq!((read.to_text(Scale::Bytes), &read), (snapshot.to_text(Scale::Bytes), &snapshot));
}

fn damaged_json_is_refused_with_a_cause() {
    let good = Snapshot::take().to_json();
    for (text, cause) in [
        (&good[..good.len() / 2], "line 1 column"),
        (&good.replace("\"version\":1", "\"version\":2"), "has version 2"),
        (&report("statistics format=json"), "its format is \"nmt-statistics\""),
        ("{}", "missing field"),
    ] {
        assert_has(&Snapshot::from_json(text).unwrap_err().to_string(), cause);
    }
}

fn prometheus_labels_are_escaped() {
    let _block = malloc(Tag::named(r#"a "b" \c"#), 777);
    let text = report("format=prometheus");
    assert_has(&text, "# TYPE nmt_malloc_bytes gauge\n");
    assert_has(&text, concat!(r#"nmt_malloc_bytes{tag="a \"b\" \\c"} 777"#, "\n"));
    let parts = text.lines().filter(|line| line.starts_with("nmt_resident_bytes{"));
    assert!(parts.map(|line| number_after(line, "} ")).sum::<u64>().abs_diff(rss()) < 1 << 20, "{text}");
}

fn folded_stacks_add_up() {
    let _workload = workload();
    let text = report("detail format=folded");
    assert_has(&text, ";Guest.main(a,b.vasm:1) 12345\n");
    let bytes = |line: &str| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap();
    assert_eq!(
        text.lines().filter(|line| line.starts_with("Test;")).map(bytes).sum::<u64>(),
        12_345 + 65_536
    );
}

fn pprof_holds_each_site() {
    let (_workload, directory) = (workload(), tempfile::tempdir().unwrap());
    let path = directory.path().join("heap profile.pb.gz");
    assert_has(
        &report(&format!("detail format=pprof filename=\"{}\"", path.display())),
        "Profile written to",
    );
    let mut profile = Vec::new();
    flate2::read::GzDecoder::new(std::fs::File::open(&path).unwrap()).read_to_end(&mut profile).unwrap();
    // Field 2 of a sample, packed: 1 block, and 12,345 bytes both reserved and in use.
    let values = [0x12, 5, 1, 0xB9, 0x60, 0xB9, 0x60];
    for part in [&values[..], b"inuse_space", b"Guest.main(a;b.vasm:1)"] {
        assert!(profile.windows(part.len()).any(|window| window == part), "{part:?}");
    }
    let error = |words: &str| nmt::command(words).unwrap_err().to_string();
    assert_has(&error("detail format=pprof"), "needs filename=FILE");
    assert_has(
        &error(&format!("detail format=pprof filename={}/no/file", directory.path().display())),
        "cannot write",
    );
}
