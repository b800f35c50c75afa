//! A thread that does something at an interval.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use nmt::{Tag, ThreadStack};

const STACK_BYTES: usize = 256 << 10;

/// Dropping it ends the thread, and waits for that.
pub(crate) struct Ticker(Option<(SyncSender<()>, JoinHandle<()>)>);

impl Ticker {
    pub(crate) fn start(
        name: &str,
        tag: Tag,
        interval: Duration,
        mut tick: impl FnMut() + Send + 'static,
    ) -> io::Result<Ticker> {
        let (stop, stopped) = mpsc::sync_channel(0);
        let thread = Builder::new().name(name.to_owned()).stack_size(STACK_BYTES).spawn(move || {
            ThreadStack::register_current();
            while tag.scope(|| stopped.recv_timeout(interval)) == Err(RecvTimeoutError::Timeout) {
                tag.unlimited_scope(&mut tick);
            }
        })?;
        Ok(Ticker(Some((stop, thread))))
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
