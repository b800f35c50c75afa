//! The flight recorder: any number of recordings, each of which gets its own copy of the events.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::serviceability::recording::jfr::Value::{Number, Text};
use gc::EventSettings;
use nmt::snapshot::Footprint;
use nmt::{Snapshot, Tag};
use parking_lot::Mutex;

use super::settings::Settings;
use crate::program::Program;
use crate::runtime::Vm;
use crate::serviceability::recording::arguments::Arguments;
use crate::serviceability::recording::jfr::{Occasion, Spool, Type, Writer};
use crate::serviceability::recording::support::{EXITING, accounted, complain};
use crate::serviceability::retention::old_objects;
use crate::serviceability::ticker::Ticker;

/// How closely `delay` and `duration` are kept.
const TICK: Duration = Duration::from_millis(100);
const MEMORY_INTERVAL: Duration = Duration::from_secs(1);
/// Each has buffers of its own.
const MAX_RECORDINGS: usize = 32;

#[derive(Default)]
pub(crate) struct FlightRecorder {
    /// Runs while there are recordings. Its lock also makes commands take turns.
    pub(super) ticker: Mutex<Option<Ticker>>,
    /// Collections take this lock, so its holder never waits for the heap.
    pub(super) table: Mutex<Table>,
}

#[derive(Default)]
pub(super) struct Table {
    /// Oldest first.
    pub(super) recordings: Vec<Recording>,
    pub(super) last_id: u64,
    has_ended: bool,
}

pub(super) struct Recording {
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) settings: Settings,
    pub(super) created: Instant,
    pub(super) phase: Phase,
}

pub(super) enum Phase {
    Delayed,
    Running {
        writer: Box<Writer>,
        memory_sampled: Instant,
    },
    /// Over, but not yet written.
    Stopped(Spool),
    /// Events were lost, for this reason.
    Failed(String),
}

impl Recording {
    /// Lets `write` add events, if this is running.
    pub(super) fn record(&mut self, program: &Program, write: impl FnOnce(&mut Writer)) {
        if let Phase::Running { writer, .. } = &mut self.phase {
            write(writer);
            // Age is dropped a chunk at a time.
            if writer.chunk_is_full() || self.settings.max_age.is_some_and(|age| writer.chunk_age() > age / 4)
            {
                self.finish_chunk(program);
            }
        }
    }

    pub(super) fn finish_chunk(&mut self, program: &Program) {
        let Phase::Running { writer, .. } = &mut self.phase else { return };
        if let Err(error) = writer.finish_chunk(program) {
            let folder = std::env::temp_dir();
            let problem =
                format!("recording \"{}\" is lost: cannot write in {}: {error}", self.name, folder.display());
            complain("warning", &problem);
            self.phase = Phase::Failed(problem);
            return;
        }
        let since = self.settings.max_age.and_then(|age| Instant::now().checked_sub(age));
        writer.spool.trim(self.settings.max_size, since);
    }

    /// All that has been recorded so far.
    pub(super) fn contents(&mut self, program: &Program) -> Result<Spool, String> {
        self.record(program, |writer| memory(writer, &Snapshot::take_summary()));
        self.finish_chunk(program);
        match &self.phase {
            Phase::Delayed => Err(format!("recording \"{}\" has not started yet", self.name)),
            Phase::Running { writer, .. } => Ok(writer.spool.clone()),
            Phase::Stopped(spool) => Ok(spool.clone()),
            Phase::Failed(problem) => Err(problem.clone()),
        }
    }

    /// `None` while it is delayed.
    fn is_over(&self, now: Instant) -> Option<bool> {
        let age = now.saturating_duration_since(self.created);
        let running_time = age.checked_sub(self.settings.delay.unwrap_or_default())?;
        Some(self.settings.duration.is_some_and(|duration| running_time >= duration))
    }

    /// Does what the time calls for. Gives the contents if the recording has just come to its end.
    fn advance(&mut self, program: &Program, now: Instant) -> Option<Spool> {
        let (is_over, selection) = (self.is_over(now)?, self.settings.selection);
        match &mut self.phase {
            Phase::Delayed => {
                self.phase =
                    Phase::Running { writer: Writer::new(selection).into(), memory_sampled: Instant::now() };
            }
            Phase::Running { .. } if is_over => {
                let contents = self.contents(program).ok()?;
                self.phase = Phase::Stopped(contents.clone());
                return Some(contents);
            }
            Phase::Running { memory_sampled, .. }
                if memory_sampled.elapsed() + TICK / 2 >= MEMORY_INTERVAL =>
            {
                *memory_sampled = Instant::now();
            }
            _ => return None,
        }
        self.record(program, |writer| memory(writer, &Snapshot::take_summary()));
        None
    }
}

