//! Running the JDK's compiler.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::files::{Classes, files_under, read};
use super::jdk::Jdk;

/// A short run gains nothing from the optimising compiler, a parallel collector or a counters file.
const QUICK_START: [&str; 3] = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-XX:-UsePerfData"];

/// If javac fails, what it has to say goes to standard error.
pub(super) fn compile(jdk: &Jdk, options: &[OsString], sources: &[PathBuf]) -> Result<Classes> {
    let scratch = tempfile::tempdir().context("cannot make a folder for javac's output")?;
    let (list, output) = (scratch.path().join("sources"), scratch.path().join("classes"));
    std::fs::create_dir(&output)?;
    let copies = copy_without_marks(sources, scratch.path())?;
    // A list in a file has no limit on its length.
    let given = sources.iter().map(|source| quoted(copies.get(source).unwrap_or(source)));
    std::fs::write(&list, given.collect::<String>())?;
    let mut list_option = OsString::from("@");
    list_option.push(list);
    let run = Command::new(jdk.javac())
        .args(QUICK_START)
        .args(["-proc:none", "-nowarn", "-encoding", "UTF-8", "-d"])
        .arg(&output)
        .args(options)
        .arg(list_option)
        .output()
        .with_context(|| format!("cannot run {}", jdk.javac().display()))?;
    if !run.status.success() {
        let mut messages = String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned();
        for (source, copy) in &copies {
            messages = messages.replace(&*copy.to_string_lossy(), &source.to_string_lossy());
        }
        std::io::stderr().write_all(messages.as_bytes())?;
        bail!("compilation failed");
    }
    let class = |path: PathBuf| {
        Ok((path.strip_prefix(&output)?.with_extension("").display().to_string(), read(&path)?))
    };
    files_under(&output)?.into_iter().map(class).collect()
}

/// javac refuses a file that starts with a byte order mark, so it gets a copy of each that does.
fn copy_without_marks<'s>(sources: &'s [PathBuf], scratch: &Path) -> Result<BTreeMap<&'s PathBuf, PathBuf>> {
    let mut copies = BTreeMap::new();
    for source in sources {
        if let Some(text) = read(source)?.strip_prefix("\u{feff}".as_bytes()) {
            let folder = scratch.join(copies.len().to_string());
            let copy = folder.join(source.file_name().unwrap_or_default());
            std::fs::create_dir(folder)?;
            std::fs::write(&copy, text)?;
            copies.insert(source, copy);
        }
    }
    Ok(copies)
}

fn quoted(path: &Path) -> String {
    let path = path.display().to_string();
    let path = if path.starts_with(['-', '@']) { format!("./{path}") } else { path };
    format!("\"{}\"\n", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
