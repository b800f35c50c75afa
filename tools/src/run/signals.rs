//! Signals while a program runs. SIGINT, SIGTERM and SIGHUP end it in good order, with its shutdown
//! hooks, exit report and files; SIGQUIT prints its threads. A signal that was being ignored, as under
//! `nohup`, still is.

use std::io::{self, Write};
use std::sync::Arc;
use std::{mem, ptr};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use vm::Runtime;

/// Signals that wait to be taken, in this thread and in all that it starts.
pub(super) struct Held(libc::sigset_t);

pub(super) fn hold() -> Held {
    // SAFETY: these calls only read and write the plain C structures that they are given.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            if action.sa_sigaction != libc::SIG_IGN || signal == SIGQUIT {
                libc::sigaddset(&mut set, signal);
            }
        }
        // Passing a limit on file size is then an error of the write.
        libc::signal(SIGXFSZ, libc::SIG_IGN);
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
        Held(set)
    }
}

impl Held {
    fn next(&self) -> i32 {
        let mut signal = 0;
        // SAFETY: the set is initialised, and the result is a plain integer.
        while unsafe { libc::sigwait(&self.0, &mut signal) } != 0 {}
        signal
    }

    pub(super) fn forward_to(self, runtime: &Arc<Runtime>) -> io::Result<()> {
        let runtime = Arc::downgrade(runtime);
        let forward = move || {
            let mut is_ending = false;
            loop {
                let signal = self.next();
                let Some(runtime) = runtime.upgrade() else { return };
                match signal {
                    SIGQUIT => {
                        _ = runtime
                            .diagnostic("Thread.print")
                            .map(|text| io::stdout().write_all(text.as_bytes()))
                    }
                    // The orderly way is stuck, perhaps on a pipe that nobody reads.
                    _ if mem::replace(&mut is_ending, true) => std::process::exit(128 + signal),
                    _ => runtime.request_exit(128 + signal),
                }
            }
        };
        std::thread::Builder::new().name("signals".into()).stack_size(256 << 10).spawn(forward).map(drop)
    }
}
