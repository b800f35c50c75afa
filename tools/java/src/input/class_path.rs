//! The user's classes: those given one by one, then the jars and folders in order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::files::{has_extension, read};
use super::manifest::Manifest;

/// The most that one entry of a jar may inflate to.
const MOST_BYTES: u64 = 64 << 20;

/// The first release for which a jar can hold classes of their own.
const FIRST_VERSIONED: u16 = 9;
const VERSIONS: &str = "META-INF/versions/";

/// How many files a folder may hold, if they have to be listed.
const MOST_FILES: usize = 200_000;

const NOT_IN_URLS: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'#').add(b'?').add(b'"');

/// Whose code a class is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// The URL of its jar or folder; empty if there is none.
    pub location: String,
    pub owner: Owner,
}

/// A file that is no class.
pub struct Resource {
    /// The URL that its name is appended to; empty for the JDK.
    pub location: String,
    pub name: String,
    pub bytes: Vec<u8>,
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
    manifest: Manifest,
    /// By name: the version of a multi-release jar that has a file in its place.
    versions: FxHashMap<String, u16>,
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
                let mut entry = Entry {
                    path,
                    real_path,
                    jar: None,
                    manifest: Manifest::default(),
                    versions: FxHashMap::default(),
                    owner,
                };
                entry.open(self.jdk_version)?;
                pending.extend(entry.manifest.class_path(&entry.real_path).into_iter().rev());
                self.entries.push(entry);
            }
        }
        Ok(())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|entry| entry.path.as_path())
    }

    pub(super) fn declared_main(&self, jar: &Path) -> Option<&str> {
        self.entries.iter().find(|entry| entry.path == jar)?.manifest.get("Main-Class")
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

    pub fn has_class(&self, name: &str) -> bool {
        let file = format!("{name}.class");
        self.own.contains_key(name)
            || !name.starts_with('/') && self.entries.iter().any(|entry| entry.has(&file))
    }

    pub fn own_class_names(&self) -> Vec<String> {
        self.own.keys().cloned().collect()
    }

    /// With slashes, and perhaps with repeats.
    pub fn class_names(&self) -> Result<Vec<String>> {
        let mut names = self.own_class_names();
        for entry in &self.entries {
            let files = entry.names()?.into_iter().filter(|file| !file.starts_with("META-INF/"));
            names.extend(files.filter_map(|file| Some(file.strip_suffix(".class")?.to_owned())));
        }
        Ok(names)
    }

    pub fn own_class_files(&self) -> impl Iterator<Item = Resource> {
        self.own.iter().map(|(name, found)| Resource {
            location: if found.location.is_empty() { "file:/".to_owned() } else { found.location.clone() },
            name: format!("{name}.class"),
            bytes: found.bytes.clone(),
        })
    }

    pub fn for_each_resource(
        &mut self,
        wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(Resource) -> Result<()>,
    ) -> Result<()> {
        for entry in &mut self.entries {
            for name in entry.names()?.into_iter().filter(|name| wanted(name)) {
                if let Some(bytes) = entry.read(&name)? {
                    visit(Resource { location: entry.location(), name, bytes })?;
                }
            }
        }
        Ok(())
    }

    fn search(&mut self, name: &str) -> Result<Option<(usize, Found)>> {
        // A class's name is no path, so it cannot lead out of a folder.
        if name.contains('.') || name.starts_with('/') {
            return Ok(None);
        }
        let file = format!("{name}.class");
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if let Some(bytes) = entry.read(&file)? {
                return Ok(Some((
                    index,
                    Found {
                        bytes,
                        place: entry.place(&file),
                        location: entry.location(),
                        owner: entry.owner,
                    },
                )));
            }
        }
        Ok(None)
    }
}

fn url_of(path: &Path) -> String {
    format!("file:{}", utf8_percent_encode(&path.to_string_lossy(), NOT_IN_URLS))
}

pub(super) fn folder_url(folder: &Path) -> String {
    format!("{}/", url_of(folder).trim_end_matches('/'))
}

/// The first two names of a class's package.
fn family(class: &str) -> &str {
    &class[..class.match_indices('/').take(2).last().map_or(0, |(index, _)| index)]
}

fn is_within(package: &str, outer: &str) -> bool {
    package.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Entry {
    fn open(&mut self, jdk_version: u16) -> Result<()> {
        if !self.path.is_dir() {
            let file =
                File::open(&self.path).with_context(|| format!("cannot read {}", self.path.display()))?;
            let jar = ZipArchive::new(BufReader::new(file));
            self.jar = Some(jar.with_context(|| format!("{} is not a valid jar", self.path.display()))?);
            self.manifest = Manifest::parse(&self.read(Manifest::PATH)?.unwrap_or_default());
        }
        if self.manifest.get("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            for file in self.names()? {
                if let Some((version, name)) =
                    file.strip_prefix(VERSIONS).and_then(|rest| rest.split_once('/'))
                    && let Ok(version) = version.parse()
                    && (FIRST_VERSIONED..=jdk_version).contains(&version)
                    && !name.starts_with("META-INF/")
                {
                    let newest = self.versions.entry(name.to_owned()).or_default();
                    *newest = version.max(*newest);
                }
            }
        }
        Ok(())
    }

    fn location(&self) -> String {
        match self.jar {
            Some(_) => format!("jar:{}!/", url_of(&self.real_path)),
            None => folder_url(&self.real_path),
        }
    }

    /// The names of its files in order. A folder's hidden files are no part of the program.
    fn names(&self) -> Result<BTreeSet<String>> {
        if let Some(jar) = &self.jar {
            let names = jar.file_names().flatten().filter(|name| !name.ends_with('/')).map(String::from);
            return Ok(names.chain(self.versions.keys().cloned()).collect());
        }
        let walk = walkdir::WalkDir::new(&self.real_path).follow_links(true).min_depth(1).into_iter();
        let walk = walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let files = walk.flatten().filter(|entry| entry.file_type().is_file()).take(MOST_FILES + 1);
        let names: BTreeSet<String> = files
            .filter_map(|file| Some(file.path().strip_prefix(&self.real_path).ok()?.to_str()?.to_owned()))
            .collect();
        ensure!(
            names.len() <= MOST_FILES,
            "{}, which is on the class path, holds more than {MOST_FILES} files",
            self.path.display()
        );
        Ok(names)
    }

    fn has(&self, file: &str) -> bool {
        match &self.jar {
            Some(jar) => jar.index_for_name(file).is_some() || self.versions.contains_key(file),
            None => self.path.join(file).is_file(),
        }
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
        let index = match self.versions.get(file) {
            Some(version) => jar.index_for_name(&format!("{VERSIONS}{version}/{file}")),
            None => jar.index_for_name(file),
        };
        let inflate = |index| {
            let mut bytes = Vec::new();
            jar.by_index(index)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= MOST_BYTES, "it is larger than {} MiB", MOST_BYTES >> 20);
            Ok(bytes)
        };
        index.map(inflate).transpose().with_context(|| format!("cannot read {}", self.place(file)))
    }
}
