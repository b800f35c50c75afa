//! The settings of one runtime.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use gc::Bytes;

/// How to set a [`Runtime`](crate::Runtime) up. Start from `Options::default()` and change fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// `-Xms`, `-Xmx`, `-Xmn` and the TLAB flags.
    pub heap: gc::Config,
    /// `-Xss`: room for each thread's guest frames. Only the pages that get used are memory.
    pub stack_size: Bytes,
    /// `-XX:MaxDirectMemorySize`: the most that live buffers may hold. By default the heap's maximum.
    pub max_buffer_memory: Option<Bytes>,
    /// `-Dname=value`.
    pub properties: BTreeMap<String, String>,
    /// The program's name and arguments, as diagnostics show them.
    pub command: String,
    /// The flags that were set, as `VM.flags` lists them: `-XX:MaxHeapSize=67108864`.
    pub flags: Vec<String>,
    /// `-XX:+UsePerfData`: the name under which `jps`, `jstat` and `vm jcmd -l` find this runtime.
    pub listed_as: Option<String>,
    /// `-XX:StartFlightRecording`: the arguments of each, such as `filename=run.jfr,maxsize=10M`.
    pub flight_recordings: Vec<String>,
    /// `-XX:MethodTrace`: the file for a trace of the whole run.
    pub method_trace: Option<String>,
}

impl Options {
    /// A stack size outside these is taken as the nearest one.
    pub const STACK_SIZES: RangeInclusive<Bytes> = Bytes::kilobytes(16)..=Bytes::megabytes(1024);
}

impl Default for Options {
    fn default() -> Options {
        Options {
            heap: gc::Config::default(),
            stack_size: Bytes::megabytes(4),
            max_buffer_memory: None,
            properties: BTreeMap::new(),
            command: String::new(),
            flags: Vec::new(),
            listed_as: None,
            flight_recordings: Vec::new(),
            method_trace: None,
        }
    }
}
