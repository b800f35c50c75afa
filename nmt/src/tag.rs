//! Tags: the subsystems that memory is charged to.

use std::cell::Cell;
use std::sync::Mutex;

/// The subsystem that a piece of memory is charged to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Tag(u8);

macro_rules! built_in_tags {
    ($($index:literal $constant:ident $enum_name:literal $printed:literal,)*) => {
        impl Tag {
            $(#[doc = concat!("HotSpot's `", $enum_name, "`, printed as \"", $printed, "\".")]
            pub const $constant: Tag = Tag($index);)*
        }

        /// The enum name and printed name of each of HotSpot's tags, in report order.
        const BUILT_IN: &[(&str, &str)] = &[$(($enum_name, $printed)),*];
    };
}

built_in_tags! {
    0 JAVA_HEAP "mtJavaHeap" "Java Heap",
    1 CLASS "mtClass" "Class",
    2 THREAD "mtThread" "Thread",
    3 THREAD_STACK "mtThreadStack" "Thread Stack",
    4 CODE "mtCode" "Code",
    5 GC "mtGC" "GC",
    6 GC_CARD_SET "mtGCCardSet" "GCCardSet",
    7 COMPILER "mtCompiler" "Compiler",
    8 JVMCI "mtJVMCI" "JVMCI",
    9 INTERNAL "mtInternal" "Internal",
    10 OTHER "mtOther" "Other",
    11 SYMBOL "mtSymbol" "Symbol",
    12 NMT "mtNMT" "Native Memory Tracking",
    13 CLASS_SHARED "mtClassShared" "Shared class space",
    14 ARENA_CHUNK "mtChunk" "Arena Chunk",
    15 TEST "mtTest" "Test",
    16 TRACING "mtTracing" "Tracing",
    17 LOGGING "mtLogging" "Logging",
    18 STATISTICS "mtStatistics" "Statistics",
    19 ARGUMENTS "mtArguments" "Arguments",
    20 MODULE "mtModule" "Module",
    21 SAFEPOINT "mtSafepoint" "Safepoint",
    22 SYNCHRONIZATION "mtSynchronizer" "Synchronization",
    23 SERVICEABILITY "mtServiceability" "Serviceability",
    24 METASPACE "mtMetaspace" "Metaspace",
    25 STRING_DEDUPLICATION "mtStringDedup" "String Deduplication",
    26 OBJECT_MONITORS "mtObjectMonitor" "Object Monitors",
    27 UNKNOWN "mtNone" "Unknown",
}

static NAMES: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());
thread_local!(static CURRENT: Cell<Tag> = const { Cell::new(Tag::UNKNOWN) });

impl Tag {
    /// The tag with this name, defined on first use.
    pub fn named(name: &str) -> Tag {
        let mut names = NAMES.lock().unwrap();
        let known =
            BUILT_IN.iter().map(|names| &names.1).chain(names.iter()).position(|known| *known == name);
        Tag(known.unwrap_or_else(|| {
            names.push(String::leak(name.into()));
            BUILT_IN.len() + names.len() - 1
        }) as u8)
    }

    pub(crate) fn built_in() -> impl Iterator<Item = Tag> {
        (0..BUILT_IN.len() as u8).map(Tag)
    }

    /// The name that reports print.
    pub fn name(self) -> &'static str {
        let index = usize::from(self.0);
        BUILT_IN.get(index).map_or_else(|| NAMES.lock().unwrap()[index - BUILT_IN.len()], |names| names.1)
    }

    /// Runs `work`, charging what this thread allocates meanwhile to this tag.
    pub fn scope<R>(self, work: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(self);
        let result = work();
        CURRENT.set(outer);
        result
    }
}
