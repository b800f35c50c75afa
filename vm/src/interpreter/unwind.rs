//! Finding the handler for an exception.

use gc::raw::Ref;

use super::Position;
use crate::exception::Throw;
use crate::thread::Thread;

impl Thread<'_> {
    /// Moves to the nearest handler among the frames of the innermost call from the VM. If there is
    /// none, the exception stays pending for that call's caller.
    pub(super) fn unwind(&mut self, throw: Throw) -> Result<(), Throw> {
        self.raise(throw)?;
        // A loop made of handlers has no backward jump, so this is its safepoint.
        self.safepoint()?;
        let thrown = self.pending_exception().type_id();
        let state = self.state();
        let translations = state.code.translations();
        let mut frames = self.roots().innermost_frames(&translations);
        let caught = frames.find_map(|frame| {
            let mut catches = frame.translation.catches.iter();
            let catch = catches.find(|catch| {
                catch.covered.contains(&frame.site.offset)
                    && state.program.types.is_subtype(thrown, catch.class)
            })?;
            Some((
                Position { ip: frame.translation.start.offset(catch.target as i32), frame: frame.frame },
                catch.dst,
            ))
        });
        drop(frames);
        drop(translations);
        self.trace_unwinding(caught.map(|(position, _)| position.frame));
        let (position, dst) = caught.ok_or(Throw::Pending)?;
        let roots = self.roots_mut();
        // SAFETY: the slot is in a frame of this thread, and the verifier checked its type.
        unsafe { position.frame.set(dst, std::mem::replace(&mut roots.exception, Ref::NULL)) };
        roots.top = Some(position);
        Ok(())
    }
}
