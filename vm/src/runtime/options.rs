//! The settings of one runtime.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use gc::Bytes;
use nmt::budget::address_space_limit;

use super::processors;

const DEFAULT_STACK_SIZES: RangeInclusive<Bytes> = Bytes::kilobytes(256)..=Bytes::megabytes(4);
const DEFAULT_CODE_CACHE_SIZES: RangeInclusive<Bytes> = Bytes::megabytes(2)..=Bytes::megabytes(64);

/// How much to reserve for something: the most, unless `ulimit -v` has set a limit of which this part is less.
pub(super) fn part_of_address_space(
    limit: Option<usize>,
    part: usize,
    sizes: RangeInclusive<Bytes>,
) -> Bytes {
    let (least, most) = sizes.into_inner();
    limit.map_or(most, |limit| Bytes((limit / part).next_multiple_of(64 << 10)).clamp(least, most))
}

fn default_stack_size() -> Bytes {
    part_of_address_space(address_space_limit(), 8192, DEFAULT_STACK_SIZES)
}

/// How to set a [`Runtime`](crate::Runtime) up. Start from `Options::default()` and change fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// `-Xms`, `-Xmx`, `-Xmn` and the TLAB flags.
    pub heap: gc::Config,
    /// `-XX:ActiveProcessorCount`: the number of processors to go by, in place of those that are available.
    pub active_processors: Option<NonZeroUsize>,
    /// `-Xss`: room for each thread's guest frames. Only the pages that get used are memory.
    pub stack_size: Bytes,
    /// `-XX:MaxDirectMemorySize`: the most that live buffers may hold. By default the heap's maximum.
    pub max_buffer_memory: Option<Bytes>,
    /// `-XX:MaxProcessMemory`: the most resident memory of the whole process, or 0 for no limit. By default
    /// the cgroup's limit.
    pub max_process_memory: Option<Bytes>,
    /// `-XX:+HeapDumpOnOutOfMemoryError`: writes an HPROF file when the heap first runs out.
    pub dump_heap_on_out_of_memory: bool,
    /// `-XX:HeapDumpPath`: that file, or its directory. By default `java_pid<pid>.hprof`.
    pub heap_dump_path: Option<PathBuf>,
    /// `-XX:+ExitOnOutOfMemoryError`: ends the program with status 3 when the heap runs out.
    pub exit_on_out_of_memory: bool,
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
    /// How many threads share a collection.
    pub collector: CollectorOptions,
    /// `-XX:+TrackOrigins`: notes the stacks that threads, files and samples of objects and buffers come from.
    pub track_origins: bool,
    /// When code is compiled to machine code.
    pub compiler: CompilerOptions,
}

/// The settings of the collector's threads. Start from the default and change fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct CollectorOptions {
    /// `-XX:ParallelGCThreads`: the most threads that share a collection. By default it follows the processors.
    pub threads: Option<NonZeroUsize>,
    /// `-XX:+UseSerialGC`: one thread collects, whatever `threads` says.
    pub serial: bool,
    /// `-XX:+StressGCThreads`: all of them share even the smallest collection.
    pub stress: bool,
}

/// The settings of the compiler. Start from the default and change fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct CompilerOptions {
    /// False for `-Xint`. The compiler also needs the feature `jit`, and x86-64 Linux.
    pub enabled: bool,
    /// False for `-Xbatch`, with which a thread waits for the code that it has asked for.
    pub in_background: bool,
    /// `-XX:CompileThreshold`: the calls of a method that are interpreted before it is compiled.
    pub call_threshold: u32,
    /// `-XX:BackEdgeThreshold`: the same for the rounds of a loop.
    pub loop_threshold: u32,
    /// `-XX:+DoEscapeAnalysis`: objects that never leave a compiled method are not allocated.
    pub escape_analysis: bool,
    /// `-XX:+PrintCompilation`: a line on standard output for each compilation.
    pub print: bool,
    /// `-XX:ReservedCodeCacheSize`: the most machine code. At most 1 GB is used.
    pub code_cache_size: Bytes,
}

impl Default for CompilerOptions {
    fn default() -> CompilerOptions {
        CompilerOptions {
            enabled: true,
            in_background: true,
            call_threshold: 3000,
            loop_threshold: 20_000,
            escape_analysis: true,
            print: false,
            code_cache_size: part_of_address_space(address_space_limit(), 32, DEFAULT_CODE_CACHE_SIZES),
        }
    }
}

impl Options {
    /// A stack size outside these is taken as the nearest one.
    pub const STACK_SIZES: RangeInclusive<Bytes> = Bytes::kilobytes(16)..=Bytes::megabytes(1024);

    /// There is only one main thread, so by default it keeps more of its stack under `ulimit -v`.
    pub(super) fn main_stack_size(&self) -> Bytes {
        match self.stack_size == default_stack_size() {
            true => part_of_address_space(address_space_limit(), 256, DEFAULT_STACK_SIZES),
            false => self.stack_size,
        }
    }

    /// The number of processors that the guest is told, and that the runtime sizes its own thread pools by.
    pub(crate) fn processors(&self) -> NonZeroUsize {
        self.active_processors.unwrap_or_else(processors::available)
    }

    /// The most threads that share a collection. The default is HotSpot's: one for each processor up to eight, and
    /// five for each eight beyond.
    pub(crate) fn collector_threads(&self) -> NonZeroUsize {
        let by_processors = || {
            let processors = self.processors().get();
            NonZeroUsize::new(processors.min(8) + processors.saturating_sub(8) * 5 / 8)
        };
        let threads =
            if self.collector.serial { None } else { self.collector.threads.or_else(by_processors) };
        threads.unwrap_or(NonZeroUsize::MIN)
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            heap: gc::Config::default(),
            active_processors: None,
            stack_size: default_stack_size(),
            max_buffer_memory: None,
            max_process_memory: None,
            dump_heap_on_out_of_memory: false,
            heap_dump_path: None,
            exit_on_out_of_memory: false,
            properties: BTreeMap::new(),
            command: String::new(),
            flags: Vec::new(),
            listed_as: None,
            flight_recordings: Vec::new(),
            method_trace: None,
            collector: CollectorOptions::default(),
            track_origins: true,
            compiler: CompilerOptions::default(),
        }
    }
}
