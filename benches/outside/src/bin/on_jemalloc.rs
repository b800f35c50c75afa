//! The worker on jemalloc.

#[path = "../global.rs"]
mod allocators;
#[path = "../../../benches/tracker/worker.rs"]
mod worker;

#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() {
    worker::serve();
}
