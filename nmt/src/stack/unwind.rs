//! The x86-64 unwinder, which follows cached rules from `.eh_frame` and needs no frame pointers.
//!
//! Every read is checked against the thread's stack, so a wrong rule gives a wrong site and no fault.

use super::capture::{Frames, Selection};
use super::rule::Rule;
use super::{RULES, depth};
use crate::malloc::own;
use crate::os;
use crate::sites::{self, Context, SiteId};
use crate::thread::Slot;
use gimli::{CfaRule, EhFrame, EhFrameOffset, LittleEndian, RegisterRule, UnwindSection, X86_64};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};

const WORD: usize = size_of::<usize>();

// The upper bits of a `Rule`. A frame ends at the canonical frame address (CFA), which is the
// caller's stack pointer; the return address is the word below it.
const HAS_CALLER: u64 = 1 << 2;
const CFA_FROM_RBP: u64 = 1 << 3;
/// 16 bits: how far below the CFA the caller's `rbp` is saved, or zero if it is not.
const SAVED_RBP_SHIFT: u32 = 16;
/// 32 bits: how far above `rsp` or `rbp` the CFA is.
const CFA_SHIFT: u32 = 32;

#[derive(Clone, Copy)]
struct Registers {
    rip: usize,
    rsp: usize,
    rbp: usize,
}

/// The site of the caller, or `None` if it runs on a stack other than its thread's.
#[inline(always)]
pub(super) fn capture(context: Context, slot: &Slot) -> Option<SiteId> {
    let (rip, rsp, rbp);
    // SAFETY: this only copies registers.
    unsafe {
        std::arch::asm!(
            "mov {rbp}, rbp", "mov {rsp}, rsp", "lea {rip}, [rip]",
            rbp = out(reg) rbp, rsp = out(reg) rsp, rip = out(reg) rip,
            options(nomem, nostack, preserves_flags),
        );
    }
    let registers = Registers { rip, rsp, rbp };
    let key = Key::new(context, registers);
    let recent = slot.memo.set_for(rsp)?;
    // Passing a reference keeps this frame alive during the walk: it rules out a tail call.
    recent
        .iter()
        .find_map(|stack| stack.recall(key, rsp))
        .or_else(|| walk_and_remember(&registers, context, slot, recent))
}

#[inline(never)]
fn walk_and_remember(registers: &Registers, context: Context, slot: &Slot, recent: &Set) -> Option<SiteId> {
    let stack = slot.own_stack();
    if !stack.contains(&registers.rsp) {
        return None;
    }
    let (mut hash, mut trail) = (context.hash(), Trail::new(&slot.memo, recent));
    let keep = |address| hash = hash.with(address as u64);
    walk(*registers, stack.end, keep, |place, address| trail.push(place - registers.rsp, address));
    let site = hash.site().unwrap_or_else(|| add_site(registers, context, stack.end));
    trail.finish(Key::new(context, *registers), site);
    Some(site)
}

#[cold]
#[inline(never)]
fn add_site(registers: &Registers, context: Context, stack_end: usize) -> SiteId {
    let mut frames = Frames::new();
    walk(*registers, stack_end, |address| frames.push(address), |_, _| {});
    sites::intern(context, frames.as_slice())
}

/// Calls `keep` with each frame of the site, and `passed` with the place and value of every return
/// address on the way. `registers` must be those of a live frame in the stack that ends at `stack_end`.
#[inline(always)]
fn walk(
    registers: Registers,
    stack_end: usize,
    mut keep: impl FnMut(usize),
    mut passed: impl FnMut(usize, usize),
) {
    let Registers { rip, mut rsp, mut rbp } = registers;
    let (rules, mut selection) = (RULES.view(), Selection::new());
    let mut rule = Rule::cached(rules, rip);
    while rule.0 & HAS_CALLER != 0 {
        let base = if rule.0 & CFA_FROM_RBP != 0 { rbp } else { rsp };
        let cfa = base.wrapping_add((rule.0 >> CFA_SHIFT) as usize);
        let saved_rbp = usize::from((rule.0 >> SAVED_RBP_SHIFT) as u16);
        if cfa > stack_end || cfa < rsp + saved_rbp.max(WORD) {
            return;
        }
        // SAFETY: both words lie between this frame's stack pointer and the end of the stack.
        let address = unsafe {
            if saved_rbp != 0 {
                rbp = read(cfa - saved_rbp);
            }
            read(cfa - WORD)
        };
        rsp = cfa;
        passed(cfa - WORD, address);
        if address == 0 {
            return;
        }
        rule = Rule::cached(rules, address);
        if selection.keeps(rule.origin()) {
            keep(address);
            if selection.is_complete() {
                return;
            }
        }
    }
}

