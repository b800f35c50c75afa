//! The kernel: Java source carried in this binary, which the user's JDK compiles once.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};

use super::files::Classes;
use super::jdk::Jdk;
use super::{cache, javac};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernel");

const NUMBER_PROBE: &str = include_str!("../../kernel/probe/NumberData.java");

const OPTIONS: [&str; 3] = ["-XDignore.symbol.file", "-XDstringConcat=inline", "-implicit:none"];

pub struct Kernel {
    classes: Classes,
}

impl Kernel {
    pub fn for_jdk(jdk: &Jdk) -> Result<Kernel> {
        let sources = sources(jdk.version);
        let entry = cache::Entry::new("kernel", (jdk, OPTIONS, &sources));
        let mut lock = None;
        let cached = entry.load().or_else(|| {
            lock = entry.lock();
            entry.load()
        });
        let classes = match cached {
            Some(classes) => classes,
            None => compile(jdk, &sources).inspect(|classes| entry.store(classes)).with_context(|| {
                format!("JDK {} cannot compile this VM's kernel; 17, 21 and 25 can", jdk.version)
            })?,
        };
        Ok(Kernel { classes })
    }

    /// How the JDK writes numbers in each of its locales, as it tells a small program once.
    pub fn number_data(jdk: &Jdk) -> Result<Vec<u8>> {
        let entry = cache::Entry::new("numbers", (jdk, NUMBER_PROBE));
        if let Some((_, data)) = entry.load().and_then(|mut files| files.pop_first()) {
            return Ok(data);
        }
        let folder = tempfile::tempdir().context("cannot make a folder for the kernel's source")?;
        let source = folder.path().join("NumberData.java");
        std::fs::write(&source, NUMBER_PROBE)?;
        let options = [
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "--add-opens=java.base/java.text=ALL-UNNAMED",
        ];
        let run = Command::new(jdk.java()).args(options).arg(source).output();
        let run = run.with_context(|| format!("cannot run {}", jdk.java().display()))?;
        ensure!(
            run.status.success(),
            "the JDK did not give its locale data: {}",
            String::from_utf8_lossy(&run.stderr)
        );
        entry.store(&Classes::from([("numbers".to_owned(), run.stdout.clone())]));
        Ok(run.stdout)
    }

    pub fn class(&self, name: &str) -> Option<&[u8]> {
        self.classes.get(name).map(Vec::as_slice)
    }

    pub fn classes(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.classes.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
    }
}

/// `common`, overlaid by the folder with the lowest number that is not below the JDK's version.
fn sources(version: u16) -> BTreeMap<&'static Path, &'static [u8]> {
    let numbered =
        SOURCES.dirs().filter_map(|folder| Some((folder.path().to_str()?.parse::<u16>().ok()?, folder)));
    let overlay = numbered.filter(|&(number, _)| number >= version).min_by_key(|&(number, _)| number);
    let mut sources = BTreeMap::new();
    for root in SOURCES.get_dir("common").into_iter().chain(overlay.map(|(_, folder)| folder)) {
        let mut folders = vec![root];
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            let relative = |path: &'static Path| path.strip_prefix(root.path()).unwrap_or(path);
            sources.extend(folder.files().map(|file| (relative(file.path()), file.contents())));
        }
    }
    sources
}

fn compile(jdk: &Jdk, sources: &BTreeMap<&Path, &[u8]>) -> Result<Classes> {
    let root = tempfile::tempdir().context("cannot make a folder for the kernel's source")?;
    let mut paths = Vec::new();
    for (path, text) in sources {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(root.path()))?;
        std::fs::write(&path, text)?;
        paths.push(path);
    }
    let mut patch = OsString::from("--patch-module=java.base=");
    patch.push(root.path());
    javac::compile(jdk, &OPTIONS.map(OsString::from).into_iter().chain([patch]).collect::<Vec<_>>(), &paths)
}
