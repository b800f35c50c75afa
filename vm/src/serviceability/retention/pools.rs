//! Telling a pool's blocks from those that belong to the line that asked for them.
//!
//! A pool grows for whichever line happens to find it full, so that line says nothing. What matters is who takes
//! slices and does not give them back.

use std::time::Duration;

use bytecode::{ClassId, MethodKind};
use gc::raw::Ref;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::paths::StepId;
use super::retained::Retained;
use super::survey::Survey;
use crate::program::{Author, Program};
use crate::runtime::{Blame, LARGE_BLOCK, Location, Object, Origin, Sample};
use crate::serviceability::sites::{Share, Site, tally};

/// A younger slice is probably just in use.
const MIN_SLICE_AGE: Duration = Duration::from_secs(1);
const MIN_BLOCK: usize = 32 << 10;
const MAX_SITES: usize = 5;
const CONSTRUCTOR: &str = "<init>";

/// A sampled object that is reachable.
pub(super) struct Live<'s, 'w> {
    pub sample: &'s Sample,
    pub object: Object<'w>,
    pub step: StepId,
    /// Whether it stands for a buffer's bytes, and not for the heap's.
    pub is_native: bool,
}

#[derive(Serialize)]
pub(super) struct Pool {
    /// The pool's own line that allocates its blocks.
    pub site: String,
    pub author: Author,
    pub native: bool,
    pub blocks: u64,
    pub bytes: u64,
    /// The objects that most of its reachable slices are.
    pub slices: Option<Slices>,
    /// Numbers of slices, by the line that took them. `what` is `kept` or `dropped`, after
    /// `received and` if a library took them and handed them to that line.
    pub takers: Vec<Site>,
    #[serde(skip)]
    allocator: Location,
    #[serde(skip)]
    slice_step: Option<StepId>,
}

#[derive(Serialize)]
pub(super) struct Slices {
    pub count: u64,
    pub class: String,
    pub holder: String,
}

impl Pool {
    pub(super) fn has_block(&self, program: &Program, live: &Live) -> bool {
        live.is_native == self.native && allocator_of(program, live) == Some(self.allocator)
    }

    /// Whether a library's pool made this object, for its own books or to be used again and again.
    pub(super) fn has_made(&self, program: &Program, live: &Live) -> bool {
        let (home, blame) = (self.allocator.0.class, live.sample.origin.blame(program));
        let maker = innermost(program, &live.sample.origin).map(|(method, _)| method.class);
        let is_within = |class| {
            program.author(class) == Author::Library && program.package(class) == program.package(home)
        };
        maker.into_iter().chain(blame.callees.iter().map(|(method, _)| method.class)).any(is_within)
    }
}

/// The innermost frame that is not the platform's.
fn innermost(program: &Program, origin: &Origin) -> Option<Location> {
    origin.frames().iter().copied().find(|(method, _)| program.author(method.class) != Author::Platform)
}

fn block_size(object: Object) -> usize {
    object.data().or_else(|| object.buffer()).map_or(0, |data| data.len())
}

fn allocator_of(program: &Program, live: &Live) -> Option<Location> {
    let is_block = block_size(live.object) >= MIN_BLOCK && live.is_native == live.object.buffer().is_some();
    innermost(program, &live.sample.origin).filter(|_| is_block)
}

/// `taken` has each sampled slice's own object, or null.
pub(super) fn find(
    survey: &Survey,
    retained: &mut Retained,
    samples: &[Live],
    taken: &[(Ref, Sample)],
) -> Vec<Pool> {
    let program = survey.graph.program;
    let (mut blocks, mut allocators) = (FxHashMap::<_, Vec<&Live>>::default(), FxHashMap::default());
    for (allocator, live) in samples.iter().filter_map(|live| Some((allocator_of(program, live)?, live))) {
        blocks.entry((allocator, live.is_native)).or_default().push(live);
        allocators.insert(live.object.reference(), (allocator, live.is_native));
    }
    // For each allocator, the step with the most objects that refer to its blocks.
    let mut referrers = FxHashMap::<_, StepId>::default();
    let examples = survey.paths.ids().flat_map(|id| survey.paths.get(id).examples.map(|object| (id, object)));
    let count = |step| survey.paths.get(step).amount.objects;
    for (step, object) in examples.chain(samples.iter().map(|live| (live.step, live.object))) {
        if count(step) > 2 && !blocks.is_empty() {
            for key in blocks_of(program, object).filter_map(|block| allocators.get(&block.reference())) {
                let most = referrers.entry(*key).or_insert(step);
                *most = std::cmp::max_by_key(*most, step, |&step| count(step));
            }
        }
    }

    let pool = |(key @ (allocator, native), blocks): ((Location, bool), Vec<&Live>)| {
        let bytes: u64 = blocks.iter().map(|live| live.sample.weight).sum();
        let number = blocks
            .iter()
            .map(|it| it.sample.weight as f64 / block_size(it.object) as f64)
            .sum::<f64>()
            .round() as u64;
        let taken =
            Vec::from_iter(taken.iter().filter(|(_, sample)| allocators.get(&sample.object) == Some(&key)));
        // A buffer of one's own may have a view or two, and one array that many objects share is only a table.
        let is_sliced = |&step: &StepId| count(step) > 3 * number && (native || number > 1);
        // Where slices are seen to be taken, other objects that refer to a block are the pool's own books.
        let is_slice = |&step: &StepId| taken.is_empty() || is_reused(survey, step);
        let slice_step = referrers.get(&key).copied().filter(is_sliced).filter(is_slice);
        let kept_back = blocks.iter().filter(|live| is_kept_back(survey, retained, live, number)).count();
        // An array that a library keeps is more often a container's, which grows by ever larger ones.
        let is_uniform =
            number > 1 && blocks.iter().all(|it| block_size(it.object) == block_size(blocks[0].object));
        let is_pool = slice_step.is_some()
            || taken.len() as u64 > 3 * number
            || (2 * kept_back > blocks.len() && (native || is_uniform || !taken.is_empty()));
        let slices = |step| Slices {
            count: count(step),
            class: survey.class_of(step),
            holder: survey.name_of(survey.holder_of(step)),
        };
        let mut pool = is_pool.then(|| Pool {
            site: program.describe_location(allocator.0, allocator.1),
            author: program.author(allocator.0.class),
            native,
            blocks: number,
            bytes,
            slices: slice_step.map(slices),
            takers: Vec::new(),
            allocator,
            slice_step,
        })?;
        pool.takers = takers(survey, &pool, samples, &taken);
        Some(pool)
    };
    let mut pools = Vec::from_iter(blocks.into_iter().filter_map(pool));
    pools.sort_by_key(|pool| std::cmp::Reverse(pool.bytes));
    pools
}

