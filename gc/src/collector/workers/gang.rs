//! Helper threads, which are started when they are first called and sleep between jobs.
//!
//! A call is only an offer. The lead waits for the helpers that have taken it up and withdraws it from the
//! rest, so a helper that cannot be started, or gets no processor, holds nothing up.

use super::monitor::Monitor;
use super::sync::{Arc, JoinHandle, start_thread};

type Job<'a> = &'a (dyn Fn() + Sync);

#[derive(Default)]
pub(super) struct Gang {
    board: Arc<Monitor<Board>>,
    helpers: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Board {
    job: Option<Job<'static>>,
    vacancies: usize,
    working: usize,
    is_disbanded: bool,
}

/// Ends the process if it is dropped. Forget it once the code that must not unwind is over.
pub(crate) struct AbortOnPanic;

impl Drop for AbortOnPanic {
    fn drop(&mut self) {
        std::process::abort();
    }
}

impl Gang {
    /// Runs `lead` on this thread. It is given a function with which to raise the number of helpers that are
    /// called, and which returns how many could be. Each runs `help` once. When this returns, none is running it.
    pub(super) fn run<R>(
        &mut self,
        help: Job<'_>,
        lead: impl FnOnce(&mut dyn FnMut(usize) -> usize) -> R,
    ) -> R {
        // SAFETY: helpers use the job only while they count as working. This function waits for them and takes
        // the job off the board before it returns, and it cannot unwind.
        let job = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(help) };
        let (fuse, mut called) = (AbortOnPanic, 0);
        let result = lead(&mut |wanted| {
            let more = self.hire(wanted).saturating_sub(called);
            if more != 0 {
                called += more;
                self.board
                    .announce(|board| (board.job, board.vacancies) = (Some(job), board.vacancies + more));
            }
            called
        });
        if called != 0 {
            self.board.wait(|board| {
                (board.job, board.vacancies) = (None, 0);
                (board.working == 0).then_some(())
            });
        }
        std::mem::forget(fuse);
        result
    }

    /// Returns how many of the wanted helpers there are.
    fn hire(&mut self, wanted: usize) -> usize {
        while self.helpers.len() < wanted {
            let board = self.board.clone();
            let Ok(helper) = start_thread(self.helpers.len(), move || serve(&board)) else { break };
            self.helpers.push(helper);
        }
        wanted.min(self.helpers.len())
    }
}

fn serve(board: &Monitor<Board>) {
    let fuse = AbortOnPanic;
    let take_job = |board: &mut Board| {
        if board.vacancies == 0 {
            return board.is_disbanded.then_some(None);
        }
        board.vacancies -= 1;
        board.working += 1;
        Some(board.job)
    };
    while let Some(job) = board.wait(take_job) {
        job();
        board.announce(|board| board.working -= 1);
    }
    std::mem::forget(fuse);
}

impl Drop for Gang {
    fn drop(&mut self) {
        self.board.announce(|board| board.is_disbanded = true);
        self.helpers.drain(..).for_each(|helper| _ = helper.join());
    }
}
