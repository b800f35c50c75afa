//! What each thread was doing while the world stood still.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use bytecode::Type;
use gc::raw::{Ref, World};

use crate::program::{Offset, Program, Storage};
use crate::runtime::{Object, Record, Roots, Status, Vm};
use crate::serviceability::scratch;

const FRAME_LIMIT: usize = 1024;
const NORMAL_PRIORITY: u64 = 5;

/// An object that threads synchronise on. Its address names it within one dump.
pub(super) struct Lock {
    pub address: usize,
    pub class: String,
}

impl Lock {
    fn of(object: Object) -> Lock {
        Lock { address: object.address().addr(), class: object.type_name() }
    }
}

pub(super) enum Activity {
    Running,
    Entering(Lock),
    Waiting(Lock),
    Parked(Option<Lock>),
    Sleeping,
    /// For another thread's end, or for a class to be initialised.
    Idle,
}

/// One thread, as it was while the world stood still.
pub(super) struct Sighting {
    pub record: Arc<Record>,
    pub number: u64,
    pub priority: u64,
    pub status: Status,
    pub activity: Activity,
    /// Threads that are at the same lines share these.
    pub frames: Rc<[String]>,
    pub monitors: Vec<Lock>,
    pub synchronizers: Vec<Lock>,
    /// The position of the thread that owns what this one wants.
    pub held_up_by: Option<usize>,
}

impl Sighting {
    pub(super) fn name(&self) -> String {
        self.record.name().replace(['\n', '\r'], " ")
    }

    /// As `Thread.State` names it.
    pub(super) fn state(&self) -> &'static str {
        match self.status {
            Status::Running => "RUNNABLE",
            Status::Blocked => "BLOCKED",
            Status::Waiting => "WAITING",
            Status::TimedWaiting => "TIMED_WAITING",
            Status::Ended => "TERMINATED",
        }
    }
}

pub(super) fn observe(
    vm: &Vm,
    world: &mut World<'_>,
    lists_synchronizers: bool,
) -> Result<Vec<Sighting>, String> {
    scratch::take(vm, world, vm.state.threads.all().len() * 2 * size_of::<Sighting>())
        .map_err(|error| format!("There is no memory to list the threads in: {error}. Try VM.resources."))?;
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

    let mut stacks = HashMap::new();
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
        let frames = stacks.entry(Vec::from_iter(locations)).or_insert_with_key(|locations| {
            Rc::from_iter(locations.iter().map(|&(method, line)| program.describe_location(method, line)))
        });
        Sighting {
            record: record.clone(),
            number: thread.and_then(|thread| library.number(thread, "tid")).unwrap_or(record.id.0),
            priority: thread.and_then(|thread| library.number(thread, "priority")).unwrap_or(NORMAL_PRIORITY),
            status,
            activity,
            frames: frames.clone(),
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
    Ok(threads)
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
