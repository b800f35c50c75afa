//! Leaks from an inlined function, prints its pid and waits for stdin to close.

mod cart;

fn main() {
    std::hint::black_box(cart::fill());
    println!("{}", std::process::id());
    _ = std::io::stdin().read_line(&mut String::new());
}
