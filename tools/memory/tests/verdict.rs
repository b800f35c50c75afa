//! Verdicts on mixtures of causes, and on evidence that does not decide.

#[path = "support/samples.rs"]
mod samples;

use memory::history::History;
use memory::report::look::{Look, Part, part};
use memory::verdict::{Cause, Verdict, judge};
use samples::{START_MS, grow, idle_jvm, sample};

const MB: u64 = 1 << 20;

/// The verdict on a minute in which `change` shapes each second's look.
fn verdict(change: impl Fn(&mut Look, u64)) -> Verdict {
    let mut history = History::default();
    for second in 0..60 {
        let mut look = idle_jvm();
        change(&mut look, second);
        history.add(sample(second, look));
    }
    judge(&history.as_run().unwrap())
}

fn rising(rates: &[(&str, u64)]) -> impl Fn(&mut Look, u64) {
    move |look, second| rates.iter().for_each(|(name, kilobytes)| grow(look, name, second * kilobytes * 1024))
}

#[test]
fn a_late_leak_has_its_rate_its_start_and_the_time_left() {
    let found = verdict(|look, second| grow(look, part::UNTRACKED, second.saturating_sub(50) * 2 * MB));
    assert_eq!(
        (found.cause, found.bytes_per_second, found.since_ms, found.seconds_to_limit),
        (Cause::MallocUntracked, Some(2 * MB), Some(START_MS + 50_000), Some(300))
    );
}

#[test]
fn what_follows_from_a_cause_does_not_hide_it() {
    let cause = |rates| verdict(rising(rates)).cause;
    assert_eq!(cause(&[(part::HEAP, 5000), (part::UNTRACKED, 200)]), Cause::MallocUntracked);
    assert_eq!(cause(&[(part::HEAP, 5000), (part::UNEXPLAINED, 160)]), Cause::HeapFirstTouch);
    assert_eq!(cause(&[(part::METASPACE, 200), (part::UNTRACKED, 300)]), Cause::Metaspace);
    assert_eq!(cause(&[(part::METASPACE, 200), (part::UNTRACKED, 3000)]), Cause::MallocUntracked);
    let threads = verdict(|look, second| {
        look.threads += 5 * second;
        rising(&[(part::STACKS, 100), (part::UNTRACKED, 200)])(look, second);
    });
    assert_eq!(threads.cause, Cause::Threads);
}

#[test]
fn a_warm_up_is_no_leak() {
    for name in [part::CODE, part::METASPACE, part::RETAINED, part::UNTRACKED, part::HEAP] {
        let found = verdict(|look, second| grow(look, name, (((1 + second) as f64).ln() * 8e6) as u64));
        assert_eq!(found.cause, Cause::None, "{name}");
        assert!(found.evidence[1].starts_with(name), "{found:?}");
    }
}

#[test]
fn old_objects_that_die_after_a_cache_has_filled_are_no_leak() {
    let found = verdict(|look, second| {
        let heap = look.heap.as_mut().unwrap();
        (heap.activity, heap.outside_eden, heap.reachable) =
            (Some(second), second * MB, Some(second.min(15) * 4 * MB));
    });
    assert_eq!(found.cause, Cause::None);
}

#[test]
fn evidence_that_does_not_decide_gives_unknown() {
    let assert_unknown = |name, next: &str, blur: fn(&mut Look)| {
        let found = verdict(|look, second| {
            grow(look, name, second * MB);
            blur(look);
        });
        assert!(found.cause == Cause::Unknown && found.next.contains(next), "{found:?}");
    };
    assert_unknown(part::UNEXPLAINED, "explain 7", |look| {
        look.other_malloc = Some("libjemalloc.so".to_owned())
    });
    assert_unknown(part::UNEXPLAINED, "GC.heap_info", |look| look.answers = false);
    assert_unknown(part::UNTRACKED, "sudo", |look| {
        (look.is_readable, look.malloc.as_mut().unwrap().direct) = (false, None)
    });
    assert_unknown(part::HEAP, "GC.run", |look| {
        let (used, heap) = (look.part(part::HEAP), look.heap.as_mut().unwrap());
        (heap.reachable, heap.used, heap.outside_eden) = (None, used, used);
    });
    let two_bursts = verdict(|look, second| {
        grow(look, part::UNEXPLAINED, (u64::from(second > 5) + u64::from(second > 50)) * 90 * MB)
    });
    assert_eq!(two_bursts.cause, Cause::Unknown);
    let objects_in_bursts = verdict(|look, second| {
        grow(look, part::HEAP, 5 * second * MB);
        look.heap.as_mut().unwrap().reachable =
            Some((u64::from(second > 5) + u64::from(second > 50)) * 20 * MB);
    });
    assert_eq!(objects_in_bursts.cause, Cause::Unknown);
}

#[test]
fn without_an_estimate_of_reach_only_the_old_generations_collection_shows_a_leak() {
    let cause = |old_collections: fn(u64) -> u64| {
        let promote = |look: &mut Look, second| {
            let heap = look.heap.as_mut().unwrap();
            (heap.reachable, heap.activity, heap.old_activity) =
                (None, Some(second), Some(old_collections(second)));
            (heap.used, heap.outside_eden) = (second * MB, second * MB);
        };
        verdict(promote).cause
    };
    assert_eq!([cause(|_| 0), cause(|second| second / 20)], [Cause::Unknown, Cause::Heap]);
}

#[test]
fn absurd_figures_in_a_recording_never_panic() {
    let names =
        [part::HEAP, part::CODE, part::UNTRACKED, part::TRACKED, part::RETAINED, part::STACKS, part::FILES];
    let mut random = fastrand::Rng::with_seed(1);
    let mut causes = Vec::new();
    for _ in 0..300 {
        // Each figure is level or rises, to anything from nothing to the largest number.
        let slopes: [u64; 16] = std::array::from_fn(|_| random.choice([0, 0, 1, MB, u64::MAX / 60]).unwrap());
        let found = verdict(|look, second| {
            let mut figures = slopes.iter().map(|slope| slope * second);
            let mut next = || figures.next().unwrap();
            look.parts =
                names.map(|name| Part { name: name.to_owned(), resident: next(), derived: false }).into();
            let (heap, blocks) = (look.heap.as_mut().unwrap(), look.malloc.as_mut().unwrap());
            (heap.used, heap.outside_eden, heap.activity) = (u64::MAX - next(), next(), Some(next()));
            heap.reachable = Some(next()).filter(|&bytes| bytes > 0);
            (blocks.untracked, blocks.deflaters, blocks.inflaters, blocks.sizes) =
                (next(), next(), u64::MAX, vec![(next(), next())]);
        });
        if !causes.contains(&found.cause) {
            causes.push(found.cause);
        }
    }
    assert!(causes.len() >= 6, "{causes:?}");
}
