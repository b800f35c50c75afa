//! `vm asm` and `vm disasm`. docs/bytecode.md describes the language.

mod body;
mod cursor;
mod declarations;
mod error;
mod names;
mod outline;
mod print;
mod quoting;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use vm::bytecode::Module;
use vm::output::write_file;

use crate::input::{is_same_file, read_program};
pub use print::{disassemble, form};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  vm asm examples/trees.vasm -o prog.bc")]
pub struct AsmArgs {
    /// The source file
    #[arg(value_name = "FILE.vasm")]
    input: PathBuf,
    /// The file to write [default: the input with the extension .bc]
    #[arg(short, long, value_name = "FILE.bc")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  vm disasm prog.bc | less")]
pub struct DisasmArgs {
    /// The program
    #[arg(value_name = "FILE.bc")]
    input: PathBuf,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE.vasm")]
    output: Option<PathBuf>,
}

pub fn asm(AsmArgs { input, output }: AsmArgs) -> Result<ExitCode> {
    let output = output.unwrap_or_else(|| input.with_extension("bc"));
    let bytes = assemble(&input, &read_program(&input)?)?;
    refuse_overwrite(&input, &output)?;
    write_file(&output, |file| file.write_all(&bytes))?;
    Ok(ExitCode::SUCCESS)
}

pub fn disasm(DisasmArgs { input, output }: DisasmArgs) -> Result<ExitCode> {
    let place = || input.display().to_string();
    let module = Module::decode(&read_program(&input)?).with_context(place)?;
    module.verify_references().with_context(place)?;
    match output {
        Some(output) => {
            refuse_overwrite(&input, &output)?;
            write_file(&output, |file| disassemble(&module, file))?;
        }
        None => {
            let mut out = io::BufWriter::new(io::stdout().lock());
            disassemble(&module, &mut out).and_then(|()| out.flush())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn refuse_overwrite(input: &Path, output: &Path) -> Result<()> {
    let is_same = input.is_file() && is_same_file(input, output);
    ensure!(!is_same, "the output would overwrite the input, {}", input.display());
    Ok(())
}

/// The `.bc` bytes of a verified program. `path` is for messages and stack traces.
pub fn assemble(path: &Path, source: &[u8]) -> Result<Vec<u8>> {
    ensure!(!Module::has_magic(source), "{} is already a .bc file", path.display());
    let (text, _, _) = encoding_rs::UTF_8.decode(source);
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let module = outline::outline(&text).and_then(|outline| declarations::build(&outline, &file_name));
    Ok(module.map_err(|error| anyhow!(error.render(path)))?.encode())
}
