//! The system calls.

/// The size of a page of virtual memory, in bytes.
pub fn page_size() -> usize {
    region::page::size()
}
