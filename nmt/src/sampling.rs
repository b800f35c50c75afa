//! Reading the samples into a [`Profile`].

use crate::Tag;
use crate::base::level::sample_interval;
use crate::base::scope;
use crate::ledger::blocks;
use crate::ledger::samples::{self, Sample};
use crate::profile::{Builder, Profile, SampledStack};
use crate::store::accounts::Account;
use crate::store::scratch;
use crate::symbols::{OwnCode, Symbols};

impl Profile {
    /// The sampled blocks that are live now; see [`set_sample_interval`](crate::set_sample_interval).
    ///
    /// This reads the program's debug information. The variable `NMT_OWN` says which code is the
    /// program's own, as `own=` does in a [`command`](crate::command()).
    pub fn take() -> Profile {
        scratch::run(|| Samples::take().profile(&OwnCode::new(None)))
    }
}

/// The samples at one moment, with stacks as addresses, which is all that a baseline keeps.
pub(crate) struct Samples {
    pub live: Vec<Sample>,
    pub tracked_bytes: i64,
}

impl Samples {
    pub fn take() -> Samples {
        let tracked_bytes = blocks::bytes(Account::TOTAL) - blocks::bytes(Account::of(Tag::NMT));
        Samples { tracked_bytes, live: scope::as_tracker(|| samples::read(|_| true)) }
    }

    pub fn profile(&self, own: &OwnCode) -> Profile {
        self.resolve(&Symbols::of(self.addresses()), own)
    }

    pub fn since(&self, earlier: &Samples, own: &OwnCode) -> Profile {
        let symbols = Symbols::of(self.addresses().chain(earlier.addresses()));
        self.resolve(&symbols, own).since(&earlier.resolve(&symbols, own))
    }

    fn addresses(&self) -> impl Iterator<Item = usize> {
        self.live.iter().flat_map(|sample| sample.frames.iter().copied())
    }

    fn resolve(&self, symbols: &Symbols, own: &OwnCode) -> Profile {
        let key = |sample: &Sample| (sample.tag, sample.guest.bits());
        let mut sorted: Vec<&Sample> = self.live.iter().collect();
        sorted.sort_by_key(|sample| (key(sample), &sample.frames));
        let mut builder = Builder::default();
        for alike in sorted.chunk_by(|one, other| key(one) == key(other) && one.frames == other.frames) {
            let Sample { tag, guest, frames, .. } = alike[0];
            let (frames, site) = symbols.whole_stack(frames, own);
            let frames: Vec<usize> = frames.into_iter().map(|frame| builder.frame(frame)).collect();
            let (tag, (guest, guest_context)) = (tag.name().to_owned(), guest.label());
            let stack = SampledStack {
                tag,
                guest,
                guest_context,
                site: site.map(|depth| frames[depth]),
                frames,
                ..SampledStack::default()
            };
            let bytes = alike.iter().map(|sample| sample.weight * sample.size as f64).sum();
            builder.add(stack, [bytes, alike.iter().map(|sample| sample.weight).sum(), alike.len() as f64]);
        }
        let (interval, tracked_bytes) = (sample_interval(), self.tracked_bytes);
        Profile { interval, tracked_bytes, modules: symbols.modules(), ..builder.finish() }
    }
}
