//! The tracker's interface, ahead of its accounting.
#![allow(missing_docs, clippy::undocumented_unsafe_blocks, clippy::mut_from_ref)]

use crate::Tag;
use std::alloc::{GlobalAlloc, Layout};
use std::sync::OnceLock;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(pub(crate) String);
impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
impl std::error::Error for Error {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
#[cfg_attr(feature = "json", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Level {
    #[default]
    Unknown,
    Off,
    Summary,
    Detail,
}
impl std::str::FromStr for Level {
    type Err = Error;
    fn from_str(text: &str) -> Result<Level, Error> {
        match text {
            "off" => Ok(Level::Off),
            "summary" => Ok(Level::Summary),
            "detail" => Ok(Level::Detail),
            _ => Err(Error("Syntax error, expecting -XX:NativeMemoryTracking=[off|summary|detail]".into())),
        }
    }
}
impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["unknown", "off", "summary", "detail"][*self as usize])
    }
}
static LEVEL: OnceLock<Level> = OnceLock::new();
pub fn level() -> Level {
    LEVEL.get().copied().unwrap_or(Level::Unknown)
}
pub fn set_level(level: Level) -> Result<(), Error> {
    LEVEL.set(level).map_err(|_| Error("the tracking level is already set".into()))
}
pub fn set_malloc_limit(_text: &str) -> Result<(), Error> {
    Ok(())
}
pub fn set_stack_depth(_frames: usize) {}
pub fn set_class_counts(_instance: usize, _array: usize) {}
pub fn command(_words: &str) -> Result<String, Error> {
    Ok("Native memory tracking is not enabled\n".into())
}

pub struct Tracking<A>(A);
impl<A> Tracking<A> {
    pub const fn new(inner: A) -> Self {
        Tracking(inner)
    }
    pub const fn deferred(inner: A) -> Self {
        Tracking(inner)
    }
}
unsafe impl<A: GlobalAlloc> GlobalAlloc for Tracking<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { self.0.alloc(layout) }
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { self.0.dealloc(block, layout) }
    }
}

#[derive(Debug)]
pub struct ThreadStack(std::marker::PhantomData<*const ()>);
impl ThreadStack {
    pub fn register_current() -> ThreadStack {
        ThreadStack(std::marker::PhantomData)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GuestFrame(());
impl GuestFrame {
    pub fn register(_label: &str) -> GuestFrame {
        GuestFrame(())
    }
    pub fn scope<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

#[derive(Debug)]
pub struct Arena(bumpalo::Bump);
impl Arena {
    pub fn new(_tag: Tag) -> Arena {
        Arena(bumpalo::Bump::new())
    }
    pub fn alloc<T>(&self, value: T) -> &mut T {
        self.0.alloc(value)
    }
    pub fn alloc_str(&self, text: &str) -> &mut str {
        self.0.alloc_str(text)
    }
    pub fn alloc_slice_copy<T: Copy>(&self, items: &[T]) -> &mut [T] {
        self.0.alloc_slice_copy(items)
    }
    pub fn alloc_slice_fill_copy<T: Copy>(&self, len: usize, value: T) -> &mut [T] {
        self.0.alloc_slice_fill_copy(len, value)
    }
}
impl Error {
    pub(crate) fn new(text: impl Into<String>) -> Error {
        Error(text.into())
    }
}
impl crate::Snapshot {
    pub fn take() -> Self {
        Self::default()
    }
}
