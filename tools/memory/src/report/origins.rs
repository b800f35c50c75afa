//! What this project's VM says of where things came from: its replies to `VM.resources` and `GC.retention`.

use serde::{Deserialize, Serialize};

/// What came from one line by way of the same callers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    pub what: String,
    pub amount: u64,
    pub estimated: bool,
    /// `user`, `library` or `platform`.
    pub author: String,
    /// Of its newest sample.
    #[serde(skip_serializing)]
    pub age_seconds: f64,
    /// The line, and then what it called and its callers.
    pub frames: Vec<String>,
}

impl Site {
    pub fn line(&self) -> &str {
        self.frames.first().map_or("", String::as_str)
    }

    pub fn is_users(&self) -> bool {
        self.author == "user"
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resource {
    Thread,
    VirtualThread,
    File,
    Socket,
    Zlib,
    Mapping,
    /// Memory from `Unsafe`, in bytes.
    Block,
    /// One that a later VM knows.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Open {
    pub kind: Resource,
    pub amount: u64,
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    pub resources: Vec<Open>,
}

impl Resources {
    pub fn amount(&self, kind: Resource) -> u64 {
        self.resources.iter().find(|open| open.kind == kind).map_or(0, |open| open.amount)
    }

    pub fn sites(&self, kind: Resource) -> &[Site] {
        self.resources.iter().find(|open| open.kind == kind).map_or(&[], |open| &open.sites)
    }
}

/// Whether bytes are objects in the heap, or the native buffers that objects own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Heap,
    Native,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Amount {
    heap: u64,
    native: u64,
}

impl Amount {
    pub fn on(self, side: Side) -> u64 {
        if side == Side::Heap { self.heap } else { self.native }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Retention {
    pub pause_seconds: f64,
    pub reachable: Amount,
    pub holders: Vec<Holder>,
    pub pools: Vec<Pool>,
    /// By the line of the user's that they stand at.
    pub threads: Vec<Site>,
}

impl Retention {
    /// Several places may have one name, such as the same field of two objects.
    pub fn holders_named(&self, name: &str) -> impl Iterator<Item = &Holder> {
        self.holders.iter().filter(move |holder| holder.name == name)
    }

    pub fn pool(&self, site: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.site == site)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Holder {
    pub name: String,
    /// `static`, `thread`, `frame` or `vm`.
    pub root: String,
    pub reached: Amount,
    pooled: Amount,
    doomed: u64,
    pub retained: Option<Amount>,
    pub path: Vec<Step>,
    newest_path: Vec<Step>,
    heap_sites: Vec<Site>,
    native_sites: Vec<Site>,
}

impl Holder {
    /// A pool's blocks are left to the pool, and what only waits for a collection does not count.
    pub fn bytes(&self, side: Side) -> u64 {
        let doomed = if side == Side::Heap { self.doomed } else { 0 };
        self.reached.on(side).saturating_sub(self.pooled.on(side)).saturating_sub(doomed)
    }

    /// To where it grows, as far as samples tell.
    pub fn path_to_growth(&self, side: Side) -> &[Step] {
        if side == Side::Heap && !self.newest_path.is_empty() { &self.newest_path } else { &self.path }
    }

    pub fn sites(&self, side: Side) -> &[Site] {
        if side == Side::Heap { &self.heap_sites } else { &self.native_sites }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Step {
    pub link: String,
    pub class: String,
    pub objects: u64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Pool {
    pub site: String,
    pub author: String,
    pub native: bool,
    pub bytes: u64,
    pub slices: Option<Slices>,
    pub takers: Vec<Site>,
}

impl Pool {
    pub fn side(&self) -> Side {
        if self.native { Side::Native } else { Side::Heap }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Slices {
    pub count: u64,
    pub class: String,
    pub holder: String,
}
