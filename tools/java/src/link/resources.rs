//! The files that a program carries, to be found by name while it runs.

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use crate::input::Resource;
use crate::table::ClassTable;

const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Resources {
    /// In the order of the class path, for those of one name.
    pub files: Vec<Resource>,
    known: FxHashSet<(String, String)>,
    bytes: usize,
}

impl Resources {
    pub fn add(&mut self, file: Resource) -> Result<()> {
        if self.known.insert((file.location.clone(), file.name.clone())) {
            self.bytes += file.bytes.len();
            ensure!(
                self.bytes <= MOST_BYTES,
                "the program asks for resources by name, and with {} of {} they are larger than {} MiB; \
                 take what it does not need off the class path",
                file.name,
                file.location,
                MOST_BYTES >> 20
            );
            self.files.push(file);
        }
        Ok(())
    }

    pub fn add_from_jdk(&mut self, table: &ClassTable, name: &str) -> Result<()> {
        let file = |bytes| Resource { location: String::new(), name: name.to_owned(), bytes };
        table.jdk.resource(name).map_or(Ok(()), |bytes| self.add(file(bytes)))
    }

    /// Gives whether any name was `wanted`.
    pub fn add_from_class_path(
        &mut self,
        table: &mut ClassTable,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<bool> {
        let mut is_any = false;
        table.class_path.for_each_resource(wanted, &mut |file| {
            is_any = true;
            self.add(file)
        })?;
        Ok(is_any)
    }

    /// As the kernel's `Resources` reads it: the location and the name of each file, each ended by U+0000.
    pub fn index(&self) -> String {
        self.files.iter().flat_map(|file| [&file.location, "\0", &file.name, "\0"]).collect()
    }
}
