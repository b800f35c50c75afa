//! One verdict on a process's memory over time, as a pure function of its samples.
//!
//! `suspects` and `leads` list every series that could be growing, `choice` picks the one to blame, and `wording`
//! says why and what to do next, with the account of each cause from `lines`, `runtime` or `native`.

mod choice;
mod draft;
mod finding;
mod leads;
mod lines;
mod native;
mod runtime;
mod series;
mod suspects;
mod wording;

use crate::history::Run;
pub use finding::{Cause, Verdict};

pub fn judge(run: &Run) -> Verdict {
    wording::verdict(run, &choice::choose(run, suspects::all(run)))
}
