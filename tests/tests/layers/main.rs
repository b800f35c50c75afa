//! Imports point one way: no crate has a circle of modules, and no layer imports one above it.

mod imports;
mod paths;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use imports::{Crate, Graph};

/// Each crate's layers, top first. Those in one row must not import each other.
const LAYERS: &[(&str, &[&[&str]])] = &[
    (
        "vm",
        &[&["serviceability"], &["interpreter", "jit"], &["builtins"], &["runtime"], &["ir"], &["program"]],
    ),
    (
        "gc",
        &[
            &["safe"],
            &["mutator"],
            &["heap"],
            &["collector"],
            &["memory"],
            &["report"],
            &["object"],
            &["racy"],
        ],
    ),
];

/// The shortest chain of imports from one module to another, with the file that makes each step.
fn chain(graph: &Graph, from: &str, to: &str) -> Option<String> {
    let mut frontier = vec![(from, from.to_owned())];
    let mut seen = BTreeSet::new();
    while !frontier.is_empty() {
        for (module, way) in std::mem::take(&mut frontier) {
            for (next, file) in graph.get(module).into_iter().flatten().filter(|(next, _)| seen.insert(*next))
            {
                let way = format!("{way} -> {next} (in {file})");
                if next == to {
                    return Some(way);
                }
                frontier.push((next, way));
            }
        }
    }
    None
}

/// For the top level and for each folder, the shortest circle among the modules directly inside it.
fn circles(source: &Crate) -> Vec<String> {
    let shortest = |graph: &Graph| {
        let circles = graph.keys().filter_map(|module| chain(graph, module, module));
        circles.min_by_key(|circle| circle.matches("->").count())
    };
    source.graphs().values().filter_map(shortest).collect()
}

fn upward_imports(source: &Crate, layers: &[&[&str]]) -> Vec<String> {
    let graph = &source.graphs()[&Vec::new()];
    let mut found = Vec::new();
    for (row, names) in layers.iter().enumerate() {
        for name in *names {
            assert!(graph.contains_key(*name), "there is no layer called {name}");
            let forbidden = layers[..=row].concat();
            found.extend(
                forbidden.iter().filter(|other| *other != name).filter_map(|it| chain(graph, name, it)),
            );
        }
    }
    found
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

/// The crates below a folder. Each is directly inside the repository or inside another.
fn crates_in(folder: &Path) -> Vec<PathBuf> {
    let crates = entries(folder).filter(|path| path.join("Cargo.toml").exists());
    crates.flat_map(|path| crates_in(&path).into_iter().chain([path])).collect()
}

fn read_crate(folder: &Path) -> Crate {
    let (source, mut files) = (folder.join("src"), BTreeMap::new());
    let mut pending = vec![source.clone()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&source).unwrap().to_str().unwrap().to_owned();
            files.insert(name, std::fs::read_to_string(&path).unwrap());
        }
    }
    Crate::parse(files.iter().map(|(name, text)| (name.as_str(), text.as_str())))
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let (crates, mut found) = (crates_in(tests::root()), Vec::new());
    assert!(crates.contains(&tests::root().join("vm/bytecode")), "{crates:?}");
    for folder in crates {
        found.extend(
            circles(&read_crate(&folder)).iter().map(|circle| format!("{}: {circle}", folder.display())),
        );
    }
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn no_layer_imports_one_above_or_beside_it() {
    for (name, layers) in LAYERS {
        let found = upward_imports(&read_crate(&tests::root().join(name)), layers);
        assert!(found.is_empty(), "in {name}:\n{}", found.join("\n"));
    }
}

#[test]
fn every_way_to_name_a_module_counts_as_an_import() {
    let circles_with = |back: &str| {
        let root = "mod a; mod b; pub use a::{inner::Thing as Renamed, Other};";
        circles(&Crate::parse([("lib.rs", root), ("a.rs", "use crate::b::B;"), ("b.rs", back)]))
    };
    for import in [
        "use crate::a;",
        "use crate::{b::B, a::{self, Other}};",
        "fn f() { super::a::g() }",
        "fn f() { assert!(matches!(x, crate::a::Other)) }",
        "macro_rules! m { () => { $crate::a::g() } }",
        "mod inline { use super::super::a::*; }",
        "use crate::Renamed;",
        "use super::*; fn f(_: Other) {}",
    ] {
        assert_eq!(circles_with(import), ["a -> b (in a.rs) -> a (in b.rs)"], "{import}");
    }
    for other in [
        "/// [`crate::a`]\nconst TEXT: &str = \"crate::a\"; // crate::a",
        "#[cfg(test)] mod tests { use crate::a; }",
        "mod inline { use super::a; } pub(in crate::a) fn f() {}",
        "use std::a;",
    ] {
        assert_eq!(circles_with(other), [""; 0], "{other}");
    }
}

#[test]
fn a_circle_inside_a_folder_and_a_way_up_through_a_third_module_are_found() {
    let source = Crate::parse([
        ("high/mod.rs", "mod x; mod y; use x::X;"),
        ("high/x.rs", "use super::y::Y;"),
        ("high/y.rs", "use super::X;"),
        ("low.rs", "use crate::helper;"),
        ("helper.rs", "use crate::high::x::X;"),
    ]);
    assert_eq!(circles(&source), ["x -> y (in high/x.rs) -> x (in high/y.rs)"]);
    for layers in [&[&["high"][..], &["low"]][..], &[&["low", "high"]]] {
        assert_eq!(upward_imports(&source, layers), ["low -> helper (in low.rs) -> high (in helper.rs)"]);
    }
    assert_eq!(upward_imports(&source, &[&["low"], &["high"]]), [""; 0]);
}
