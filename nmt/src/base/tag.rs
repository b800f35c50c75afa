//! Tags: the subsystems that memory is charged to.

use super::error::Error;
use super::lock::{Lock, Rank};
use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

/// The subsystem that a piece of memory is charged to: one of HotSpot's 28, or one that the program
/// defines. Memory that is allocated outside any [`scope`](Tag::scope) goes to [`Tag::UNKNOWN`].
///
/// A tag parses from its printed name or HotSpot's enum name, with or without `mt`, in any letter case.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// The names of the program's tags, filled from the front. The last tag of all takes the excess.
static DEFINED: [OnceLock<&str>; Tag::LIMIT - BUILT_IN.len()] = [const { OnceLock::new() }; _];
static DEFINING: Lock<()> = Lock::new(Rank::TagNames, ());
const EXCESS: &str = "Excess Tags";

impl Tag {
    pub(crate) const LIMIT: usize = 256;

    pub(super) fn define(name: &str) -> Tag {
        let name = name.trim().replace(|letter: char| letter.is_control() || "()#=".contains(letter), "_");
        if name.is_empty() {
            return Tag::UNKNOWN;
        }
        let _defining = DEFINING.lock();
        Tag::find(&name).unwrap_or_else(|| {
            let last = DEFINED.len() - 1;
            let free = DEFINED.iter().position(|name| name.get().is_none()).unwrap_or(last);
            DEFINED[free].get_or_init(|| if free == last { EXCESS } else { name.leak() });
            Tag((BUILT_IN.len() + free) as u8)
        })
    }

    pub(crate) fn find(name: &str) -> Option<Tag> {
        Tag::all().find(|tag| {
            let short =
                BUILT_IN.get(tag.index()).map_or(tag.name(), |(enum_name, _)| &enum_name["mt".len()..]);
            [tag.name(), tag.enum_name(), short].iter().any(|known| known.eq_ignore_ascii_case(name))
        })
    }

    /// The name that reports print.
    pub fn name(self) -> &'static str {
        match self.index().checked_sub(BUILT_IN.len()) {
            None => BUILT_IN[self.index()].1,
            Some(index) => DEFINED[index].get().copied().unwrap_or_default(),
        }
    }

    /// HotSpot's name in code, such as `mtGC`, or a program's own name for its tag.
    pub(crate) fn enum_name(self) -> &'static str {
        BUILT_IN.get(self.index()).map_or(self.name(), |(enum_name, _)| enum_name)
    }

    pub(crate) fn built_in() -> impl Iterator<Item = Tag> {
        (0..BUILT_IN.len() as u8).map(Tag)
    }

    /// Every tag that exists now, in report order.
    pub(crate) fn all() -> impl Iterator<Item = Tag> {
        (0..=u8::MAX).map(Tag).take_while(|tag| tag.is_defined())
    }

    pub(crate) fn is_defined(self) -> bool {
        !self.name().is_empty()
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        usize::from(self.0)
    }

    #[inline(always)]
    pub(crate) fn from_index(index: u8) -> Tag {
        Tag(index)
    }
}

impl FromStr for Tag {
    type Err = Error;

    fn from_str(name: &str) -> Result<Tag, Error> {
        Tag::find(name).ok_or_else(|| Error::new(format!("there is no tag named {name:?}")))
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Tag").field(&self.name()).finish()
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
