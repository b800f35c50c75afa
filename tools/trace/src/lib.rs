//! Profiles, dumps and compares method traces in Android's format. This library serves `vm trace`,
//! and is not a stable interface.
//!
//! | Layer, top first | Its job |
//! |---|---|
//! | `report`, `page`, `classic`, `dump` | print tables, JSON, graphs, a web page, dmtracedump's layout, records |
//! | `view`, `files` | choose rows; open traces and write reports |
//! | `profile`, `diff` | turn sums into rows |
//! | `replay` | runs each thread's records through a stack, and sums the calls |
//! | `reader`, `grouping` | yield records, and name their methods |
#![allow(missing_docs)]

pub mod classic;
pub mod diff;
pub mod dump;
pub mod files;
pub mod grouping;
pub mod page;
pub mod profile;
pub mod reader;
pub mod replay;
pub mod report;
pub mod view;
