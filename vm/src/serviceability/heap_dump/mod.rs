//! `GC.heap_dump`: the whole heap as an HPROF 1.0.2 file.

mod classes;
mod hprof;
mod ids;
mod objects;
mod roots;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use flate2::Compression;
use flate2::write::GzEncoder;
use gc::Cause;
use gc::raw::World;

use super::arguments::{Arguments, Reply, with_process_id};
use super::histogram;
use crate::runtime::Vm;
use classes::Classes;
use hprof::Writer;
use ids::ObjectIds;
use nmt::output::write_private_file;

pub(super) const HELP: &str = "Write the heap to an HPROF file, after a full collection.\n\n\
    Impact: High: the program stands still until the file is written\n\n\
    Syntax: GC.heap_dump [-all] [-gz=LEVEL] [-overwrite] <filename>\n\n\
    \tfilename : relative to the VM's working directory; %p stands for its process id\n\
    \t-all : do not collect first, and so dump unreachable objects too\n\
    \t-gz : compress with gzip, from 1 (fastest) to 9 (smallest)\n\
    \t-overwrite : replace the file if it exists";

pub(super) fn run(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let (keeps_garbage, overwrites) = (arguments.flag("-all")?, arguments.flag("-overwrite")?);
    let compression = match arguments.number("-gz")? {
        Some(level @ (0 | 10..)) => return Err(format!("Compression level out of range (1-9): {level}")),
        level => level.map(Compression::new),
    };
    // The most threads to use, which one always satisfies.
    arguments.number("-parallel")?;
    let path = with_process_id(&arguments.positional("filename")?);
    arguments.finish()?;

    let destination = Destination { path, overwrites, compression };
    let written = vm.stop_the_world(|world| {
        if !keeps_garbage {
            world.collect(Cause::HeapDump);
        }
        destination.write(vm, world)
    });
    Ok(destination.announcement() + &written?)
}

pub(super) struct Destination {
    path: PathBuf,
    overwrites: bool,
    compression: Option<Compression>,
}

impl Destination {
    /// `setting` names a file or a directory.
    pub(super) fn for_out_of_memory(setting: Option<&Path>) -> Destination {
        let given = setting.map(|path| path.to_str().map_or_else(|| path.into(), with_process_id));
        let mut path = given.unwrap_or_default();
        if path.as_os_str().is_empty() || path.is_dir() {
            path.push(with_process_id("java_pid%p.hprof"));
        }
        Destination { path, overwrites: false, compression: None }
    }

    pub(super) fn announcement(&self) -> String {
        format!("Dumping heap to {} ...\n", self.path.display())
    }

    pub(super) fn write(&self, vm: &Vm, world: &mut World<'_>) -> Reply {
        if !self.overwrites && self.path.is_file() {
            return Err(format!("Unable to create {}: File exists", self.path.display()));
        }
        let started = Instant::now();
        let fill = |file: &mut dyn Write| match self.compression {
            None => write_heap(vm, world, file),
            Some(level) => {
                let mut encoder = GzEncoder::new(file, level);
                write_heap(vm, world, &mut encoder)?;
                encoder.try_finish()
            }
        };
        write_private_file(&self.path, fill).map_err(|error| format!("Unable to dump the heap: {error}"))?;
        let size = self.path.metadata().map_or(0, |metadata| metadata.len());
        Ok(format!("Heap dump file created [{size} bytes in {:.3} secs]\n", started.elapsed().as_secs_f64()))
    }
}

fn write_heap(vm: &Vm, world: &mut World<'_>, file: &mut dyn Write) -> io::Result<()> {
    let state = &*vm.state;
    let classes = Classes::new(&state.program, &histogram::census(&state.program, world));
    let ids = ObjectIds::new(&vm.heap, classes.first_free_id())?;
    let mut writer = Writer::new(file)?;
    classes.write_names(&mut writer)?;
    roots::write_traces(state, world, &classes, &mut writer)?;
    classes.write_dumps(state, &ids, &mut writer)?;
    roots::write_roots(state, world, &ids, &mut writer)?;
    objects::write_all(&state.program, world, &classes, &ids, &mut writer)?;
    writer.finish()
}
