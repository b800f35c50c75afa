//! `Thread.print`: every thread's stack and monitors, and any deadlocks, in the form of `jstack`.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::sync::Arc;

use gc::raw::{Ref, World};

use super::arguments::Arguments;
use super::arguments::Reply;
use crate::program::{Offset, Program, Storage};
use crate::runtime::{Object, Record, Roots, Status, Vm};
use bytecode::Type;

pub(super) const HELP: &str = "Print every thread's stack and monitors, and any deadlocks.\n\n\
    Impact: Medium: depends on the number of threads\n\n\
    Syntax: Thread.print [-l] [-e]\n\n\
    \t-l : also list the java.util.concurrent locks that each thread owns, which takes a walk of the heap\n\
    \t-e : accepted; there is nothing more to print";

const FRAME_LIMIT: usize = 1024;
const NORMAL_PRIORITY: u64 = 5;

/// An object that threads synchronise on. Its address names it within one dump.
struct Lock {
    address: usize,
    class: String,
}

impl Lock {
    fn of(object: Object) -> Lock {
        Lock { address: object.address().addr(), class: object.type_name() }
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "<{:#018x}> (a {})", self.address, self.class)
    }
}

enum Activity {
    Running,
    Entering(Lock),
    Waiting(Lock),
    Parked(Option<Lock>),
    Sleeping,
    /// For another thread's end, or for a class to be initialised.
    Idle,
}

/// One thread, as it was while the world stood still.
struct Sighting {
    record: Arc<Record>,
    number: u64,
    priority: u64,
    status: Status,
    activity: Activity,
    frames: Vec<String>,
    monitors: Vec<Lock>,
    synchronizers: Vec<Lock>,
    /// The position of the thread that owns what this one wants.
    held_up_by: Option<usize>,
}

pub(super) fn run(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let lists_synchronizers = arguments.flag("-l")?;
    arguments.flag("-e")?;
    arguments.finish()?;

    let threads = vm.stop_the_world(|world| observe(vm, world, lists_synchronizers));
    let now = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S").to_string();
    let mode = if vm.back_ends.compiler.is_some() { "mixed" } else { "interpreted" };
    let mut text = format!("{now}\nFull thread dump vm ({} {mode} mode):\n\n", env!("CARGO_PKG_VERSION"));
    for thread in &threads {
        _ = writeln!(text, "{}{}", thread.heading(), thread.stack());
        if lists_synchronizers {
            let owned: String = thread.synchronizers.iter().map(|lock| format!("\t- {lock}\n")).collect();
            _ = writeln!(
                text,
                "   Locked ownable synchronizers:\n{}",
                if owned.is_empty() { "\t- None\n" } else { &owned }
            );
        }
    }
    let cycles = deadlocks(&threads);
    cycles.iter().for_each(|cycle| _ = write_deadlock(&mut text, cycle));
    if !cycles.is_empty() {
        _ = writeln!(text, "Found {} deadlock{}.\n", cycles.len(), if cycles.len() == 1 { "" } else { "s" });
    }
    Ok(text)
}

