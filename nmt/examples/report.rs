//! Prints a report on itself: `NMT=detail cargo run -p nmt --example report -- detail`.

use std::alloc::System;
use std::collections::HashMap;

#[global_allocator]
static ALLOCATOR: nmt::Tracking<System> = nmt::Tracking::new(System);

fn main() -> Result<(), nmt::Error> {
    let _table = nmt::Tag::named("Cache").scope(|| vec![0u8; 1 << 20]);
    let _names: HashMap<u32, String> =
        nmt::Tag::named("Index").scope(|| (0..10_000).map(|id| (id, format!("user {id}"))).collect());
    let words: Vec<String> = std::env::args().skip(1).collect();
    print!("{}", nmt::command(&words.join(" "))?);
    Ok(())
}
