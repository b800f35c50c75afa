//! `OutOfMemoryError`s made in advance, since a full heap has no room for one.

use gc::raw::Ref;
use parking_lot::Mutex;

use super::Throw;
use crate::state::Visit;
use crate::thread::Thread;
use bytecode::{CoreClass, Type};

const MESSAGE: &str = "Java heap space";
const SPARE_COUNT: usize = 5;
/// The frames that a spare error has room for. A shorter backtrace ends at a method number of -1.
const SPARE_FRAMES: usize = 64;

/// The first is never given away: it is thrown again and again, without a backtrace, when all else fails.
#[derive(Default)]
pub(crate) struct SpareErrors(Mutex<Vec<Ref>>);

impl SpareErrors {
    pub(crate) fn visit(&self, visit: Visit) {
        self.0.lock().iter_mut().for_each(visit);
    }
}

impl Thread<'_> {
    /// Must come before any guest code.
    pub(crate) fn make_spare_errors(&mut self) -> Result<(), Throw> {
        let state = self.state();
        for index in 0..SPARE_COUNT {
            let error = self.new_throwable(CoreClass::OutOfMemoryError, Some(MESSAGE))?;
            let length = if index == 0 { 0 } else { 2 * SPARE_FRAMES };
            // SAFETY: both are current where they are used, and a throwable has this field.
            unsafe {
                let (backtrace, error) =
                    self.keeping(error, |thread| thread.new_data(Type::INT, length, |_, _| ()));
                self.store_reference(error, state.program.layout.core.backtrace, backtrace?);
                state.spare_errors.0.lock().push(error);
            }
        }
        Ok(())
    }

    pub(super) fn raise_heap_full(&mut self) -> Result<(), Throw> {
        let spares = &self.state().spare_errors.0;
        let spare = Some(spares.lock()).filter(|spares| spares.len() > 1).and_then(|mut spares| spares.pop());
        if let Some(spare) = spare {
            self.roots_mut().exception = spare;
            let mut words = self.backtrace_words(SPARE_FRAMES);
            words.resize(2 * SPARE_FRAMES, (-1i32).to_ne_bytes());
            // SAFETY: a throwable has this field.
            let backtrace =
                unsafe { self.pending_exception().object_at(self.state().program.layout.core.backtrace) };
            backtrace.and_then(|array| array.data()).inspect(|data| data.write(words.as_flattened()));
        } else if let Ok(fresh) = self.new_throwable(CoreClass::OutOfMemoryError, Some(MESSAGE)) {
            self.roots_mut().exception = fresh;
            self.record_backtrace();
        } else {
            self.roots_mut().exception = spares.lock().first().copied().ok_or(Throw::Halt)?;
        }
        Ok(())
    }
}
