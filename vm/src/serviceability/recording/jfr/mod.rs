//! Writing JDK Flight Recorder files.
//!
//! A file is a series of chunks, each with its own events, constants and types. One chunk is built in
//! memory and the finished ones are on disk. Readers let a key keep its first meaning for the whole
//! file, so the keys of classes, methods and threads are the VM's own numbers, and no stack's is reused.

mod encoding;
mod old_objects;
mod schema;
mod spool;

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant, SystemTime};

use gc::Bytes;
use rustc_hash::FxHashMap;

use crate::program::{Program, TypeId};
use crate::runtime::{Record, ThreadId};
use bytecode::{MethodId, MethodKind};
use encoding::Encoder;
use old_objects::PathPools;
pub(crate) use schema::Type;
pub(crate) use spool::Spool;

/// A chunk is finished once its events and constants come to this.
const CHUNK_BYTES: usize = 256 << 10;
/// Threads have names of any length. A record must stay below 256 MB.
const MAX_NAME_CHARS: usize = 1024;
const HEADER_BYTES: usize = 68;
const TICKS_PER_SECOND: u64 = 1_000_000_000;
const INTERPRETED_FRAME: u64 = 1;
/// An `int` of -1.
const UNKNOWN: u64 = u32::MAX as u64;

const STATIC_MODIFIER: u64 = 8;

/// A method and a line, which is 0 if unknown.
type StackFrame = (MethodId, u32);

/// Who did something, where and when.
pub(crate) struct Occasion<'a> {
    pub time: Instant,
    /// `None` if it has ended.
    pub thread: Option<&'a Record>,
    /// Innermost first.
    pub frames: &'a [StackFrame],
    pub is_truncated: bool,
}

/// The value of an event's field.
#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Number(u64),
    Size(Bytes),
    Span(Duration),
    Text(&'a str),
    Class(TypeId),
}

/// Which types of event are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Selection(u64);

impl Selection {
    pub(crate) const ALL: Selection = Selection(u64::MAX);
    pub(crate) const NONE: Selection = Selection(0);

    pub(crate) fn has(self, ty: Type) -> bool {
        self.0 >> ty as u32 & 1 == 1
    }

    pub(crate) fn set(&mut self, ty: Type, is_enabled: bool) {
        self.0 = self.0 & !(1 << ty as u32) | u64::from(is_enabled) << ty as u32;
    }
}

/// The entries of one constant pool.
#[derive(Default)]
struct Pool {
    count: usize,
    entries: Encoder,
}

impl Pool {
    fn add(&mut self, key: u64) -> &mut Encoder {
        self.count += 1;
        self.entries.number(key)
    }
}

/// The constants that a chunk's events refer to.
#[derive(Default)]
struct Constants {
    threads: BTreeSet<ThreadId>,
    thread_pool: Pool,
    /// Whole stacks, then truncated ones.
    stacks: [FxHashMap<Box<[StackFrame]>, u64>; 2],
    stack_pool: Pool,
    classes: BTreeSet<TypeId>,
    methods: BTreeSet<MethodId>,
    paths: PathPools,
}

pub(crate) struct Writer {
    selection: Selection,
    /// Tick 0, by both clocks.
    origin: (Instant, SystemTime),
    chunk_start: Instant,
    events: Encoder,
    constants: Constants,
    last_stack_key: u64,
    last_path_key: u64,
    pub spool: Spool,
}

impl Writer {
    pub(crate) fn new(selection: Selection) -> Writer {
        let now = Instant::now();
        Writer {
            selection,
            origin: (now, SystemTime::now()),
            chunk_start: now,
            events: Encoder::default(),
            constants: Constants::default(),
            last_stack_key: 0,
            last_path_key: 0,
            spool: Spool::default(),
        }
    }

    /// An event that starts with a thread and a stack. `values` are its other fields, as its type has them.
    pub(crate) fn thread_event(&mut self, ty: Type, occasion: &Occasion, values: &[Value]) {
        if self.selection.has(ty) {
            let keys = [self.thread_key(occasion), self.stack_key(occasion)];
            self.write(ty, occasion.time, &keys, values);
        }
    }

    /// `values` are the fields after the time.
    pub(crate) fn event(&mut self, ty: Type, time: Instant, values: &[Value]) {
        if self.selection.has(ty) {
            self.write(ty, time, &[], values);
        }
    }

    fn write(&mut self, ty: Type, time: Instant, keys: &[u64], values: &[Value]) {
        let ticks = self.ticks(time);
        self.events.record(ty.id(), |out| {
            keys.iter().fold(out.number(ticks), |out, &key| out.number(key));
            for &value in values {
                match value {
                    Value::Number(number) => out.number(number),
                    Value::Size(size) => out.count(size.0),
                    Value::Span(span) => out.number(span.as_nanos() as u64),
                    Value::Text(text) => out.text(text),
                    Value::Class(class) => {
                        self.constants.classes.insert(class);
                        out.number(class_key(class))
                    }
                };
            }
        });
    }

    fn ticks(&self, time: Instant) -> u64 {
        time.saturating_duration_since(self.origin.0).as_nanos() as u64
    }

