//! What javac made of the same input before. Any failure here only means compiling again.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::files::Classes;

/// Older entries go whenever one is added.
const LIFETIME: Duration = Duration::from_hours(30 * 24);

/// What changes when a file does.
pub(super) fn stamp(path: &Path) -> impl Hash + use<> {
    path.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

/// The place in the cache for one input: a zip file, whose checksums reveal any damage.
pub(super) struct Entry(Option<PathBuf>);

impl Entry {
    pub(super) fn new(kind: &str, input: impl Hash) -> Entry {
        let mut hasher = DefaultHasher::new();
        input.hash(&mut hasher);
        let folder = dirs::cache_dir().map(|cache| cache.join("vm/java"));
        let folder = folder.filter(|folder| fs::create_dir_all(folder).is_ok());
        Entry(folder.map(|folder| folder.join(format!("{kind}-{:016x}.zip", hasher.finish()))))
    }

    /// Makes other processes wait while this one fills the entry, until the result is dropped.
    pub(super) fn lock(&self) -> Option<File> {
        File::create(self.0.as_ref()?.with_extension("lock")).ok().filter(|file| file.lock().is_ok())
    }

    pub(super) fn load(&self) -> Option<Classes> {
        let mut archive = ZipArchive::new(Cursor::new(fs::read(self.0.as_ref()?).ok()?)).ok()?;
        let count = archive.len();
        let class = |index| {
            let (mut file, mut bytes) = (archive.by_index(index).ok()?, Vec::new());
            file.read_to_end(&mut bytes).ok()?;
            Some((String::from_utf8(file.name_raw().to_vec()).ok()?, bytes))
        };
        (0..count).map(class).collect()
    }

    pub(super) fn store(&self, classes: &Classes) {
        let Some(path) = &self.0 else { return };
        let _ = path.parent().map(remove_old_entries);
        let _ = zipped(classes).map(|bytes| nmt::output::write_file(path, |file| file.write_all(&bytes)));
    }
}

fn zipped(classes: &Classes) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in classes {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        archive.write_all(bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

fn remove_old_entries(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.metadata()?.modified()? + LIFETIME < SystemTime::now() {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