fn observe(vm: &Vm, world: &mut World<'_>, lists_synchronizers: bool) -> Vec<Sighting> {
    let (program, base, records) = (&vm.state.program, world.base(), vm.state.threads.all());
    let translations = vm.state.code.translations();
    // SAFETY: the world is stopped, nothing here collects, and only roots and walked objects are given.
    let object = |reference: Ref| unsafe { Object::new(program, base, reference) };
    // SAFETY: the world is stopped, and nothing collects while these borrows last.
    let roots: Vec<_> = records.iter().map(|record| unsafe { record.stopped_roots() }).collect();

    let (mut monitor_owners, mut positions) = (HashMap::new(), HashMap::new());
    for (position, roots) in roots.iter().enumerate() {
        monitor_owners.extend(roots.locks.iter().map(|lock| (lock.object, position)));
        positions.insert(roots.local, position);
    }
    let library = Library(program);
    let owner_of = |synchronizer| positions.get(&library.owner(synchronizer)?.reference()).copied();

    let sight = |(record, roots): (&Arc<Record>, &&Roots)| {
        let (status, thread) = (record.status(), object(roots.local));
        let blocker = thread.and_then(|thread| library.object(thread, "parkBlocker"));
        let (activity, held_up_by) = match (status, object(roots.subject)) {
            (Status::Running | Status::Ended, _) => (Activity::Running, None),
            (Status::Blocked, Some(monitor)) => {
                (Activity::Entering(Lock::of(monitor)), monitor_owners.get(&roots.subject).copied())
            }
            (_, Some(monitor)) => (Activity::Waiting(Lock::of(monitor)), None),
            _ if roots.is_parked => (Activity::Parked(blocker.map(Lock::of)), blocker.and_then(owner_of)),
            (Status::TimedWaiting, None) => (Activity::Sleeping, None),
            _ => (Activity::Idle, None),
        };
        let locations = roots.locations(program, &translations).take(FRAME_LIMIT);
        Sighting {
            record: record.clone(),
            number: thread.and_then(|thread| library.number(thread, "tid")).unwrap_or(record.id.0),
            priority: thread.and_then(|thread| library.number(thread, "priority")).unwrap_or(NORMAL_PRIORITY),
            status,
            activity,
            frames: locations.map(|(method, line)| program.describe_location(method, line)).collect(),
            monitors: roots.locks.iter().rev().filter_map(|lock| object(lock.object)).map(Lock::of).collect(),
            synchronizers: Vec::new(),
            held_up_by,
        }
    };
    let mut threads: Vec<_> = records.iter().zip(&roots).map(sight).collect();
    if let Some(class) = program.module.find_class(Library::SYNCHRONIZER).filter(|_| lists_synchronizers) {
        let class = program.types.of_class(class);
        world.for_each_object(|reference, _, _| {
            if let Some(found) = object(reference).filter(|it| program.types.is_subtype(it.type_id(), class))
                && let Some(owner) = owner_of(found)
            {
                threads[owner].synchronizers.push(Lock::of(found));
            }
        });
    }
    threads
}

/// Reads what Java's `Thread` and locks know. A program without those classes has none of these fields.
#[derive(Clone, Copy)]
struct Library<'p>(&'p Program);

impl Library<'_> {
    const SYNCHRONIZER: &'static str = "java.util.concurrent.locks.AbstractOwnableSynchronizer";

    /// The one nearest to `Object`, since a subclass may use the name for a field of its own.
    fn field(self, object: Object, name: &str) -> Option<(Offset, Type)> {
        let Program { module, types, layout, .. } = self.0;
        let fields =
            module.ancestors(types.get(object.type_id()).as_class()?).flat_map(|it| module.fields_of(it));
        let (id, field) = fields.filter(|(_, field)| &*field.name == name).last()?;
        match layout.storage(id) {
            Storage::Instance(offset) => Some((offset, field.ty)),
            Storage::Static(_) => None,
        }
    }

    fn object<'t>(self, holder: Object<'t>, name: &str) -> Option<Object<'t>> {
        let (offset, _) = self.field(holder, name).filter(|(_, ty)| ty.is_reference())?;
        // SAFETY: the holder has a reference there.
        unsafe { holder.object_at(offset) }
    }

    fn number(self, holder: Object, name: &str) -> Option<u64> {
        // SAFETY: the holder has a field of that type there.
        unsafe {
            match self.field(holder, name)? {
                (offset, Type::INT) => Some(holder.load::<u32>(offset)),
                (offset, Type::LONG) => Some(holder.load::<u64>(offset)),
                _ => None,
            }
        }
    }

    fn owner(self, synchronizer: Object<'_>) -> Option<Object<'_>> {
        self.object(synchronizer, "exclusiveOwnerThread")
    }
}

