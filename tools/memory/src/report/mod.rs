//! Native memory reports: the data, and the forms in which people keep it.

pub mod json;
pub mod look;
pub mod origins;
pub mod read;

mod model;
mod text;

pub use model::*;
