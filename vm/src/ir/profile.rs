//! What the interpreter counts for the compiler: runs of each block, and the receivers of virtual calls.
//!
//! Each inlined copy of a method counts by itself, so a shared helper such as `Objects.hashCode` has a
//! separate record for each caller. Counts are bumped without locking, and a lost one does no harm.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bytecode::MethodId;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::program::TypeId;

/// A word for each block of a method, then [`Receivers`] for each of its virtual calls.
pub(crate) type Counters = Arc<[AtomicU32]>;

/// The calls that led to a copy of a method, innermost first, each as a method and a line.
pub(super) type Callers = SmallVec<[(MethodId, u32); 2]>;

const ROWS: usize = 3;
/// A profile with fewer runs does not show what is cold.
const TELLING_RUNS: f32 = 20.0;
/// A record with fewer runs says too little to be preferred over less specific ones.
const TRUSTED_RUNS: u32 = 50;

/// A count of all receivers, then a type and a count for each of the first few types that were met.
pub(crate) struct Receivers<'c>(pub &'c [AtomicU32; 1 + 2 * ROWS]);

impl Receivers<'_> {
    pub(crate) const WORDS: usize = 1 + 2 * ROWS;

    #[inline(always)]
    pub(crate) fn note(&self, TypeId(id): TypeId) {
        let bump = |count: &AtomicU32| count.store(count.load(Relaxed).wrapping_add(1), Relaxed);
        let [total, rows @ ..] = self.0;
        bump(total);
        for [ty, count] in rows.as_chunks().0 {
            if ty.load(Relaxed) == id || count.load(Relaxed) == 0 {
                ty.store(id, Relaxed);
                return bump(count);
            }
        }
    }
}

/// A receiver's type, and its share of the calls.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Likely {
    pub ty: TypeId,
    pub share: f32,
}

#[derive(Default)]
pub(crate) struct Profiles(Mutex<FxHashMap<MethodId, Profile>>);

#[derive(Default)]
struct Profile {
    records: Vec<(Callers, Counters)>,
    has_misled: bool,
}

impl Profiles {
    pub(super) fn counters(&self, method: MethodId, callers: Callers, words: usize) -> Counters {
        let mut profiles = self.0.lock();
        let records = &mut profiles.entry(method).or_default().records;
        if let Some((_, known)) = records.iter().find(|(known, _)| *known == callers) {
            return known.clone();
        }
        let counters: Counters = (0..words).map(|_| AtomicU32::new(0)).collect();
        records.reserve_exact(records.len().max(1));
        records.push((callers, counters.clone()));
        counters
    }

    /// Code that a record showed as cold has turned out hot. Its runs were counted in the method's own
    /// record, as the rest of a method always is, so that record is now read with every other.
    pub(crate) fn note_misleading(&self, method: MethodId) {
        self.0.lock().entry(method).or_default().has_misled = true;
    }

    /// The records whose callers agree furthest with these.
    pub(super) fn observed(&self, method: MethodId, callers: &Callers) -> Observed {
        let profiles = self.0.lock();
        let Some(Profile { records, has_misled }) = profiles.get(&method) else { return Observed::default() };
        let agreement = |known: &Callers| known.iter().zip(callers).take_while(|(a, b)| a == b).count();
        let trusted = records.iter().filter(|(_, counters)| counters[0].load(Relaxed) >= TRUSTED_RUNS);
        let best = trusted.map(|(known, _)| agreement(known)).max().unwrap_or(0);
        let chosen =
            records.iter().filter(|(known, _)| agreement(known) >= best || *has_misled && known.is_empty());
        Observed(chosen.map(|(_, counters)| counters.clone()).collect())
    }
}

/// Records that are read as one.
#[derive(Default)]
pub(super) struct Observed(Vec<Counters>);

impl Observed {
    pub(super) fn count(&self, word: usize) -> f32 {
        self.0.iter().map(|counters| counters[word].load(Relaxed) as f32).sum()
    }

    /// For a method with this many blocks: whether one that has not run can be taken as cold.
    pub(super) fn is_telling(&self, blocks: usize) -> bool {
        (0..blocks).any(|block| self.count(block) >= TELLING_RUNS)
    }

    /// Commonest first.
    pub(super) fn receivers(&self, first_word: usize) -> SmallVec<[Likely; 3]> {
        let mut counts: Vec<(u32, u64)> = Vec::new();
        for counters in &self.0 {
            for [ty, count] in counters[first_word + 1..][..2 * ROWS].as_chunks().0 {
                let (ty, count) = (ty.load(Relaxed), count.load(Relaxed).into());
                match counts.iter_mut().find(|(known, _)| *known == ty) {
                    Some((_, sum)) => *sum += count,
                    None => counts.extend((count > 0).then_some((ty, count))),
                }
            }
        }
        counts.sort_by_key(|&(_, count)| Reverse(count));
        let total = self.count(first_word).max(1.0);
        let likely = |&(ty, count)| Likely { ty: TypeId(ty), share: (count as f32 / total).min(1.0) };
        counts.iter().take(ROWS).map(likely).collect()
    }
}
