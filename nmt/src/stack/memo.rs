//! Finding the caller's site with the tracker's own unwinder, and remembering it for next time.

use super::bounds::Bounds;
use super::depth::depth;
use super::selection::{Frames, Selection};
use super::sites::{self, Context, SiteId};
use super::unwind::{Caller, Registers, read, walk};
use crate::store::cache::Cache;
use crate::store::own;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A thread's recent stacks, which spare a loop from unwinding.
///
/// A return address fixes the size of its frame. So if the stack pointer is the same as before, and
/// each return address is still where it was, a walk would find the same site. The checks do not
/// depend on each other, unlike the steps of a walk.
///
/// The exception is a frame that uses `alloca`, whose size varies. If the words of an earlier stack
/// happen to survive in all the checked places, its block is charged to that earlier site.
pub(super) struct Memo {
    sets: Cache<Set, 64>,
    /// Picks the entry of a set to replace.
    turn: AtomicU64,
}

const CHECKS: usize = 13;
type Set = [Recent; 2];

/// Only its thread uses it, so the atomics are plain loads and stores.
struct Recent {
    /// Zero if the entry is unused.
    key: [AtomicU64; 2],
    /// The site in the high half, and the number of checks in the low.
    summary: AtomicU64,
    /// Each has a return address in its high 48 bits, and its distance from the stack pointer in the low 16.
    checks: [AtomicU64; CHECKS],
}

// SAFETY: a set is made of atomic integers, for which zero is valid.
unsafe impl own::Zeroable for Set {}

/// All that a site depends on, besides the return addresses.
#[derive(Clone, Copy)]
struct Key([u64; 2]);

impl Key {
    #[inline(always)]
    fn new(context: Context, registers: Registers) -> Key {
        Key([(registers.rsp << 8 | depth()) as u64, (registers.rip as u64) << 40 | context.bits()])
    }
}

impl Memo {
    /// The site of the caller, or `None` if it runs on a stack other than its thread's.
    #[inline(always)]
    pub fn site_here(&self, context: Context, bounds: &Bounds) -> Option<SiteId> {
        let registers = Registers::here();
        let key = Key::new(context, registers);
        let set = self.set_for(registers.rsp).map_or(&[][..], |set| set);
        // Passing a reference keeps this frame alive during the walk: it rules out a tail call.
        set.iter()
            .find_map(|stack| stack.recall(key, registers.rsp))
            .or_else(|| self.walk_and_remember(&registers, context, bounds))
    }

    #[inline(never)]
    fn walk_and_remember(&self, registers: &Registers, context: Context, bounds: &Bounds) -> Option<SiteId> {
        self.sets.miss(|_| {});
        let set = self.set_for(registers.rsp)?;
        let (mut hash, mut trail) = (context.hash(), Trail::new(self, set));
        walk_site(registers, bounds, |caller, is_kept| {
            trail.push(caller.place - registers.rsp, caller.address);
            if is_kept {
                hash = hash.with(caller.address as u64);
            }
        })?;
        let site = hash.site().unwrap_or_else(|| add_site(registers, context, bounds));
        trail.finish(Key::new(context, *registers), site);
        Some(site)
    }

    /// Readies the memo for a new thread, whose stack may end sooner than the last one's.
    pub fn prepare(&self) {
        self.sets.lines().iter().flatten().for_each(|recent| recent.key[0].store(0, Relaxed));
        self.sets.forget_misses();
    }

    #[inline(always)]
    fn set_for(&self, rsp: usize) -> Option<&Set> {
        self.sets.line(rsp / 16)
    }
}

/// Visits each caller up to the last of the site, and says whether the site keeps it.
#[inline(always)]
fn walk_site(registers: &Registers, bounds: &Bounds, mut visit: impl FnMut(&Caller, bool)) -> Option<()> {
    let (stack, mut selection) = (bounds.get(), Selection::new());
    let visit = |caller: Caller| {
        visit(&caller, selection.keeps(caller.kind));
        !selection.is_complete()
    };
    // SAFETY: the walk runs only if the stack pointer lies within the bounds of the thread's stack.
    stack.contains(&registers.rsp).then(|| unsafe { walk(*registers, stack.end, visit) })
}

#[cold]
#[inline(never)]
fn add_site(registers: &Registers, context: Context, bounds: &Bounds) -> SiteId {
    let mut frames = Frames::new();
    walk_site(registers, bounds, |caller, is_kept| {
        if is_kept {
            frames.push(caller.address);
        }
    });
    sites::intern(context, frames.as_slice())
}

impl Recent {
    #[inline(always)]
    fn recall(&self, key: Key, rsp: usize) -> Option<SiteId> {
        if self.key[0].load(Relaxed) != key.0[0] || self.key[1].load(Relaxed) != key.0[1] {
            return None;
        }
        let summary = self.summary.load(Relaxed);
        for check in self.checks.iter().take(summary as u32 as usize) {
            let check = check.load(Relaxed);
            // SAFETY: the keys match, so an earlier walk on this thread started from this very stack
            // pointer, and found this place to be inside the stack.
            if unsafe { read(rsp + usize::from(check as u16)) } as u64 != check >> 16 {
                return None;
            }
        }
        Some(SiteId::from_bits((summary >> 32) as u32))
    }
}

/// Writes a walk's return addresses over one entry of a set.
struct Trail<'a> {
    recent: &'a Recent,
    /// Above `CHECKS` if the walk does not fit.
    len: usize,
}

impl Trail<'_> {
    #[inline(always)]
    fn new<'a>(memo: &Memo, set: &'a Set) -> Trail<'a> {
        let turn = memo.turn.load(Relaxed).wrapping_add(1);
        memo.turn.store(turn, Relaxed);
        Trail { recent: &set[turn as usize % set.len()], len: 0 }
    }

    #[inline(always)]
    fn push(&mut self, distance: usize, address: usize) {
        match self.recent.checks.get(self.len) {
            Some(check) if distance >> 16 | address >> 48 == 0 => {
                check.store((address << 16 | distance) as u64, Relaxed);
                self.len += 1;
            }
            _ => self.len = CHECKS + 1,
        }
    }

    #[inline(always)]
    fn finish(self, key: Key, site: SiteId) {
        self.recent.summary.store(u64::from(site.bits()) << 32 | self.len as u64, Relaxed);
        self.recent.key[0].store(if self.len <= CHECKS { key.0[0] } else { 0 }, Relaxed);
        self.recent.key[1].store(key.0[1], Relaxed);
    }
}
