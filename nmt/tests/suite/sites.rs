//! Call sites. These cases matter in release builds too, where the compiler inlines.

use super::Case;
use super::support::*;
use nmt::snapshot::{CallStack, MallocSite};
use nmt::{Arena, GuestFrame, Mapping, Snapshot, Tag};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hint::black_box;
use std::sync::Arc;

pub const CASES: &[Case] = cases![
    DETAIL sites_start_at_the_line_that_allocates,
    DETAIL mappings_arenas_and_stacks_name_their_caller,
    DETAIL callers_tell_sites_apart,
    DETAIL the_depth_is_an_option,
    DETAIL a_guest_frame_is_part_of_its_site,
    DETAIL a_diff_lists_the_largest_growth_first,
    DETAIL the_site_table_accounts_for_itself,
    TRACKING a_thread_costs_little,
    DETAIL lines_that_grow_vectors_are_two_sites,
    SUMMARY a_stripped_program_keeps_its_sites,
    DETAIL a_report_leaves_the_peaks_alone,
];

fn sites_of(snapshot: &Snapshot, tag: Tag) -> Vec<&MallocSite> {
    snapshot.malloc_sites.iter().filter(|site| site.tag == tag.name()).collect()
}

#[track_caller]
fn assert_starts_at(stack: &CallStack, line: u32) {
    let frame = &stack.frames[0];
    let is_here = frame.file.as_ref().is_some_and(|file| file.ends_with("suite/sites.rs"));
    assert!(is_here && frame.line == Some(line), "not at line {line}: {stack:#?}");
}

/// Makes each value under a tag of its own, and gives the tags with the lines.
macro_rules! made {
    ($value:expr) => {{
        let tag = Tag::named(concat!("line ", line!()));
        std::mem::forget(tag.scope(|| black_box($value)));
        (tag, line!())
    }};
}

fn sites_start_at_the_line_that_allocates() {
    let count = black_box(100usize);
    let made = [
        made!(Box::new([0u8; 100])),
        made!(vec![0u8; count]),
        made!(vec![1u32; count]),
        made!(Arc::new(count)),
        made!(format!("{count:>80}")),
        made!(count.to_string()),
        made!(String::from("text").repeat(count)),
        made!((0..count).filter(|n| n % 3 == 0).collect::<Vec<_>>()),
        made!((0..count).collect::<VecDeque<_>>()),
        made!((0..count).zip(0..).collect::<HashMap<usize, u8>>()),
        made!((0..count).zip(0..).collect::<BTreeMap<usize, u8>>()),
        made!(std::path::Path::new("a").join("b")),
        made!(std::env::current_dir()),
    ];
    let snapshot = Snapshot::take();
    for (tag, line) in made {
        let sites = sites_of(&snapshot, tag);
        assert!(!sites.is_empty(), "{tag}");
        sites.iter().for_each(|site| assert_starts_at(&site.stack, line));
    }
}

fn mappings_arenas_and_stacks_name_their_caller() {
    let (mapping, reserved) = (Mapping::reserve(MB, Tag::TEST).unwrap(), line!());
    let ((), committed) = (mapping.commit(0..64 * KB).unwrap(), line!());
    let arena = Arena::new(Tag::TEST);
    let (_, grown) = (black_box(arena.alloc([0u8; 5000])), line!());
    let (_, registered) = (nmt::ThreadStack::register_current(), line!());
    let snapshot = Snapshot::take();
    let region = |tag: &str| snapshot.regions.iter().find(|region| region.tag == tag).unwrap();
    assert_starts_at(&region("Test").stack, reserved);
    assert_starts_at(&region("Test").committed[0].stack, committed);
    assert_starts_at(&region("Thread Stack").stack, registered);
    assert_starts_at(&sites_of(&snapshot, Tag::ARENA_CHUNK)[0].stack, grown);
}

/// Allocates a byte at the end of the call path that the low `levels` bits of `path` choose.
#[inline(never)]
fn descend(levels: u32, path: u32) -> u32 {
    if levels == 0 {
        std::mem::forget(black_box(Box::new(0u8)));
        return 1;
    }
    let next: fn(u32, u32) -> u32 = if path.is_multiple_of(2) { left } else { right };
    black_box(black_box(next)(levels - 1, path / 2))
}

/// `left` and `right` differ in their result, or the compiler would fold them into one.
#[inline(never)]
fn left(levels: u32, path: u32) -> u32 {
    black_box(descend(levels, path)) + 1
}

#[inline(never)]
fn right(levels: u32, path: u32) -> u32 {
    black_box(descend(levels, path)) ^ 2
}

