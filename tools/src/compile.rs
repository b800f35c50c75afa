//! `vm compile`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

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
    java::link(&java::Request { inputs: args.inputs, libraries, main: args.main }, |linked| {
        if let Some(name) = &args.why {
            writeln!(std::io::stdout(), "{}", linked.why(name)?)?;
        }
        if let Some(output) = &args.output {
            let bytes = linked.into_module()?.encode();
            nmt::output::write_file(output, |file| file.write_all(&bytes))?;
        }
        Ok(ExitCode::SUCCESS)
    })
}
