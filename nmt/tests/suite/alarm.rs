//! The report that is written when RSS passes a threshold.

use super::Case;
use super::support::*;
use nmt::Tag;
use std::fs;

pub const CASES: &[Case] = cases![
    TRACKING passing_the_threshold_writes_a_report,
    SUMMARY bad_settings_are_errors,
];

fn passing_the_threshold_writes_a_report() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("report-{}.txt", std::process::id()));
    report("sample=512k");
    nmt::report_at(&format!("{}k", (rss() >> 10) + (32 << 10)), folder.path().join("report-%p.txt")).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(100));
    assert!(!path.exists());
    let _hoard = std::hint::black_box(Tag::TEST.scope(|| vec![1u8; 64 * MB]));
    wait_until(|| fs::read_to_string(&path).is_ok_and(|text| text.contains("Native Memory Profile")));
    let text = fs::read_to_string(&path).unwrap();
    for part in ["written as RSS (", "(malloc=65536KB tag=Test #1)", "Thread stacks", "~65536KB from "] {
        assert_has(&text, part);
    }
}

fn bad_settings_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    let error =
        |threshold, file| nmt::report_at(threshold, folder.path().join(file)).unwrap_err().to_string();
    for threshold in ["", "0", "0%", "101%", "NaN%", "1x"] {
        assert_has(&error(threshold, "report"), "expected a size such as 900m or a share such as 80%");
    }
    assert_has(&error("100%", "no/report"), "there is no such folder");
}
