//! The worker on the tracker.

#[path = "../global.rs"]
mod allocators;
#[path = "../../../benches/tracker/worker.rs"]
mod worker;

#[global_allocator]
static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::new(std::alloc::System);

fn main() {
    if let Ok(limit) = std::env::var("MALLOC_LIMIT") {
        nmt::set_malloc_limit(&limit).expect("a limit");
    }
    worker::serve();
}
