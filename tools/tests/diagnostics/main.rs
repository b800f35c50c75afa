//! The GC log, histograms, thread dumps and heap dumps, as an operator gets them.
#![cfg(target_os = "linux")]

mod heap;
mod log;
mod profile;
#[path = "../support/targets.rs"]
mod targets;
mod threads;

use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::OnceLock;

use targets::{Running, jdks, succeeds, vm};

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/diagnostics/programs").join(name)
}

/// Runs `hoard.vasm` in `folder`, with a small heap.
fn hoard(folder: &Path, options: &[&str]) -> Output {
    vm().current_dir(folder)
        .args(["run", "-Xmx8m"])
        .arg(program("hoard.vasm"))
        .args(options)
        .output()
        .unwrap()
}

fn file_names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// `None` if there is no JDK to link it with.
fn link(name: &str) -> Option<PathBuf> {
    let (jdk, output) = (jdks().pop()?, Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.bc")));
    let mut compile = vm();
    compile.env("JAVA_HOME", jdk.parent()?).arg("compile").arg(program(&format!("{name}.java")));
    succeeds(compile.arg("-o").arg(&output).output().unwrap());
    Some(output)
}

/// `Stuck.java` once it is ready.
fn stuck() -> Option<Running> {
    static LINKED: OnceLock<Option<PathBuf>> = OnceLock::new();
    Some(Running::ready(vm().arg("run").arg(LINKED.get_or_init(|| link("Stuck")).as_ref()?)))
}
