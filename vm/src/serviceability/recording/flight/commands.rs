//! `JFR.start`, `JFR.check`, `JFR.dump` and `JFR.stop`. Scripts read their replies, so those are HotSpot's.

use std::sync::Arc;
use std::time::Duration;

use super::recorder::{FlightRecorder, Phase, Recording, Table};
use super::settings::{Settings, WITH_PATHS, destination};
use crate::runtime::Vm;
use crate::serviceability::arguments::Reply;
use crate::serviceability::recording::arguments::Arguments;
use crate::serviceability::recording::destination::Destination;
use crate::serviceability::recording::support::accounted;

pub(crate) const START_HELP: &str = "Start a flight recording of allocations, collections and native memory.

Impact: Low

Syntax: JFR.start [name=NAME] [filename=FILE] [dumponexit=true|false] [delay=TIME] [duration=TIME] \
[maxage=TIME] [maxsize=SIZE] [settings=default|profile|none] [path-to-gc-roots=true|false] \
[EVENT#enabled=true|false]";
pub(crate) const CHECK_HELP: &str =
    "List the flight recordings.\n\nImpact: Low\n\nSyntax: JFR.check [name=NAME]";
pub(crate) const DUMP_HELP: &str = "Write what a flight recording holds so far; by default, the oldest one.

Impact: Low

Syntax: JFR.dump [name=NAME] [filename=FILE] [maxage=TIME] [maxsize=SIZE] [path-to-gc-roots=true|false]";
pub(crate) const STOP_HELP: &str = "End a flight recording, and write it if it has a file.

Impact: Low

Syntax: JFR.stop [name=NAME] [filename=FILE]";

const NO_RECORDINGS: &str = "there are no recordings; JFR.start starts one";

pub(crate) fn start(recorder: &Arc<FlightRecorder>, vm: &Vm, words: &str) -> Reply {
    let settings = accounted(|| Settings::read(Arguments::of_command(words)?))?;
    let (id, name) = accounted(|| super::recorder::start(recorder, vm, settings.clone()))?;
    let opening = match settings.delay {
        Some(delay) => format!("Recording {id} scheduled to start in {}.", humantime::format_duration(delay)),
        None => format!("Started recording {id}."),
    };
    let pid = std::process::id();
    Ok(match (settings.destination, settings.duration) {
        (Some(file), Some(_)) => format!("{opening} The result will be written to:\n\n{file}\n"),
        (file, _) => {
            let filename = if file.is_some() { "" } else { " filename=FILEPATH" };
            format!(
                "{opening}\n\nUse jcmd {pid} JFR.dump name={name}{filename} to copy recording data to file.\n"
            )
        }
    })
}

pub(crate) fn check(recorder: &Arc<FlightRecorder>, _: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::of_command(words)?;
    let name = arguments.text("name");
    arguments.finish("name")?;
    let mut table = recorder.table.lock();
    match name {
        Some(name) => Ok(describe(table.find(&name)?)),
        None if table.recordings.is_empty() => {
            let pid = std::process::id();
            Ok(format!("No available recordings.\n\nUse jcmd {pid} JFR.start to start a recording.\n"))
        }
        None => Ok(Vec::from_iter(table.recordings.iter().map(describe)).join("\n")),
    }
}

fn describe(Recording { id, name, settings, phase, .. }: &Recording) -> String {
    let time = |label: &str, time: Option<Duration>| {
        time.map(|time| format!(" {label}={}", humantime::format_duration(time).to_string().replace(' ', "")))
    };
    let max_size = settings.max_size.map(|bytes| format!(" maxsize={}", size(bytes).replace(' ', "")));
    let limits = [time("duration", settings.duration), max_size, time("maxage", settings.max_age)];
    let phase = match phase {
        Phase::Delayed => "delayed",
        Phase::Running { .. } => "running",
        Phase::Stopped(_) => "stopped",
        Phase::Failed(problem) => problem,
    };
    format!("Recording {id}: name={name}{} ({phase})\n", String::from_iter(limits.into_iter().flatten()))
}

pub(crate) fn dump(recorder: &Arc<FlightRecorder>, vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::of_command(words)?;
    let (name, filename) = (arguments.text("name"), arguments.text("filename"));
    let (max_age, max_size) = (arguments.duration("maxage")?, arguments.size("maxsize")?);
    let with_paths = arguments.flag(WITH_PATHS)?;
    arguments.finish("name, filename, maxage, maxsize or path-to-gc-roots")?;
    let file = filename.as_deref().map(destination).transpose()?;
    // Otherwise this could replace the longer file that an exit has written meanwhile.
    let _turn = recorder.ticker.lock();
    let mut table = recorder.table.lock();
    let recording = match &name {
        Some(name) => table.find(name)?,
        None => table
            .recordings
            .iter_mut()
            .min_by_key(|it| matches!(it.phase, Phase::Delayed))
            .ok_or(NO_RECORDINGS)?,
    };
    let id = recording.id;
    drop(table);
    recorder.add_old_objects(vm, with_paths, |recording| recording.id == id);
    let mut table = recorder.table.lock();
    let recording = table.find(&id.to_string())?;
    let mut contents = accounted(|| recording.contents(&vm.state.program))?;
    let (name, file) = (recording.name.clone(), file.or_else(|| recording.settings.destination.clone()));
    drop(table);
    let since = max_age.and_then(|age| std::time::Instant::now().checked_sub(age));
    contents.trim(max_size.filter(|&size| size > 0), since);
    let file = file.map_or_else(|| destination("."), Ok)?;
    accounted(|| file.write(|out| contents.copy_to(out)))?;
    Ok(written("Dumped", &name, contents.bytes(), &file))
}

/// If its file cannot be written, the recording goes on, so that it can be saved elsewhere.
pub(crate) fn stop(recorder: &Arc<FlightRecorder>, vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::of_command(words)?;
    let (name, filename) = (arguments.text("name"), arguments.text("filename"));
    arguments.finish("name or filename")?;
    let file = filename.as_deref().map(destination).transpose()?;
    let mut ticker = recorder.ticker.lock();
    let id = chosen(&mut recorder.table.lock(), name)?.id;
    recorder
        .add_old_objects(vm, None, |it| it.id == id && (file.is_some() || it.settings.destination.is_some()));
    let mut table = recorder.table.lock();
    let recording = table.find(&id.to_string())?;
    let file = file.or_else(|| recording.settings.destination.clone());
    let file = file.filter(|_| !matches!(recording.phase, Phase::Delayed));
    let contents = file.map(|file| (file, accounted(|| recording.contents(&vm.state.program))));
    let name = recording.name.clone();
    drop(table);
    let reply = match contents {
        None => Ok(format!("Stopped recording \"{name}\".\n")),
        Some((_, Err(problem))) => Err(problem),
        Some((file, Ok(contents))) => {
            accounted(|| file.write(|out| contents.copy_to(out)))?;
            Ok(written("Stopped", &name, contents.bytes(), &file))
        }
    };
    recorder.table.lock().remove(vm, id);
    let is_idle = recorder.is_idle();
    ticker.take_if(|_| is_idle);
    reply
}

fn chosen(table: &mut Table, name: Option<String>) -> Result<&mut Recording, String> {
    match (name, table.recordings.len()) {
        (Some(name), _) => table.find(&name),
        (None, 0) => Err(NO_RECORDINGS.into()),
        (None, 1) => Ok(&mut table.recordings[0]),
        (None, count) => Err(format!("there are {count} recordings; choose one with name=NAME")),
    }
}

fn written(verb: &str, name: &str, bytes: u64, file: &Destination) -> String {
    format!("{verb} recording \"{name}\", {} written to:\n\n{file}\n", size(bytes))
}

fn size(bytes: u64) -> String {
    let (shift, unit) =
        [(30, "GB"), (20, "MB")].into_iter().find(|(shift, _)| bytes >> shift > 0).unwrap_or((10, "kB"));
    format!("{:.1} {unit}", bytes as f64 / (1u64 << shift) as f64)
}
