//! Sampling, and the profile in each of its formats.

use super::Case;
use super::support::*;
use nmt::{GuestFrame, Profile, Tag};
use std::hint::black_box;

pub const CASES: &[Case] = cases![
    TRACKING estimates_are_near_and_totals_exact,
    TRACKING samples_follow_their_blocks,
    SUMMARY a_running_thread_starts_to_sample,
    SUMMARY stacks_are_whole_and_grouped_by_own_code,
    SUMMARY a_diff_has_only_what_changed,
    SUMMARY every_format_has_the_guest_frame_as_text,
    SUMMARY damaged_json_is_refused,
    SUMMARY a_profile_leaves_the_peaks_alone,
    OFF sampling_needs_tracking,
];

/// Estimated bytes and samples.
fn sampled(profile: &Profile, tag: Tag) -> (i64, i64) {
    let stacks = profile.stacks.iter().filter(|stack| stack.tag == tag.name());
    stacks.fold((0, 0), |sum, stack| (sum.0 + stack.estimated_bytes, sum.1 + stack.samples))
}

/// Each tag gets some 1,500 samples, so a tenth is four standard errors and a fifth is eight.
fn estimates_are_near_and_totals_exact() {
    report("sample=4k");
    let _blocks: Vec<_> = (0..6000).map(|_| [malloc(Tag::TEST, 1024), malloc(Tag::OTHER, 3072)]).collect();
    let profile = Profile::take();
    for (tag, bytes) in [(Tag::TEST, 6000 * 1024), (Tag::OTHER, 6000 * 3072)] {
        assert_eq!(live(tag), (bytes as u64, 6000));
        assert!((sampled(&profile, tag).0 - bytes).abs() < bytes / 5, "{:?}", sampled(&profile, tag));
    }
    assert!((6000 * 4096..6000 * 4096 + (1 << 20)).contains(&profile.tracked_bytes));
}

fn samples_follow_their_blocks() {
    report("sample=1");
    let mut block = malloc(Tag::TEST, 100);
    assert_eq!(sampled(&Profile::take(), Tag::TEST), (100, 1));
    block.reserve_exact(MB);
    assert!(block.try_reserve_exact(1 << 60).is_err());
    report("sample=off");
    let _unsampled = malloc(Tag::TEST, 4 * MB);
    assert_eq!(sampled(&Profile::take(), Tag::TEST), (1 << 20, 1));
    std::thread::spawn(move || drop(block)).join().unwrap();
    assert_eq!((sampled(&Profile::take(), Tag::TEST), live(Tag::TEST)), ((0, 0), (4 << 20, 1)));
}

fn a_running_thread_starts_to_sample() {
    drop(malloc(Tag::TEST, 1));
    std::thread::spawn(|| report("sample=1")).join().unwrap();
    let _blocks: Vec<_> = (0..1000).map(|_| malloc(Tag::TEST, KB)).collect();
    assert!(sampled(&Profile::take(), Tag::TEST).1 >= 968);
}

#[inline(never)]
fn parse_deep_down(depth: usize) -> serde_json::Value {
    match depth {
        0 => serde_json::from_str(black_box(&format!("[[\"{:50000}\"]]", ""))).unwrap(),
        _ => black_box(parse_deep_down(depth - 1)),
    }
}

fn stacks_are_whole_and_grouped_by_own_code() {
    report("sample=1");
    let _values = Tag::TEST.scope(|| [parse_deep_down(100), parse_deep_down(3)]);
    let top = |words: &str| {
        let profile = Profile::from_json(&report(&format!("profile format=json {words}"))).unwrap();
        let site = profile.sites().into_iter().find(|site| site.tag == "Test").unwrap();
        let deepest = site.stacks.iter().map(|stack| stack.frames.len()).max().unwrap();
        (site.frame.unwrap().function.clone().unwrap(), site.estimated_bytes, deepest)
    };
    let (function, bytes, deepest) = top("");
    assert!(function.ends_with("::parse_deep_down") && bytes >= 100_000 && deepest > 100, "{function}");
    assert_has(&top("own=serde_json").0, "serde_json");
    assert_has(&top("own=-parse_deep_down").0, "stacks_are_whole");
}

fn leak_at(label: &str, size: usize) -> Vec<u8> {
    GuestFrame::register(label).scope(|| malloc(Tag::OTHER, size))
}

fn a_diff_has_only_what_changed() {
    report("sample=16k");
    let (_steady, vanishing) = (leak_at("steady", 8 * MB), leak_at("vanishing", 4 * MB));
    report("baseline");
    drop(vanishing);
    let _grown = [leak_at("small", MB), leak_at("large", 3 * MB)];
    let change = Profile::from_json(&report("profile.diff format=json")).unwrap();
    let sites = change.sites().into_iter().filter_map(|site| Some((site.guest?, site.estimated_bytes >> 20)));
    assert_eq!(Vec::from_iter(sites), [("large", 3), ("small", 1), ("vanishing", -4)]);
    let text = report("profile.diff scale=MB");
    assert_has(&text, "~+3MB         ~+1       +1  large (Other)\n");
    assert_has(&text, "~-4MB         ~-1       -1  vanishing (Other)\n");
    assert!(!report("profile.diff format=folded").contains("vanishing"));
}

fn every_format_has_the_guest_frame_as_text() {
    report("sample=16k");
    let _block = leak_at("List<T>.add(a&b;c)", 2 * MB);
    assert_has(&report("profile"), "are estimates from samples. One is taken in every 16KB allocated.");
    assert_has(&report("profile"), "\n    [guest]List<T>.add(a&b;c)\n");
    assert_has(&report("profile format=folded"), ";List<T>.add(a&b,c) 2097152\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    report(&format!("profile format=flamegraph filename={}", file.path().display()));
    assert_has(&std::fs::read_to_string(&file).unwrap(), "<title>List&lt;T&gt;.add(a&amp;b,c): ~2048KB (");
    let profile = Profile::take();
    assert_eq!(Profile::from_json(&profile.to_json()).unwrap(), profile);
}

fn damaged_json_is_refused() {
    let document = |body: &str| format!(r#"{{"format":"nmt-profile","version":1{body}}}"#);
    for (text, cause) in [
        (document(""), "missing field `stacks`"),
        (document(r#","stacks":[{"frames":[3]}]"#), "it has no frame 3"),
        (report("summary format=json"), "its format is \"nmt-snapshot\""),
    ] {
        assert_has(&Profile::from_json(&text).unwrap_err().to_string(), cause);
    }
}

fn a_profile_leaves_the_peaks_alone() {
    report("sample=16k");
    let _block = malloc(Tag::TEST, MB);
    let before = nmt::Snapshot::take_summary().malloc_peak.bytes;
    assert_has(&report("profile"), "(Test)");
    assert!(nmt::Snapshot::take_summary().malloc_peak.bytes < before + (32 << 10));
}

fn sampling_needs_tracking() {
    assert_has(&nmt::set_sample_interval(1024).unwrap_err().to_string(), "needs native memory tracking");
    assert_eq!(Profile::take(), Profile::default());
}
