//! The file that `vm nmt watch` writes.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::history::History;
use crate::report::{Report, json};
use crate::terminal::{note, plural};
use crate::verdict::{Verdict, judge};

/// The verdict at the end goes by at most about this many samples, which bounds the memory of a long watch.
const MAX_KEPT: usize = 20_000;

/// Each sample goes out in one unbuffered write, so whatever ends the process loses no finished one.
pub struct Recording {
    file: File,
    path: PathBuf,
    appended: usize,
    history: History,
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display();
        let opened = File::options().create(true).append(true).read(path.is_file()).open(path);
        let mut file = opened.with_context(|| format!("cannot write {name}"))?;
        let length = file.metadata()?.len();
        if length > 0 {
            let mut opening = vec![0; json::SAMPLE_OPENING.len().min(length as usize)];
            let mut last = [0];
            file.read_exact_at(&mut opening, 0).and_then(|()| file.read_exact_at(&mut last, length - 1))?;
            ensure!(
                json::SAMPLE_OPENING.as_bytes().starts_with(&opening),
                "{name} exists and is not a recording; choose another file"
            );
            if last != *b"\n" {
                file.write_all(b"\n")?;
            }
            note(format!("adding to the recording in {name}"));
        }
        Ok(Self { file, path: path.to_owned(), appended: 0, history: History::default() })
    }

    pub fn append(&mut self, report: Report) -> Result<()> {
        let written = self.file.write_all(json::sample_line(&report).as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))?;
        self.appended += 1;
        if self.history.points.len() >= MAX_KEPT {
            let mut is_kept = false;
            self.history.points.retain(|_| {
                is_kept = !is_kept;
                is_kept
            });
        }
        self.history.add(report);
        Ok(())
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.history.as_run().filter(|run| run.points.len() >= 3).as_ref().map(judge)
    }

    pub fn sign_off(&self) {
        // The recording is whole, whether or not anyone reads this.
        _ = self
            .verdict()
            .map(|verdict| writeln!(io::stdout()).and_then(|()| verdict.write(&mut io::stdout())));
        let (path, page) = (self.path.display(), self.path.with_extension("html"));
        note(format!(
            "recorded {}; draw them with `vm nmt plot {path} -o {}`",
            plural(self.appended, "sample"),
            page.display()
        ));
    }
}
