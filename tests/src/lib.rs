//! What the workspace's tests share: the `vm` binary, the JDKs, and checks of a tracking report.

mod jdk;
mod process;
mod report;
mod service;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub use jdk::Jdk;
pub use process::{Finished, Running, finish};
pub use report::check_report;
pub use service::{Service, netty};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is inside the workspace")
}

/// The binary that `VM_BINARY` names, or else a release build: only that has the real dispatch.
pub fn vm_binary() -> &'static Path {
    static BINARY: OnceLock<PathBuf> = OnceLock::new();
    BINARY.get_or_init(|| env::var_os("VM_BINARY").map_or_else(build_release, |path| root().join(path)))
}

fn build_release() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--release", "--package", "tools"]).current_dir(root());
    // Build scripts watch what cargo sets for a test, and would rebuild for a user's next command.
    let own = ["CARGO_PKG_", "CARGO_MANIFEST_"];
    for (name, _) in
        env::vars_os().filter(|(name, _)| own.iter().any(|it| name.to_string_lossy().starts_with(it)))
    {
        cargo.env_remove(name);
    }
    assert!(cargo.status().expect("cargo starts").success(), "the release build failed");
    let test = env::current_exe().expect("the test has a path");
    test.ancestors().nth(3).expect("the test is in target/PROFILE/deps").join("release/vm")
}

/// `vm` with these words, to be run from the root of the repository.
pub fn vm<'w>(words: impl IntoIterator<Item = &'w str>) -> Command {
    let mut command = Command::new(vm_binary());
    command.args(words).current_dir(root());
    command
}

/// Links `tests/programs/NAME.java` with the newest JDK. `None` means that there is none, and a test is skipped.
pub fn link(name: &str) -> Option<PathBuf> {
    link_source(&format!("tests/programs/{name}.java"), 17, &[])
}

/// The same for any source in the repository, which needs these jars and at least this version of the JDK.
pub fn link_source(source: &str, oldest: u32, jars: &[PathBuf]) -> Option<PathBuf> {
    let Some(jdk) = Jdk::all().pop().filter(|jdk| jdk.version >= oldest) else {
        eprintln!("skipped: there is no JDK {oldest} or later");
        return None;
    };
    let name = source.replace('/', "-");
    let output = env::current_exe().expect("the test has a path").with_extension(format!("{name}.bc"));
    let mut link = vm(["compile", "--quiet", source, "-o"]);
    link.arg(&output).args(jars.iter().flat_map(|jar| [Path::new("-cp"), jar]));
    finish(link.env("JAVA_HOME", jdk.home)).success();
    Some(output)
}

/// Flags that make a program run interpreted; compiled from each first call; and with loops entered in
/// compiled code while profiles are so young that much of each method is left out as cold.
pub const MODES: [&[&str]; 3] =
    [&["-Xint"], &["-Xcomp"], &["-Xbatch", "-XX:BackEdgeThreshold=0", "-XX:CompileThreshold=30"]];
