//! `vm compile`.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Args {
    /// .java files, .class files, jars, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "FILE.bc", required_unless_present_any = ["why", "unsupported"])]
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
    /// Keep more for reflection: classes or resources (java.time.*), locale:TAG, proxy:A,B or charsets
    #[arg(long, value_name = "PATTERN")]
    keep: Vec<String>,
    /// Print all that the program can reach but this VM lacks, with the calls that lead there
    #[arg(long)]
    unsupported: bool,
    /// Print no warnings
    #[arg(short, long)]
    quiet: bool,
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
    let request = java::Request { inputs: args.inputs, libraries, main: args.main, keep: args.keep };
    let progress = Progress::start();
    java::link(&request, &|methods| progress.show(methods), |linked| {
        progress.clear();
        if let Some(name) = &args.why {
            writeln!(io::stdout(), "{}", linked.why(name)?)?;
        }
        if args.unsupported {
            write!(io::stdout(), "{}", linked.unsupported(true))?;
        }
        if let Some(output) = &args.output {
            let summary =
                if args.quiet || args.unsupported { String::new() } else { linked.unsupported(false) };
            let bytes = linked.into_bytes()?;
            nmt::output::write_file(output, |file| file.write_all(&bytes))?;
            if !summary.is_empty() {
                let _ = writeln!(
                    io::stderr(),
                    "warning: {summary}--unsupported lists it all, and --quiet hides this warning."
                );
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// Tells of a link that takes long: on one line of a terminal, or else on a new line now and then.
struct Progress {
    is_terminal: bool,
    next: Cell<Instant>,
    is_shown: Cell<bool>,
}

impl Progress {
    const TERMINAL_PAUSE: Duration = Duration::from_millis(500);
    const LOG_PAUSE: Duration = Duration::from_secs(10);

    fn start() -> Progress {
        let progress = Progress {
            is_terminal: io::stderr().is_terminal(),
            next: Instant::now().into(),
            is_shown: false.into(),
        };
        progress.pause();
        progress
    }

    fn pause(&self) {
        self.next.set(
            Instant::now() + if self.is_terminal { Progress::TERMINAL_PAUSE } else { Progress::LOG_PAUSE },
        );
    }

    fn show(&self, methods: usize) {
        if Instant::now() >= self.next.get() {
            let _ = write!(
                io::stderr(),
                "linking: {methods} methods so far{}",
                if self.is_terminal { '\r' } else { '\n' }
            );
            self.is_shown.set(true);
            self.pause();
        }
    }

    fn clear(&self) {
        if self.is_terminal && self.is_shown.get() {
            let _ = write!(io::stderr(), "\x1b[K");
        }
    }
}
