//! The suite on mimalloc.

#[allow(dead_code, reason = "some cases are for the system's allocator alone")]
mod suite;

#[global_allocator]
static ALLOCATOR: nmt::Tracking<mimalloc::MiMalloc> = nmt::Tracking::new(mimalloc::MiMalloc);

fn main() {
    suite::run(suite::ANY_ALLOCATOR, || {});
}
