//! The words of `VM.native_memory`, and HotSpot's replies to those that it refuses.

use super::Case;
use super::support::*;
use nmt::Tag;

pub const CASES: &[Case] = cases![
    OFF off_says_so_before_anything_else,
    SUMMARY refusals_are_hotspots,
    SUMMARY bad_words_are_errors,
    SUMMARY scales_have_many_spellings,
    DETAIL one_baseline_serves_both_diffs,
    SUMMARY class_counts_are_shown,
];

fn assert_replies(replies: &[(&str, &str)]) {
    for (words, reply) in replies {
        assert_eq!(report(words), format!("{reply}\n"), "{words}");
    }
}

fn off_says_so_before_anything_else() {
    assert_replies(
        &["", "scale=apa", "summary detail"].map(|it| (it, "Native memory tracking is not enabled")),
    );
}

fn refusals_are_hotspots() {
    let at_most_one = "At most one of the following option can be specified: \
        summary, detail, metadata, baseline, summary.diff, detail.diff";
    assert_replies(&[
        ("summary detail scale=apa", "Incorrect scale value: apa"),
        ("scale", "Incorrect scale value: (null)"),
        ("scale=", "Incorrect scale value: "),
        ("summary detail", at_most_one),
        ("summary=false", "No command to execute"),
        ("detail", "Detail tracking is not enabled"),
        ("detail.diff", "Detail tracking is not enabled"),
        ("summary.diff", "No baseline for comparison"),
        ("profile.diff", "No baseline for comparison"),
        ("profile", "Sampling is off. Start it with sample=512k, or with NMT_SAMPLE=512k"),
        ("profile sample=1m", "sample= is a command of its own"),
        ("summary=false baseline=true", "Baseline taken"),
    ]);
}

fn bad_words_are_errors() {
    for (words, message) in [
        ("shutdown", "Unknown argument 'shutdown' in diagnostic command."),
        ("summary=maybe", "Boolean parsing error in command argument 'summary'. Could not parse: maybe. "),
        ("scale=KB scale=MB", "Duplicates in diagnostic command arguments"),
        ("format=xml", "Unknown format 'xml'. Expected text, json, prometheus, folded, flamegraph or pprof."),
        ("summary format=folded", "format=folded goes only with detail, profile and profile.diff"),
        ("sample=lots", "Incorrect sample value 'lots'. Expected a size such as 512k, or off."),
        ("filename=x", "filename= goes only with format=pprof, profile and profile.diff"),
    ] {
        assert_eq!(nmt::command(words).unwrap_err().to_string(), message);
    }
}

fn scales_have_many_spellings() {
    let _block = malloc(Tag::TEST, 1 << 30);
    for (scales, amount) in
        [("1 b B", "1073741824"), ("k KB", "1048576KB"), ("M mb", "1024MB"), ("g Gb", "1GB")]
    {
        for scale in scales.split(' ') {
            assert_test_block(&format!("scale={scale}"), &format!("(malloc={amount} tag=Test #1)"));
        }
    }
    let opening = "\nNative Memory Tracking:\n\n";
    assert!(
        report("").starts_with(&format!("{opening}(Omitting categories weighting less than 1KB)\n\nTotal: "))
    );
    assert!(report("scale=1").starts_with(&format!("{opening}Total: ")));
}

fn one_baseline_serves_both_diffs() {
    assert_replies(&[("detail.diff", "No detail baseline for comparison"), ("baseline", "Baseline taken")]);
    let (_block, arena) = (malloc(Tag::TEST, 8 * KB), nmt::Arena::new(Tag::TEST));
    arena.alloc([0u8; 900]);
    for words in ["summary.diff", "detail.diff", "summary.diff"] {
        assert_test_block(words, "(malloc=8KB +8KB #1 +1)");
        assert_test_block(words, "(arena=1KB +1KB #1 +1)");
    }
    report("baseline");
    assert_test_block("summary.diff", "(malloc=8KB #1)");
}

fn class_counts_are_shown() {
    let _block = malloc(Tag::CLASS, 8 * KB);
    report("baseline");
    nmt::set_class_counts(645, 135);
    assert_has(&report("summary"), "(classes #780)\n");
    assert_has(&report("summary.diff"), "(  instance classes #645 +645, array classes #135 +135)\n");
}
