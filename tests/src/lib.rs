//! What the tests in this package share: the `vm` binary, the JDKs, and checks of a tracking report.

mod process;
mod report;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub use process::{Finished, Running, finish};
pub use report::check_report;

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
    let Some(jdk) = Jdk::all().pop() else {
        eprintln!("skipped: there is no JDK");
        return None;
    };
    let output = env::current_exe().expect("the test has a path").with_extension(format!("{name}.bc"));
    let source = format!("tests/programs/{name}.java");
    finish(vm(["compile", &source, "-o"]).arg(&output).env("JAVA_HOME", jdk.home)).success();
    Some(output)
}

/// A JDK to link against and to compare with.
#[derive(Clone, Debug)]
pub struct Jdk {
    /// Such as 21.
    pub version: u32,
    /// What `JAVA_HOME` would be.
    pub home: PathBuf,
}

impl Jdk {
    /// Those that `JDK17_HOME`, `JDK21_HOME` and `JDK25_HOME` name, oldest first; CI must have all three.
    /// If none is named, the user's own, if there is one.
    pub fn all() -> Vec<Jdk> {
        let homes = [17, 21, 25].map(|version| env::var_os(format!("JDK{version}_HOME")).map(PathBuf::from));
        let named: Vec<Jdk> = homes.into_iter().flatten().filter_map(Jdk::at).collect();
        assert!(
            named.len() == 3 || env::var_os("CI").is_none(),
            "CI needs JDK17_HOME, JDK21_HOME and JDK25_HOME"
        );
        let on_path = || {
            let javac = env::split_paths(&env::var_os("PATH")?)
                .find_map(|it| it.join("javac").canonicalize().ok())?;
            javac.ancestors().nth(2).map(Path::to_owned)
        };
        let own = || env::var_os("JAVA_HOME").map(PathBuf::from).or_else(on_path).and_then(Jdk::at);
        if named.is_empty() { own().into_iter().collect() } else { named }
    }

    fn at(home: PathBuf) -> Option<Jdk> {
        let release = std::fs::read_to_string(home.join("release")).ok()?;
        let version = release.split_once("JAVA_VERSION=\"")?.1.split(['.', '"', '-']).next()?.parse().ok()?;
        (version >= 17).then_some(Jdk { version, home })
    }

    /// One of its programs, such as `jcmd`.
    pub fn tool(&self, name: &str) -> Command {
        Command::new(self.home.join("bin").join(name))
    }
}
