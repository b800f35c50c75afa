//! The kernel's source is embedded as a folder, whose changes Cargo would not notice by itself.

fn main() {
    println!("cargo::rerun-if-changed=kernel");
}
