//! Makes freshly lowered code, in which every value has a register and every block ends in a jump, small
//! enough to store. It drops what is dead, so that none of that is linked, but leaves optimising to the VM.

mod layout;
mod liveness;
mod registers;

use bytecode::{Code, Type};
use fixedbitset::FixedBitSet;

/// `types` is by register, parameters first. An instruction that writes a `removable` register has no other
/// effect that matters.
pub fn pack(code: &mut Code, types: &[Type], parameters: usize, removable: &FixedBitSet) {
    layout::drop_unreachable(code);
    registers::allocate(code, types, parameters, removable);
    layout::drop_unreachable(code);
    layout::fall_through(code, &types[..parameters]);
}
