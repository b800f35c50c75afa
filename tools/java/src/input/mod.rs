//! Where classes come from: the JDK, the kernel, and the user's sources, class files and jars.

mod cache;
mod class_path;
mod files;
mod javac;
mod jdk;
mod kernel;
mod manifest;
mod program;
mod sources;

pub use class_path::{ClassPath, Owner, Resource};
pub use jdk::Jdk;
pub use kernel::Kernel;
pub use program::Program;
