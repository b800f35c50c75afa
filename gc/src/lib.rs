//! A generational heap with thread-local allocation buffers.
