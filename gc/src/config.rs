//! A heap's settings, and the rules that reconcile them.

use crate::bytes::{Bytes, KB, MB, round_down};
use crate::error::HeapError;
use crate::os;
use crate::report::Listener;
use nmt::budget::Budget;
use std::num::NonZeroU32;
use std::sync::Arc;

/// What 32-bit references to 8-byte words can reach.
const LARGEST_HEAP: usize = 32 << 30;
/// The smallest heap, and the unit that larger ones are rounded up to.
const HEAP_UNIT: usize = 2 * MB;
const SMALLEST_YOUNG: usize = 256 * KB;

/// How to set a heap up. Name the fields you need and end with `..Config::default()`.
///
/// This struct and [`TlabConfig`] will never gain a field, so a literal that names them all is safe too.
/// Further settings are methods of [`HeapBuilder`](crate::HeapBuilder).
#[derive(Clone, Default)]
pub struct Config {
    /// `-Xms`: memory that is committed at the start and never given back.
    pub initial_size: Option<Bytes>,
    /// `-Xmx`: the size of the reservation. By default a quarter of the memory that the process may use.
    pub max_size: Option<Bytes>,
    /// `MaxRAMPercentage`: another share than a quarter, for when `max_size` is not given.
    pub max_memory_percent: Option<f64>,
    /// `-Xmn`: eden and both survivor spaces. By default their size follows the program.
    pub young_size: Option<Bytes>,
    /// The policy for thread-local allocation buffers.
    pub tlab: TlabConfig,
    /// Collects at every Nth allocation of each thread, to expose missing roots and barriers.
    pub stress: Option<NonZeroU32>,
    /// Checks the whole heap around each collection, panicking on damage, and overwrites freed objects.
    pub verify: bool,
    /// Receives collections and log lines.
    pub listener: Option<Arc<dyn Listener>>,
}

/// HotSpot's TLAB flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TlabConfig {
    /// `UseTLAB`. Without it every object is cut from the shared eden.
    pub enabled: bool,
    /// `TLABSize`: each thread's first size.
    pub size: Option<Bytes>,
    /// `MinTLABSize`.
    pub min_size: Bytes,
    /// `ResizeTLAB`: whether sizes follow each thread's allocation rate.
    pub resize: bool,
    /// `TLABWasteTargetPercent`: the share of eden that may lie unused in TLABs when a collection starts.
    pub waste_target_percent: u32,
    /// `TLABRefillWasteFraction`: a TLAB is given up only when less than one part in this many is left.
    pub refill_waste_fraction: u32,
}

impl Default for TlabConfig {
    fn default() -> TlabConfig {
        TlabConfig {
            enabled: true,
            size: None,
            min_size: Bytes(2 * KB),
            resize: true,
            waste_target_percent: 1,
            refill_waste_fraction: 64,
        }
    }
}

/// The sizes of a [`Config`], made consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub(crate) initial: usize,
    pub(crate) max: usize,
    pub(crate) young: Option<usize>,
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), HeapError> {
    if holds { Ok(()) } else { Err(HeapError::InvalidConfig(problem())) }
}

impl Config {
    pub(crate) fn limits(
        &self,
        budget: Option<&Budget>,
        heap_within: fn(usize) -> usize,
    ) -> Result<Limits, HeapError> {
        let initial = self.initial_size.unwrap_or_default();
        let young = self.young_size.filter(|young| young.0 != 0);
        let max = self.max_size.unwrap_or_else(|| {
            let room_for_young = young.map_or(0, |young| young.0.saturating_add(young.0 / 2));
            let default = match (budget, self.max_memory_percent) {
                (None, percent) => default_max_size(os::usable_memory(), percent),
                (Some(budget), None) => default_max_size(heap_within(budget.usable()), Some(100.0)),
                (Some(budget), percent) => default_max_size(budget.limit().min(os::usable_memory()), percent),
            };
            Bytes(default.max(room_for_young).min(LARGEST_HEAP)).max(initial)
        });
        if let Some(budget) = budget {
            require(budget.spare() >= HEAP_UNIT as isize, || {
                let (limit, used) = (Bytes(budget.limit()), budget.resident().div_ceil(MB));
                format!(
                    "Too small MaxProcessMemory: {limit} leaves no heap beside the reserve and the {used}M in use"
                )
            })?;
        }
        require(max.0 >= HEAP_UNIT, || format!("Too small maximum heap: {max} is below 2M"))?;
        require(max.0 <= LARGEST_HEAP, || format!("Too large heap: {max} is above the limit of 32G"))?;
        require(initial.0 == 0 || initial.0 >= MB, || {
            format!("Too small initial heap: {initial} is below 1M")
        })?;
        require(initial <= max, || {
            format!(
                "Initial heap size set to a larger value than the maximum heap size: {initial} is above {max}"
            )
        })?;
        let max = max.0.next_multiple_of(HEAP_UNIT);
        Ok(Limits {
            initial: initial.0.next_multiple_of(HEAP_UNIT),
            max,
            young: young.map(|young| young.0.clamp(SMALLEST_YOUNG, max - max / 16)),
        })
    }
}

impl TlabConfig {
    pub(crate) fn check(&self) -> Result<(), HeapError> {
        let TlabConfig { min_size, waste_target_percent: percent, .. } = *self;
        require(min_size.0 >= 8, || format!("MinTLABSize ({}) must be at least 8", min_size.0))?;
        if let Some(size) = self.size.filter(|size| size.0 != 0) {
            require(size >= min_size, || {
                format!("TLABSize ({}) must be greater than or equal to MinTLABSize ({})", size.0, min_size.0)
            })?;
        }
        require((1..=100).contains(&percent), || {
            format!("TLABWasteTargetPercent ({percent}) must be between 1 and 100")
        })?;
        require(self.refill_waste_fraction >= 1, || "TLABRefillWasteFraction must be at least 1".into())
    }
}

/// HotSpot's rule, a quarter of memory or up to half of a small one, within a third of the address space.
fn default_max_size(memory: usize, percent: Option<f64>) -> usize {
    let usual = (memory / 4).max((memory / 2).min(128 * MB));
    let share = percent.map_or(usual, |percent| (memory as f64 * percent / 100.0) as usize);
    let addresses = nmt::budget::address_space_limit().unwrap_or(usize::MAX);
    round_down(share.min(addresses / 3), HEAP_UNIT).max(HEAP_UNIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_heap_is_a_share_of_usable_memory() {
        let cases = [
            (1024, None, 256),
            (400, None, 128),
            (100, None, 50),
            (1024, Some(75.0), 768),
            (64, Some(0.0), 2),
        ];
        for (memory, percent, heap) in cases {
            assert_eq!(default_max_size(memory * MB, percent), heap * MB);
        }
    }
}
