//! `vm asm` and `vm disasm`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use bytecode::Module;
use bytecode::assembly::{assemble, disassemble};
use nmt::output::{is_same_file, write_file};

use crate::input::read_program;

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
