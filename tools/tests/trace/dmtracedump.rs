//! dmtracedump's own flags, checked against the real tool.

use crate::Folder;
use crate::writer::{EXAMPLE, Trace};

#[test]
fn profiles_and_listings_are_identical_on_random_traces() {
    for seed in 0..60 {
        let folder = Folder::with(&[("t", &Trace::random(seed).bytes())]);
        for words in ["t", "-o t"] {
            let Some(expected) = folder.peer("dmtracedump", words) else { return };
            let actual = folder.stdout(words);
            for (line, pair) in actual.lines().zip(expected.lines()).enumerate() {
                assert_eq!(pair.0, pair.1, "seed {seed}, `{words}`, line {line}");
            }
            assert_eq!(actual, expected, "seed {seed}, `{words}`");
        }
    }
}

#[test]
fn the_listing_shows_exits_that_have_no_entry() {
    let trace = Trace::parse("-A.a@1 -A.b@2 -A.c@3 -A.d@4 -A.e@5 +A.a@6 -A.b@7");
    let folder = Folder::with(&[("t", &trace.bytes())]);
    let Some(expected) = folder.peer("dmtracedump", "-o t") else { return };
    assert_eq!(folder.stdout("-o t"), expected);
}

/// Each node's label and each edge, sorted.
fn graph(dot: &[u8]) -> Vec<String> {
    let part = |line: &str| match line.split_once(" -> ") {
        Some((from, to)) => Some(format!("{} {}", from.trim(), to.split(' ').next()?)),
        None => Some(line.split('"').nth(1).filter(|text| text.starts_with('['))?.replace(".(null)", "")),
    };
    let mut parts: Vec<_> = String::from_utf8_lossy(dot).lines().filter_map(part).collect();
    parts.sort();
    parts.dedup();
    parts
}

#[test]
fn graphs_have_the_same_nodes_and_edges() {
    let script =
        "+A.main@0 +A.f@1000 +B.g@3000 -B.g@9000 +A.f@9000 -A.f@20000 -A.f@70000 +B.h@80000 -B.h@95000";
    let folder = Folder::with(&[("t", &Trace::parse(script).bytes())]);
    let mut sizes = Vec::new();
    for threshold in ["", "-t 0 ", "-t10 ", "-t 150 ", "-t -1 "] {
        if folder
            .peer("dot", "-V")
            .and(folder.peer("dmtracedump", &format!("{threshold}-kg real.png t")))
            .is_none()
        {
            return;
        }
        assert_eq!(folder.stdout(&format!("{threshold}-kg ours.png t")), folder.stdout("t"));
        let drawn = graph(&folder.read("ours.png.dot"));
        assert_eq!(drawn, graph(&folder.read("real.png.dot")), "{threshold}");
        assert!(folder.read("ours.png").starts_with(b"\x89PNG"));
        sizes.push(drawn.len());
    }
    assert_eq!(sizes, [6, 10, 8, 6, 6]);
}

#[test]
fn html_and_diff_flags_give_the_new_reports() {
    let (old, new) = (Trace::parse(EXAMPLE).bytes(), Trace::parse("+A.main@0 -A.main@5").bytes());
    let folder = Folder::with(&[("old", &old), ("new", &new)]);
    assert_eq!(folder.stdout("-h -s scripts/ old"), folder.stdout("profile old --html"));
    assert_eq!(folder.stdout("-d old new"), folder.stdout("diff old new"));
    assert_eq!(folder.stdout("-hd old new"), folder.stdout("diff old new --html"));
}
