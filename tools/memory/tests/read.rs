//! The reader of reports: the inverse of the writer, on files as people keep them.

#[path = "support/reports.rs"]
mod reports;

use fastrand::Rng;
use memory::report::json;
use memory::report::read::{Found, each_report};
use memory::report::{Context, Report};
use nmt::{Scale, Snapshot};
use reports::{KB, MB};

fn read_all(bytes: impl AsRef<[u8]>) -> Vec<Result<Report, String>> {
    let mut reports = Vec::new();
    each_report(bytes.as_ref(), |found| {
        reports.push(match found {
            Found::Report(report) => Ok(*report),
            Found::Damaged(error) => Err(format!("{error:#}")),
            Found::TornSample(line) => Err(format!("torn at {line}")),
        });
    });
    reports
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Report {
    let mut reports = read_all(&bytes);
    assert_eq!(reports.len(), 1, "{}", String::from_utf8_lossy(bytes.as_ref()));
    reports.remove(0).unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(bytes.as_ref())))
}

fn snapshot(seed: u64) -> Snapshot {
    reports::random(&mut Rng::with_seed(seed))
}

#[test]
fn text_in_bytes_and_json_give_back_the_snapshot() {
    for seed in 0..50 {
        let snapshot = snapshot(seed);
        let expected = Report::from_snapshot(snapshot.clone());
        assert_eq!(read(snapshot.to_text(Scale::Bytes)), expected, "seed {seed}");
        assert_eq!(read(snapshot.to_json()), expected, "seed {seed}");
    }
}

#[test]
fn every_scale_is_read_to_within_half_a_unit() {
    for (seed, scale) in (0..90).zip([Scale::KB, Scale::MB, Scale::GB].into_iter().cycle()) {
        let snapshot = snapshot(seed);
        let report = read(snapshot.to_text(scale));
        assert_eq!((report.scale, report.detail_is_cut), (scale.bytes(), false), "seed {seed}");
        assert!(report.total.committed.abs_diff(snapshot.total().committed) <= scale.bytes() / 2);
        for heading in &report.headings {
            assert!(
                heading.figures.reserved.abs_diff(snapshot.footprint(&heading.name).reserved)
                    <= scale.bytes() / 2
            );
        }
    }
}

#[test]
fn a_diff_reads_the_same_as_text_and_as_json() {
    for seed in 0..20 {
        let (old, new) = (snapshot(seed), snapshot(seed + 100));
        let [text, json] = [new.diff_text(&old, Scale::Bytes), new.diff_json(&old)].map(read);
        assert_eq!(text.total.committed, new.total().committed);
        assert_eq!(
            text.total.change.unwrap().committed,
            new.total().committed as i64 - old.total().committed as i64
        );
        assert_eq!(
            (text.total, &text.headings, &text.site_changes),
            (json.total, &json.headings, &json.site_changes)
        );
        let sites = |report: &Report| {
            Vec::from_iter(
                report.sites().map(|site| (site.tag.to_owned(), site.stack.clone(), site.committed)),
            )
        };
        assert_eq!(sites(&text), sites(&json));
    }
}

#[test]
fn the_json_of_show_reads_back_and_is_a_snapshot() {
    for text in [snapshot(1).to_text(Scale::MB), snapshot(1).diff_text(&snapshot(2), Scale::KB)] {
        let report = read(text);
        let document = json::snapshot_document(&report);
        assert_eq!(read(format!("4736:\n{document}\n$ ")).context.pid, Some(4736));
        assert_eq!(read(&document), report);
        assert_eq!(Snapshot::from_json(&document).unwrap(), report.snapshot);
    }
}

