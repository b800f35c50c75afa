//! `GC.retention`: who keeps the heap and the native buffers alive, and which lines allocated them.
//!
//! It walks the heap from the `roots` and collects nothing. The `survey` gives every object a path and a holder,
//! `retained` measures the largest holders, and `pools` keeps the blame off the lines that only grew a pool.

mod graph;
mod holders;
mod marks;
mod paths;
mod pools;
mod report;
mod retained;
mod roots;
mod survey;

use std::io;
use std::time::Instant;

use bytecode::FieldId;
use gc::raw::World;

use super::arguments::{Arguments, Reply};
use super::scratch::{self, Scratch};
use super::sites::{Format, Share, Site, tally};
use crate::program::{Author, TypeId};
use crate::runtime::{Origin, Sample, State, Vm};
use graph::{Amount, Graph};
use pools::Live;
use report::Report;
use retained::Retained;
use roots::{Root, Roots};
use survey::Survey;

pub(super) const HELP: &str = "Show what keeps objects and native buffers alive: the largest holders, each with \
    its retained size, its path from a root and the lines that allocated what it holds.\n\n\
    Impact: High: the program stands still while the reachable objects are walked twice\n\n\
    Syntax: GC.retention [top=NUMBER] [format=text|json]\n\n\
    \ttop : the most holders to list, up to 1000. By default 10, and none below a thousandth of the whole";

const DEFAULT_TOP: u32 = 10;
const MAX_TOP: u32 = 1000;
const SAMPLED_THREADS: usize = 4096;

pub(super) fn run(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let (format, top) = (Format::take(&mut arguments)?, arguments.number("top")?);
    arguments.finish()?;
    if let Some(top) = top.filter(|top| !(1..=MAX_TOP).contains(top)) {
        return Err(format!("top is from 1 to {MAX_TOP}, not {top}."));
    }
    vm.state.origins.watch(&vm.heap);
    let report = vm.stop_the_world(|world| nmt::without_malloc_limit(|| report(vm, world, top)));
    format.reply(&report.map_err(|error| format!("There is no memory to walk the heap in: {error}"))?)
}

fn report(vm: &Vm, world: &mut World<'_>, top: Option<u32>) -> io::Result<Report> {
    let (started, origins) = (Instant::now(), &vm.state.origins);
    let _scratch = borrow_scratch(vm, world)?;
    let roots = Roots::gather(&vm.state, world);
    let graph = Graph::new(&vm.state.program, world);
    let (objects, buffers, taken) =
        (origins.objects.all(), origins.buffers.all(), origins.slices.outstanding());
    let samples = objects.iter().map(|it| (it, false)).chain(buffers.iter().map(|it| (it, true)));
    let wanted =
        samples.clone().map(|(sample, _)| sample.object).chain(taken.iter().map(|&(slice, _)| slice));
    let survey = Survey::take(&vm.heap, &graph, &roots, wanted)?;

    let holders = survey.holders();
    let mut retained = Retained::measure(&vm.heap, &survey, &holders)?;
    let live = Vec::from_iter(samples.filter_map(|(sample, is_native)| {
        // SAFETY: samples are weak roots, and these were read during this stop.
        let object = unsafe { graph.object(sample.object) }?;
        let is_freed = is_native && graph.amount(object).native == 0;
        Some(Live {
            sample,
            object,
            step: *survey.places.get(&sample.object).filter(|_| !is_freed)?,
            is_native,
        })
    }));
    let pools = pools::find(&survey, &mut retained, &live, &taken);

    let reachable = holders.iter().fold(Amount::default(), |sum, &holder| sum + survey.beneath(holder));
    let matters = |&holder: &_| top.is_some() || survey.beneath(holder).bytes() >= reachable.bytes() / 1000;
    let listed = holders.into_iter().take(top.unwrap_or(DEFAULT_TOP) as usize).filter(matters);
    Ok(Report {
        format: "vm-retention",
        version: 1,
        tracked: vm.state.options.track_origins,
        heap_used: vm.heap.usage().used().0 as u64,
        reachable,
        holders: listed.map(|holder| holders::describe(&survey, &retained, &live, &pools, holder)).collect(),
        pools,
        threads: standing(&vm.state, world),
        pause_seconds: started.elapsed().as_secs_f64(),
    })
}

