//! The user's JDK: finding it, and reading classes from its run-time image.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bumpalo::Bump;
use ristretto_jimage::Image;

use super::cache::stamp;
use crate::classfile::{Definition, descriptor};
use crate::platform::names;

const OLDEST: u16 = 17;
const ADVICE: &str = "Install JDK 17, 21 or 25 (`apt install default-jdk-headless`, or from https://adoptium.net) \
                      and put its javac on PATH or set JAVA_HOME. Programs in .bc and .vasm files run without one.";

pub struct Jdk {
    home: PathBuf,
    /// The feature release, such as 21.
    pub version: u16,
    files: OnceCell<BTreeMap<String, String>>,
    providers: OnceCell<BTreeMap<String, Vec<String>>>,
    image: Image,
}

impl Jdk {
    /// `JAVA_HOME` if that is set, or else the JDK of the `javac` on `PATH`.
    pub fn find() -> Result<Jdk> {
        let found = match std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            Some(home) => {
                Jdk::open(home.as_ref()).with_context(|| format!("JAVA_HOME is {}", home.display()))
            }
            None => Jdk::on_path(),
        };
        found.map_err(|error| anyhow::anyhow!("no JDK found, which Java programs need: {error:#}.\n{ADVICE}"))
    }

    fn on_path() -> Result<Jdk> {
        let javac =
            which::which("javac").ok().context("JAVA_HOME is not set and there is no javac on PATH")?;
        let home = match javac.canonicalize()?.ancestors().nth(2) {
            Some(home) if home.join("release").is_file() => home.to_owned(),
            _ => launched_home(&javac)?,
        };
        Jdk::open(&home).with_context(|| format!("the javac on PATH is in {}", home.display()))
    }

    fn open(home: &Path) -> Result<Jdk> {
        ensure!(home.join("bin/javac").is_file(), "it has no bin/javac");
        let release =
            std::fs::read_to_string(home.join("release")).context("cannot read its file `release`")?;
        let value = |key| release.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_matches('"')));
        let full_version = value("JAVA_VERSION=").unwrap_or_default();
        let version = full_version.split(['.', '-']).next().and_then(|feature| feature.parse().ok());
        let version = version.context("its file `release` has no JAVA_VERSION")?;
        ensure!(version >= OLDEST, "its version is {full_version}, which is older than {OLDEST}");
        let image = Image::from_file(&home.join("lib/modules")).context("cannot read its lib/modules")?;
        Ok(Jdk {
            home: home.canonicalize()?,
            version,
            files: OnceCell::new(),
            providers: OnceCell::new(),
            image,
        })
    }

    pub(super) fn javac(&self) -> PathBuf {
        self.home.join("bin/javac")
    }

    pub fn class(&self, name: &str) -> Option<Vec<u8>> {
        self.resource(&format!("{name}.class"))
    }

    pub(super) fn java(&self) -> PathBuf {
        self.home.join("bin/java")
    }

    /// Whether a path is in a package that could be the JDK's.
    pub fn may_have(&self, path: &str) -> bool {
        names::JDK_PACKAGES.iter().any(|start| path.starts_with(start))
    }

    pub fn has(&self, path: &str) -> bool {
        self.may_have(path) && self.files().contains_key(path)
    }

    pub fn files_starting(&self, start: &str) -> impl Iterator<Item = &str> + use<'_> {
        let start = start.to_owned();
        let paths = self.files().range(start.clone()..).map(|(path, _)| path.as_str());
        paths.take_while(move |path| path.starts_with(&start))
    }

    /// By service: the classes that the JDK's modules provide it with. All names have dots.
    pub fn providers(&self) -> &BTreeMap<String, Vec<String>> {
        self.providers.get_or_init(|| {
            let mut providers: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for module in self.files().values().collect::<BTreeSet<_>>() {
                let Ok(file) = self.image.get_resource(&format!("/{module}/module-info.class")) else {
                    continue;
                };
                let arena = Bump::new();
                let pool = Definition::parse(&arena, file.data(), None).ok().and_then(|class| class.file);
                for (service, provider) in pool.and_then(|pool| pool.providers().ok()).unwrap_or_default() {
                    providers
                        .entry(descriptor::dotted(service))
                        .or_default()
                        .push(descriptor::dotted(provider));
                }
            }
            providers
        })
    }

    /// A file in the run-time image, or one of the few that lie beside it.
    pub fn resource(&self, path: &str) -> Option<Vec<u8>> {
        if names::HOME_FILES.contains(&path) {
            return std::fs::read(self.home.join(path)).ok();
        }
        if names::HOME_SETTINGS.contains(&path) {
            let text = std::fs::read(self.home.join(path)).unwrap_or_default();
            let lines = text.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
            return Some(lines.flatten().copied().collect());
        }
        if !self.may_have(path) {
            return None;
        }
        let in_module = |module: &str| self.image.get_resource(&format!("/{module}/{path}")).ok();
        // The image's index cannot be asked for a name without an extension.
        let listed =
            || self.image.iter().flatten().find(|file| file.extension().is_empty() && file.name() == path);
        let found =
            in_module(names::BASE_MODULE).or_else(|| in_module(self.files().get(path)?).or_else(listed));
        found.map(|resource| resource.data().to_vec())
    }

    /// The module of each file. Listing them takes longer than linking a small program.
    fn files(&self) -> &BTreeMap<String, String> {
        let files =
            || self.image.iter().flatten().map(|file| (file.name(), file.module().to_owned())).collect();
        self.files.get_or_init(files)
    }
}

impl Hash for Jdk {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.home, stamp(&self.home.join("lib/modules"))).hash(hasher);
    }
}

/// Asks a `javac` that is only a launcher, as those of macOS and of version managers are.
fn launched_home(javac: &Path) -> Result<PathBuf> {
    let output = std::process::Command::new(javac).args(["-J-XshowSettings:properties", "-version"]).output();
    let settings =
        output.map(|output| String::from_utf8_lossy(&output.stderr).into_owned()).unwrap_or_default();
    let home = settings.lines().find_map(|line| line.trim().strip_prefix("java.home = "));
    home.map(PathBuf::from).with_context(|| format!("{} does not start one", javac.display()))
}
