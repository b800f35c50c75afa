//! The conformance suite. Each program in `cases/` runs in a process of its own: with detail tracking,
//! again under frequent collections with the heap verifier (interpreted, with every method compiled at its
//! first call, and with every loop entered in compiled code), and through the disassembler and back.

mod case;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use case::Case;
use libtest_mimic::{Arguments, Failed, Trial};
use tests::{Jdk, finish, vm};

/// Java's library allocates too much for a collection at every allocation.
const JAVA_STRESS_INTERVAL: &str = "211";

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for case in Case::all_in("tests/cases/asm", "vasm") {
        trials.push(Trial::test(format!("asm::{}", case.name()), move || assembly_case(&case)));
    }
    let jdks = Jdk::all();
    for case in Case::all_in("tests/cases/java", "java") {
        let oldest = case.directive("jdk").map_or(0, |version| version.parse().expect("a JDK's version"));
        let has_libraries =
            libraries(&case).all(|library| library.exists()) || std::env::var_os("CI").is_some();
        let usable: Vec<Jdk> =
            jdks.iter().filter(|jdk| jdk.version >= oldest && has_libraries).cloned().collect();
        let Some(newest) = usable.last().cloned() else {
            let missing = || Err("this needs a JDK or a library that is not installed".into());
            trials.push(Trial::test(format!("java::{}", case.name()), missing).with_ignored_flag(true));
            continue;
        };
        for jdk in usable {
            let (case, is_newest) = (case.clone(), jdk.version == newest.version);
            let name = format!("java{}::{}", jdk.version, case.name());
            trials.push(Trial::test(name, move || java_case(&case, &jdk, is_newest)));
        }
        if case.directive("hotspot") != Some("no") {
            trials.push(Trial::test(format!("hotspot::{}", case.name()), move || on_hotspot(&case, &newest)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn libraries(case: &Case) -> impl Iterator<Item = PathBuf> {
    case.directives("classpath").flat_map(std::env::split_paths)
}

fn assembly_case(case: &Case) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join(format!("{}.vasm", case.name()));
    let support = case
        .words("uses")
        .map(|name| fs::read_to_string(tests::root().join("tests/cases/support").join(name)));
    fs::write(&source, case.source.clone() + &support.collect::<Result<String, _>>()?)?;
    case.check(&source, "detail", &[])?;
    if case.directive("refused").is_some() {
        return Ok(());
    }
    finish(vm(["asm"]).arg(&source)).success();
    stress_and_round_trip(case, &source.with_extension("bc"), "1")
}

fn java_case(case: &Case, jdk: &Jdk, is_thorough: bool) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("program.bc");
    let class_path = case.directives("classpath").flat_map(|path| ["-cp", path]);
    finish(
        vm(["compile"]).arg(&case.path).args(class_path).arg("-o").arg(&program).env("JAVA_HOME", &jdk.home),
    )
    .success();
    case.check(&program, "detail", &[])?;
    if is_thorough { stress_and_round_trip(case, &program, JAVA_STRESS_INTERVAL) } else { Ok(()) }
}

fn stress_and_round_trip(case: &Case, program: &Path, interval: &str) -> Result<(), Failed> {
    if case.directive("stress") != Some("no") {
        case.check_under_stress(program, interval)?;
    }
    let listing = program.with_file_name("listing.vasm");
    finish(vm(["disasm"]).arg(program).arg("-o").arg(&listing)).success();
    finish(vm(["asm"]).arg(&listing)).success();
    let is_same = fs::read(program)? == fs::read(listing.with_extension("bc"))?;
    if is_same { Ok(()) } else { Err("the disassembly assembles to other bytes".into()) }
}

/// Keeps the expected output honest.
fn on_hotspot(case: &Case, jdk: &Jdk) -> Result<(), Failed> {
    let classes = tempfile::tempdir()?;
    let class_path = std::env::join_paths(libraries(case).chain([classes.path().to_owned()]))?;
    let mut javac = jdk.tool("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-cp"]).arg(&class_path);
    finish(javac.arg("-d").arg(classes.path()).arg(&case.path)).success();
    let mut java = jdk.tool("java");
    java.args([
        "-XX:+UseSerialGC",
        "-Dfile.encoding=UTF-8",
        "-Dstdout.encoding=UTF-8",
        "-Dstderr.encoding=UTF-8",
    ]);
    case.compare(&case.run(java.args(case.words("flags")).arg("-cp").arg(class_path).arg(case.name())))
}
