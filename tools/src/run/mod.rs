//! `vm run`.

mod command_line;
mod flags;
mod settings;
mod signals;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bytecode::Module;
use nmt::{Level, Tag};
use vm::{Program, Runtime};

use crate::input::{open_regular, read_program};
use bytecode::assembly::assemble;
pub use flags::reference;
use nmt::output::is_same_file;
pub use settings::Settings;

#[derive(clap::Args)]
#[command(override_usage = "vm run PROG [OPTIONS] [-- ARGS]", after_help = flags::help())]
pub struct Args {
    /// A .bc, .vasm, .java, .class or .jar file, with options before or after it
    #[arg(value_name = "PROG", required = true, trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::FilePath)]
    words: Vec<OsString>,
}

impl Args {
    /// Takes a whole command line that runs a program. The general parser would only pass these words
    /// on, and its code would add over half a megabyte to a small program's RSS.
    pub fn recognize(line: &[OsString]) -> Option<Args> {
        let [_, command, words @ ..] = line else { return None };
        let is_for_parser =
            words.first().is_none_or(|first| ["-h", "--help", "--"].iter().any(|it| first == it));
        (command == "run" && !is_for_parser).then(|| Args { words: words.to_vec() })
    }
}

pub fn main(Args { words }: Args) -> Result<ExitCode> {
    let mut settings = Settings::parse(words)?;
    refuse_to_replace_program(&settings)?;
    start_tracking(&settings)?;
    let Some(program) = load(&settings)? else { return Ok(ExitCode::FAILURE) };

    settings.options.heap.listener = std::mem::take(&mut settings.log).open()?;
    let signals = signals::hold();
    let runtime = Arc::new(Runtime::new(program, settings.options.clone())?);
    let _listener = (!settings.disable_attach)
        .then(|| nmt::attach::listen().inspect_err(|error| warn(&error.to_string())));
    signals.forward_to(&runtime).context("cannot start a thread")?;
    let status = runtime.run(settings.arguments.clone())?;
    print_exit_report(&settings)?;
    runtime.keep_memory();
    wait_to_be_last_owner(&runtime);
    Ok(ExitCode::from(status as u8))
}

/// The thread that passed on a signal may still hold the runtime, and the process would then end before the
/// runtime has removed its files. That thread can be stuck on a full pipe, so the wait has an end.
fn wait_to_be_last_owner(runtime: &Arc<Runtime>) {
    let deadline = Instant::now() + Duration::from_secs(1);
    while Arc::strong_count(runtime) > 1 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn warn(message: &str) {
    _ = writeln!(io::stderr(), "warning: {message}");
}

fn refuse_to_replace_program(settings: &Settings) -> Result<()> {
    let outputs = ["-XX:MethodTrace", "-XX:StartFlightRecording", "-Xlog"];
    for flag in settings.options.flags.iter().filter(|flag| outputs.iter().any(|it| flag.starts_with(it))) {
        let is_program = |part: &str| is_same_file(part.as_ref(), &settings.program);
        let is_replaced = settings.program.is_file() && flag.split(['=', ',', ':']).any(is_program);
        ensure!(!is_replaced, "{flag} would overwrite the program");
    }
    Ok(())
}

fn start_tracking(settings: &Settings) -> Result<()> {
    settings.stack_depth.into_iter().for_each(nmt::set_stack_depth);
    nmt::set_level(settings.level)?;
    nmt::refuse_only_fallible();
    match (settings.level, &settings.malloc_limit) {
        (Level::Off, Some(_)) => warn("MallocLimit will be ignored since NMT is disabled."),
        (_, Some(limit)) => nmt::set_malloc_limit(limit)?,
        (_, None) => {}
    }
    if settings.level == Level::Off && nmt::is_sampling_requested() {
        warn("NMT_SAMPLE will be ignored since NMT is disabled; add -XX:NativeMemoryTracking=summary.");
    }
    if settings.level == Level::Off && settings.print_statistics == Some(true) {
        warn("PrintNMTStatistics is disabled, because native memory tracking is not enabled");
    }
    Ok(())
}

/// `None` if the linker has failed, and said why.
fn load(settings: &Settings) -> Result<Option<Program>> {
    let path = &settings.program;
    if let Some(program) = open_regular(path).and_then(Program::stream) {
        return Ok(Some(program));
    }
    let load = |bytes: Vec<u8>| Program::load(&bytes).with_context(|| path.display().to_string());
    bytecode_of(settings)?.map(load).transpose()
}

fn bytecode_of(settings: &Settings) -> Result<Option<Vec<u8>>> {
    let path = &settings.program;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if path.is_dir() || ["java", "class", "jar"].iter().any(|java| extension == *java) {
        return link(path, &settings.link_options);
    }
    let bytes = read_program(path)?;
    match extension.to_str() {
        _ if Module::has_magic(&bytes) => Ok(Some(bytes)),
        Some("vasm") => Ok(Some(assemble(path, &bytes)?)),
        Some("bc") => Ok(Some(bytes)),
        _ => bail!(
            "{} is not a .bc file, and its name does not end in .vasm, .java, .class or .jar",
            path.display()
        ),
    }
}

/// Linking takes a process of its own, so that none of its memory is left in the VM's.
fn link(path: &Path, options: &[OsString]) -> Result<Option<Vec<u8>>> {
    let mut linker = Command::new(std::env::current_exe()?);
    linker.args(["compile", "--quiet", "-o", "/dev/stdout"]).args(options).arg("--").arg(path);
    let output =
        linker.stdin(Stdio::null()).stderr(Stdio::inherit()).output().context("cannot start the linker")?;
    if output.status.code().is_none() {
        bail!("the linker was ended by {}", output.status);
    }
    Ok(output.status.success().then_some(output.stdout))
}

fn print_exit_report(settings: &Settings) -> Result<()> {
    let report = |scale| Tag::NMT.scope(|| nmt::command(&format!("{} scale={scale}", settings.level)));
    let written = match settings.print_statistics {
        _ if settings.level == Level::Off => Ok(()),
        Some(false) => Ok(()),
        Some(true) => io::stdout().write_all(report("B")?.as_bytes()),
        None => io::stderr().write_all(report("KB")?.as_bytes()),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the report")
        }
        _ => Ok(()),
    }
}