impl Table {
    /// By name, or else by id.
    pub(super) fn find(&mut self, name: &str) -> Result<&mut Recording, String> {
        let named = self.recordings.iter().position(|recording| recording.name == name);
        let index = named.or_else(|| self.recordings.iter().position(|it| name.parse() == Ok(it.id)));
        Ok(&mut self.recordings
            [index.ok_or_else(|| format!("there is no recording \"{name}\"; JFR.check lists them"))?])
    }

    pub(super) fn remove(&mut self, vm: &Vm, id: u64) {
        self.recordings.retain(|recording| recording.id != id);
        self.recordings.shrink_to_fit();
        self.tell_heap(vm);
    }

    /// Asks for the allocation events that some recording wants, and for the samples of origins.
    pub(super) fn tell_heap(&self, vm: &Vm) {
        let is_wanted = |ty| {
            let mut running = self.recordings.iter().filter(|it| matches!(it.phase, Phase::Running { .. }));
            running.any(|recording| recording.settings.selection.has(ty))
        };
        vm.state.origins.set_recorded(&vm.heap, is_wanted(Type::Sample));
        vm.heap.set_events(EventSettings {
            new_tlab: is_wanted(Type::InNewTlab),
            outside_tlab: is_wanted(Type::OutsideTlab),
            requiring_gc: is_wanted(Type::RequiringGc),
            samples: is_wanted(Type::Sample) || vm.state.options.track_origins,
        });
    }
}

