//! Telling a leak from a warm-up, a single step, a sawtooth and noise.

use std::iter;

/// The series is cut into this many stretches, and each is reduced to one level.
const STRETCHES: usize = 12;
/// An idle JVM creeps by less than this just from being watched.
const MIN_RISE_BYTES: f64 = 16384.0;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Growth {
    /// Bytes per unit of `times`.
    pub rate: f64,
    /// The index of the first sample that the rate describes.
    pub since: usize,
}

/// The rate at which `bytes` is still rising at its end, if it rises steadily. `times` ascends, and
/// `scale` is the unit that the figures were rounded to.
pub fn steady(times: &[f64], bytes: &[u64], scale: u64) -> Option<Growth> {
    // Ever shorter ends of the series show a leak that began late, or that a large warm-up dwarfs.
    let shorter = |length: &usize| Some(length / 2).filter(|&length| length >= STRETCHES / 2);
    let (length, rate) = iter::successors(Some(bytes.len()), shorter).find_map(|length| {
        let start = bytes.len() - length;
        let rate = steady_rate(&times[start..], &bytes[start..], scale)?;
        // The last slope of a sawtooth is steady too, but it climbs no higher than those before it.
        let earlier_high = bytes[..start].iter().max().copied().unwrap_or(0) as f64;
        let half_rise = rate * (times[times.len() - 1] - times[start]) / 2.0;
        (length >= bytes.len() / 2 || bytes[bytes.len() - 1] as f64 >= earlier_high + half_rise)
            .then_some((length, rate))
    })?;
    // Where a level stretch meets a slope, the series is furthest below a line of half that slope.
    let height = |index: usize| bytes[index] as f64 - rate / 2.0 * (times[index] - times[0]);
    let candidates = bytes.len().saturating_sub(2 * length + 1)..bytes.len() - length / 2;
    let since = candidates.min_by(|&one, &other| height(one).total_cmp(&height(other)))?;
    Some(match steady_rate(&times[since..], &bytes[since..], scale) {
        Some(rate) => Growth { rate, since },
        None => Growth { rate, since: bytes.len() - length },
    })
}

/// Whether the last third of a rising series rises at much less than the pace of the whole.
pub fn slows_down(times: &[f64], bytes: &[u64]) -> bool {
    let levels = levels(times, bytes);
    let slope = |from: usize| {
        let ((start, low), (end, high)) = (levels[from], levels[levels.len() - 1]);
        (high - low) / (end - start)
    };
    slope((levels.len() - 1) * 2 / 3) < 0.55 * slope(0)
}

fn steady_rate(times: &[f64], bytes: &[u64], scale: u64) -> Option<f64> {
    if bytes.len() < 3 {
        return None;
    }
    let levels = levels(times, bytes);
    let last = levels.len() - 1;
    let rise_between = |from: usize, to: usize| levels[to].1 - levels[from].1;
    let rise = rise_between(0, last);
    let swing = (bytes.iter().max()? - bytes.iter().min()?) as f64;
    let falls: f64 = (0..last).map(|index| (-rise_between(index, index + 1)).max(0.0)).sum();
    let parts = last.min(3);
    // By pace and not by amount, since samples may be spaced unevenly.
    let pace = |from: usize, to: usize| rise_between(from, to) / (levels[to].0 - levels[from].0);
    let rises_throughout =
        (0..parts).all(|part| pace(part * last / parts, (part + 1) * last / parts) >= pace(0, last) * 0.24);
    let stands_out = rise >= MIN_RISE_BYTES.max(2.0 * scale as f64).max(swing * 0.05);
    (stands_out && rises_throughout && falls <= rise * 0.2).then(|| median_slope(&levels))?
}

/// The lower quartile of each stretch, which neither a burst nor one dip moves, with its time.
fn levels(times: &[f64], bytes: &[u64]) -> Vec<(f64, f64)> {
    let count = bytes.len().min(STRETCHES);
    let level = |index: usize| {
        let range = index * bytes.len() / count..(index + 1) * bytes.len() / count;
        let quartile = range.len() / 4;
        let time = times[range.start + quartile];
        (time, *bytes[range].to_vec().select_nth_unstable(quartile).1 as f64)
    };
    (0..count).map(level).collect()
}

/// The Theil-Sen estimate.
fn median_slope(points: &[(f64, f64)]) -> Option<f64> {
    let mut slopes = Vec::new();
    for (index, (time, bytes)) in points.iter().enumerate() {
        let later = points[index + 1..].iter().filter(|(later_time, _)| later_time > time);
        slopes.extend(later.map(|(later_time, later_bytes)| (later_bytes - bytes) / (later_time - time)));
    }
    slopes.sort_by(f64::total_cmp);
    slopes.get(slopes.len() / 2).copied().filter(|&slope| slope > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: u64 = 1 << 20;

    fn judge(count: u64, shape: impl FnMut(u64) -> u64) -> Option<Growth> {
        let times: Vec<_> = (0..count).map(|second| second as f64).collect();
        steady(&times, &(0..count).map(shape).collect::<Vec<_>>(), 1)
    }

    #[test]
    fn a_line_gives_its_slope() {
        for count in [3, 4, 11, 12, 13, 1000] {
            assert_eq!(judge(count, |second| MB + 9000 * second), Some(Growth { rate: 9000.0, since: 0 }));
        }
    }

    #[test]
    fn a_leak_shows_under_a_sawtooth_and_in_steps() {
        let sawtooth = judge(3600, |second| 10_000 * second + second % 37 * MB).unwrap();
        let steps = judge(3600, |second| second / 100 * 1_000_000).unwrap();
        for growth in [sawtooth, steps] {
            assert!(growth.since < 100 && (9500.0..10_500.0).contains(&growth.rate), "{growth:?}");
        }
    }

    #[test]
    fn a_leak_that_begins_late_is_found() {
        for since in [100, 300, 450, 550, 585] {
            let growth = judge(600, |second| MB + second.saturating_sub(since) * 7000);
            assert_eq!(growth, Some(Growth { rate: 7000.0, since: since as usize }));
        }
    }

    #[test]
    fn samples_may_come_ever_more_rarely() {
        let times = Vec::from_iter((0..12).map(|power| f64::from(1 << power)));
        let bytes = Vec::from_iter(times.iter().map(|&time| time as u64 * MB));
        assert_eq!(steady(&times, &bytes, 1), Some(Growth { rate: MB as f64, since: 0 }));
    }

    #[test]
    fn other_shapes_are_not_leaks() {
        assert_eq!(judge(2, |second| second * MB), None, "too few samples");
        assert_eq!(judge(600, |_| MB), None, "flat");
        assert_eq!(judge(600, |second| second.min(200) * MB), None, "warm-up");
        assert_eq!(judge(600, |second| (600 - second) * MB), None, "shrinking");
        for at in 1..60 {
            assert_eq!(judge(60, |second| u64::from(second >= at) * MB), None, "a step at {at}");
        }
        for period in 2..200 {
            assert_eq!(judge(600, |second| second % period * MB), None, "a sawtooth of {period}");
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            assert_eq!(judge(600, |_| random.u64(..MB)), None, "noise");
        }
    }
}
