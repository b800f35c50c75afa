//! The heap through its public interface, on one thread and several.

mod collector;
mod common;
mod compiled;
mod config;
mod embedding;
mod events;
#[cfg(target_os = "linux")]
mod process;
mod racy;
mod reports;
mod safe_tier;
mod shadow;
mod tlabs;
mod workers;
