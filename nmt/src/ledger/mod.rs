//! Who holds what: the figures that allocating writes and that reports read.

pub(crate) mod arenas;
pub(crate) mod blocks;
pub(crate) mod limit;
pub(crate) mod pending;
pub(crate) mod regions;
pub(crate) mod sampler;
pub(crate) mod samples;
pub(crate) mod threads;
