//! The tracker's conformance suite. The tracker is process-wide, so each case runs in a process of
//! its own, once for each level that it names.
//!
//! Cases named `sNN_…` are the scenarios that HotSpot's tracker is held to. Those in [`hazards`]
//! are the ways in which tracking allocators are known to fail.

/// `LEVELS function`, then optionally `warns ["text", …]` or `aborts ["text", …]` for its stderr.
macro_rules! cases {
    ($($levels:ident $function:ident $($outcome:ident $texts:expr)?,)*) => {
        &[$($crate::suite::Case::new(module_path!(), stringify!($function), $crate::suite::$levels, $function)
            $(.$outcome(&$texts))?),*]
    };
}

mod alarm;
mod assertions;
mod attach;
mod commands;
mod formats;
mod guards;
pub mod hazards;
mod limits;
mod malloc;
mod mappings;
mod profile;
mod region_model;
mod resident;
mod sites;
mod spans;
pub mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use std::env;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

pub const ANY_ALLOCATOR: &[&[Case]] = &[
    malloc::CASES,
    mappings::CASES,
    guards::CASES,
    limits::CASES,
    hazards::CASES,
    sites::CASES,
    profile::CASES,
    assertions::CASES,
];
pub const SYSTEM_ALLOCATOR: &[&[Case]] = &[
    commands::CASES,
    formats::CASES,
    region_model::CASES,
    resident::CASES,
    attach::CASES,
    alarm::CASES,
    spans::CASES,
];

pub const OFF: &[&str] = &["off"];
pub const SUMMARY: &[&str] = &["summary"];
pub const DETAIL: &[&str] = &["detail"];
pub const TRACKING: &[&str] = &["summary", "detail"];
pub const EVERY_LEVEL: &[&str] = &["off", "summary", "detail"];

/// Set in the process that runs a case.
pub const CASE_VARIABLE: &str = "NMT_TEST_CASE";
/// A case that is still running after this long has deadlocked.
const DEADLINE_SECONDS: u32 = 300;

#[derive(Clone, Copy)]
pub struct Case {
    module: &'static str,
    function: &'static str,
    levels: &'static [&'static str],
    body: fn(),
    aborts: bool,
    stderr: &'static [&'static str],
    jdks: &'static [u32],
}

impl Case {
    pub const fn new(
        module: &'static str,
        function: &'static str,
        levels: &'static [&'static str],
        body: fn(),
    ) -> Case {
        Case { module, function, levels, body, aborts: false, stderr: &[], jdks: &[] }
    }

    const fn warns(self, stderr: &'static [&'static str]) -> Case {
        Case { stderr, ..self }
    }

    const fn aborts(self, stderr: &'static [&'static str]) -> Case {
        Case { aborts: true, stderr, ..self }
    }

    /// The case is skipped without JDKs of these versions, which CI always has.
    const fn needs_jdk(self, jdks: &'static [u32]) -> Case {
        Case { jdks, ..self }
    }

    pub fn name(&self) -> String {
        format!("{}::{}", self.module.rsplit("::").next().unwrap(), self.function)
    }

    fn check(&self, level: &str) -> Result<(), Failed> {
        let mut command = Command::new(env::current_exe()?);
        let output = command.env(CASE_VARIABLE, self.name()).env("NMT", level).output()?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let ended_well =
            if self.aborts { output.status.signal() == Some(libc::SIGABRT) } else { output.status.success() };
        match self.stderr.iter().find(|text| !stderr.contains(*text)) {
            _ if !ended_well => Err(format!("{}\n{stderr}", output.status).into()),
            Some(text) => Err(format!("no {text:?} in:\n{stderr}").into()),
            None => Ok(()),
        }
    }
}

/// Runs the cases, or in a case's own process, `prepare` and then that case.
pub fn run(groups: &[&[Case]], prepare: fn()) {
    let mut cases = groups.iter().copied().flatten().copied();
    if let Ok(name) = env::var(CASE_VARIABLE) {
        // SAFETY: one call starts a timer, and the other reads a limit from a local.
        unsafe {
            libc::alarm(DEADLINE_SECONDS);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        }
        prepare();
        return (cases.find(|case| case.name() == name).expect("a known case").body)();
    }
    let has_jdk = |&version: &u32| tests::Jdk::of_version(version).is_some();
    let trials = cases.flat_map(|case| {
        case.levels.iter().map(move |level| {
            Trial::test(format!("{}/{level}", case.name()), move || case.check(level))
                .with_ignored_flag(!case.jdks.iter().all(has_jdk))
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
