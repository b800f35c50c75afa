//! Chooses whether there is a compiler, and how the interpreter goes from one step to the next.
//!
//! Stable Rust does not promise tail calls. Optimised builds for these targets do make them, which
//! a conformance case checks; every other build returns to a loop after each step.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(tail_calls)");
    println!("cargo::rustc-check-cfg=cfg(jit)");
    let is_set = |name, value| var(name).is_ok_and(|found| found == value);
    if var("CARGO_FEATURE_JIT").is_ok()
        && is_set("CARGO_CFG_TARGET_ARCH", "x86_64")
        && is_set("CARGO_CFG_TARGET_OS", "linux")
    {
        println!("cargo::rustc-cfg=jit");
    }
    let is_optimised = var("OPT_LEVEL").is_ok_and(|level| matches!(level.as_str(), "2" | "3"));
    let is_known_target =
        var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| matches!(arch.as_str(), "x86_64" | "aarch64"));
    if is_optimised && is_known_target && var("CARGO_CFG_DEBUG_ASSERTIONS").is_err() {
        println!("cargo::rustc-cfg=tail_calls");
    }
}