#[test]
fn the_way_a_file_was_kept_changes_nothing() {
    for clean in [snapshot(3).to_text(Scale::KB), snapshot(3).diff_text(&snapshot(4), Scale::KB)] {
        let each_line =
            |change: &dyn Fn(&str) -> String| clean.lines().map(change).collect::<String>().into_bytes();
        let variants = [
            clean.replace('\n', "\r\n").into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            format!("\u{feff}{}", clean.trim()).into_bytes(),
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            clean.replace("  ", "\u{a0} ").into_bytes(),
            clean.replace("\n\n", "\n").into_bytes(),
            clean.replace('\n', "\n\n").into_bytes(),
            format!("C:\\> jcmd 7 VM.native_memory\n7:\n{clean}Total: 3 items\n{{\n(done)\n").into_bytes(),
            clean
                .replace("-                     Other", "request served\n-                     Other")
                .into_bytes(),
            [b"caf\xe9\n", clean.as_bytes()].concat(),
            each_line(&|line| format!("{}\n", line.trim())),
            each_line(&|line| format!("> {line}  \n")),
            each_line(&|line| format!("2026-03-01 12:00:00,120 [pool-1-thread-2] INFO - {line}\n")),
            each_line(&|line| format!("[12.345s][info][nmt] {line}\n")),
            each_line(&|line| format!("\x1b[36mapp-1  |\x1b[0m {line}\n")),
        ];
        for (index, variant) in variants.iter().enumerate() {
            assert_eq!(
                Report { context: Context::default(), ..read(variant) },
                read(&clean),
                "variant {index}"
            );
        }
    }
}

#[test]
fn a_pasted_summary_reads_as_a_clean_one() {
    let clean = snapshot(3).summary_text(Scale::KB).replace("tile-cache - level 2", "tile-cache");
    let with_bullet = |bullet: &str| {
        let line = |line: &str| {
            line.strip_prefix('-')
                .map_or(format!("{line}\n"), |rest| format!("{bullet}{}\n", rest.trim_start()))
        };
        String::from_iter(clean.lines().map(line))
    };
    let record = serde_json::json!({"@timestamp": "2026-03-01T12:00:00Z", "level": "INFO", "report": clean});
    let pasted = [
        with_bullet("* "),
        with_bullet("• "),
        with_bullet(""),
        with_bullet("      "),
        clean.replace("KB #", "KB, #"),
        record.to_string(),
    ];
    for (index, text) in pasted.iter().enumerate() {
        assert_eq!(Report { context: Context::default(), ..read(text) }, read(&clean), "variant {index}");
    }
}

#[test]
fn a_figure_that_is_not_understood_is_an_error() {
    let clean = "Total: reserved=2048KB, committed=2048KB\n\n- GC (reserved=2048KB, committed=2048KB)\n (malloc=1024KB #1)\n (arena=1024KB #1)\n\n";
    assert_eq!(read(clean).snapshot.total().committed, 2 * MB);
    for (label, line) in [("malloc=", 4), ("arena=", 5)] {
        for figure in ["1,024KB", "1.0MB", "1 024KB", "1024kB", "1024KiB", "1024 k", "lots", "-1024KB"] {
            let error =
                read_all(clean.replace(&format!("{label}1024KB"), &format!("{label}{figure}"))).remove(0);
            assert!(
                error.is_err_and(|error| error.starts_with(&format!("line {line}: a figure"))),
                "{label}{figure}"
            );
        }
    }
}

#[test]
fn the_file_behind_zgcs_heap_is_a_site_and_no_part_of_the_map() {
    let report = read(
        "Total: reserved=8192KB, committed=2048KB

-                 Java Heap (reserved=8192KB, committed=2048KB)
                            (mmap: reserved=8192KB, committed=2048KB)

Virtual memory map:

[0x0000040000000000 - 0x0000040000800000] reserved 8192KB for Java Heap from
    [0x00007f0000000010]reserve()+0x1

Memory file details

Memory map of ZGC heap backing file

[0x0000000000000000 - 0x0000000000200000] allocated 2048KB for Java Heap from
    [0x00007f0000000020]commit()+0x2

Details:

[0x00007f0000000010]reserve()+0x1
                             (mmap: reserved=8192KB, committed=0KB Tag=Java Heap)
",
    );
    assert_eq!(Vec::from_iter(report.snapshot.regions.iter().map(|region| region.stack.frames.len())), [1]);
    let sites =
        report.sites().map(|site| (site.stack.frames[0].function.as_deref().unwrap(), site.committed));
    assert_eq!(Vec::from_iter(sites), [("commit()", 2 * MB), ("reserve()", 0)]);
    assert!(report.has_all_sites());
}

