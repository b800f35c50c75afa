//! The worker on the system's allocator.

#[path = "../global.rs"]
mod allocators;
#[path = "../../../benches/tracker/worker.rs"]
mod worker;

fn main() {
    worker::serve();
}
