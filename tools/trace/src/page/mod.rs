//! One self-contained HTML page. The trace's text reaches it only as JSON, and its scripts put that
//! text only into text nodes, so no name can become markup.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::slice;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::diff::{self, Measure};
use super::grouping::Grouping;
use super::profile::{Link, Profile, Times};
use super::reader::Method;
use super::replay::call_tree::heaviest_paths;
use super::replay::{Replay, Thread};
use super::view::{Named, View};

/// Keeps the page quick to open. The paths left out are the ones too thin to see.
const MAX_FLAME_PATHS: usize = 200_000;
/// The most callers, and the most callees, that a row lists.
const MAX_LINKS: usize = 50;

/// Each name is stored once, and referred to by its place.
#[derive(Default)]
struct Labels {
    texts: Vec<String>,
    places: FxHashMap<String, usize>,
}

impl Labels {
    fn place(&mut self, label: &str) -> usize {
        if let Some(&place) = self.places.get(label) {
            return place;
        }
        self.places.insert(label.to_owned(), self.texts.len());
        self.texts.push(label.to_owned());
        self.texts.len() - 1
    }
}

#[derive(Serialize)]
struct Page<Body> {
    title: String,
    summary: Vec<String>,
    warnings: Vec<String>,
    /// The tab and the measure that the table starts on.
    grouping: usize,
    measure: usize,
    labels: Vec<String>,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize)]
struct ProfileBody {
    /// All threads together, then each one if there are several.
    scopes: Vec<Scope>,
    /// Parent (none for a thread), label, time and scope.
    paths: Vec<(Option<usize>, usize, u64, usize)>,
    paths_left_out: usize,
}

#[derive(Serialize)]
struct Scope {
    name: String,
    total: u64,
    tables: [Vec<ProfileRow>; 3],
}

/// Label, figures, callers, callees, the ranks of a group's methods, a method's source, and its
/// place in the order that breaks ties.
type ProfileRow = (usize, [u64; 4], LinkList, LinkList, Vec<usize>, Option<String>, usize);
/// How many links there are; then, for the heaviest, rank, time, calls and whether in a recursion.
type LinkList = (usize, Vec<(usize, u64, u64, bool)>);
/// Label, then old and new for each measure.
type DiffRow = (usize, [[Option<u64>; 2]; 3]);

#[derive(Serialize)]
struct DiffBody {
    tables: [Vec<DiffRow>; 3],
}

pub fn profile(out: &mut dyn Write, trace: Named, view: &View) -> io::Result<()> {
    let replay = trace.replay;
    let mut labels = Labels::default();
    let mut scopes = vec![scope("All threads".to_owned(), replay, &replay.threads, &mut labels)];
    let several_threads = replay.threads.len() > 1;
    for thread in replay.threads.iter().filter(|_| several_threads) {
        scopes.push(scope(replay.thread_label(thread), replay, slice::from_ref(thread), &mut labels));
    }

    let trees: Vec<_> = replay.threads.iter().map(|thread| thread.ledger.tree()).collect();
    let paths = heaviest_paths(&trees, MAX_FLAME_PATHS);
    let paths_left_out = trees.iter().map(|tree| tree.visible_paths()).sum::<usize>() - paths.len();
    let paths = paths.iter().map(|path| {
        let label = match path.parent {
            Some(_) => replay.key.method(path.method).label(),
            None => replay.thread_label(&replay.threads[path.tree]),
        };
        (path.parent, labels.place(&label), path.time, path.tree + usize::from(several_threads))
    });
    let body = ProfileBody { scopes, paths: paths.collect(), paths_left_out };
    let page = Page {
        title: file_name(trace),
        summary: vec![trace.summary()],
        warnings: replay.warnings.clone(),
        grouping: view.by as usize,
        measure: view.sort as usize,
        labels: labels.texts,
        body,
    };
    write(out, &page, &[include_str!("flame.js"), include_str!("profile.js")])
}

fn scope(name: String, replay: &Replay, threads: &[Thread], labels: &mut Labels) -> Scope {
    let profiles = Grouping::ALL.map(|grouping| Profile::new(replay, threads, grouping));
    let tables = profiles.each_ref().map(|profile| {
        let mut alphabetical = vec![0; profile.rows.len()];
        for (place, rank) in profile.sorted(0..profile.rows.len(), |_| 0).into_iter().enumerate() {
            alphabetical[rank] = place;
        }
        let rows =
            profile.rows.iter().zip(profile.links()).zip(alphabetical).map(|((row, links), alphabetical)| {
                let Times { exclusive, inclusive, calls, recursive_calls } = row.times;
                let (members, source) = match profile.grouping {
                    Grouping::Method => (Vec::new(), source(row.leader)),
                    Grouping::Class | Grouping::Name => (profiles[0].members_of(row), None),
                };
                let figures = [exclusive, inclusive, calls, recursive_calls];
                (
                    labels.place(&row.label),
                    figures,
                    link_list(links.callers),
                    link_list(links.callees),
                    members,
                    source,
                    alphabetical,
                )
            });
        rows.collect()
    });
    Scope { name, total: profiles[0].total, tables }
}

fn link_list(mut links: Vec<Link>) -> LinkList {
    links.sort_by_key(|link| Reverse(link.tally.time));
    let heaviest = links.iter().take(MAX_LINKS);
    (
        links.len(),
        heaviest.map(|link| (link.rank, link.tally.time, link.tally.calls, link.recursive)).collect(),
    )
}

fn source(method: &Method) -> Option<String> {
    let file = method.file.as_ref()?;
    Some(method.line.map_or(file.clone(), |line| format!("{file}:{line}")))
}

pub fn diff(out: &mut dyn Write, old: Named, new: Named, view: &View) -> io::Result<()> {
    let mut labels = Labels::default();
    let tables = Grouping::ALL.map(|grouping| {
        let (old, new) = (old.profile(grouping), new.profile(grouping));
        let rows = diff::compare(&old, &new, view.sort).into_iter();
        rows.map(|change| (labels.place(change.label), Measure::ALL.map(|by| change.values(by)))).collect()
    });
    let sides = [("Old", old), ("New", new)];
    let warnings = sides.iter().flat_map(|(side, trace)| {
        trace.replay.warnings.iter().map(move |warning| format!("{side} trace: {warning}"))
    });
    let page = Page {
        title: format!("{} → {}", file_name(old), file_name(new)),
        summary: sides.iter().map(|(side, trace)| format!("{side}: {}", trace.summary())).collect(),
        warnings: warnings.collect(),
        grouping: view.by as usize,
        measure: view.sort as usize,
        labels: labels.texts,
        body: DiffBody { tables },
    };
    write(out, &page, &[include_str!("diff.js")])
}

/// A page gets passed around, so it does not say which folder the trace was in.
fn file_name(trace: Named) -> String {
    trace.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn write(out: &mut dyn Write, page: &impl Serialize, scripts: &[&str]) -> io::Result<()> {
    // In JSON a `<` can only be inside a string, where its escape cannot end the script element.
    let data = serde_json::to_string(page)?.replace('<', "\\u003c");
    let script = include_str!("table.js").to_owned() + &scripts.concat();
    write!(out, include_str!("page.html"), style = include_str!("page.css"), data = data, script = script)
}
