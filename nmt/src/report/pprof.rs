//! The pprof profile format: a gzipped protocol buffer, with the field numbers of `profile.proto`.

use crate::Error;
use crate::snapshot::{CallStack, Frame, Snapshot};
use flate2::{Compression, write::GzEncoder};
use prost::Message;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<Pair>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
}

/// `ValueType`, `Label` and `Line` alike: a type and its unit, a key and its value, a function and a line.
#[derive(Message)]
struct Pair(#[prost(uint64, tag = "1")] u64, #[prost(uint64, tag = "2")] u64);

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    values: Vec<u64>,
    #[prost(message, repeated, tag = "3")]
    labels: Vec<Pair>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "3")]
    address: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Pair>,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    file: u64,
}

#[derive(Default)]
struct Builder {
    profile: Profile,
    strings: HashMap<String, u64>,
    locations: HashMap<Frame, u64>,
}

impl Builder {
    fn string(&mut self, text: &str) -> u64 {
        *self.strings.entry(text.to_owned()).or_insert_with(|| {
            self.profile.strings.push(text.to_owned());
            self.profile.strings.len() as u64 - 1
        })
    }

    /// Each location has a function of its own, with the same id; pprof merges those with equal names.
    fn location(&mut self, frame: &Frame) -> u64 {
        if let Some(id) = self.locations.get(frame) {
            return *id;
        }
        let id = self.locations.len() as u64 + 1;
        let name = self.string(&frame.function.clone().unwrap_or_else(|| format!("{:#x}", frame.address)));
        let file = self.string(frame.file.as_deref().unwrap_or_default());
        self.profile.functions.push(Function { id, name, file });
        let lines = vec![Pair(id, frame.line.unwrap_or(0).into())];
        self.profile.locations.push(Location { id, address: frame.address, lines });
        self.locations.insert(frame.clone(), id);
        id
    }

    fn sample(&mut self, tag: &str, kind: &str, stack: &CallStack, values: [u64; 3]) {
        let guest = stack.guest.clone().map(|label| Frame { function: Some(label), ..Frame::default() });
        let locations = guest.iter().chain(&stack.frames).map(|frame| self.location(frame)).collect();
        // pprof's own options call every label a tag, so ours is under HotSpot's older word for it.
        let labels = [("category", tag), ("kind", kind)]
            .map(|(key, value)| Pair(self.string(key), self.string(value)));
        self.profile.samples.push(Sample { locations, values: values.into(), labels: labels.into() });
    }
}

impl Snapshot {
    /// The sites as a profile for `pprof`. The sample types are `inuse_objects`, `reserved_space` and
    /// `inuse_space`, which for a mapping is its committed bytes. The label `category` is the tag,
    /// and `kind` is `malloc` or `mmap`. There are no samples without detail.
    pub fn to_pprof(&self) -> Vec<u8> {
        let mut builder = Builder::default();
        builder.string("");
        for (name, unit) in
            [("inuse_objects", "count"), ("reserved_space", "bytes"), ("inuse_space", "bytes")]
        {
            let sample_type = Pair(builder.string(name), builder.string(unit));
            builder.profile.sample_types.push(sample_type);
        }
        for site in &self.malloc_sites {
            builder.sample(
                &site.tag,
                "malloc",
                &site.stack,
                [site.malloc.count, site.malloc.bytes, site.malloc.bytes],
            );
        }
        for site in &self.mapping_sites {
            builder.sample(&site.tag, "mmap", &site.stack, [0, site.reserved, site.committed]);
        }
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&builder.profile.encode_to_vec())
            .and_then(|()| gzip.finish())
            .expect("a Vec takes any bytes")
    }
}

/// Writes a profile to `filename`, replacing an earlier file only once the new one is whole.
pub(crate) fn save(filename: Option<&str>, profile: impl FnOnce() -> Vec<u8>) -> Result<String, Error> {
    let filename = filename.filter(|name| !name.is_empty());
    let filename = filename.ok_or_else(|| Error::new("format=pprof is binary, and needs filename=FILE"))?;
    let write = || -> io::Result<String> {
        let path = std::path::absolute(filename)?;
        if path.metadata().is_ok_and(|file| !file.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("/")))?;
        draft.write_all(&profile())?;
        draft.persist(&path)?;
        Ok(format!("Profile written to {}\n", path.display()))
    };
    write().map_err(|error| Error::new(format!("cannot write {filename}: {error}")))
}
