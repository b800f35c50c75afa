//! Turns a method's bytecode into the cells that the interpreter runs, when it is first called.
//!
//! The passes, in order: [`expand`] inlines and makes implicit checks explicit, [`simplify`] and
//! [`prune`] remove what is redundant, [`slots`] packs the frame, and [`emit`] picks the steps.
//! The result depends only on the program and the [`Assumptions`], so a method can be translated
//! again with tracing and its running frames moved across.

mod arithmetic;
mod body;
mod emit;
mod expand;
mod liveness;
mod objects;
mod prune;
mod simplify;
mod slots;
mod tracing;
mod writer;

use gc::Bytes;

use crate::code::{CodeError, Translation};
use crate::initialization::Epoch;
use crate::state::State;
use bytecode::{MethodId, limits};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Assumptions {
    /// Classes initialised by then need no check.
    pub epoch: Epoch,
    /// Whether entries and exits are reported. This adds cells and changes nothing else.
    pub traced: bool,
    /// False once the code cache is filling up, so that inlining cannot crowd out later methods.
    pub may_inline: bool,
}

/// A bound on any frame with its header and scratch slots.
pub(crate) fn largest_frame() -> Bytes {
    Bytes((limits::REGISTERS + expand::INLINE_REGISTERS + 2 * limits::ARGUMENTS + 16) * size_of::<u64>())
}

pub(crate) fn translate(
    state: &State,
    method: MethodId,
    assumptions: Assumptions,
) -> Result<Translation, CodeError> {
    let mut body = expand::expand(state, method, assumptions);
    prune::shorten_jumps(&mut body);
    simplify::simplify(&state.program, &mut body);
    prune::shorten_jumps(&mut body);
    let liveness = liveness::Liveness::of(&body);
    prune::remove_dead_writes(&mut body, &liveness);
    let liveness = liveness::Liveness::of(&body);
    let slots = slots::Slots::assign(&body, &liveness);
    emit::emit(state, &body, &liveness, &slots, assumptions)
}
