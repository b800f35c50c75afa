//! The x86-64 unwinder, which follows cached rules from `.eh_frame` and needs no frame pointers.
//!
//! Every read is checked against the thread's stack, so a wrong rule gives a wrong site and no fault.

use super::rule::{RULES, Rule};
use super::step::{CFA_FROM_RBP, CFA_SHIFT, HAS_CALLER, SAVED_RBP_SHIFT};
use crate::symbols::kind::CodeKind;

const WORD: usize = size_of::<usize>();

#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub rip: usize,
    pub rsp: usize,
    rbp: usize,
}

impl Registers {
    /// Those of the function that this is inlined into.
    #[inline(always)]
    pub fn here() -> Registers {
        let (rip, rsp, rbp);
        // SAFETY: the instructions only copy registers into the outputs; they touch no memory.
        unsafe {
            std::arch::asm!(
                "mov {rbp}, rbp", "mov {rsp}, rsp", "lea {rip}, [rip]",
                rbp = out(reg) rbp, rsp = out(reg) rsp, rip = out(reg) rip,
                options(nomem, nostack, preserves_flags),
            );
        }
        Registers { rip, rsp, rbp }
    }
}

/// A return address that a walk has come to.
pub(super) struct Caller {
    pub address: usize,
    /// Where in the stack it is stored.
    pub place: usize,
    pub kind: CodeKind,
}

/// Calls `visit` with each caller, innermost first, until it returns false.
///
/// # Safety
/// All from `registers.rsp` up to `stack_end` must be part of this thread's stack.
#[inline(always)]
pub(super) unsafe fn walk(registers: Registers, stack_end: usize, mut visit: impl FnMut(Caller) -> bool) {
    let Registers { rip, mut rsp, mut rbp } = registers;
    let rules = RULES.view();
    let mut rule = Rule::cached(rules, rip);
    while rule.0 & HAS_CALLER != 0 {
        let base = if rule.0 & CFA_FROM_RBP != 0 { rbp } else { rsp };
        let cfa = base.wrapping_add((rule.0 >> CFA_SHIFT) as usize);
        let saved_rbp = usize::from((rule.0 >> SAVED_RBP_SHIFT) as u16);
        if cfa > stack_end || cfa < rsp + saved_rbp.max(WORD) {
            return;
        }
        // SAFETY: the test above puts both words between `rsp`, which only rises, and the stack's end.
        let address = unsafe {
            if saved_rbp >= WORD {
                rbp = read(cfa - saved_rbp);
            }
            read(cfa - WORD)
        };
        if address == 0 {
            return;
        }
        (rsp, rule) = (cfa, Rule::cached(rules, address));
        if !visit(Caller { address, place: cfa - WORD, kind: rule.kind() }) {
            return;
        }
    }
}

/// Reads a word of the stack. Such words belong to no Rust value, hence the assembly.
///
/// # Safety
/// The word at `place` must be in this thread's stack.
#[inline(always)]
pub(super) unsafe fn read(place: usize) -> usize {
    let word;
    // SAFETY: the caller promises a place in this thread's stack, which is mapped and readable.
    unsafe {
        std::arch::asm!("mov {}, [{}]", lateout(reg) word, in(reg) place, options(readonly, nostack, preserves_flags))
    };
    word
}
