//! Moves live frames between ordinary and traced code.
//!
//! Two translations of one unit that differ only in tracing are twins: they have the same slots and sites,
//! and trace cells lie only between sites. A stopped frame is always at a site, so it can go on at the
//! same byte of the same site in the twin.

use gc::raw::World;
use rustc_hash::FxHashMap;

use super::emit::add_translation;
use super::run::finish;
use crate::ir::Unit;
use crate::runtime::code::{Assumptions, CodeError, Form, FrameKind, Translation};
use crate::runtime::{Ip, Position, Roots, State};

/// Makes interpreted code announce calls from now on, or stop doing so. If the code cache is full, starting
/// changes nothing, and stopping leaves live frames in traced cells.
pub(crate) fn set_traced(state: &State, stopped: &mut World<'_>, traced: bool) -> Result<(), CodeError> {
    let moved = move_frames(state, stopped, traced);
    state.code.set_traced(traced && moved.is_ok());
    moved
}

/// What a translation's twin is made from; `None` for machine code.
fn twin_of(translation: &Translation, traced: bool) -> Option<(Unit, Assumptions)> {
    let Form::Cells(assumptions) = translation.form else { return None };
    Some((translation.unit, Assumptions { traced, ..assumptions }))
}

/// After an error, no frame has moved.
fn move_frames(state: &State, _stopped: &mut World<'_>, traced: bool) -> Result<(), CodeError> {
    let threads = state.threads.all();
    let translations = state.code.translations();
    // Twins from earlier traces are used again, so starting and stopping never fills the code cache.
    let existing =
        translations.iter().filter(|it| matches!(it.form, Form::Cells(own) if own.traced == traced));
    let mut twins: FxHashMap<_, _> =
        existing.filter_map(|twin| Some((twin_of(twin, traced)?, Some(twin.start)))).collect();
    for record in &threads {
        // SAFETY: the world is stopped, and nothing here collects.
        for frame in unsafe { record.stopped_roots() }.frames(&translations) {
            twin_of(frame.translation, traced).map(|twin| twins.entry(twin).or_default());
        }
    }
    drop(translations);
    for (&(unit, assumptions), twin) in twins.iter_mut().filter(|(_, twin)| twin.is_none()) {
        *twin = Some(add_translation(state, unit, assumptions)?);
    }

    let translations = state.code.translations();
    let counterpart = |ip: Ip| {
        let from = translations.containing(ip)?;
        let to = translations.containing((*twins.get(&twin_of(from, traced)?)?)?)?;
        assert_eq!((from.sites.len(), from.frame_slots), (to.sites.len(), to.frame_slots), "twins differ");
        let offset = ip.distance_from(from.start) as u32;
        let site = from.site_index(offset);
        Some(to.start.offset((to.sites[site].offset + (offset - from.sites[site].offset)) as i32))
    };
    let move_all = |roots: &mut Roots| {
        let suspended = roots.suspended.iter_mut().filter_map(|segment| segment.top.as_mut());
        for top in roots.top.iter_mut().chain(suspended) {
            if translations.containing(top.ip).is_some_and(|it| it.kind() == FrameKind::Interpreted) {
                // SAFETY: these are a stopped thread's interpreted frames, and a twin's site takes the same frame.
                unsafe { redirect(top, counterpart) };
            }
        }
    };
    // SAFETY: the world is stopped, and no other borrow of the roots is left.
    threads.iter().for_each(|record| unsafe { record.with_stopped_roots(move_all) });
    Ok(())
}

/// A vacated frame has no counterpart and needs none, since it never goes on.
///
/// # Safety
/// `top` heads a segment of interpreted frames, each of which can go on at the counterpart of its position.
unsafe fn redirect(top: &mut Position, counterpart: impl Fn(Ip) -> Option<Ip>) {
    top.ip = counterpart(top.ip).unwrap_or(top.ip);
    let mut frame = top.frame;
    // SAFETY: each frame of a segment has a header, and the last one returns to `finish`.
    while let (caller, _) = unsafe { frame.caller() }
        && caller.ip != finish()
    {
        // A return address is just past its call.
        let moved = counterpart(caller.ip.offset(-1)).map_or(caller.ip, |call| call.offset(1));
        // SAFETY: the header is on a stopped thread's stack, and the caller's frame fits the twin.
        unsafe { frame.set_return(moved) };
        frame = caller.frame;
    }
}
