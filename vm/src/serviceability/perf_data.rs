//! The hsperfdata file, through which `jps`, `jcmd -l` and `jstat` see a process.
//!
//! Readers map the file, so its numbers are updated in place. A thread does that twenty times a second,
//! which leaves the allocator and the collector with nothing to do for it. It writes with a system call:
//! a store through a mapping would end in SIGBUS once another process had truncated the file.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use gc::{Heap, Usage};
use nmt::{Mapping, Tag};

use super::ticker::Ticker;
use crate::runtime::{Options, os};

const UPDATE_INTERVAL: Duration = Duration::from_millis(50);
const HEADER_BYTES: usize = 32;
const ENTRY_HEADER_BYTES: usize = 20;
/// Longer texts are cut, as HotSpot's are.
const MAX_TEXT_BYTES: usize = 1024;
/// The first counter, and one that no JVM has.
const PROGRAM: &str = "vm.runtime.program";

#[derive(Clone, Copy)]
enum Unit {
    None = 1,
    Bytes = 2,
    Ticks = 3,
    Events = 4,
    Text = 5,
    Hertz = 6,
}

#[derive(Clone, Copy)]
enum Variability {
    Constant = 1,
    Monotonic = 2,
    Variable = 3,
}

/// Keeps the file up to date. Dropping it removes the file.
pub(crate) struct PerfData {
    _ticker: Ticker,
    _mapping: Mapping,
    _file: Published,
}

impl PerfData {
    pub(crate) fn publish(
        program: &str,
        options: &Options,
        heap: Heap,
        buffer_bytes: impl Fn() -> usize + Send + 'static,
    ) -> io::Result<PerfData> {
        Tag::STATISTICS.scope(|| {
            let started = Instant::now();
            let mut image = Image::describing(program, options);
            let mut places = Vec::new();
            each_reading(&heap.usage(), buffer_bytes(), Duration::ZERO, |name, unit, variability, value| {
                places.push(image.number(&name.to_string(), unit, variability, value));
            });
            let mut contents = image.finish();
            let file = Published::create(&contents)?;
            let writer = file.file.try_clone()?;
            // Never touched. A tool learns whose a counter file is from who has it mapped.
            let mapping = Mapping::shared_file(&file.file, Tag::STATISTICS)?;
            let mut folder_to_sweep = file.path.parent().map(Path::to_owned);
            let ticker = Ticker::start("perf-data", Tag::STATISTICS, UPDATE_INTERVAL, move || {
                let mut places = places.iter();
                each_reading(&heap.usage(), buffer_bytes(), started.elapsed(), |_, _, _, value| {
                    let place = *places.next().expect("the same readings");
                    contents[place..][..size_of::<u64>()].copy_from_slice(&value.to_ne_bytes());
                });
                // Writing all of it mends a truncated file. After a failure, the next tick tries again.
                _ = writer.write_all_at(&contents, 0);
                folder_to_sweep.take().inspect(|folder| remove_abandoned(folder));
            })?;
            Ok(PerfData { _ticker: ticker, _mapping: mapping, _file: file })
        })
    }
}

/// The numbers that change, always in the same order.
fn each_reading(
    usage: &Usage,
    buffer_bytes: usize,
    uptime: Duration,
    mut visit: impl FnMut(std::fmt::Arguments, Unit, Variability, u64),
) {
    use Variability::{Monotonic, Variable};
    visit(format_args!("sun.os.hrt.ticks"), Unit::Ticks, Monotonic, uptime.as_nanos() as u64);
    visit(format_args!("vm.buffers.used"), Unit::Bytes, Variable, buffer_bytes as u64);
    let mut survivors = [usage.from, usage.to];
    survivors.sort_by_key(|space| space.address);
    let generations = [&[usage.eden, survivors[0], survivors[1]][..], &[usage.old]];
    for (generation, spaces) in generations.into_iter().enumerate() {
        let mut size = |name: std::fmt::Arguments, bytes: usize| {
            visit(format_args!("sun.gc.generation.{generation}.{name}"), Unit::Bytes, Variable, bytes as u64);
        };
        size(format_args!("capacity"), spaces.iter().map(|space| space.committed.0).sum());
        size(format_args!("maxCapacity"), spaces.iter().map(|space| space.reserved.0).sum());
        for (index, space) in spaces.iter().enumerate() {
            size(format_args!("space.{index}.capacity"), space.committed.0);
            size(format_args!("space.{index}.maxCapacity"), space.reserved.0);
            size(format_args!("space.{index}.used"), space.used.0);
        }
    }
    for (index, totals) in [usage.young_collections, usage.full_collections].into_iter().enumerate() {
        visit(format_args!("sun.gc.collector.{index}.invocations"), Unit::Events, Monotonic, totals.count);
        visit(
            format_args!("sun.gc.collector.{index}.time"),
            Unit::Ticks,
            Monotonic,
            totals.time.as_nanos() as u64,
        );
    }
}

/// The contents of the file, as they are built.
struct Image {
    bytes: Vec<u8>,
    entries: usize,
}

