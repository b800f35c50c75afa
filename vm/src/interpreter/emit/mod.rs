//! Turns a unit into cells. The result depends only on the program and the [`Assumptions`], so a unit can
//! be emitted again with tracing and its running frames moved across.

mod arithmetic;
mod blocks;
mod emitter;
mod objects;
mod operations;
mod writer;

use nmt::Tag;

use crate::ir::{self, Graph, Liveness, Purpose, Slots, Unit};
use crate::runtime::code::{Assumptions, CodeError, Entry, Translation};
use crate::runtime::{AsOf, Ip, State};
use emitter::Emitter;

/// The start of a unit's cells, which are made now if need be. Never reaches a safepoint.
#[inline]
pub(super) fn cells_of(state: &State, entry: &Entry) -> Result<Ip, CodeError> {
    entry.cells().map_or_else(|| make_cells(state, entry), Ok)
}

fn make_cells(state: &State, entry: &Entry) -> Result<Ip, CodeError> {
    let _translating = state.code.translating.lock();
    if let Some(cells) = entry.cells() {
        return Ok(cells);
    }
    let assumptions = Assumptions {
        epoch: state.initialization.epoch(),
        traced: state.code.is_traced(),
        may_inline: state.code.is_mostly_free(),
        purpose: match state.options.compiler.enabled {
            true if entry.wants_draft() => Purpose::Draft,
            true => Purpose::Profile,
            false => Purpose::Interpret,
        },
    };
    add_translation(state, entry.unit, assumptions).inspect(|&cells| entry.set_cells(cells))
}

/// Only one thread at a time may do this: it holds the code cache's `translating`, or has stopped the world.
pub(super) fn add_translation(state: &State, unit: Unit, assumptions: Assumptions) -> Result<Ip, CodeError> {
    Tag::CODE.scope(|| {
        let knowledge = AsOf(state, assumptions.epoch);
        let optimised = ir::for_interpreter(&knowledge, unit, assumptions.purpose, assumptions.may_inline);
        let translation = optimised.and_then(|graph| emit(state, &graph, assumptions));
        let translation =
            translation.or_else(|| emit(state, &ir::unoptimised(&knowledge, unit)?, assumptions));
        let translation = translation.ok_or(CodeError)??;
        let start = translation.start;
        state.code.add(translation);
        Ok(start)
    })
}

/// `None` if the frame would be too large.
fn emit(state: &State, graph: &Graph, assumptions: Assumptions) -> Option<Result<Translation, CodeError>> {
    let cfg = graph.cfg();
    let liveness = Liveness::of(graph, &cfg);
    let slots = Slots::assign(graph, &cfg, &liveness, |_, _| true);
    let mut emitter = Emitter::new(state, graph, &slots, assumptions)?;
    Some(blocks::emit_all(&mut emitter, &cfg, &liveness).and_then(|labels| emitter.finish(&labels)))
}
