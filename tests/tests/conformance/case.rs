//! A case: a program, what it prints in `NAME.out`, what it reads in `NAME.in`, and directives in the
//! comments at its top.
//!
//! | Directive | Meaning |
//! |---|---|
//! | `flags:`, `args:` | for the VM, and for the program |
//! | `vm flags:` | for this VM, and not for HotSpot |
//! | `exit:` | the status, if not 0 |
//! | `stderr:` | text that must be there; one directive for each piece |
//! | `refused: yes` | the program never starts |
//! | `stress:` | allocations between collections in the stress run, or `no` |
//! | `hotspot: no` | the program does what HotSpot leaves undefined, so it is not run there |
//! | `uses:` | a file in `cases/support` to append to an assembly program |
//! | `jdk:`, `classpath:` | the oldest JDK, and the libraries, of a Java program |

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libtest_mimic::Failed;
use tests::{Finished, check_report, finish, vm};

const REPORT: &str = "\nNative Memory Tracking:\n";

#[derive(Clone)]
pub struct Case {
    pub path: PathBuf,
    pub source: String,
}

impl Case {
    pub fn all_in(folder: &str, extension: &str) -> Vec<Case> {
        let entries = fs::read_dir(tests::root().join(folder)).expect("the folder of cases exists");
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.expect("a readable entry").path()).collect();
        paths.retain(|path| path.extension().is_some_and(|found| found == extension));
        paths.sort();
        paths
            .into_iter()
            .map(|path| Case { source: fs::read_to_string(&path).expect("a case is text"), path })
            .collect()
    }

    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn directives(&self, name: &str) -> impl Iterator<Item = &str> {
        let comments =
            self.source.lines().map_while(|line| line.strip_prefix("//").or(line.strip_prefix(';')));
        comments.filter_map(move |comment| Some(comment.trim().strip_prefix(name)?.strip_prefix(':')?.trim()))
    }

    pub fn directive(&self, name: &str) -> Option<&str> {
        self.directives(name).next()
    }

    pub fn words(&self, name: &str) -> impl Iterator<Item = &str> {
        self.directives(name).flat_map(str::split_whitespace)
    }

    /// Runs a command with the case's arguments and input, in an empty folder.
    pub fn run(&self, command: &mut Command) -> Finished {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let input = File::open(self.path.with_extension("in")).map_or(Stdio::null(), Stdio::from);
        finish(command.args(self.words("args")).stdin(input).current_dir(&folder))
    }

    /// Runs the program on the VM with tracking, and checks its behaviour and the report.
    pub fn check(&self, program: &Path, level: &str, flags: &[&str]) -> Result<(), Failed> {
        let tracking = format!("-XX:NativeMemoryTracking={level}");
        let mut command = vm(["run", &tracking, "-XX:+PrintNMTStatistics"]);
        command.arg(program).args(flags).args(self.words("flags")).args(self.words("vm flags"));
        let mut finished = self.run(command.arg("--"));
        let report = finished.stdout.rfind(REPORT).map(|start| finished.stdout.split_off(start));
        self.compare(&finished)?;
        match (report, self.directive("refused")) {
            (Some(report), None) => Ok(check_report(&report)?),
            (None, Some(_)) => Ok(()),
            (None, None) => Err(format!("there is no report; stderr:\n{}", finished.stderr).into()),
            (Some(_), Some(_)) => Err("the program was not refused".into()),
        }
    }

    pub fn check_under_stress(&self, program: &Path, default_interval: &str) -> Result<(), Failed> {
        let interval =
            format!("-XX:StressGCInterval={}", self.directive("stress").unwrap_or(default_interval));
        let stress = [&interval, "-XX:+VerifyHeap"];
        tests::MODES.iter().try_for_each(|mode| {
            // A Java case is long, and the last mode has the interpreter run under stress too.
            let is_spared = *mode == ["-Xint"] && self.path.extension().is_some_and(|it| it == "java");
            let flags = [if is_spared { &[][..] } else { &stress }, *mode].concat();
            self.check(program, "summary", &flags)
                .map_err(|failure| format!("with {mode:?}: {}", failure.message().unwrap_or_default()).into())
        })
    }

    pub fn compare(&self, Finished { status, stdout, stderr }: &Finished) -> Result<(), Failed> {
        let expected = fs::read_to_string(self.path.with_extension("out")).unwrap_or_default();
        let default_status = self.directive("refused").map_or("0", |_| "1");
        let expected_status: i32 = self.directive("exit").unwrap_or(default_status).parse()?;
        let problem = if *stdout != expected {
            let line = stdout
                .lines()
                .zip(expected.lines())
                .take_while(|(found, expected)| found == expected)
                .count();
            format!(
                "line {} is {:?}, not {:?}",
                line + 1,
                stdout.lines().nth(line),
                expected.lines().nth(line)
            )
        } else if *status != Some(expected_status) {
            format!("the status is {status:?}, not {expected_status}")
        } else if let Some(missing) = self.directives("stderr").find(|text| !stderr.contains(text)) {
            format!("stderr lacks `{missing}`")
        } else {
            return Ok(());
        };
        Err(format!("{problem}; stderr:\n{stderr}").into())
    }
}