impl FlightRecorder {
    /// Adds the sampled objects that have lasted to each running recording that `is_due`, as it is about to be
    /// written. This stops the world.
    pub(super) fn add_old_objects(
        &self,
        vm: &Vm,
        with_paths: Option<bool>,
        is_due: impl Fn(&Recording) -> bool,
    ) {
        let (program, table) = (&vm.state.program, self.table.lock());
        let wants = |it: &&Recording| {
            matches!(it.phase, Phase::Running { .. }) && it.settings.selection.has(Type::OldObjectSample)
        };
        let due = Vec::from_iter(
            table
                .recordings
                .iter()
                .filter(wants)
                .filter(|it| is_due(it))
                .map(|it| (it.id, it.settings.with_paths)),
        );
        drop(table);
        for (id, by_default) in due {
            let walk =
                |world: &mut gc::raw::World<'_>| old_objects(vm, world, with_paths.unwrap_or(by_default));
            let objects = accounted(|| vm.stop_the_world(walk)).unwrap_or_else(|error| {
                complain("warning", &format!("there is no memory to find old objects in: {error}"));
                Vec::new()
            });
            let (time, heap_used) = (Instant::now(), vm.heap.usage().used().0 as u64);
            for old in &objects {
                let (origin, thread) = (&old.sample.origin, vm.state.threads.find(old.sample.thread));
                let occasion = Occasion {
                    time,
                    thread: thread.as_deref(),
                    frames: origin.frames(),
                    is_truncated: origin.is_cut(program),
                };
                if let Some(recording) = self.table.lock().recordings.iter_mut().find(|it| it.id == id) {
                    accounted(|| {
                        recording
                            .record(program, |writer| writer.old_object(program, &occasion, old, heap_used))
                    });
                }
            }
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.table.lock().recordings.is_empty()
    }

    /// Asks for the events that are wanted from the start.
    pub(crate) fn tell_heap(&self, vm: &Vm) {
        self.table.lock().tell_heap(vm);
    }

    pub(super) fn record(&self, program: &Program, mut write: impl FnMut(&mut Writer)) {
        accounted(|| self.table.lock().recordings.iter_mut().for_each(|it| it.record(program, &mut write)));
    }
}

/// Gives the new recording's id and name.
pub(super) fn start(
    recorder: &Arc<FlightRecorder>,
    vm: &Vm,
    settings: Settings,
) -> Result<(u64, String), String> {
    let mut ticker = recorder.ticker.lock();
    if recorder.table.lock().has_ended {
        return Err(EXITING.into());
    }
    if ticker.is_none() {
        let (recorder, vm) = (recorder.clone(), vm.clone());
        let started = Ticker::start("flight-recorder", Tag::TRACING, TICK, move || tick(&recorder, &vm));
        *ticker = Some(started.map_err(|error| format!("cannot start the recorder's thread: {error}"))?);
    }
    let mut table = recorder.table.lock();
    if table.recordings.len() == MAX_RECORDINGS {
        return Err(format!("there are {MAX_RECORDINGS} recordings already, which is the limit"));
    }
    let id = table.last_id + 1;
    let name = settings.name.clone().unwrap_or_else(|| id.to_string());
    if table.recordings.iter().any(|recording| recording.name == name) {
        return Err(format!("there is a recording \"{name}\" already"));
    }
    let mut recording =
        Recording { id, name: name.clone(), settings, created: Instant::now(), phase: Phase::Delayed };
    recording.advance(&vm.state.program, Instant::now());
    table.recordings.push(recording);
    table.last_id = id;
    table.tell_heap(vm);
    Ok((id, name))
}

pub(crate) fn start_with_flag(
    recorder: &Arc<FlightRecorder>,
    vm: &Vm,
    arguments: &str,
) -> Result<(), String> {
    start(recorder, vm, Settings::read(Arguments::parse(arguments, |letter| letter == ',')?)?).map(drop)
}

pub(super) fn tick(recorder: &FlightRecorder, vm: &Vm) {
    let now = Instant::now();
    recorder.add_old_objects(vm, None, |recording| recording.is_over(now) == Some(true));
    let mut table = recorder.table.lock();
    let ended = table.recordings.iter_mut().filter_map(|recording| {
        Some((
            recording.id,
            recording.advance(&vm.state.program, now)?,
            recording.settings.destination.clone()?,
        ))
    });
    let ended: Vec<_> = ended.collect();
    table.tell_heap(vm);
    drop(table);
    for (id, contents, destination) in ended {
        match destination.write(|out| contents.copy_to(out)) {
            Ok(()) => recorder.table.lock().remove(vm, id),
            Err(problem) => {
                complain("warning", &format!("{problem}; JFR.dump name={id} can still save the recording"))
            }
        }
    }
}

pub(super) fn take_all(recorder: &FlightRecorder, vm: &Vm) -> Vec<Recording> {
    let mut ticker = recorder.ticker.lock();
    *ticker = None;
    let mut table = recorder.table.lock();
    table.has_ended = true;
    let recordings = std::mem::take(&mut table.recordings);
    table.tell_heap(vm);
    recordings
}

pub(crate) fn abandon(recorder: &FlightRecorder, vm: &Vm) {
    take_all(recorder, vm);
}

/// Ends all recordings, and gives the errors of those that should have been written.
pub(crate) fn finish(recorder: &FlightRecorder, vm: &Vm) -> Vec<String> {
    recorder.add_old_objects(vm, None, |recording| recording.settings.dump_on_exit);
    let due = take_all(recorder, vm)
        .into_iter()
        .filter(|it| it.settings.dump_on_exit && !matches!(it.phase, Phase::Delayed));
    let written = due.filter_map(|mut recording| {
        let destination = recording.settings.destination.clone()?;
        let contents = recording.contents(&vm.state.program).map_err(|problem| destination.failure(problem));
        Some(contents.and_then(|contents| destination.write(|out| contents.copy_to(out))))
    });
    written.filter_map(Result::err).collect()
}

/// The headings of the summary report. With tracking off there are none.
fn memory(writer: &mut Writer, snapshot: &Snapshot) {
    let now = Instant::now();
    for name in snapshot.tags.iter().map(|usage| &usage.name).filter(|name| *name != Tag::THREAD_STACK.name())
    {
        let Footprint { reserved, committed, .. } = snapshot.footprint(name);
        writer.event(Type::NativeMemory, now, &[Text(name), Number(reserved), Number(committed)]);
    }
    if !snapshot.tags.is_empty() {
        let Footprint { reserved, committed, .. } = snapshot.total();
        writer.event(Type::NativeMemoryTotal, now, &[Number(reserved), Number(committed)]);
    }
}
