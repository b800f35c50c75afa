//! Handing out numbered pieces of work in order, when a piece may have to wait for earlier ones.

use super::monitor::Monitor;

#[derive(Default)]
pub(crate) struct Turns(Monitor<Progress>);

#[derive(Default)]
struct Progress {
    next: usize,
    /// In ascending order.
    unfinished: Vec<usize>,
}

impl Turns {
    /// Calls `work` with each piece below `count` that no other worker claims first.
    pub(crate) fn take_part(&self, count: usize, mut work: impl FnMut(usize)) {
        let claim = |progress: &mut Progress| {
            let piece = (progress.next < count).then_some(progress.next)?;
            progress.next += 1;
            progress.unfinished.push(piece);
            Some(piece)
        };
        while let Some(piece) = self.0.change(claim) {
            work(piece);
            self.0.announce(|progress| progress.unfinished.retain(|&other| other != piece));
        }
    }

    /// Waits until every piece below `end` is finished. The caller's own piece is `end` or a later one, so the
    /// earliest piece never waits.
    pub(crate) fn wait_for_all_below(&self, end: usize) {
        self.0.wait(|progress| progress.unfinished.first().is_none_or(|&first| first >= end).then_some(()));
    }
}
