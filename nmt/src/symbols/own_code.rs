//! Which frame of a stack is the user's own.
#![cfg_attr(not(feature = "detail"), allow(dead_code))]

use crate::os;
use crate::snapshot::Frame;

/// How much a frame is the user's own. A stack's site is the innermost of its frames that rank highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nearness {
    /// The standard library, the C library, the tracker, and functions that only wrap `malloc`. Never a site.
    Runtime,
    /// A system library's function that has no symbol.
    Nameless,
    /// A crate that Cargo fetched, or a library that the system installed.
    Dependency,
    /// Other code that is not Rust. In a Rust program it is most likely a C library that a crate bundles.
    Native,
    Own,
}

/// The user's word on which code is their own: texts to look for in a frame's function, file and library.
#[derive(Default)]
pub(crate) struct OwnCode {
    included: Vec<String>,
    excluded: Vec<String>,
}

impl OwnCode {
    /// Reads `shop::,src/db,-shop::util`: the given list, or else the one in `NMT_OWN`.
    pub fn new(list: Option<&str>) -> OwnCode {
        let variable = || {
            os::with_variable(c"NMT_OWN", |text| {
                String::from_utf8_lossy(text.unwrap_or_default()).into_owned()
            })
        };
        let mut own = OwnCode::default();
        for text in list.map_or_else(variable, str::to_owned).split(',').map(str::trim) {
            match text.strip_prefix('-') {
                _ if text.is_empty() || text == "-" => {}
                Some(text) => own.excluded.push(text.to_owned()),
                None => own.included.push(text.to_owned()),
            }
        }
        own
    }

    /// The nearness of `frame`, given what it would be without this list.
    pub(super) fn judge(&self, frame: &Frame, guess: Nearness) -> Nearness {
        let parts = [&frame.function, &frame.file, &frame.library];
        let has = |text: &String| parts.into_iter().flatten().any(|part| part.contains(text));
        match guess {
            Nearness::Runtime => guess,
            _ if self.excluded.iter().any(has) => Nearness::Runtime,
            _ if self.included.is_empty() => guess,
            _ if self.included.iter().any(has) => Nearness::Own,
            _ => guess.min(Nearness::Native),
        }
    }
}
