//! Sampled objects, held weakly and in bounded number.

use std::time::Instant;

use gc::raw::Ref;

use super::origin::Origin;
use crate::runtime::record::ThreadId;
use crate::runtime::roots::Visit;

/// Every collection visits each sample, so there are at most this many of each age.
pub(super) const CAPACITY: usize = 2048;

pub(crate) trait Weighted {
    /// The amount that it stands for.
    fn weight(&mut self) -> &mut u64;
}

#[derive(Clone)]
pub(crate) struct Sample {
    pub object: Ref,
    pub origin: Origin,
    /// The amount that it stands for.
    pub weight: u64,
    pub time: Instant,
    pub thread: ThreadId,
    /// Whether its origin did not make it, but was handed it by a library.
    pub is_handed: bool,
}

impl Weighted for Sample {
    fn weight(&mut self) -> &mut u64 {
        &mut self.weight
    }
}

/// Those that no collection has tested are kept apart, so that garbage cannot crowd out what lasts.
#[derive(Default)]
pub(super) struct Samples {
    untested: Vec<Sample>,
    survivors: Vec<Sample>,
}

impl Samples {
    pub(super) fn add(&mut self, sample: Sample) {
        add_thinning(&mut self.untested, sample);
    }

    /// For a sample whose object the running collection has already visited.
    pub(super) fn add_survivor(&mut self, sample: Sample) {
        add_thinning(&mut self.survivors, sample);
    }

    pub(super) fn sweep(&mut self, visit: Visit) {
        for samples in [&mut self.survivors, &mut self.untested] {
            samples.retain_mut(|sample| {
                visit(&mut sample.object);
                !sample.object.is_null()
            });
        }
        self.untested.drain(..).for_each(|sample| add_thinning(&mut self.survivors, sample));
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Sample> {
        self.survivors.iter().chain(&self.untested)
    }

    pub(super) fn survivors(&self) -> &[Sample] {
        &self.survivors
    }
}

fn add_thinning(samples: &mut Vec<Sample>, sample: Sample) {
    if samples.len() >= CAPACITY {
        let threshold = threshold(samples.iter().map(|sample| sample.weight));
        samples.retain_mut(|sample| survives_thinning(&mut sample.weight, threshold));
    }
    samples.push(sample);
}

/// A weight below which thinning drops about a quarter of these or more. There is at least one.
pub(super) fn threshold(weights: impl Iterator<Item = u64>) -> u64 {
    let mut weights = Vec::from_iter(weights);
    let middle = weights.len() / 2;
    weights.select_nth_unstable(middle).1.saturating_mul(2)
}

/// A light sample stays by chance, and then stands for those that went, so that sums stay right on average.
pub(super) fn survives_thinning(weight: &mut u64, threshold: u64) -> bool {
    let stays = *weight >= threshold || fastrand::u64(..threshold) < *weight;
    *weight = threshold.max(*weight);
    stays
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_sums_and_sweeping_drops_the_dead() {
        fastrand::seed(1);
        let (mut samples, origin) = (Samples::default(), Origin([].into()));
        for number in 1..=100_000 {
            let (object, weight) = (Ref::from_bits(number), if number % 4 == 0 { 30 } else { 10 });
            samples.add(Sample {
                object,
                origin: origin.clone(),
                weight,
                time: Instant::now(),
                thread: ThreadId(1),
                is_handed: false,
            });
        }
        let sum = |samples: &Samples| samples.all().map(|sample| sample.weight).sum::<u64>();
        assert!(samples.all().count() <= CAPACITY && sum(&samples).abs_diff(1_500_000) < 150_000);
        samples.sweep(&mut |object| *object = if object.to_bits() % 4 == 0 { *object } else { Ref::NULL });
        assert!(sum(&samples).abs_diff(750_000) < 100_000);
        assert_eq!(samples.survivors().len(), samples.all().count());
    }
}
