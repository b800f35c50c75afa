//! The handshake between a virtual thread that falls asleep and those who wake it, run through its interleavings.

#[path = "../src/runtime/schedule/wakeup.rs"]
mod wakeup;

mod sync {
    pub(crate) use loom::sync::atomic::AtomicU32;
}

use std::rc::Rc;

use loom::cell::Cell;
use loom::sync::{Condvar, Mutex};

const STACK: u16 = 7;

#[derive(Default)]
struct Sleeper {
    wakeup: wakeup::Wakeup,
    reasons: Mutex<usize>,
    /// Saved by the carrier, and touched by whoever makes the thread ready.
    frames: Cell<u32>,
    times_ready: Mutex<u32>,
    became_ready: Condvar,
}

impl Sleeper {
    fn make_ready(&self) {
        self.frames.set(self.frames.get() + 1);
        *self.times_ready.lock().unwrap() += 1;
        self.became_ready.notify_one();
    }

    fn wake(&self) {
        *self.reasons.lock().unwrap() += 1;
        if let Some(stack) = self.wakeup.rouse() {
            assert_eq!(stack, STACK);
            self.make_ready();
        }
    }

    /// The thread's steps and its carriers', until it has been given this many reasons.
    fn sleep(&self, reasons: usize, clears_first: bool) {
        loop {
            clears_first.then(|| self.wakeup.clear());
            if *self.reasons.lock().unwrap() == reasons {
                return;
            }
            (!clears_first).then(|| self.wakeup.clear());
            self.frames.set(0);
            if !self.wakeup.fall_asleep(STACK) {
                self.make_ready();
            }
            let mut times = self.times_ready.lock().unwrap();
            while *times == 0 {
                times = self.became_ready.wait(times).unwrap();
            }
            assert_eq!((std::mem::take(&mut *times), self.frames.get()), (1, 1));
        }
    }
}

fn check(wakers: usize, clears_first: bool) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(move || {
        let sleeper = Rc::new(Sleeper::default());
        for sleeper in std::iter::repeat_n(sleeper.clone(), wakers) {
            loom::thread::spawn(move || sleeper.wake());
        }
        sleeper.sleep(wakers, clears_first);
    });
}

#[test]
fn a_sleeper_is_made_ready_once_and_only_after_its_frames_are_saved() {
    check(1, true);
    check(2, true);
}

#[test]
#[should_panic(expected = "deadlock")]
fn the_model_notices_a_lost_wake_up() {
    check(1, false);
}
