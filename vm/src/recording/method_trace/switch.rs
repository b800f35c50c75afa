//! Moves live frames between ordinary and traced code.
//!
//! Two translations of one method of one version are twins: they have the same slots and sites,
//! and trace cells lie only between sites. A stopped frame is always at a site, so it can go on at the
//! same byte of the same site in the twin.

use gc::raw::World;
use rustc_hash::FxHashMap;

use crate::code::{CodeError, Translation};
use crate::initialization::Epoch;
use crate::interpreter::{Ip, finish};
use crate::state::State;
use crate::thread::Roots;
use crate::translate::Assumptions;
use bytecode::MethodId;

/// With whether callees may be inlined.
type Version = (MethodId, Epoch, bool);

fn version(translation: &Translation) -> Version {
    (translation.method(), translation.assumptions.epoch, translation.assumptions.may_inline)
}

/// After an error, no frame has moved.
pub(super) fn move_frames(state: &State, _stopped: &mut World<'_>, traced: bool) -> Result<(), CodeError> {
    let threads = state.threads.all();
    let translations = state.code.translations();
    // Twins from earlier traces are used again, so starting and stopping never fills the code cache.
    let existing = translations.iter().filter(|translation| translation.assumptions.traced == traced);
    let mut twins: FxHashMap<_, _> = existing.map(|twin| (version(twin), Some(twin.start))).collect();
    for record in &threads {
        // SAFETY: the world is stopped.
        for frame in unsafe { record.stopped_roots() }.frames(&translations) {
            twins.entry(version(frame.translation)).or_default();
        }
    }
    drop(translations);
    for (&(method, epoch, may_inline), twin) in twins.iter_mut().filter(|(_, twin)| twin.is_none()) {
        *twin = Some(state.add_translation(method, Assumptions { epoch, traced, may_inline })?);
    }

    let translations = state.code.translations();
    let counterpart = |ip: Ip| {
        let from = translations.containing(ip);
        let to = translations.containing(twins[&version(from)].expect("it has been translated"));
        assert_eq!((from.sites.len(), from.frame_slots), (to.sites.len(), to.frame_slots), "twins differ");
        let offset = ip.distance_from(from.start) as u32;
        let site = from.site_index(offset);
        to.start.offset((to.sites[site].offset + (offset - from.sites[site].offset)) as i32)
    };
    for record in &threads {
        // SAFETY: the world is stopped, and a twin's site takes the same frame.
        unsafe { record.with_stopped_roots(|roots| redirect(roots, counterpart)) };
    }
    Ok(())
}

/// # Safety
/// Each frame can go on at the counterpart of its position.
unsafe fn redirect(roots: &mut Roots, counterpart: impl Fn(Ip) -> Ip) {
    for top in roots.top.iter_mut().chain(&mut roots.suspended) {
        top.ip = counterpart(top.ip);
        let mut frame = top.frame;
        // SAFETY: whoever can borrow a thread's roots has the use of its stack.
        while let (caller, _) = unsafe { frame.caller() }
            && caller.ip != finish()
        {
            // A return address is just past its call.
            // SAFETY: as above, and the caller's promise.
            unsafe { frame.set_return(counterpart(caller.ip.offset(-1)).offset(1)) };
            frame = caller.frame;
        }
    }
}
