//! The account of one holder: its sizes, its path, and the lines that allocated what it holds.

use super::graph::Amount;
use super::paths::StepId;
use super::pools::{Live, Pool};
use super::report::{Holder, PathStep};
use super::retained::Retained;
use super::roots::Root;
use super::survey::Survey;
use crate::program::TypeId;
use crate::serviceability::sites::{Share, tally};

const MAX_SITES: usize = 24;
const NEWEST_SAMPLES: usize = 16;

pub(super) fn describe(
    survey: &Survey,
    retained: &Retained,
    samples: &[Live],
    pools: &[Pool],
    holder: StepId,
) -> Holder {
    let program = survey.graph.program;
    let held = samples.iter().filter(|live| survey.holder_of(live.step) == holder);
    let (pooled, held): (Vec<&Live>, Vec<_>) =
        held.partition(|live| pools.iter().any(|pool| pool.has_block(program, live)));
    let sites = |is_native: bool| {
        let is_pools = |live: &Live| !is_native && pools.iter().any(|pool| pool.has_made(program, live));
        let shares = held.iter().filter(|live| live.is_native == is_native && !is_pools(live)).map(|live| {
            let (own, amount) = (survey.graph.amount(live.object), live.sample.weight);
            let estimated = !is_native || amount != own.native;
            Share {
                blame: live.sample.origin.blame(program),
                what: live.object.type_id().0,
                amount,
                estimated,
                time: Some(live.sample.time),
            }
        });
        let name = |id| {
            if is_native {
                "native memory".into()
            } else {
                program.module.type_name(program.types.get(TypeId(id)))
            }
        };
        tally(program, shares, MAX_SITES, name)
    };
    let weight =
        |is_native| pooled.iter().filter(|it| it.is_native == is_native).map(|it| it.sample.weight).sum();
    let root = match survey.root_of(holder) {
        Root::Static(_) => "static",
        Root::Thread(_) => "thread",
        Root::Frame { .. } => "frame",
        Root::Vm => "vm",
    };
    let mut newest = Vec::from_iter(held.iter().filter(|live| !live.is_native));
    newest.sort_by_key(|live| std::cmp::Reverse(live.sample.time));
    newest.truncate(NEWEST_SAMPLES);
    let steps = newest.iter().map(|live| live.step);
    let commonest = steps.clone().max_by_key(|&step| (steps.clone().filter(|&it| it == step).count(), step));
    Holder {
        name: survey.name_of(holder),
        root,
        reached: survey.beneath(holder),
        pooled: Amount { objects: pooled.len() as u64, heap: weight(false), native: weight(true) },
        doomed: survey.doomed(holder),
        retained: retained.by(holder),
        path: path_to(survey, heaviest_end(survey, holder)),
        newest_path: commonest.map_or_else(Vec::new, |step| path_to(survey, step)),
        heap_sites: sites(false),
        native_sites: sites(true),
    }
}

/// Goes on from the holder for as long as one step has a good part of what is left.
fn heaviest_end(survey: &Survey, holder: StepId) -> StepId {
    let bytes = |step| survey.beneath(step).bytes();
    let own = Vec::from_iter(survey.paths.ids().filter(|&id| survey.holder_of(id) == holder));
    let next = |&from: &StepId| {
        let steps = own.iter().copied().filter(|&id| survey.paths.get(id).parent == from);
        steps.max_by_key(|&id| bytes(id)).filter(|&id| bytes(id) >= bytes(holder) / 5)
    };
    std::iter::successors(Some(holder), next).last().unwrap_or(holder)
}

fn path_to(survey: &Survey, end: StepId) -> Vec<PathStep> {
    let describe = |id| PathStep {
        link: survey.describe_link(id),
        class: survey.class_of(id),
        objects: survey.paths.get(id).amount.objects,
    };
    let mut path = Vec::from_iter(survey.paths.back_from(end).map(describe));
    path.reverse();
    path
}
