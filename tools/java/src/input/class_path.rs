//! The user's classes: those given one by one, then the jars and folders in order.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use super::files::{has_extension, read};

/// The most that one entry of a jar may inflate to.
const MOST_BYTES: u64 = 64 << 20;

/// The first release for which a jar can hold classes of their own.
const FIRST_VERSIONED: u16 = 9;

/// Whose code a class is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The user's own code, where anything missing is a link error.
    Program,
    /// A jar on the class path.
    Library,
    /// The JDK or the kernel, whose initialisers are trusted to do nothing but fill in their fields.
    Platform,
}

#[derive(Clone)]
pub struct Found {
    pub bytes: Vec<u8>,
    /// How messages name the file.
    pub place: String,
    pub owner: Owner,
}

pub struct ClassPath {
    pub(super) own: BTreeMap<String, Found>,
    entries: Vec<Entry>,
    jdk_version: u16,
    /// The entry that holds the main class, and the package in it that counts as the program's own.
    home: Option<(usize, String)>,
}

struct Entry {
    path: PathBuf,
    real_path: PathBuf,
    /// `None` for a folder.
    jar: Option<ZipArchive<BufReader<File>>>,
    manifest: String,
    owner: Owner,
}

impl ClassPath {
    pub(super) fn new(jdk_version: u16) -> ClassPath {
        ClassPath { own: BTreeMap::new(), entries: Vec::new(), jdk_version, home: None }
    }

    /// Adds a folder, a jar with the jars that its manifest names, or for `folder/*` all jars in that folder.
    pub(super) fn add(&mut self, path: &Path, owner: Owner) -> Result<()> {
        if path.ends_with("*") {
            let folder = path.with_file_name(".");
            let listing = folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
            let mut jars: Vec<PathBuf> = listing.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
            jars.sort();
            jars.retain(|path| has_extension(path, "jar") && path.exists());
            return jars.iter().try_for_each(|jar| self.add(jar, owner));
        }
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let real_path = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
            if self.entries.iter().all(|entry| entry.real_path != real_path) {
                let mut entry = Entry { path, real_path, jar: None, manifest: String::new(), owner };
                entry.open()?;
                let urls = entry.attribute("Class-Path").unwrap_or_default().split_whitespace().rev();
                let listed = urls.map(|url| url.trim_start_matches("file:").replace("%20", " "));
                pending.extend(
                    listed.map(|name| entry.real_path.with_file_name(name)).filter(|path| path.exists()),
                );
                self.entries.push(entry);
            }
        }
        Ok(())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|entry| entry.path.as_path())
    }

    pub(super) fn declared_main(&self, jar: &Path) -> Option<&str> {
        self.entries.iter().find(|entry| entry.path == jar)?.attribute("Main-Class")
    }

    /// A jar may bundle its libraries, so only what shares two package names with the main class is the
    /// program's own: all of `com.example` for `com.example.cli.Main`.
    pub(super) fn set_main(&mut self, name: &str) -> Result<()> {
        if !self.own.contains_key(name) {
            self.home = self.search(name)?.map(|(index, _)| (index, family(name).to_owned()));
        }
        Ok(())
    }

    pub fn find(&mut self, name: &str) -> Result<Option<Found>> {
        if let Some(found) = self.own.get(name) {
            return Ok(Some(found.clone()));
        }
        Ok(self.search(name)?.map(|(index, found)| match &self.home {
            Some((home, own)) if *home == index && is_within(family(name), own) => {
                Found { owner: Owner::Program, ..found }
            }
            _ => found,
        }))
    }

    pub fn resource(&mut self, path: &str) -> Result<Option<Vec<u8>>> {
        if path.split('/').any(|name| matches!(name, "" | "..")) {
            return Ok(None);
        }
        self.entries.iter_mut().find_map(|entry| entry.read(path).transpose()).transpose()
    }

    fn search(&mut self, name: &str) -> Result<Option<(usize, Found)>> {
        // A class's name is no path, so it cannot lead out of a folder.
        if name.contains('.') || name.starts_with('/') {
            return Ok(None);
        }
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let is_versioned =
                entry.attribute("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"));
            let versions = (FIRST_VERSIONED..=if is_versioned { self.jdk_version } else { 0 }).rev();
            for folder in
                versions.map(|version| format!("META-INF/versions/{version}/")).chain([String::new()])
            {
                let file = format!("{folder}{name}.class");
                if let Some(bytes) = entry.read(&file)? {
                    return Ok(Some((index, Found { bytes, place: entry.place(&file), owner: entry.owner })));
                }
            }
        }
        Ok(None)
    }
}

/// The first two names of a class's package.
fn family(class: &str) -> &str {
    &class[..class.match_indices('/').take(2).last().map_or(0, |(index, _)| index)]
}

fn is_within(package: &str, outer: &str) -> bool {
    package.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Entry {
    fn open(&mut self) -> Result<()> {
        if !self.path.is_dir() {
            let file =
                File::open(&self.path).with_context(|| format!("cannot read {}", self.path.display()))?;
            let jar = ZipArchive::new(BufReader::new(file));
            self.jar = Some(jar.with_context(|| format!("{} is not a valid jar", self.path.display()))?);
            let manifest = self.read("META-INF/MANIFEST.MF")?.unwrap_or_default();
            // A line that starts with a space continues the one before.
            let manifest = String::from_utf8_lossy(&manifest).replace("\r\n", "\n").replace("\n ", "");
            manifest
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches('\u{feff}')
                .clone_into(&mut self.manifest);
        }
        Ok(())
    }

    fn attribute(&self, key: &str) -> Option<&str> {
        let mut pairs = self.manifest.lines().filter_map(|line| line.split_once(':'));
        pairs.find(|(found, _)| found.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
    }

    fn place(&self, file: &str) -> String {
        match self.jar {
            Some(_) => format!("{file} in {}", self.path.display()),
            None => self.path.join(file).display().to_string(),
        }
    }

    fn read(&mut self, file: &str) -> Result<Option<Vec<u8>>> {
        let Some(jar) = &mut self.jar else {
            let path = self.path.join(file);
            return path.is_file().then(|| read(&path)).transpose();
        };
        let index = jar.index_for_name(file);
        let inflate = |index| {
            let mut bytes = Vec::new();
            jar.by_index(index)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= MOST_BYTES, "it is larger than {} MiB", MOST_BYTES >> 20);
            Ok(bytes)
        };
        index.map(inflate).transpose().with_context(|| format!("cannot read {}", self.place(file)))
    }
}
