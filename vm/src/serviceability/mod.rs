//! What operators see of a running program: `jcmd` commands, dumps, recordings, traces and counters.

mod arguments;
mod commands;
mod compiler;
mod heap_dump;
mod histogram;
mod out_of_memory;
mod perf_data;
mod recording;
mod resources;
mod retention;
mod scratch;
mod services;
mod sites;
mod thread_dump;
mod ticker;

pub(crate) use services::Services;
