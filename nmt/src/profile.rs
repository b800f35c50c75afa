//! A profile: live malloc'd memory by whole call stack, estimated from samples, as plain data.

use crate::snapshot::{Frame, Module, plain_data};
use std::cmp::Reverse;
use std::collections::HashMap;

plain_data! {
    /// The sampled blocks that are live, by call stack. In a [change](Profile::since), amounts can be negative.
    ///
    /// ```standalone_crate
    /// # #[global_allocator]
    /// # static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::new(std::alloc::System);
    /// # fn main() -> Result<(), nmt::Error> {
    /// nmt::set_sample_interval(512 << 10)?;
    /// let _table = nmt::Tag::named("Cache").scope(|| std::hint::black_box(vec![0u8; 64 << 20]));
    /// let profile = nmt::Profile::take();
    /// assert_eq!((profile.sites()[0].tag, profile.sites()[0].estimated_bytes), ("Cache", 64 << 20));
    /// # Ok(())
    /// # }
    /// ```
    pub struct Profile {
        /// The mean number of bytes allocated between samples, or zero if sampling is off now.
        pub interval: u64,
        /// Whether the amounts are changes since an earlier profile.
        pub is_change: bool,
        /// The exact bytes of all live blocks but the tracker's own, sampled or not.
        pub tracked_bytes: i64,
        /// Each frame of the stacks, once.
        pub frames: Vec<Frame>,
        /// Largest first.
        pub stacks: Vec<SampledStack>,
        /// The executable and the libraries that the frames lie in.
        pub modules: Vec<Module>,
    }

    /// The samples that share a tag and a call stack.
    pub struct SampledStack {
        /// The tag's printed name.
        pub tag: String,
        /// The embedder's frame, such as `Leak.grow(leak.vasm:12)`.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Option::is_none"))]
        pub guest: Option<String>,
        /// The further lines of its label, such as that frame's callers.
        #[cfg_attr(feature = "json", serde(skip_serializing_if = "Vec::is_empty"))]
        pub guest_context: Vec<String>,
        /// Positions in [`Profile::frames`], innermost first.
        pub frames: Vec<usize>,
        /// The one of `frames` that is the first in the program's own code, or else the nearest to that.
        pub site: Option<usize>,
        /// The bytes that the samples stand for.
        pub estimated_bytes: i64,
        /// The blocks that the samples stand for.
        pub estimated_blocks: i64,
        /// How many samples there are. The relative standard error is at most about one over its square root.
        pub samples: i64,
    }
}

/// The stacks that share a tag, a guest frame and the line of their [`site`](SampledStack::site).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site<'a> {
    /// The tag's printed name.
    pub tag: &'a str,
    /// The embedder's frame.
    pub guest: Option<&'a str>,
    /// The native frame.
    pub frame: Option<&'a Frame>,
    /// The bytes that the samples stand for.
    pub estimated_bytes: i64,
    /// The blocks that the samples stand for.
    pub estimated_blocks: i64,
    /// How many samples there are.
    pub samples: i64,
    /// Largest first.
    pub stacks: Vec<&'a SampledStack>,
}

impl Profile {
    /// The frames of one of this profile's stacks, innermost first.
    pub fn frames_of<'a>(&'a self, stack: &'a SampledStack) -> impl DoubleEndedIterator<Item = &'a Frame> {
        stack.frames.iter().filter_map(|position| self.frames.get(*position))
    }

    /// The bytes that all the samples stand for.
    pub fn estimated_bytes(&self) -> i64 {
        self.stacks.iter().fold(0, |sum, stack| sum.saturating_add(stack.estimated_bytes))
    }

