//! The units that wait for the compiler, and which is next.
//!
//! It is the one that has lately been interpreted most. A unit whose callers have meanwhile been compiled with it
//! inlined is no longer interpreted, and is never compiled.

use std::time::{Duration, Instant};

use crate::ir::Unit;
use crate::runtime::code::CodeCache;

/// Demand fades to half in this time.
const HALF_LIFE: Duration = Duration::from_millis(30);
/// With less demand than this, a request is withdrawn.
const FORGOTTEN: f32 = 0.1;

struct Request {
    unit: Unit,
    /// The interpreter's looks for its machine code, with old ones counting less.
    demand: f32,
    /// Nothing would ask for it again: it has machine code already, or a thread waits for it.
    is_firm: bool,
}

#[derive(Default)]
pub(super) struct Waiting {
    requests: Vec<Request>,
    /// It counts as waiting until it is done.
    chosen: Option<Unit>,
    last_choice: Option<Instant>,
}

impl Waiting {
    pub(super) fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.chosen.is_none()
    }

    pub(super) fn contains(&self, unit: Unit) -> bool {
        self.chosen == Some(unit) || self.requests.iter().any(|request| request.unit == unit)
    }

    pub(super) fn add(&mut self, unit: Unit, is_firm: bool) {
        self.requests.push(Request { unit, demand: 0.0, is_firm });
    }

    pub(super) fn choose(&mut self, code: &CodeCache) -> Option<Unit> {
        let elapsed = self.last_choice.replace(Instant::now()).map_or(Duration::ZERO, |last| last.elapsed());
        let fading = 0.5f32.powf(elapsed.div_duration_f32(HALF_LIFE));
        self.requests.retain_mut(|request| {
            let entry = code.find(request.unit).expect("its entry asked for it");
            request.demand = request.demand * fading + f32::from(entry.take_looks());
            let is_wanted = request.is_firm || request.demand >= FORGOTTEN;
            if !is_wanted {
                entry.withdraw_request();
            }
            is_wanted
        });
        // Of equals, the oldest.
        let demands = self.requests.iter().map(|request| request.demand).enumerate().rev();
        let (best, _) = demands.max_by(|one, other| one.1.total_cmp(&other.1))?;
        self.chosen = Some(self.requests.remove(best).unit);
        self.chosen
    }

    pub(super) fn finish(&mut self) {
        self.chosen = None;
    }
}