/// Reads a word of this thread's stack. Such words belong to no Rust value, hence the assembly.
#[inline(always)]
unsafe fn read(place: usize) -> usize {
    let word;
    // SAFETY: the caller has checked that the place is in the stack.
    unsafe {
        std::arch::asm!("mov {}, [{}]", lateout(reg) word, in(reg) place, options(readonly, nostack, preserves_flags))
    };
    word
}

/// The bits of a rule that say how to leave the frame of the instruction at `address`. They are
/// zero for the outermost frame, and for the few whose layout needs a DWARF expression.
pub(super) fn step_at(address: usize) -> u64 {
    struct OnStack;
    impl gimli::UnwindContextStorage<usize> for OnStack {
        type Rules = [(gimli::Register, RegisterRule<usize>); 24];
        type Stack = [gimli::UnwindTableRow<usize, OnStack>; 4];
    }
    let step = || {
        let (bytes, entry_offset) = os::frame_description(address)?;
        let section = EhFrame::new(bytes, LittleEndian);
        let bases = gimli::BaseAddresses::default().set_eh_frame(bytes.as_ptr().addr() as u64);
        let entry =
            section.fde_from_offset(&bases, EhFrameOffset(entry_offset), EhFrame::cie_from_offset).ok()?;
        let mut context = gimli::UnwindContext::<usize, OnStack>::new_in();
        let row = entry.unwind_info_for_address(&section, &bases, &mut context, address as u64).ok()?;
        let (base, offset) = match *row.cfa() {
            CfaRule::RegisterAndOffset { register: X86_64::RSP, offset } => (0, offset),
            CfaRule::RegisterAndOffset { register: X86_64::RBP, offset } => (CFA_FROM_RBP, offset),
            _ => return None,
        };
        let saved_rbp = match row.register(X86_64::RBP) {
            Some(RegisterRule::Offset(offset)) => u16::try_from(-offset).ok()?,
            _ => 0,
        };
        let layout =
            u64::from(u32::try_from(offset).ok()?) << CFA_SHIFT | u64::from(saved_rbp) << SAVED_RBP_SHIFT;
        (row.register(X86_64::RA) == Some(RegisterRule::Offset(-8))).then_some(HAS_CALLER | base | layout)
    };
    step().unwrap_or(0)
}

/// A thread's recent stacks, which spare a loop from unwinding.
///
/// A return address fixes the size of its frame. So if the stack pointer is the same as before, and
/// each return address is still where it was, a walk would find the same site. The checks do not
/// depend on each other, unlike the steps of a walk. A frame that uses `alloca` has no fixed size:
/// if stale words above it all match, its block is charged to the site that left them.
pub(crate) struct Memo {
    sets: AtomicPtr<[Set; SETS]>,
    /// Picks the entry of a set to replace.
    turn: AtomicU64,
}

const SETS: usize = 64;
const CHECKS: usize = 13;
type Set = [Recent; 2];

/// Only its thread uses it, so the atomics are plain loads and stores.
struct Recent {
    /// Zero if the entry is unused.
    key: [AtomicU64; 2],
    /// The site, above the number of checks.
    summary: AtomicU64,
    /// Each is a return address, above its distance from the stack pointer.
    checks: [AtomicU64; CHECKS],
}

// SAFETY: zero is an unused entry.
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
    /// Readies the memo for a new thread, whose stack may end sooner than the last one's.
    pub fn prepare(&self) {
        match self.sets() {
            Some(sets) => sets.iter().flatten().for_each(|recent| recent.key[0].store(0, Relaxed)),
            None => self.sets.store(
                own::zeroed::<Set>(SETS).map_or(ptr::null_mut(), |sets| sets.as_mut_ptr().cast()),
                Relaxed,
            ),
        }
    }

    #[inline(always)]
    fn sets(&self) -> Option<&[Set; SETS]> {
        // SAFETY: the pointer is null or to sets that are never freed.
        unsafe { self.sets.load(Relaxed).as_ref() }
    }

    #[inline(always)]
    fn set_for(&self, rsp: usize) -> Option<&Set> {
        Some(&self.sets()?[rsp / 16 % SETS])
    }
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
            // SAFETY: the key holds this stack pointer, from which a walk reached the same place.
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
