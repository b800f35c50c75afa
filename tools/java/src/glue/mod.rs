//! Code that the linker writes itself, for what HotSpot would generate while the program runs.

mod access;
mod adapt;
mod arrays;
pub mod cases;
mod description;
mod generated;
mod lambdas;
mod modes;
mod proxies;
mod records;
mod strings;
mod switchboard;
mod switches;
mod write;

pub use access::{accessor, boxing_accessor};
pub use arrays::nested_arrays;
pub use cases::Main;
pub use description::{Description, describe};
pub use generated::Glue;
pub use lambdas::lambda_class;
pub use modes::{Access, Target};
pub use proxies::{handle_call, proxy_class, proxy_number};
pub use records::record_method;
pub use strings::{Piece, concatenation, resource_case, string, stringify};
pub use switchboard::{Case, Switchboard};
pub use switches::pattern_switch;
