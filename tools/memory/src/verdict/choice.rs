//! Which of several rising series is the cause, and which only follow from it.

use super::series::{Rising, Series, Suspect};
use crate::history::Run;
use crate::report::look::Look;

/// Besides its stack, a thread takes at most about this much of malloc or of the heap.
const BYTES_PER_THREAD: f64 = (256 << 10) as f64;
const MIN_UNEVEN_RISE: u64 = 12 << 20;

pub enum Choice {
    /// Too few samples to tell.
    TooShort,
    /// With what else rises, fastest first.
    Rising(Rising, Vec<Rising>),
    /// It has risen far and is still rising, but not steadily.
    Uneven(Suspect, u64),
    /// With the largest rise that did not last or did not count.
    Nothing(Option<(Suspect, u64)>),
}

pub fn choose(run: &Run, series: Vec<Series>) -> Choice {
    if run.points.len() < 3 {
        return Choice::TooShort;
    }
    let mut rising = Vec::from_iter(series.iter().filter_map(|series| series.rising(run.scale)));
    let suspects = Vec::from_iter(rising.iter().map(|it| it.suspect.clone()));
    rising.retain(|it| !suspects.iter().any(|other| it.suspect.follows(other)));
    rising.sort_by(|one, other| other.rate.total_cmp(&one.rate));
    let place = culprit(run, &rising);
    // First touch is only the verdict if nothing else may be leaking, least of all the heap's objects.
    if place.is_none_or(|place| rising[place].suspect == Suspect::HeapPages)
        && let Some(uneven) =
            series.iter().filter(|series| is_uneven(series)).max_by_key(|series| series.rise())
    {
        return Choice::Uneven(uneven.suspect.clone(), uneven.rise());
    }
    match place {
        Some(place) => Choice::Rising(rising.remove(place), rising),
        None => {
            let largest = series
                .iter()
                .filter(|series| series.suspect.is_measured() && series.rise() >= 1 << 20)
                .max_by_key(|series| series.rise());
            Choice::Nothing(largest.map(|series| (series.suspect.clone(), series.rise())))
        }
    }
}

fn culprit(run: &Run, rising: &[Rising]) -> Option<usize> {
    let fastest = rising.first()?;
    let place_of = |suspect| rising.iter().position(|it| it.suspect == suspect);
    // Pages that are touched for the first time are no leak, and must not hide one. But the collector's
    // tables grow with them, by a few hundredths as much.
    let is_leak = |it: &Rising| match it.suspect {
        Suspect::HeapPages => false,
        Suspect::Anonymous => it.rate >= fastest.rate / 10.0,
        Suspect::Tag(ref name) if name.starts_with("GC") => it.rate >= fastest.rate / 10.0,
        _ => true,
    };
    let Some(leader) = rising.iter().position(is_leak) else { return Some(0) };
    let Rising { suspect, rate, .. } = &rising[leader];
    // New threads and new classes bring malloc blocks and objects with them, and not the other way round.
    if matches!(suspect, Suspect::Untracked | Suspect::Retained | Suspect::LiveHeap(_) | Suspect::Tag(_)) {
        let threads = place_of(Suspect::Stacks)
            .filter(|&place| *rate <= BYTES_PER_THREAD * thread_rate(run, rising[place].since));
        let classes = place_of(Suspect::Metaspace).filter(|&place| rising[place].rate >= rate / 3.0);
        return threads.or(classes).or(Some(leader));
    }
    Some(leader)
}

fn thread_rate(run: &Run, since: f64) -> f64 {
    let gained = |[(start, first), (end, last)]: [(f64, &Look); 2]| {
        last.threads.saturating_sub(first.threads) as f64 / (end - start)
    };
    run.looks_around(since).map_or(0.0, gained)
}

/// Whether it has risen far, and reached a good part of that only in its last third.
fn is_uneven(series: &Series) -> bool {
    let earlier_high = series.bytes[..series.bytes.len() * 2 / 3].iter().max();
    let beyond = earlier_high.zip(series.bytes.last()).map_or(0, |(high, now)| now.saturating_sub(*high));
    !series.warms_up
        && series.suspect.is_measured()
        && series.rise() >= (4 * series.floor).max(MIN_UNEVEN_RISE)
        && beyond >= series.rise() / 5
}
