//! One young collection from start to finish.

use super::room::Room;
use super::scavenger::{AgeTable, Scavenge, Scavenger, Tally};
use crate::bytes::WORD;
use crate::collector::roots::Roots;
use crate::collector::workers::Workers;
use crate::memory::Spaces;
use crate::object::{HeapBase, Objects, Ref};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The most young collections that an object survives before it is promoted.
pub(crate) const MAX_TENURING_AGE: usize = 7;

/// What a young collection did.
pub(crate) struct Survival {
    /// Bytes copied, to either space.
    pub(crate) copied: usize,
    pub(crate) promoted: usize,
    /// Roots and remembered fields visited.
    pub(crate) references: usize,
    /// The age at which the next collection should promote.
    pub(crate) tenuring_age: usize,
    /// Bytes in the survivor space, from age 1 up.
    pub(crate) bytes_by_age: AgeTable,
    /// The objects whose weak field was cleared.
    pub(crate) cleared: Vec<Ref>,
}

pub(crate) struct PromotionFailed;

/// Copies the survivors, advancing the tops of the old space and the empty survivor space.
///
/// # Safety
/// The world is stopped, `spaces.geometry.to` is empty, the mark bitmap is clear, and every old-to-young field
/// is remembered.
pub(crate) unsafe fn collect(
    objects: Objects<'_>,
    spaces: &mut Spaces,
    roots: &mut dyn Roots,
    workers: &mut Workers,
    tenuring_age: usize,
) -> Result<Survival, PromotionFailed> {
    let (before, weak_holders) = (spaces.geometry, spaces.memory.mark_bitmap());
    let scavenge = Scavenge {
        objects,
        remembered: spaces.memory.remembered_set(),
        weak_holders,
        young_start: before.eden.start,
        tenuring_age,
        shared: Mutex::new((Room::new(spaces), Tally::default())),
    };
    // SAFETY: the world is stopped, the lead alone starts from the roots and the remembered fields, and it has
    // done nothing before.
    workers.explore(
        |worker| unsafe {
            let mut lead = Scavenger::new(&scavenge, worker);
            lead.start(before.old.top, roots);
            lead.finish();
        },
        |worker| unsafe { Scavenger::new(&scavenge, worker).finish() },
    );
    let (room, mut tally) = scavenge.shared.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (failed, after) = (room.is_exhausted, spaces.geometry);
    let copies = [before.old.top..after.old.top, before.to.top..after.to.top];

    let mut cleared = Vec::new();
    for copies in copies.iter().filter(|_| tally.found_weak_holders) {
        // SAFETY: the helpers have left, the copies are committed, and only their weak holders are marked.
        unsafe {
            if !failed {
                settle_weak_fields(objects, spaces, copies.clone(), &mut cleared);
            }
            weak_holders.clear(copies.clone());
        }
    }
    if failed {
        return Err(PromotionFailed);
    }
    roots.visit_weak(&mut |root| {
        tally.references += 1;
        if root.offset() >= before.eden.start {
            // SAFETY: copying is complete. Weak roots have not been updated yet, and so point to originals.
            *root = unsafe { survivor_of(objects.base, *root) };
        }
    });
    let [promoted, kept_young] = copies.map(|copies| copies.len());
    Ok(Survival {
        copied: promoted + kept_young,
        promoted,
        references: tally.references,
        tenuring_age: next_tenuring_age(&tally.bytes_by_age, before.to.capacity()),
        bytes_by_age: tally.bytes_by_age,
        cleared,
    })
}

/// The lowest age at which the younger survivors fill more than half of their space.
fn next_tenuring_age(bytes_by_age: &[usize], survivor_capacity: usize) -> usize {
    let mut total = 0;
    let overflows = |&age: &usize| {
        total += bytes_by_age[age - 1];
        total > survivor_capacity / 2
    };
    (1..MAX_TENURING_AGE).find(overflows).unwrap_or(MAX_TENURING_AGE)
}

/// The copy of `object`, or null if it has died.
///
/// # Safety
/// The world is stopped, copying is complete, and `object` is an original.
unsafe fn survivor_of(base: HeapBase, object: Ref) -> Ref {
    // SAFETY: the world is stopped, and an original's header stays readable until its space is reused.
    unsafe { base.read_header(object.offset()) }.forwardee().unwrap_or(Ref::NULL)
}

/// Updates or clears the weak field of each marked copy, and lists the holders of the cleared ones.
///
/// # Safety
/// Copying is complete, and each mark in `copies` is the start of a copy whose weak field points to an original.
unsafe fn settle_weak_fields(
    objects: Objects<'_>,
    spaces: &Spaces,
    mut copies: Range<usize>,
    cleared: &mut Vec<Ref>,
) {
    let (base, young_start) = (objects.base, spaces.geometry.eden.start);
    // SAFETY: the world is stopped, and a holder is a whole object in a committed space.
    unsafe {
        loop {
            let holder = spaces.memory.mark_bitmap().find::<true>(copies.clone());
            if holder == copies.end {
                return;
            }
            copies.start = holder + WORD;
            let Some(field) = objects.describe(holder).0.weak_field(holder) else { continue };
            let referent = survivor_of(base, base.read_reference(field));
            base.write_reference(field, referent);
            if referent.is_null() {
                cleared.push(Ref::at(holder));
            } else if field < young_start && referent.offset() >= young_start {
                spaces.memory.remembered_set().insert(field);
            }
        }
    }
}
