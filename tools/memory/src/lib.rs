//! Attaches to processes, and reads, watches and plots their memory reports. This library serves
//! `vm jcmd` and `vm nmt`, and is not a stable interface.
//!
//! | Layer, top first | Its job |
//! |---|---|
//! | `jcmd`, `show`, `diff`, `watch`, `plot` | one command each |
//! | `growth` | tells a leak from other shapes |
//! | `report` | reports as data, and their text and JSON forms |
//! | `process` | what a running process is, and how to ask it |
//! | `os`, `terminal` | system calls; text for people |
#![allow(missing_docs)]

pub mod diff;
pub mod jcmd;
pub mod plot;
pub mod process;
pub mod report;
pub mod show;
pub mod watch;

mod growth;
mod os;
mod terminal;
