//! Flight recordings.

pub(crate) mod commands;
pub(crate) mod events;
mod recorder;
mod settings;

pub(crate) use recorder::{FlightRecorder, abandon, finish, start_with_flag};