/// The blocks that an object refers to, itself or through a wrapper of the platform's.
fn blocks_of<'w>(program: &Program, object: Object<'w>) -> impl Iterator<Item = Object<'w>> {
    let is_plain = |it: &Object| {
        program
            .types
            .get(it.type_id())
            .as_class()
            .is_none_or(|class| program.author(class) == Author::Platform)
    };
    object.fields(program).filter(is_plain).filter_map(|referent| referent.block(program, MIN_BLOCK))
}

/// Whether a library has allocated this large block and not handed it over to its caller.
fn is_kept_back(survey: &Survey, retained: &mut Retained, live: &Live, blocks: u64) -> bool {
    let program = survey.graph.program;
    let blame = live.sample.origin.blame(program);
    if block_size(live.object) < LARGE_BLOCK || blame.library_callee(program).is_none() {
        return false;
    }
    let methods = blame.callees.iter().filter(|(method, _)| program.author(method.class) == Author::Library);
    let methods = methods.map(|&(id, _)| (id.class, program.module.method(id)));
    let made =
        Vec::from_iter(methods.clone().filter(|(_, it)| &*it.name == CONSTRUCTOR).map(|(class, _)| class));
    let receivers =
        Vec::from_iter(methods.filter(|(_, it)| it.kind != MethodKind::Static).map(|(class, _)| class));
    // An object that was there before the call, did the allocating, and is the way to several such blocks.
    let is_keeper = |step: StepId| {
        let step = survey.paths.get(step);
        let is_a = |&class: &ClassId| program.types.is_subtype(step.type_id(), program.types.of_class(class));
        step.amount.objects < blocks.max(2) && receivers.iter().any(is_a) && !made.iter().any(is_a)
    };
    survey.paths.back_from(live.step).any(is_keeper)
        || (live.is_native && blame.may_grow_pool(program) && !retained.has_one_holder(live.object))
}

/// Whether these objects stand for one slice after another, so that their taking is what is sampled.
fn is_reused(survey: &Survey, step: StepId) -> bool {
    let program = survey.graph.program;
    let class = program.types.get(survey.paths.get(step).type_id()).as_class();
    class.is_some_and(|class| program.module.ancestors(class).any(|it| program.slice_field(it).is_some()))
}

/// By the samples of slices if there are any, and otherwise by where the slices' objects were allocated.
fn takers(survey: &Survey, pool: &Pool, samples: &[Live], taken: &[&(Ref, Sample)]) -> Vec<Site> {
    let program = survey.graph.program;
    let blame = |sample| taker(program, sample, pool.allocator.0.class);
    let name = |(is_handed, is_kept)| {
        [if is_handed { "received and " } else { "" }, if is_kept { "kept" } else { "dropped" }].concat()
    };
    let Some(step) = pool.slice_step.filter(|&step| !is_reused(survey, step)) else {
        let old = taken.iter().filter(|(_, sample)| sample.time.elapsed() >= MIN_SLICE_AGE);
        let shares = old.map(|(slice, sample)| Share {
            blame: blame(sample),
            what: (sample.is_handed, survey.places.contains_key(slice)),
            time: None,
            amount: sample.weight,
            estimated: sample.weight > 1,
        });
        return tally(program, shares, MAX_SITES, name);
    };
    let slices = samples.iter().filter(|live| live.step == step && !live.is_native);
    let (count, weight) =
        (survey.paths.get(step).amount.objects, slices.clone().map(|live| live.sample.weight).sum::<u64>());
    let share = |sample: &Sample| (count as f64 * sample.weight as f64 / weight as f64).round() as u64;
    let shares = slices.map(|live| Share {
        blame: blame(live.sample),
        what: (false, true),
        time: None,
        amount: share(live.sample),
        estimated: true,
    });
    tally(program, shares, MAX_SITES, name)
}

/// The line that called the pool, whose class is `home`: the user's own if there is one.
fn taker<'o>(program: &Program, sample: &'o Sample, home: ClassId) -> Blame<'o> {
    if sample.is_handed {
        return sample.origin.blame(program);
    }
    sample.origin.blame_by(|method| {
        let author = program.author(method.class);
        let is_inside = match author {
            Author::User => method.class == home,
            _ => program.package(method.class) == program.package(home),
        };
        (author, is_inside)
    })
}
