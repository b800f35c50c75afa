//! Class files. Declarations are read at once, and a method's code when it is first needed.

mod attributes;
mod decode;
mod definition;
pub mod descriptor;
mod op;
mod pool;
mod subroutines;

pub use attributes::{Attributes, Cursor, Declaration, Layout, Reference};
pub use definition::{Code, Definition, Field, Method, Nesting, PATCH_MARK};
pub use noak::AccessFlags as Flags;
pub use op::{Body, Catch, Constant, Dynamic, Invoke, Local, Member, Op};
pub use pool::{Pool, Renames};
