//! Reading a program's file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const SIZE_LIMIT: u64 = 256 << 20;

/// Also takes a pipe or a device, and gives up on one that never ends.
pub fn read_program(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(SIZE_LIMIT + 1) as usize);
        file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = read().with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len() as u64 <= SIZE_LIMIT,
        "{} is larger than the limit of {} MB",
        path.display(),
        SIZE_LIMIT >> 20
    );
    Ok(bytes)
}

/// `None` for whatever [`read_program`] would refuse, and for a pipe or a device, which can be read only once.
pub fn open_regular(path: &Path) -> Option<File> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= SIZE_LIMIT)?;
    File::open(path).ok()
}
