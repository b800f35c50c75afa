//! What a process's resident set is made of.
//!
//! [`divide`] is a pure function over [`Evidence`], so it serves any process: the `resident` report
//! gathers the evidence of its own, and `vm nmt` that of another. Not a stable interface.

mod chunks;
mod division;
mod evidence;
mod own;
mod smaps;
mod text;

pub use chunks::{Block, HeapSurvey, block_at};
pub use division::{Holder, Piece, divide};
pub use evidence::{Area, Claim, Evidence, Memory, Runs};
pub(crate) use own::Resident;
pub use smaps::read_areas;
