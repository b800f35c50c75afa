//! Profiles and diffs as tables, JSON and graphs.

pub mod graph;
pub mod json;
pub mod table;
