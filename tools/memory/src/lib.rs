//! Attaches to processes, and reads, watches and plots their memory reports. This library serves
//! `vm jcmd` and `vm nmt`, and is not a stable interface.
//!
//! | Layer, top first | Its job |
//! |---|---|
//! | `jcmd`, `show`, `diff`, `explain`, `watch`, `plot` | one command each |
//! | `verdict` | a pure function from samples over time to the cause of their growth |
//! | `history`, `growth` | samples over time; telling a leak from other shapes |
//! | `sampler` | asks a process and looks at it from outside |
//! | `process` | what a running process is, its pages and limits, and how to send it a command |
//! | `report` | reports and looks as data, and their text and JSON forms |
//! | `os`, `terminal` | system calls; text for people |
#![allow(missing_docs)]

pub mod diff;
pub mod explain;
pub mod history;
pub mod jcmd;
pub mod plot;
pub mod process;
pub mod report;
pub mod show;
pub mod verdict;
pub mod watch;

mod growth;
mod os;
mod sampler;
mod terminal;
