//! The reader, the figures and the pages. The command line is tested with the `vm` binary.

#[path = "../../../memory/tests/support/browser.rs"]
mod browser;
mod damage;
mod numbers;
mod page;
mod writer;
