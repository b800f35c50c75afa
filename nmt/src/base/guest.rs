//! The frame that an interpreter or other embedder adds to call stacks.

use super::lock::{Lock, Rank};
use std::collections::BTreeMap;

/// A place in the program that an embedder is running, such as a script's function and line.
///
/// Sites and samples that are made in its [`scope`](GuestFrame::scope) show it above their native frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GuestFrame(u32);

struct Labels {
    /// The label of frame `n` is at `n - 1`.
    by_frame: Vec<&'static str>,
    frames: BTreeMap<&'static str, GuestFrame>,
}

static LABELS: Lock<Labels> =
    Lock::new(Rank::GuestLabels, Labels { by_frame: Vec::new(), frames: BTreeMap::new() });

impl GuestFrame {
    pub(crate) const NONE: GuestFrame = GuestFrame(0);

    /// The frame with a label of these lines, which is added if it is new.
    pub(super) fn intern(lines: &[impl AsRef<str>]) -> GuestFrame {
        let label =
            Vec::from_iter(lines.iter().map(|line| line.as_ref().replace(char::is_control, "_"))).join("\n");
        let mut labels = LABELS.lock();
        labels.frames.get(label.as_str()).copied().unwrap_or_else(|| {
            let label = &*label.leak();
            labels.by_frame.push(label);
            let frame = GuestFrame(labels.by_frame.len() as u32);
            labels.frames.insert(label, frame);
            frame
        })
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u32 {
        self.0
    }

    /// The lines of its label.
    pub(crate) fn lines(self) -> impl Iterator<Item = &'static str> {
        let label = (self.0 as usize).checked_sub(1).map(|index| LABELS.lock().by_frame[index]);
        label.into_iter().flat_map(|label| label.split('\n'))
    }

    /// The first line, and the others.
    pub(crate) fn label(self) -> (Option<String>, Vec<String>) {
        let mut lines = self.lines().map(str::to_owned);
        (lines.next(), lines.collect())
    }
}
