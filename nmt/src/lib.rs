//! Native memory tracking for any Rust program, with HotSpot's reports.
