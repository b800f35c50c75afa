//! The suite on the system's allocator.

mod suite;

#[global_allocator]
static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::new(std::alloc::System);

fn main() {
    suite::run(&[suite::ANY_ALLOCATOR, suite::SYSTEM_ALLOCATOR].concat(), || {});
}
