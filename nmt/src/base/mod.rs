//! The words that every other layer uses: tags, the level, locks, and what is in scope on a thread.

pub(crate) mod error;
pub(crate) mod guest;
pub(crate) mod level;
pub(crate) mod lock;
pub(crate) mod scope;
pub(crate) mod size;
pub(crate) mod tag;
