//! Waiting for the collector to clear a weak field.

use super::object::Object;
use super::signal::Status;
use super::thread::Thread;
use super::throw::Throw;

pub(crate) fn next_cleared<'t>(thread: &'t mut Thread, block: bool) -> Result<Option<Object<'t>>, Throw> {
    let cleared = &thread.state().cleared;
    loop {
        let next = cleared.take();
        if next.is_some() || !block {
            // SAFETY: the collector keeps the queue current.
            return Ok(unsafe { thread.object(next.unwrap_or_default()) });
        }
        thread.await_change(Status::Waiting, &cleared.waiters, || !cleared.is_empty())?;
    }
}