impl Sighting {
    fn name(&self) -> String {
        self.record.name().replace(['\n', '\r'], " ")
    }

    fn heading(&self) -> String {
        let (summary, detail) = match self.activity {
            Activity::Running => ("runnable", ""),
            Activity::Entering(_) => ("waiting for monitor entry", " (on object monitor)"),
            Activity::Waiting(_) => ("in Object.wait()", " (on object monitor)"),
            Activity::Parked(_) => ("waiting on condition", " (parking)"),
            Activity::Sleeping => ("waiting on condition", " (sleeping)"),
            Activity::Idle => ("waiting on condition", ""),
        };
        let state = match self.status {
            Status::Running => "RUNNABLE",
            Status::Blocked => "BLOCKED",
            Status::Waiting => "WAITING",
            Status::TimedWaiting => "TIMED_WAITING",
            Status::Ended => "TERMINATED",
        };
        let Sighting { record, number, priority, .. } = self;
        let (name, daemon) = (self.name(), if record.is_daemon { " daemon" } else { "" });
        let (address, native) = (Arc::as_ptr(record).addr(), record.os_id());
        format!(
            "\"{name}\" #{number} [{native}]{daemon} prio={priority} tid={address:#018x} nid={native} {summary}\n   \
             java.lang.Thread.State: {state}{detail}\n"
        )
    }

    /// The lock stack does not say which frame took a monitor, so those come after the last.
    fn stack(&self) -> String {
        let mut lines: Vec<_> = self.frames.iter().map(|frame| format!("\tat {frame}\n")).collect();
        let wanted = match &self.activity {
            Activity::Entering(lock) => format!("\t- waiting to lock {lock}\n"),
            Activity::Waiting(lock) => format!("\t- waiting on {lock}\n"),
            Activity::Parked(Some(lock)) => format!("\t- parking to wait for  {lock}\n"),
            _ => String::new(),
        };
        lines.insert(lines.len().min(1), wanted);
        lines.extend(self.monitors.iter().map(|lock| format!("\t- locked {lock}\n")));
        lines.concat()
    }
}

/// The cycles among threads that hold each other up.
fn deadlocks(threads: &[Sighting]) -> Vec<Vec<&Sighting>> {
    let (mut is_visited, mut cycles) = (vec![false; threads.len()], Vec::new());
    for first in 0..threads.len() {
        let chain = std::iter::successors(Some(first), |&position| threads[position].held_up_by);
        let path: Vec<_> =
            chain.take_while(|&position| !std::mem::replace(&mut is_visited[position], true)).collect();
        let beyond = path.last().and_then(|&last| threads[last].held_up_by);
        if let Some(start) = path.iter().position(|&position| Some(position) == beyond) {
            cycles.push(path[start..].iter().map(|&position| &threads[position]).collect());
        }
    }
    cycles
}

fn write_deadlock(out: &mut String, cycle: &[&Sighting]) -> fmt::Result {
    writeln!(out, "Found one Java-level deadlock:\n{}", "=".repeat(29))?;
    for (thread, owner) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
        writeln!(out, "\"{}\":", thread.name())?;
        match &thread.activity {
            Activity::Entering(Lock { address, class }) => {
                writeln!(
                    out,
                    "  waiting to lock monitor {address:#018x} (object {address:#018x}, a {class}),"
                )?;
            }
            Activity::Parked(Some(Lock { address, class })) => {
                writeln!(out, "  waiting for ownable synchronizer {address:#018x}, (a {class}),")?;
            }
            _ => {}
        }
        writeln!(out, "  which is held by \"{}\"\n", owner.name())?;
    }
    writeln!(out, "Java stack information for the threads listed above:\n{}", "=".repeat(51))?;
    cycle.iter().try_for_each(|thread| write!(out, "\"{}\":\n{}", thread.name(), thread.stack()))?;
    writeln!(out)
}
