//! The pprof profile format.
