//! What has grown, by call stack, as the rows of a flame graph.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use nmt::Profile;
use serde::Serialize;

use crate::report::{function_name, sum};

/// Frames narrower than this share of the whole are left out.
const RESOLUTION: u64 = 2000;

#[derive(Serialize)]
pub struct FlameFrame {
    name: String,
    /// The place of its caller, which comes before it. The first frame has none.
    caller: Option<usize>,
    bytes: u64,
}

/// `change` is the difference of two profiles. Stacks that have shrunk are left out.
pub fn frames(change: &Profile) -> Vec<FlameFrame> {
    let mut all = vec![FlameFrame { name: "All growth".to_owned(), caller: None, bytes: 0 }];
    let mut places = BTreeMap::new();
    let mut stacks = Vec::from_iter(change.stacks.iter().filter(|stack| stack.estimated_bytes > 0));
    stacks.sort_by_key(|stack| Reverse(stack.estimated_bytes));
    for stack in stacks {
        let natives = change.frames_of(stack).rev().map(function_name);
        let mut path = vec![0];
        for name in [stack.tag.clone()].into_iter().chain(stack.guest.clone()).chain(natives) {
            let caller = path.last().copied();
            path.push(*places.entry((caller, name.clone())).or_insert_with(|| {
                all.push(FlameFrame { name, caller, bytes: 0 });
                all.len() - 1
            }));
        }
        path.into_iter().for_each(|place| {
            all[place].bytes = sum([all[place].bytes, stack.estimated_bytes.unsigned_abs()])
        });
    }
    let narrowest = (all[0].bytes / RESOLUTION).max(1);
    let (mut kept, mut new_places) = (Vec::new(), Vec::new());
    for frame in all {
        new_places.push(kept.len());
        if frame.bytes >= narrowest {
            kept.push(FlameFrame { caller: frame.caller.map(|place| new_places[place]), ..frame });
        }
    }
    kept
}
