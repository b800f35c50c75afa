//! What an operator can ask for when the heap, or the budget, first runs out.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use nmt::Tag;

use super::heap_dump::Destination;
use crate::runtime::Thread;

const ERROR: &str = "java.lang.OutOfMemoryError";
const EXIT_STATUS: i32 = 3;

/// This is a safepoint.
pub(super) fn respond(thread: &mut Thread, message: &str, has_run_out_of_heap: &AtomicBool) {
    let (vm, state) = (thread.vm(), thread.state());
    let options = &state.options;
    if options.dump_heap_on_out_of_memory || options.exit_on_out_of_memory {
        // In one stop, so that no other thread that runs out can end the program during the dump.
        thread.mutator.stop_the_world(|world| {
            if has_run_out_of_heap.swap(true, Relaxed) {
                return;
            }
            if options.dump_heap_on_out_of_memory {
                let destination = Destination::for_out_of_memory(options.heap_dump_path.as_deref());
                announce(&format!("{ERROR}: {message}\n{}", destination.announcement()));
                let outcome = Tag::SERVICEABILITY.scope(|| destination.write(vm, world));
                announce(&outcome.unwrap_or_else(|problem| problem + "\n"));
            }
            if options.exit_on_out_of_memory {
                announce(&format!("Terminating due to {ERROR}: {message}\n"));
                state.threads.halt(EXIT_STATUS);
            }
        });
    }
}

fn announce(text: &str) {
    // A closed output is no reason to go without the dump.
    _ = io::stdout().write_all(text.as_bytes());
}