impl Image {
    fn describing(program: &str, options: &Options) -> Image {
        let mut image = Image { bytes: vec![0; HEADER_BYTES], entries: 0 };
        image.text(PROGRAM, program);
        // The JDK's tools take the first word for a class, and jps would list `app.bc` as `bc`.
        let name =
            Path::new(program).file_stem().unwrap_or_default().to_string_lossy().replace(['.', ' '], "_");
        image.text("sun.rt.javaCommand", &format!("{name} {}", options.command));
        image.text("vm.runtime.command", &options.command);
        image.text("java.rt.vmArgs", &options.flags.join(" "));
        image.text("java.rt.vmFlags", "");
        // Without this, jcmd believes that the process cannot be attached to.
        image.text("sun.rt.jvmCapabilities", "1");
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        image.number("sun.rt.createVmBeginTime", Unit::None, Variability::Constant, now.as_millis() as u64);
        image.number("sun.os.hrt.frequency", Unit::Hertz, Variability::Constant, 1_000_000_000);
        image
    }

    fn text(&mut self, name: &str, text: &str) {
        let text = [&text.as_bytes()[..text.floor_char_boundary(MAX_TEXT_BYTES)], &[0]].concat();
        self.entry(name, text.len(), [b'B', 0, Unit::Text as u8, Variability::Constant as u8], &text);
    }

    /// Returns where the value is.
    fn number(&mut self, name: &str, unit: Unit, variability: Variability, value: u64) -> usize {
        self.entry(name, 0, [b'J', 0, unit as u8, variability as u8], &value.to_ne_bytes())
    }

    fn entry(&mut self, name: &str, elements: usize, kind: [u8; 4], data: &[u8]) -> usize {
        let start = self.bytes.len();
        let data_offset = (ENTRY_HEADER_BYTES + name.len() + 1).next_multiple_of(8);
        let length = data_offset + data.len().next_multiple_of(8);
        self.bytes.extend(
            [word(length), word(ENTRY_HEADER_BYTES), word(elements), kind, word(data_offset)].as_flattened(),
        );
        self.bytes.extend(name.as_bytes());
        self.bytes.resize(start + data_offset, 0);
        self.bytes.extend(data);
        self.bytes.resize(start + length, 0);
        self.entries += 1;
        start + data_offset
    }

    fn finish(mut self) -> Vec<u8> {
        const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
        let order_version_and_ready = [cfg!(target_endian = "little").into(), 2, 0, 1];
        let (used, unused) = (word(self.bytes.len()), word(0));
        let header = [
            MAGIC,
            order_version_and_ready,
            used,
            unused,
            unused,
            unused,
            word(HEADER_BYTES),
            word(self.entries),
        ];
        self.bytes[..HEADER_BYTES].copy_from_slice(header.as_flattened());
        self.bytes.resize(self.bytes.len().next_multiple_of(nmt::page_size()), 0);
        self.bytes
    }
}

fn word(number: usize) -> [u8; 4] {
    (number as u32).to_ne_bytes()
}

/// The file, locked as HotSpot's are to show that its owner lives, even to one in another container.
struct Published {
    file: File,
    path: PathBuf,
}

impl Published {
    fn create(contents: &[u8]) -> io::Result<Published> {
        let path = own_folder()?.join(std::process::id().to_string());
        let open = || File::options().read(true).write(true).create_new(true).mode(0o600).open(&path);
        let file = open().or_else(|_| {
            // An earlier process with this pid was killed.
            File::open(&path)?.try_lock()?;
            fs::remove_file(&path)?;
            open()
        })?;
        let mut published = Published { file, path };
        published.file.lock()?;
        published.file.write_all(contents)?;
        Ok(published)
    }
}

impl Drop for Published {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Anyone can make a folder of this name in `/tmp`, so it is used only if it is this user's alone.
fn own_folder() -> io::Result<PathBuf> {
    // HotSpot's tools ignore TMPDIR on Linux.
    let parent = if cfg!(target_os = "linux") { "/tmp".into() } else { std::env::temp_dir() };
    let folder = parent.join(format!("hsperfdata_{}", os::user_name()));
    let metadata = folder.symlink_metadata().or_else(|_| {
        _ = DirBuilder::new().mode(0o755).create(&folder);
        folder.symlink_metadata()
    })?;
    if metadata.is_dir() && metadata.uid() == os::user_id() && metadata.mode() & 0o022 == 0 {
        return Ok(folder);
    }
    Err(io::Error::other(format!("{} is not a folder that only this user can write", folder.display())))
}

/// Removes the files of VMs that were killed. Those of JVMs are left alone: older ones take no lock.
fn remove_abandoned(folder: &Path) {
    let is_abandoned = |path: &Path| -> io::Result<bool> {
        let (mut file, mut start) =
            (File::open(path)?, [0; HEADER_BYTES + ENTRY_HEADER_BYTES + PROGRAM.len()]);
        file.read_exact(&mut start)?;
        Ok(start.ends_with(PROGRAM.as_bytes()) && file.try_lock().is_ok())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_file()) && is_abandoned(&entry.path()).unwrap_or(false)
        {
            _ = fs::remove_file(entry.path());
        }
    }
}
