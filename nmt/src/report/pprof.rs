//! The pprof profile format: a gzipped protocol buffer, with the field numbers of `profile.proto`.

use crate::snapshot::{CallStack, Frame, Module, Snapshot};
use flate2::{Compression, write::GzEncoder};
use prost::Message;
use std::collections::HashMap;
use std::io::Write;

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<Pair>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(message, optional, tag = "11")]
    period_type: Option<Pair>,
    #[prost(uint64, tag = "12")]
    period: u64,
    #[prost(uint64, repeated, tag = "13")]
    comments: Vec<u64>,
}

/// `ValueType`, `Label` and `Line` alike: a type and its unit, a key and its value, a function and a line.
#[derive(Message)]
struct Pair(#[prost(uint64, tag = "1")] u64, #[prost(uint64, tag = "2")] u64);

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    labels: Vec<Pair>,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    start: u64,
    #[prost(uint64, tag = "3")]
    end: u64,
    #[prost(uint64, tag = "4")]
    file_offset: u64,
    #[prost(uint64, tag = "5")]
    path: u64,
    #[prost(uint64, tag = "6")]
    build_id: u64,
    /// Unless this is set, pprof looks for the file and names the addresses itself.
    #[prost(bool, tag = "7")]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping: u64,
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
    functions: HashMap<[u64; 2], u64>,
    locations: HashMap<Vec<Frame>, u64>,
}

impl Builder {
    fn new(sample_types: &[(&str, &str)], modules: &[Module]) -> Builder {
        let mut builder = Builder::default();
        builder.string("");
        builder.profile.sample_types = sample_types.iter().map(|pair| builder.pair(*pair)).collect();
        for (Module { path, start, end, file_offset, build_id }, id) in modules.iter().zip(1..) {
            let (start, end, file_offset) = (*start, *end, *file_offset);
            let (path, build_id) = (builder.string(path), builder.string(build_id));
            builder.profile.mappings.push(Mapping {
                id,
                start,
                end,
                file_offset,
                path,
                build_id,
                has_functions: true,
            });
        }
        builder
    }

    fn string(&mut self, text: &str) -> u64 {
        *self.strings.entry(text.to_owned()).or_insert_with(|| {
            self.profile.strings.push(text.to_owned());
            self.profile.strings.len() as u64 - 1
        })
    }

    fn pair(&mut self, (first, second): (&str, &str)) -> Pair {
        Pair(self.string(first), self.string(second))
    }

    fn line(&mut self, frame: &Frame) -> Option<Pair> {
        let name = self.string(frame.function.as_deref()?);
        let file = self.string(frame.file.as_deref().unwrap_or_default());
        let function = *self.functions.entry([name, file]).or_insert_with(|| {
            let id = self.profile.functions.len() as u64 + 1;
            self.profile.functions.push(Function { id, name, file });
            id
        });
        Some(Pair(function, frame.line.unwrap_or(0).into()))
    }

    /// The location of the frames that were inlined at one address.
    fn location(&mut self, frames: &[Frame]) -> u64 {
        if let Some(id) = self.locations.get(frames) {
            return *id;
        }
        // pprof wants an address within the call, not the one after it.
        let (id, address) = (self.locations.len() as u64 + 1, frames[0].address.saturating_sub(1));
        let lines: Vec<Pair> = frames.iter().filter_map(|frame| self.line(frame)).collect();
        let holder = self.profile.mappings.iter_mut().find(|it| (it.start..it.end).contains(&address));
        let mapping = holder.map_or(0, |mapping| {
            mapping.has_functions &= !lines.is_empty();
            mapping.id
        });
        self.profile.locations.push(Location { id, mapping, address, lines });
        self.locations.insert(frames.to_vec(), id);
        id
    }

    fn sample(&mut self, tag: &str, kind: &str, stack: &CallStack, values: &[i64]) {
        let guest = stack.guest.clone().map(|label| Frame { function: Some(label), ..Frame::default() });
        // A function that calls itself has one address twice in a row too, but as two locations.
        let inlined = stack.frames.chunk_by(|inner, outer| inner.address == outer.address && inner != outer);
        let locations =
            guest.as_slice().chunks(1).chain(inlined).map(|frames| self.location(frames)).collect();
        // pprof's own options call every label a tag, so ours is under HotSpot's older word for it.
        let labels = [("category", tag), ("kind", kind)].map(|label| self.pair(label));
        self.profile.samples.push(Sample { locations, values: values.into(), labels: labels.into() });
    }

    fn finish(self) -> Vec<u8> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&self.profile.encode_to_vec())
            .and_then(|()| gzip.finish())
            .expect("a Vec takes any bytes")
    }
}

impl Snapshot {
    /// The sites as a profile for `pprof`. The sample types are `inuse_objects`, `reserved_space` and
    /// `inuse_space`, which for a mapping is its committed bytes. The label `category` is the tag,
    /// and `kind` is `malloc` or `mmap`. There are no samples without detail.
    pub fn to_pprof(&self) -> Vec<u8> {
        let types = [("inuse_objects", "count"), ("reserved_space", "bytes"), ("inuse_space", "bytes")];
        let mut builder = Builder::new(&types, &self.modules);
        for site in &self.malloc_sites {
            let values = [site.malloc.count, site.malloc.bytes, site.malloc.bytes];
            builder.sample(&site.tag, "malloc", &site.stack, &values.map(u64::cast_signed));
        }
        for site in &self.mapping_sites {
            builder.sample(
                &site.tag,
                "mmap",
                &site.stack,
                &[0, site.reserved, site.committed].map(u64::cast_signed),
            );
        }
        builder.finish()
    }
}

impl crate::profile::Profile {
    /// The stacks as a profile for `pprof`, with the estimates `inuse_objects` and `inuse_space`. The
    /// label `category` is the tag.
    pub fn to_pprof(&self) -> Vec<u8> {
        let mut builder =
            Builder::new(&[("inuse_objects", "count"), ("inuse_space", "bytes")], &self.modules);
        builder.profile.period_type = Some(builder.pair(("space", "bytes")));
        builder.profile.period = self.interval;
        builder.profile.comments = vec![builder.string("Amounts are estimates from samples.")];
        for stack in &self.stacks {
            let whole = CallStack {
                guest: stack.guest.clone(),
                frames: self.frames_of(stack).cloned().collect(),
                ..CallStack::default()
            };
            builder.sample(&stack.tag, "malloc", &whole, &[stack.estimated_blocks, stack.estimated_bytes]);
        }
        builder.finish()
    }
}
