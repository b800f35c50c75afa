//! The one way for a test or benchmark to find a JDK.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const VERSIONS: [u32; 3] = [17, 21, 25];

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
        let homes = VERSIONS.map(|version| env::var_os(format!("JDK{version}_HOME")).map(PathBuf::from));
        let named: Vec<Jdk> = homes.into_iter().flatten().filter_map(Jdk::at).collect();
        assert!(
            named.iter().map(|jdk| jdk.version).eq(VERSIONS) || env::var_os("CI").is_none(),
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

    /// The first and last of [`Jdk::all`], for a test that is too slow to run on each.
    pub fn oldest_and_newest() -> Vec<Jdk> {
        let mut jdks = Jdk::all();
        match jdks.len() {
            0 => eprintln!("skipped: there is no JDK"),
            1 => {}
            count => drop(jdks.drain(1..count - 1)),
        }
        jdks
    }

    /// The one of [`Jdk::all`] that has this version.
    pub fn of_version(version: u32) -> Option<Jdk> {
        Jdk::all().into_iter().find(|jdk| jdk.version == version)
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
