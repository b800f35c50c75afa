//! The key: the text that names a trace's threads and methods.

use std::collections::BTreeMap;
use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::source::Source;

/// A thread as records name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct ThreadId(pub u16);

/// A method as records name it: a multiple of 4, often an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodId(pub u32);

/// A method's place in its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodIndex(pub u32);

impl MethodIndex {
    /// The caller of each thread's outermost frames.
    pub const TOPLEVEL: Self = Self(0);
    /// Stands for every id that the key does not list.
    pub const UNKNOWN: Self = Self(1);
}

/// A method line. One that holds a single name keeps it in `class`.
#[derive(Debug, Default, serde::Serialize)]
pub struct Method {
    pub class: String,
    pub name: String,
    pub signature: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Method {
    /// `Class.name`.
    pub fn short_label(&self) -> String {
        if self.name.is_empty() { self.class.clone() } else { format!("{}.{}", self.class, self.name) }
    }

    /// `Class.name signature`.
    pub fn label(&self) -> String {
        let separator = if self.signature.is_empty() { "" } else { " " };
        self.short_label() + separator + &self.signature
    }

    pub fn alphabetical(&self) -> (&str, &str, &str) {
        (&self.class, &self.name, &self.signature)
    }
}

#[derive(Debug)]
pub struct Key {
    /// The `name=value` lines.
    properties: FxHashMap<String, String>,
    thread_names: BTreeMap<ThreadId, String>,
    methods: Vec<Method>,
    method_indices: FxHashMap<MethodId, MethodIndex>,
}

#[derive(Clone, Copy)]
enum Section {
    Version,
    Properties,
    Threads,
    Methods,
}

impl Key {
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    pub fn number(&self, property: &str) -> Option<u64> {
        self.property(property)?.parse().ok()
    }

    /// In order of id.
    pub fn threads(&self) -> impl ExactSizeIterator<Item = ThreadId> {
        self.thread_names.keys().copied()
    }

    pub fn lists_thread(&self, id: ThreadId) -> bool {
        self.thread_names.contains_key(&id)
    }

    pub fn thread_name(&self, id: ThreadId) -> &str {
        self.thread_names.get(&id).map_or("(unnamed)", String::as_str)
    }

    pub fn methods(&self) -> impl Iterator<Item = (MethodIndex, &Method)> {
        (0..).map(MethodIndex).zip(&self.methods)
    }

    pub fn method(&self, index: MethodIndex) -> &Method {
        &self.methods[index.0 as usize]
    }

    pub fn index_of(&self, id: MethodId) -> MethodIndex {
        self.method_indices.get(&id).copied().unwrap_or(MethodIndex::UNKNOWN)
    }

    /// Like the method's label, but tells unlisted ids apart.
    pub fn describe(&self, id: MethodId) -> String {
        match self.index_of(id) {
            MethodIndex::UNKNOWN => format!("(unknown {:#x})", id.0),
            index => self.method(index).label(),
        }
    }

    pub(super) fn new() -> Self {
        let pseudo_method = |name: &str| Method { class: name.to_owned(), ..Method::default() };
        Self {
            properties: FxHashMap::default(),
            thread_names: BTreeMap::default(),
            methods: vec![pseudo_method("(toplevel)"), pseudo_method("(unknown)")],
            method_indices: FxHashMap::default(),
        }
    }

    /// Reads the text that follows `*version`. Returns false if the input ends before `*end`.
    pub(super) fn read_sections(&mut self, source: &mut Source<impl BufRead>) -> Result<bool> {
        let mut section = Section::Version;
        loop {
            let offset = source.offset();
            let Some(line) = source.line()? else { return Ok(false) };
            match self.add_line(section, &line).with_context(|| format!("offset {offset}"))? {
                Some(next) => section = next,
                None => return Ok(true),
            }
        }
    }

    /// Returns the section that the next line is in, or `None` after `*end`.
    fn add_line(&mut self, section: Section, line: &str) -> Result<Option<Section>> {
        match (section, line.trim()) {
            (_, "") => {}
            (Section::Version, version) => {
                let version = version.parse().ok().with_context(|| expected("a version number", line))?;
                super::check_version(version)?;
                return Ok(Some(Section::Properties));
            }
            (Section::Properties, "*threads") => return Ok(Some(Section::Threads)),
            (Section::Threads, "*methods") => return Ok(Some(Section::Methods)),
            (Section::Methods, "*end") => return Ok(None),
            (Section::Properties, property) => {
                let (name, value) =
                    property.split_once('=').with_context(|| expected("name=value or *threads", line))?;
                self.properties.insert(name.to_owned(), printable(value));
            }
            (Section::Threads, thread) => {
                let (id, name) = thread.split_once(['\t', ' ']).unwrap_or((thread, ""));
                let id: u32 = id.parse().ok().with_context(|| expected("a thread or *methods", line))?;
                // ART lists whole kernel thread ids here, and keeps their low 16 bits in records.
                self.add_thread(ThreadId(id as u16), name);
            }
            (Section::Methods, method) => self.add_method(method)?,
        }
        Ok(Some(section))
    }

    pub(super) fn add_thread(&mut self, id: ThreadId, name: &str) {
        self.thread_names.insert(id, printable(name));
    }

    pub(super) fn add_method(&mut self, line: &str) -> Result<()> {
        let mut fields = line.split('\t');
        let id = fields.next().and_then(|id| match id.strip_prefix("0x").or(id.strip_prefix("0X")) {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => id.parse().ok(),
        });
        let (Some(id), Some(class)) = (id, fields.next()) else { bail!(expected("a method or *end", line)) };
        ensure!(id % 4 == 0, "method id {id:#x} is not a multiple of 4");
        // A streaming trace may list a method again in its closing key.
        self.method_indices.entry(MethodId(id)).or_insert_with(|| {
            self.methods.push(Method {
                class: printable(class),
                name: fields.next().map(printable).unwrap_or_default(),
                signature: fields.next().map(printable).unwrap_or_default(),
                file: fields.next().filter(|file| !file.is_empty()).map(printable),
                line: fields.next().and_then(|line| line.parse().ok()),
            });
            MethodIndex(self.methods.len() as u32 - 1)
        });
        Ok(())
    }
}

fn expected(what: &str, line: &str) -> String {
    format!("expected {what}, found {:?}", line.chars().take(60).collect::<String>())
}

/// Control characters in a name would break a table's columns or drive the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
