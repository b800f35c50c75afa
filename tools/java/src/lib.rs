//! `vm compile`: links Java classes, and what they reach of the JDK, into one module.
//!
//! `input` finds class files, `classfile` reads them and `world` relates them. `link` follows calls from the
//! main method, having `translate` turn each method into register code and `glue` write what the JVM would
//! generate while running. docs/java.md describes the result.
#![allow(missing_docs)]

mod classfile;
mod glue;
mod input;
mod link;
mod translate;
mod world;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use bumpalo::Bump;
use input::{Jdk, Kernel, Program};
use link::Reach;
use world::World;

#[derive(clap::Args)]
pub struct Args {
    /// .java files, .class files, jars, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "FILE.bc", required_unless_present = "why")]
    output: Option<PathBuf>,
    /// The class to start in, if the inputs leave a choice
    #[arg(long, value_name = "CLASS")]
    main: Option<String>,
    /// Jars and folders of libraries, separated by `:`; also spelled -cp and -classpath
    #[arg(long, value_name = "PATH")]
    class_path: Vec<OsString>,
    /// Print the calls that lead to a class or method, such as HashMap or HashMap.resize
    #[arg(long, value_name = "NAME")]
    why: Option<String>,
}

/// Rewrites the JDK's spellings of `--class-path` in the arguments of `vm compile`.
pub fn respell(arguments: &mut [OsString]) {
    if arguments.get(1).is_some_and(|command| command == "compile") {
        let options = arguments.iter_mut().filter(|argument| *argument == "-cp" || *argument == "-classpath");
        options.for_each(|option| *option = "--class-path".into());
    }
}

pub fn main(args: Args) -> Result<ExitCode> {
    let libraries = args.class_path.iter().flat_map(std::env::split_paths);
    let libraries: Vec<PathBuf> = libraries.filter(|path| !path.as_os_str().is_empty()).collect();
    if let Some(output) = &args.output {
        let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
        let is_input = ["java", "class", "jar"].iter().any(|input| extension == *input);
        ensure!(!is_input, "the output is a .bc file, and would overwrite or pass for {}", output.display());
    }
    let jdk = Jdk::find()?;
    let program = Program::gather(&jdk, &args.inputs, &libraries, args.main.as_deref())?;
    let kernel = Kernel::for_jdk(&jdk)?;
    let arena = Bump::new();
    let mut world = World::new(&arena, &jdk, &kernel, program.class_path)?;
    let main = link::find_main(&mut world, &program.main)?;
    let mut reach = Reach::explore(world, main)?;
    if let Some(name) = &args.why {
        writeln!(std::io::stdout(), "{}", link::explain(&reach, name)?)?;
    }
    if let Some(output) = &args.output {
        link::refuse_gaps(&reach)?;
        let mut module = link::emit(&mut reach)?;
        module.verify().context("the linked program is not valid")?;
        nmt::output::write_file(output, |file| file.write_all(&module.encode()))?;
    }
    Ok(ExitCode::SUCCESS)
}