/// Takes random paths, and checks that each one's blocks went to a site of its own.
fn assert_paths_are_sites(levels: u32, visible_levels: u32) {
    let mut expected = vec![0; 1 << visible_levels];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..20_000 {
        let path = random.u32(..1 << levels);
        Tag::TEST.scope(|| descend(black_box(levels), path));
        expected[(path >> (levels - visible_levels)) as usize] += 1;
    }
    let mut counts: Vec<u64> =
        sites_of(&Snapshot::take(), Tag::TEST).iter().map(|it| it.malloc.count).collect();
    counts.sort_unstable();
    expected.sort_unstable();
    assert_eq!(counts, expected);
}

fn callers_tell_sites_apart() {
    assert_paths_are_sites(6, 2);
}

fn the_depth_is_an_option() {
    nmt::set_stack_depth(18);
    assert_paths_are_sites(10, 9);
    assert_has(&report("statistics"), "Tracking stack depth: 18\n");
}

fn leak_at(label: &str, size: usize) -> Vec<u8> {
    GuestFrame::register(label).scope(|| malloc(Tag::OTHER, size))
}

fn a_guest_frame_is_part_of_its_site() {
    let places = black_box([("Leak.grow(leak.vasm:12)", 2 * KB), ("Leak.main(leak.vasm:3)", KB)]);
    let _blocks: Vec<_> = black_box(&places[..]).iter().map(|(label, size)| leak_at(label, *size)).collect();
    let snapshot = Snapshot::take();
    let guests = sites_of(&snapshot, Tag::OTHER).into_iter().map(|site| site.stack.guest.as_deref().unwrap());
    assert!(guests.eq(places.map(|(label, _)| label)));
    assert_has(&report("detail"), "\n\n[guest]Leak.grow(leak.vasm:12)\n[0x");
}

fn a_diff_lists_the_largest_growth_first() {
    let (_steady, vanishing) = (leak_at("steady", 8 * MB), leak_at("vanishing", 4 * MB));
    report("baseline");
    drop(vanishing);
    let _grown = [leak_at("small", MB), leak_at("large", 3 * MB), leak_at("middle", 2 * MB)];
    let diff = report("detail.diff");
    let order: Vec<_> = diff.lines().filter_map(|line| line.strip_prefix("[guest]")).collect();
    assert_eq!(order, ["large", "middle", "small", "vanishing"]);
    assert_has(&diff, "(malloc=0KB type=Other -4096KB)");
}

fn the_site_table_accounts_for_itself() {
    let tables = || {
        let snapshot = Snapshot::take();
        let is_tables = |site: &&MallocSite| site.stack.frames[0].to_string().contains("tracker_tables");
        assert_consistent(&snapshot);
        sites_of(&snapshot, Tag::NMT).into_iter().find(is_tables).unwrap().malloc.bytes
    };
    let before = tables();
    (0..3000).for_each(|line| drop(leak_at(&format!("line {line}"), 1)));
    assert!(tables() > before + 3000 * 64);
    assert!(number_after(&report("statistics"), "Total entries: ") > 3000);
}

fn a_report_leaves_the_peaks_alone() {
    let before = Snapshot::take_summary().malloc_peak.bytes;
    let peak_rss = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        number_after(&status.replace([' ', '\t'], ""), "VmHWM:")
    };
    let kilobytes_before = peak_rss();
    assert_has(&report("detail"), "Virtual memory map:");
    assert!(peak_rss() < kilobytes_before + (24 << 10), "{kilobytes_before} KB became {}", peak_rss());
    assert!(Snapshot::take_summary().malloc_peak.bytes < before + (256 << 10));
}

fn a_thread_costs_little() {
    const THREADS: u64 = 100;
    let (before, all_started) = (live(Tag::NMT).0, std::sync::Barrier::new(THREADS as usize));
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                (0..1000).for_each(|_| drop(malloc(Tag::TEST, 64)));
                all_started.wait();
            });
        }
    });
    let each = (live(Tag::NMT).0 - before) / THREADS;
    assert!(each < 8 << 10, "{each} bytes");
}

fn lines_that_grow_vectors_are_two_sites() {
    report("sample=1");
    let (mut one, mut other) = (Vec::<u8>::new(), Vec::<u8>::new());
    Tag::TEST.scope(|| {
        black_box(&mut one).reserve(100);
        black_box(&mut other).reserve(200);
    });
    assert_eq!(sites_of(&Snapshot::take(), Tag::TEST).len(), 2);
    assert_eq!(nmt::Profile::take().sites().iter().filter(|site| site.tag == "Test").count(), 2);
}

fn a_stripped_program_keeps_its_sites() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"ln -s "$0" symbols
        strip -o stripped "$0"
        NMT_TEST_CASE=sites::lines_that_grow_vectors_are_two_sites ./stripped
        objcopy --add-gnu-debuglink=symbols stripped
        NMT_TEST_CASE=sites::sites_start_at_the_line_that_allocates ./stripped"#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-ec", script]).arg(std::env::current_exe().unwrap()).env("NMT", "detail");
    assert!(shell.current_dir(&folder).status().unwrap().success());
}
