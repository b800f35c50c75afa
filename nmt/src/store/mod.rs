//! Counters, tables and memory that the tracker can use inside the allocator, without calling it again.

pub(crate) mod accounts;
pub(crate) mod cache;
pub(crate) mod counters;
pub(crate) mod own;
pub(crate) mod scratch;
pub(crate) mod table;
