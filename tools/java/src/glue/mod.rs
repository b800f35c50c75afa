//! Code that the linker writes itself, for what HotSpot would generate while the program runs.

mod access;
mod adapt;
mod arrays;
mod generated;
mod lambdas;
mod locales;
mod modes;
mod records;
mod strings;
mod supplied;
mod switches;
mod write;

pub use access::{accessor, boxing_accessor};
pub use arrays::nested_arrays;
pub use generated::Glue;
pub use lambdas::lambda_class;
pub use locales::Locales;
pub use modes::{Access, Target};
pub use records::record_method;
pub use strings::{Piece, concatenation, string, stringify};
pub use supplied::{Linked, Main, supplied_body, supplies};
pub use switches::pattern_switch;
