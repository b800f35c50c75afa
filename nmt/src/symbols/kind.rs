//! Whose code a frame is: the program's, or that of the allocator and the standard library.
//!
//! [`of`] runs inside the allocator, so nothing here allocates.

use super::names::{crate_of, crates_of};
#[cfg(target_os = "linux")]
use super::own_functions::{is_stripped, with_name};
use std::io::{Cursor, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CodeKind {
    Program = 0,
    /// Library code that may have the program's inlined into it, as `collect` may have a closure. Such a
    /// frame is recorded without counting towards the depth. A report shows it only if the debug
    /// information says that it does hold some of the program's code.
    Host = 1,
    /// Library code that only passes an allocation on.
    Plumbing = 2,
    /// Could be any of these: the module that holds the tracker has no symbols.
    Nameless = 3,
}

const LIBRARY_CRATES: &[&str] = &["alloc", "core", "std", "hashbrown", "bumpalo", "nmt", "__rustc"];

/// How the names of plumbing begin, after any `<`.
const PLUMBING: &[&str] = &[
    "__rust",
    "alloc::alloc::",
    "alloc::collections::btree::node::",
    "alloc::fmt::",
    "alloc::raw_vec::",
    "alloc::string::String",
    "bumpalo::",
    "core::fmt::",
    "hashbrown::raw::",
    "nmt::arena::",
    "nmt::malloc::",
    "nmt::mapping::",
    "nmt::os::",
    "nmt::stack::",
    "nmt::ledger::threads::ThreadStack",
    "nmt::ledger::samples::",
    "nmt::virtual_memory::",
];

/// Whether the interposer defines this function.
pub(super) fn is_interposed(name: &str) -> bool {
    ["malloc", "calloc", "realloc", "posix_memalign", "aligned_alloc", "memalign"].contains(&name)
}

/// The kind of the function that holds `address`. Other modules' code is all the program's.
pub(crate) fn of(address: usize) -> CodeKind {
    #[cfg(target_os = "linux")]
    if is_stripped(address) {
        return CodeKind::Nameless;
    }
    with_name(address, |mangled| {
        // A name that overflows the buffer is judged by its beginning.
        let mut buffer = Cursor::new([0; 1024]);
        _ = write!(buffer, "{:#}", rustc_demangle::demangle(mangled));
        let written = &buffer.get_ref()[..buffer.position() as usize];
        of_name(written.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
    })
    .unwrap_or(CodeKind::Program)
}

/// The kind of a function, by its demangled name.
pub(super) fn of_name(name: &str) -> CodeKind {
    let library = match name.starts_with('<') {
        true => crates_of(name).all(is_library_crate),
        false => name.starts_with("__rust") || crate_of(name).is_some_and(is_library_crate),
    };
    let unqualified = name.trim_start_matches('<');
    match library {
        _ if is_interposed(name) => CodeKind::Plumbing,
        false => CodeKind::Program,
        true if PLUMBING.iter().any(|prefix| unqualified.starts_with(prefix)) => CodeKind::Plumbing,
        true => CodeKind::Host,
    }
}

pub(super) fn is_c_runtime(library: &str) -> bool {
    ["libc.", "libpthread.", "libstdc++.", "libsystem_", "ld-"].iter().any(|name| library.starts_with(name))
}

pub(super) fn is_library_crate(name: &str) -> bool {
    LIBRARY_CRATES.contains(&name)
}

/// Whether a source file belongs to the standard library, this crate or their dependencies. Debug
/// information often gives an inlined function no more than its bare name and its file.
pub(super) fn is_library_file(file: &str) -> bool {
    let own_sources = file!().trim_end_matches("symbols/kind.rs");
    let markers = ["/rust/deps/", "/rustlib/src/rust/library/", "/hashbrown-", "/bumpalo-", own_sources];
    file.starts_with("/rustc/") || markers.iter().any(|marker| file.contains(marker))
}

/// Elsewhere the loader knows the names of an executable's own functions.
#[cfg(not(target_os = "linux"))]
fn with_name<R>(address: usize, judge: impl FnOnce(&str) -> R) -> Option<R> {
    crate::os::with_exported_symbol(address, |name, _| judge(name))
}

#[cfg(test)]
mod tests {
    use super::{CodeKind::*, of_name};

    #[test]
    fn names_are_judged_by_their_type_and_their_trait() {
        for (name, kind) in [
            ("__rustc::__rust_alloc", Plumbing),
            ("alloc::raw_vec::RawVec<T,A>::grow_one", Plumbing),
            ("<alloc::raw_vec::RawVec<shop::Order>>::grow_one", Plumbing),
            ("<alloc::string::String as core::fmt::Write>::write_str", Plumbing),
            ("<T as alloc::string::ToString>::to_string", Host),
            ("<alloc::vec::Vec<<shop::A as shop::B>::C> as core::clone::Clone>::clone", Host),
            ("<alloc::vec::Vec<fn() -> u8> as shop::Encode>::encode", Program),
            ("<alloc::string::String as shop::Encode>::encode", Program),
            ("<&mut shop::Order as core::fmt::Debug>::fmt", Program),
            ("allocator::pool::take", Program),
            ("nmt_tools::main", Program),
            ("sqlite3_step", Program),
        ] {
            assert_eq!(of_name(name), kind, "{name}");
        }
    }
}
