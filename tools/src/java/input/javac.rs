//! Running the JDK's compiler.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Classes, Jdk, files_under, read};

/// A short run gains nothing from the optimising compiler, a parallel collector or a counters file.
const QUICK_START: [&str; 3] = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-XX:-UsePerfData"];

/// What javac has to say goes to standard error.
pub(super) fn compile(jdk: &Jdk, options: &[OsString], sources: &[PathBuf]) -> Result<Classes> {
    let scratch = tempfile::tempdir().context("cannot make a folder for javac's output")?;
    let (list, output) = (scratch.path().join("sources"), scratch.path().join("classes"));
    std::fs::create_dir(&output)?;
    // A list in a file has no limit on its length.
    std::fs::write(&list, sources.iter().map(|source| quoted(source)).collect::<String>())?;
    let mut list_option = OsString::from("@");
    list_option.push(list);
    let status = Command::new(jdk.javac())
        .args(QUICK_START)
        .args(["-proc:none", "-XDsuppressNotes", "-encoding", "UTF-8", "-d"])
        .arg(&output)
        .args(options)
        .arg(list_option)
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .status()
        .with_context(|| format!("cannot run {}", jdk.javac().display()))?;
    ensure!(status.success(), "compilation failed");
    let class = |path: PathBuf| {
        Ok((path.strip_prefix(&output)?.with_extension("").display().to_string(), read(&path)?))
    };
    files_under(&output)?.into_iter().map(class).collect()
}

fn quoted(path: &Path) -> String {
    let path = path.display().to_string();
    let path = if path.starts_with(['-', '@']) { format!("./{path}") } else { path };
    format!("\"{}\"\n", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
