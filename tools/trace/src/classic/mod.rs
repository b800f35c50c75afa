//! dmtracedump's layouts, so that scripts written for it carry over.

pub mod listing;
pub mod picture;
pub mod report;