#[test]
fn the_lines_of_older_jdks_are_read() {
    let report = read(
        "Total: reserved=3100KB, committed=1100KB
-                     Class (reserved=1060KB, committed=60KB)
                            (classes #400)
                            (malloc=36KB #200) 
                            (mmap: reserved=1024KB, committed=24KB) 
                            (  Metadata:   )
                            (    reserved=8192KB, committed=4352KB)
                            (    waste=4KB =0,09%)
 
-                    Thread (reserved=2040KB, committed=1040KB)
                            (thread #2)
                            (stack: reserved=2000KB, committed=1000KB)
                            (arena=40KB #4)
 
Virtual memory map:
 
[0x00007f0000000000 - 0x00007f0000100000] reserved 1024KB for Class from
    [0x00007f1ad9d2076c] Space::reserve(unsigned long)+0xac

\t[0x00007f0000000000 - 0x00007f0000006000] committed 24KB 
Details:

[0x00007f1ad94ff559] Table::grow()+0x5d9
                             (malloc=36KB #200)

[0x00007f1ad9d2076c] Space::reserve(unsigned long)+0xac
                             (reserved=1024KB, committed=24KB)
",
    );
    let snapshot = &report.snapshot;
    assert_eq!((snapshot.threads, snapshot.instance_classes), (2, 400));
    assert_eq!(snapshot.tag("Class").unwrap().mmap.reserved, MB);
    assert_eq!(snapshot.total().committed, 1100 * KB);
    assert_eq!(snapshot.regions[0].committed[0].end, 0x7f00_0000_6000);
    let sites: Vec<_> = report
        .sites()
        .map(|site| (site.stack.frames[0].function.as_deref().unwrap(), site.committed))
        .collect();
    assert_eq!(sites, [("Table::grow()", 36 * KB), ("Space::reserve(unsigned long)", 24 * KB)]);
    assert!(report.has_all_sites());
}

#[test]
fn a_cut_at_any_byte_is_an_error_or_a_warning_and_never_a_smaller_report() {
    for scale in [Scale::Bytes, Scale::KB] {
        let text = snapshot(5).to_text(scale);
        let whole = read(&text);
        let map = text.find("Virtual memory map:").unwrap();
        let summary_end = text[..map].trim_end().rfind('\n').unwrap();
        for cut in (0..map).chain((map..text.trim_end().len()).step_by(7)) {
            match read_all(&text.as_bytes()[..cut]).pop() {
                None => assert!(cut < 25, "no report at {cut}"),
                Some(Err(error)) => assert!(cut < map && error.contains("cut off"), "{cut}: {error}"),
                Some(Ok(report)) => {
                    assert!(cut > summary_end, "accepted at {cut}");
                    assert_eq!((report.total, &report.headings), (whole.total, &whole.headings));
                    assert_eq!(report.snapshot.total(), whole.snapshot.total());
                    assert!(!report.has_all_sites(), "detail taken for whole at {cut}");
                }
            }
        }
    }
}

#[test]
fn a_cut_that_rounding_could_hide_is_an_error_if_it_loses_much() {
    let tags = ["Java Heap", "Class", "Thread", "Code", "GC"].map(|tag| (tag, MB));
    let text = reports::summary(&[&tags[..], &[("Other", 3 * MB)]].concat()).summary_text(Scale::MB);
    assert_eq!(read(text.trim_end().to_owned() + "\n").headings.len(), 6);
    let cut = text[..text.find("Other").unwrap()].rsplit_once("\n\n").unwrap().0.to_owned() + "\n";
    assert!(read_all(cut).remove(0).is_err_and(|error| error.contains("cut off")));
}

#[test]
fn a_containers_json_log_is_unwrapped() {
    let text = snapshot(5).to_text(Scale::KB);
    let wrap = |line| {
        let line = serde_json::to_string(line).unwrap();
        format!("{{\"log\":{line},\"stream\":\"stdout\",\"time\":\"2026-03-01T12:00:00.5Z\"}}\n")
    };
    let logged = read(text.split_inclusive('\n').map(wrap).collect::<String>());
    assert_eq!((logged.snapshot, logged.context.time_ms), (read(&text).snapshot, Some(1_772_366_400_500)));
}

#[test]
fn each_report_of_a_log_has_its_pid_and_its_time() {
    let text = reports::summary(&[("Other", MB)]).summary_text(Scale::KB);
    let stamps = [
        "2026-03-01T13:00:00+01:00",
        "Sun Mar  1 12:00:01 UTC 2026",
        "1772366402",
        "Sun Mar 1 12:00:03 PM UTC 2026",
    ];
    let log: String = stamps.iter().map(|stamp| format!("{stamp}\n77:\n{text}")).collect();
    let found = read_all(log)
        .into_iter()
        .map(|report| report.unwrap().context)
        .map(|context| (context.pid, context.time_ms));
    assert!(found.eq((0..4).map(|second| (Some(77), Some(1_772_366_400_000 + second * 1000)))));
}

#[test]
fn damaged_json_is_named() {
    let document = snapshot(6).to_json();
    let error = |text: &str| read_all(text).remove(0).unwrap_err();
    assert_eq!(error(&document[..900]), "line 1: the JSON report is cut off");
    let trailing_comma = "{\n\"format\": \"nmt-snapshot\",\n\"version\": 1,\n}\n";
    assert_eq!(error(trailing_comma), "line 1: the JSON report is cut off or broken after line 3");
    assert!(error(&document.replace("\"version\":1", "\"version\":2")).contains("it has version 2"));
    assert!(error(&document.replacen("\"bytes\":", "\"bytes\":-", 1)).contains("invalid value"));
    assert!(error(r#"{"format":"nmt-snapshot","version":1}"#).contains("missing field `tags`"));

    let sample = json::sample_line(&read(document));
    let recording = read_all(format!("{sample}{}\n{sample}", &sample[..200]));
    assert_eq!(
        recording.iter().map(|report| report.as_ref().err().cloned()).collect::<Vec<_>>(),
        [None, Some("torn at 2".into()), None]
    );
}

#[test]
fn mutated_reports_never_panic_and_what_is_accepted_adds_up() {
    let (old, new) = (snapshot(7), snapshot(8));
    let sample = json::sample_line(&Report::from_snapshot(new.clone()));
    let seeds = [
        new.to_text(Scale::Bytes),
        new.diff_text(&old, Scale::MB),
        new.to_json(),
        new.diff_json(&old),
        sample,
    ];
    let insertions = [
        "18446744073709551615",
        "999999999",
        "\n",
        "(",
        ")",
        "-",
        " +",
        "é",
        "{\n",
        "[0x",
        "GB",
        "#",
        "null",
        "[]",
    ];
    let mut random = Rng::with_seed(9);
    let mut accepted = 0;
    for round in 0..1500 {
        let mut bytes = seeds[round % seeds.len()].clone().into_bytes();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..bytes.len());
            let end = (start + random.usize(..40)).min(bytes.len());
            match random.u8(..3) {
                0 => bytes[start] = random.u8(..),
                1 => drop(bytes.drain(start..end)),
                _ => drop(bytes.splice(start..start, random.choice(insertions).unwrap().bytes())),
            }
        }
        for report in read_all(&bytes).into_iter().flatten() {
            accepted += 1;
            assert!(json::snapshot_document(&report).contains("\"tags\": ["));
            if round % seeds.len() == 0 {
                assert_eq!(
                    report.headings.iter().map(|heading| heading.figures.committed).sum::<u64>(),
                    report.total.committed
                );
            }
        }
    }
    assert!((100..1400).contains(&accepted), "{accepted}");
}
