//! The assembler and the disassembler. docs/bytecode.md describes the language.

mod body;
mod cursor;
mod declarations;
mod error;
mod names;
mod outline;
mod print;
mod quoting;

use std::path::Path;

use crate::Module;
pub use print::{disassemble, form};

/// Why a source was refused, with the place and its line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AssemblyError(String);

/// The `.bc` bytes of a verified program. `path` is for messages and stack traces.
pub fn assemble(path: &Path, source: &[u8]) -> Result<Vec<u8>, AssemblyError> {
    if Module::has_magic(source) {
        return Err(AssemblyError(format!("{} is already a .bc file", path.display())));
    }
    let (text, _, _) = encoding_rs::UTF_8.decode(source);
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let module = outline::outline(&text).and_then(|outline| declarations::build(&outline, &file_name));
    Ok(module.map_err(|error| AssemblyError(error.render(path)))?.encode())
}
