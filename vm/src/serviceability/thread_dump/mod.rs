//! Thread dumps, in the two forms that the JDK has.

pub(super) mod file;
pub(super) mod print;
mod sighting;
