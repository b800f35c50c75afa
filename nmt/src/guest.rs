//! The frame that an interpreter or other embedder adds to call stacks.

use crate::lock::Lock;
use crate::{Level, thread};
use std::collections::BTreeMap;

/// A place in the program that an embedder is running, such as a script's function and line.
///
/// At detail level, sites that are made in its [`scope`](GuestFrame::scope) show it above their native frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GuestFrame(u32);

pub(crate) struct Labels {
    /// The label of frame `n` is at `n - 1`.
    by_frame: Vec<&'static str>,
    frames: BTreeMap<&'static str, GuestFrame>,
}

pub(crate) static LABELS: Lock<Labels> = Lock::new(Labels { by_frame: Vec::new(), frames: BTreeMap::new() });

impl GuestFrame {
    pub(crate) const NONE: GuestFrame = GuestFrame(0);

    /// The frame with this label, such as `Leak.grow(leak.vasm:12)`. Each distinct label is kept
    /// for the life of the process, except at levels off and summary, where this does nothing.
    pub fn register(label: &str) -> GuestFrame {
        if matches!(crate::level(), Level::Off | Level::Summary) {
            return GuestFrame::NONE;
        }
        thread::as_tracker(|| {
            let label = label.replace(char::is_control, "_");
            let mut labels = LABELS.lock();
            labels.frames.get(label.as_str()).copied().unwrap_or_else(|| {
                let label = &*label.leak();
                labels.by_frame.push(label);
                let frame = GuestFrame(labels.by_frame.len() as u32);
                labels.frames.insert(label, frame);
                frame
            })
        })
    }

    /// Runs `work` with this as the thread's guest frame.
    #[inline(always)]
    pub fn scope<R>(self, work: impl FnOnce() -> R) -> R {
        let _restore = thread::replace(|local| &local.guest, self);
        work()
    }

    #[inline(always)]
    pub(crate) fn current() -> GuestFrame {
        thread::LOCAL.with(|local| local.guest.get())
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u32 {
        self.0
    }

    pub(crate) fn label(self) -> Option<&'static str> {
        Some(LABELS.lock().by_frame[(self.0 as usize).checked_sub(1)?])
    }
}