    /// The stacks grouped by the program's own line that they come from, largest first.
    pub fn sites(&self) -> Vec<Site<'_>> {
        let (mut sites, mut positions) = (Vec::<Site<'_>>::new(), HashMap::new());
        for stack in &self.stacks {
            let (tag, guest) = (stack.tag.as_str(), stack.guest.as_deref());
            let frame = stack.site.and_then(|position| self.frames.get(position));
            let place = frame.map(|it| (it.function.as_ref().ok_or(it.address), &it.file, it.line));
            // Nothing says which stacks without a site belong together.
            let place = place.ok_or(&stack.frames);
            let position = *positions.entry((tag, guest, place)).or_insert_with(|| {
                sites.push(Site { tag, guest, frame, ..Site::default() });
                sites.len() - 1
            });
            let site = &mut sites[position];
            site.estimated_bytes = site.estimated_bytes.saturating_add(stack.estimated_bytes);
            site.estimated_blocks = site.estimated_blocks.saturating_add(stack.estimated_blocks);
            site.samples = site.samples.saturating_add(stack.samples);
            site.stacks.push(stack);
        }
        sites.sort_by_key(|site| Reverse(site.estimated_bytes));
        sites
    }

    /// What has changed since an `earlier` profile of the same process, largest growth first.
    pub fn since(&self, earlier: &Profile) -> Profile {
        let mut builder = Builder::default();
        for (profile, sign) in [(self, 1), (earlier, -1)] {
            let positions: Vec<usize> = profile.frames.iter().map(|frame| builder.frame(frame)).collect();
            let moved = |position: &usize| positions.get(*position).copied();
            for stack in &profile.stacks {
                let (frames, site) =
                    (stack.frames.iter().filter_map(moved).collect(), stack.site.as_ref().and_then(moved));
                let amounts = [stack.estimated_bytes, stack.estimated_blocks, stack.samples];
                builder.add(
                    SampledStack { frames, site, ..stack.clone() },
                    amounts.map(|amount| amount as f64 * f64::from(sign)),
                );
            }
        }
        let mut modules = self.modules.clone();
        modules.extend(earlier.modules.iter().filter(|module| !self.modules.contains(module)).cloned());
        let tracked_bytes = self.tracked_bytes.saturating_sub(earlier.tracked_bytes);
        Profile { interval: self.interval, is_change: true, tracked_bytes, modules, ..builder.finish() }
    }
}

/// Gathers the frames and stacks of a profile, each once.
#[derive(Default)]
pub(crate) struct Builder {
    frames: Vec<Frame>,
    frame_positions: HashMap<Frame, usize>,
    /// Each with its bytes, blocks and samples, which are rounded only at the end.
    stacks: Vec<(SampledStack, [f64; 3])>,
    stack_positions: HashMap<(String, Vec<String>, Vec<usize>), usize>,
}

impl Builder {
    pub fn frame(&mut self, frame: &Frame) -> usize {
        self.frame_positions.get(frame).copied().unwrap_or_else(|| {
            self.frame_positions.insert(frame.clone(), self.frames.len());
            self.frames.push(frame.clone());
            self.frames.len() - 1
        })
    }

    /// Adds bytes, blocks and samples to a stack, whose own amounts are ignored.
    pub fn add(&mut self, stack: SampledStack, amounts: [f64; 3]) {
        let key = (
            stack.tag.clone(),
            stack.guest.iter().chain(&stack.guest_context).cloned().collect(),
            stack.frames.clone(),
        );
        let position = *self.stack_positions.entry(key).or_insert_with(|| {
            self.stacks.push((stack, [0.0; 3]));
            self.stacks.len() - 1
        });
        self.stacks[position].1.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount);
    }

    pub fn finish(self) -> Profile {
        let round = |(stack, sums): (SampledStack, [f64; 3])| {
            let [estimated_bytes, estimated_blocks, samples] = sums.map(|sum| sum.round() as i64);
            SampledStack { estimated_bytes, estimated_blocks, samples, ..stack }
        };
        let mut stacks: Vec<_> =
            self.stacks.into_iter().map(round).filter(|it| it.estimated_bytes != 0).collect();
        stacks.sort_by_key(|stack| Reverse(stack.estimated_bytes));
        Profile { frames: self.frames, stacks, ..Profile::default() }
    }
}