/// The lines of the user's at which threads stand. A server's are started by its library, but hang in its handlers.
fn standing(state: &State, _: &World<'_>) -> Vec<Site> {
    let (program, threads, translations) = (&state.program, state.threads.all(), state.code.translations());
    let weight = threads.len().div_ceil(SAMPLED_THREADS).max(1);
    let origins = Vec::from_iter(threads.chunks(weight).map(|some| {
        // SAFETY: the world is stopped, and nothing here collects.
        let stack =
            unsafe { some[fastrand::usize(..some.len())].stopped_roots() }.locations(program, &translations);
        (state.origins.intern(&Origin::select(program, stack)), some.len() as u64)
    }));
    let shares = origins.iter().map(|(origin, amount)| Share {
        blame: origin.blame(program),
        what: (),
        amount: *amount,
        estimated: weight > 1,
        time: None,
    });
    let own = shares.filter(|share| share.blame.author(program) == Author::User);
    tally(program, own, DEFAULT_TOP as usize, |()| "threads are".into())
}

/// A walk takes four bits for each word of the heap, and some entries for each root.
fn borrow_scratch(vm: &Vm, world: &mut World<'_>) -> io::Result<Scratch> {
    scratch::borrow(vm, world, |world| {
        vm.heap.usage().used().0 / 16 + 32 * scratch::count_thread_roots(vm, world)
    })
}

/// A sampled object that has lived through a collection.
pub(super) struct OldObject {
    pub sample: Sample,
    pub address: usize,
    pub class: TypeId,
    pub size: u64,
    pub length: Option<usize>,
    /// The nearest first.
    pub referrers: Vec<Referrer>,
    /// The kind of its root, and which one it is.
    pub root: Option<(&'static str, String)>,
}

/// The objects of one step of a path.
pub(super) struct Referrer {
    /// The same for all paths through this step.
    pub number: usize,
    pub class: TypeId,
    /// The field in which they hold the next step, unless they are arrays.
    pub field: Option<FieldId>,
}

/// With paths it walks the heap, and leaves out those that have become garbage since.
pub(super) fn old_objects(vm: &Vm, world: &mut World<'_>, with_paths: bool) -> io::Result<Vec<OldObject>> {
    let (program, samples) = (&vm.state.program, vm.state.origins.objects.survivors());
    let _scratch = with_paths.then(|| borrow_scratch(vm, world)).transpose()?;
    let roots = with_paths.then(|| Roots::gather(&vm.state, world));
    let graph = Graph::new(program, world);
    let wanted = samples.iter().map(|sample| sample.object);
    let survey = roots.as_ref().map(|roots| Survey::take(&vm.heap, &graph, roots, wanted)).transpose()?;
    let describe = |sample: Sample| {
        // SAFETY: samples are weak roots, and these were read during this stop.
        let object = unsafe { graph.object(sample.object) }?;
        let (mut referrers, mut root) = (Vec::new(), None);
        if let Some(survey @ Survey { paths, .. }) = &survey {
            let step = *survey.places.get(&sample.object)?;
            let referrer = |(held, id): (_, paths::StepId)| Referrer {
                number: id.index(),
                class: paths.get(id).type_id(),
                field: paths.get(held).field,
            };
            referrers.extend(paths.back_from(step).zip(paths.back_from(step).skip(1)).map(referrer));
            let kind = match survey.root_of(step) {
                Root::Static(_) => "Static Field",
                Root::Thread(_) => "Thread Object",
                Root::Frame { .. } => "Stack Variable",
                Root::Vm => "VM Global",
            };
            root = Some((kind, survey.root_of(step).describe(program)));
        }
        let (address, class, size) = (object.address().addr(), object.type_id(), graph.amount(object).heap);
        Some(OldObject { sample, address, class, size, length: object.length(), referrers, root })
    };
    Ok(samples.into_iter().filter_map(describe).collect())
}