    fn thread_key(&mut self, occasion: &Occasion) -> u64 {
        let Some(thread @ &Record { id: ThreadId(key), .. }) = occasion.thread else { return 0 };
        if self.constants.threads.insert(thread.id) {
            let name: String = thread.name().chars().take(MAX_NAME_CHARS).collect();
            self.constants
                .thread_pool
                .add(key)
                .text(&name)
                .number(thread.os_id().into())
                .text(&name)
                .number(key);
        }
        key
    }

    fn stack_key(&mut self, &Occasion { frames, is_truncated, .. }: &Occasion) -> u64 {
        let Constants { stacks, stack_pool, methods, .. } = &mut self.constants;
        let stacks = &mut stacks[usize::from(is_truncated)];
        if let Some(&key) = stacks.get(frames) {
            return key;
        }
        self.last_stack_key += 1;
        stacks.insert(frames.into(), self.last_stack_key);
        let out = stack_pool.add(self.last_stack_key).byte(is_truncated.into()).count(frames.len());
        for &(method, line) in frames {
            methods.insert(method);
            let line = if line == 0 { UNKNOWN } else { line.into() };
            // The class file's bytecode index does not survive linking.
            out.number(method_key(method)).number(line).number(UNKNOWN).number(INTERPRETED_FRAME);
        }
        self.last_stack_key
    }

    pub(crate) fn chunk_is_full(&self) -> bool {
        let Constants { thread_pool, stack_pool, paths, .. } = &self.constants;
        self.events.len() + thread_pool.entries.len() + stack_pool.entries.len() + paths.bytes()
            >= CHUNK_BYTES
    }

    pub(crate) fn chunk_age(&self) -> Duration {
        self.chunk_start.elapsed()
    }

    /// Moves the chunk to the spool and starts another. After an error its events are gone.
    pub(crate) fn finish_chunk(&mut self, program: &Program) -> io::Result<()> {
        let end = Instant::now();
        let (start_ticks, end_ticks) = (self.ticks(self.chunk_start), self.ticks(end));
        let mut tail = Encoder::default();
        std::mem::take(&mut self.constants).write_checkpoint(&mut tail, end_ticks, program);
        let checkpoint = (HEADER_BYTES + self.events.len()) as u64;
        let metadata = checkpoint + tail.len() as u64;
        schema::write_metadata(&mut tail);

        let origin = self.origin.1.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let fields = [
            checkpoint + tail.len() as u64,
            checkpoint,
            metadata,
            origin.as_nanos() as u64 + start_ticks,
            end_ticks - start_ticks,
            start_ticks,
            TICKS_PER_SECOND,
        ];
        // The magic and version 2.1; at the end, a finished chunk with compressed integers.
        let header =
            [b"FLR\0\0\x02\0\x01", fields.map(u64::to_be_bytes).as_flattened(), &[0, 0, 0, 1]].concat();
        let stored = self.spool.append(&[&header, &self.events.0, &tail.0], end);
        self.events.0.clear();
        self.chunk_start = end;
        stored
    }
}

/// Key 0 reads as null.
fn class_key(class: TypeId) -> u64 {
    u64::from(class.0) + 1
}

fn method_key(method: MethodId) -> u64 {
    (u64::from(method.class.0) << 16 | u64::from(method.index)) + 1
}

impl Constants {
    fn write_checkpoint(mut self, out: &mut Encoder, ticks: u64, program: &Program) {
        const FLUSH: u8 = 1;
        let [mut symbols, mut classes, mut methods, mut frame_types] = <[Pool; 4]>::default();
        // Each class and method owns three symbol keys, which keeps those the same in every chunk.
        let mut symbol = |owner: u64, part: u64, text: &str| {
            symbols.add(3 * owner + part).text(text);
            3 * owner + part
        };
        for &id in &self.methods {
            let (key, method, class) =
                (method_key(id), program.module.method(id), program.types.of_class(id.class));
            self.classes.insert(class);
            let out = methods.add(key).number(class_key(class));
            out.number(symbol(key, 1, &method.name)).number(symbol(
                key,
                2,
                &super::support::descriptor(program, id),
            ));
            out.number(if method.kind == MethodKind::Static { STATIC_MODIFIER } else { 0 })
                .byte(method.hidden.into());
        }
        for &class in &self.classes {
            let (key, name) = (class_key(class), program.type_name(class).replace('.', "/"));
            classes.add(key).number(symbol(key, 0, &name)).number(0);
        }
        frame_types.add(INTERPRETED_FRAME).text("Interpreted");

        let pools = [
            (Type::FrameType, frame_types),
            (Type::Symbol, symbols),
            (Type::Class, classes),
            (Type::Method, methods),
            (Type::Thread, self.thread_pool),
            (Type::StackTrace, self.stack_pool),
        ];
        // Readers fail on an empty pool.
        let paths = self.paths.typed();
        let filled = pools.iter().chain(&paths).filter(|(_, pool)| pool.count > 0);
        out.record(schema::CHECKPOINT_RECORD, |out| {
            out.number(ticks).number(0).number(0).byte(FLUSH).count(filled.clone().count());
            for (ty, pool) in filled {
                out.number(ty.id()).count(pool.count).0.extend_from_slice(&pool.entries.0);
            }
        });
    }
}
