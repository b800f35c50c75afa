//! How to get from an x86-64 frame to its caller's, read from `.eh_frame` and packed into a word.
//!
//! A frame ends at the canonical frame address (CFA), which is the caller's stack pointer. The return
//! address is the word below it.

use crate::os;
use gimli::{CfaRule, EhFrame, EhFrameOffset, LittleEndian, RegisterRule, UnwindSection, X86_64};

pub(super) const HAS_CALLER: u64 = 1 << 2;
pub(super) const CFA_FROM_RBP: u64 = 1 << 3;
/// 16 bits: how far below the CFA the caller's `rbp` is saved, or zero if it is not.
pub(super) const SAVED_RBP_SHIFT: u32 = 16;
/// 32 bits: how far above `rsp` or `rbp` the CFA is.
pub(super) const CFA_SHIFT: u32 = 32;

/// The bits of a rule that say how to leave the frame of the instruction at `address`. They are
/// zero for the outermost frame, and for the few whose layout needs a DWARF expression.
pub(super) fn at(address: usize) -> u64 {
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
