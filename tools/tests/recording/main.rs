//! What the VM records and publishes, read by the tools that its users have.

mod exit;
mod flight;
mod listing;
mod method_trace;
#[path = "../support/targets.rs"]
mod targets;

use std::fs;
use std::process::{Command, Output};

use targets::vm;

/// A scratch folder that the VM runs in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().canonicalize().unwrap().join(name).display().to_string()
    }

    fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn run(&self, name: &str, words: &[&str]) -> Output {
        vm().args(["run", &program(name)]).args(words).current_dir(&self.0).output().unwrap()
    }

    /// As on a disk that is full once a file has this many blocks of 512 bytes.
    fn run_with_room(&self, blocks: u32, name: &str, words: &[&str]) -> Output {
        self.limited(&format!("-f {blocks}"), name, words).output().unwrap()
    }

    fn limited(&self, limit: &str, name: &str, words: &[&str]) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit {limit} && exec \"$@\""), "sh", env!("CARGO_BIN_EXE_vm")]);
        shell.args(["run", &program(name)]).args(words).current_dir(&self.0);
        shell
    }
}

fn program(name: &str) -> String {
    format!("{}/tests/recording/programs/{name}.vasm", env!("CARGO_MANIFEST_DIR"))
}

/// The numbers that follow each occurrence of `label`.
fn numbers_after(label: &str, text: &str) -> Vec<u64> {
    let number = |rest: &str| rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok();
    text.split(label).skip(1).map(|rest| number(rest).unwrap()).collect()
}

/// The bytes that a report at `scale=1` gives as malloc'd now under a tag, and at its peak.
fn malloc_of(tag: &str, report: &str) -> (u64, u64) {
    let line =
        report.lines().find(|line| line.contains(&format!("tag={tag}")) && line.contains("malloc=")).unwrap();
    let now = numbers_after("malloc=", line)[0];
    (now, numbers_after("peak=", line).first().copied().unwrap_or(now))
}
