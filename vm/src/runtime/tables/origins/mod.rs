//! Where the things that a program can leak came from: objects, native memory, slices of pools, threads and files.

mod ledger;
mod origin;
mod pace;
mod samples;
mod slices;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use gc::{Bytes, Heap};
use nmt::{GuestFrame, Tag};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::addresses::Address;
use super::buffers::Buffers;
use crate::runtime::roots::Visit;
use ledger::Ledger;
pub(crate) use origin::{Blame, Frames, Location, Origin};
use pace::Pace;
pub(crate) use samples::Sample;
use samples::{Samples, Weighted};
use slices::Slices;

const KB: u64 = 1 << 10;
/// The sampling interval that flight recordings have.
const RECORDED_INTERVAL: u64 = 512 * KB;

/// What is opened and closed, and known by a number meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Resource {
    Thread,
    VirtualThread,
    File,
    Socket,
    Zlib,
    Mapping,
    /// Native memory that no object owns. It is counted in bytes.
    Block,
}

/// One open resource, or a sample that stands for several.
#[derive(Clone)]
pub(crate) struct Opened {
    pub resource: Resource,
    pub origin: Origin,
    /// Its own amount, and the one that it stands for.
    pub amount: u64,
    pub weight: u64,
}

impl Weighted for Opened {
    fn weight(&mut self) -> &mut u64 {
        &mut self.weight
    }
}

/// Objects that are sampled by the bytes that they take, in the heap or outside it.
pub(crate) struct Sampled {
    pub pace: Pace,
    samples: Mutex<Samples>,
}

impl Sampled {
    pub(crate) fn add(&self, sample: Sample) {
        self.pace.count(sample.weight, sample.time);
        self.samples.lock().add(sample);
    }

    /// The references are current until the caller's next safepoint.
    pub(crate) fn all(&self) -> Vec<Sample> {
        self.samples.lock().all().cloned().collect()
    }

    /// Those of them that have lived through a collection.
    pub(crate) fn survivors(&self) -> Vec<Sample> {
        self.samples.lock().survivors().to_vec()
    }
}

/// Each distinct origin once, with the tracker's frames for a small and a large block from there.
#[derive(Default)]
struct Known {
    origins: FxHashMap<Arc<[Location]>, [Option<GuestFrame>; 2]>,
    /// How many were in use when the others were last forgotten.
    in_use: usize,
}

pub(crate) struct Origins {
    pub objects: Sampled,
    pub buffers: Sampled,
    pub slices: Slices,
    virtual_threads: Ledger<Opened>,
    blocks: Ledger<Opened>,
    /// By address. Some may have been unmapped since the last collection.
    mappings: Mutex<FxHashMap<u64, Opened>>,
    /// Files and sockets share their numbers, so both are under `File`.
    others: Mutex<FxHashMap<(Resource, u64), Opened>>,
    known: Mutex<Known>,
    is_recorded: AtomicBool,
}

impl Default for Origins {
    fn default() -> Origins {
        let sampled = |pace| Sampled { pace, samples: Mutex::default() };
        Origins {
            objects: sampled(Pace::new(64 * KB, 8 * KB..=1024 * KB)),
            buffers: sampled(Pace::new(1, 1..=4096 * KB)),
            // A sampled slice is looked for in each of the next few callbacks.
            slices: Slices::new(Pace::new(1, 1..=4096).costing(5.0)),
            virtual_threads: Ledger::new(Pace::new(1, 1..=1024)),
            blocks: Ledger::new(Pace::new(1, 1..=4096 * KB)),
            mappings: Mutex::default(),
            others: Mutex::default(),
            known: Mutex::default(),
            is_recorded: AtomicBool::new(false),
        }
    }
}

impl Origins {
    /// No MallocLimit applies: origins are most wanted when memory runs short.
    pub(crate) fn accounted<R>(work: impl FnOnce() -> R) -> R {
        Tag::SERVICEABILITY.unlimited_scope(work)
    }

    pub(crate) fn intern(&self, frames: &[Location]) -> Origin {
        let Known { origins, in_use } = &mut *self.known.lock();
        if let Some((frames, _)) = origins.get_key_value(frames) {
            return Origin(frames.clone());
        }
        if origins.len() >= 2 * *in_use + 256 {
            origins.retain(|frames, _| Arc::strong_count(frames) > 1);
            *in_use = origins.len();
        }
        let frames = Arc::<[Location]>::from(frames);
        origins.insert(frames.clone(), [None; 2]);
        Origin(frames)
    }

    /// Remembers what `register` gives, which is slow to put into words.
    pub(crate) fn guest_frame(
        &self,
        origin: &Origin,
        is_large: bool,
        register: impl FnOnce() -> GuestFrame,
    ) -> GuestFrame {
        let origins = &mut self.known.lock().origins;
        *origins.entry(origin.0.clone()).or_default()[usize::from(is_large)].get_or_insert_with(register)
    }

    /// Those that have none cost far more to open than to note.
    #[inline]
    fn ledger(&self, resource: Resource) -> Option<&Ledger<Opened>> {
        match resource {
            Resource::VirtualThread => Some(&self.virtual_threads),
            Resource::Block => Some(&self.blocks),
            _ => None,
        }
    }

    /// The weight of this amount of a resource, if it is to be noted.
    #[inline]
    pub(crate) fn draw(&self, resource: Resource, amount: u64) -> Option<u64> {
        self.ledger(resource).map_or(Some(amount), |ledger| ledger.draw(amount))
    }

    pub(crate) fn open(&self, number: u64, opened: Opened) {
        Origins::accounted(|| match (self.ledger(opened.resource), opened.resource) {
            (Some(ledger), _) => ledger.insert(number, opened),
            (_, Resource::Mapping) => _ = self.mappings.lock().insert(number, opened),
            (_, Resource::Socket) => _ = self.others.lock().insert((Resource::File, number), opened),
            (_, resource) => _ = self.others.lock().insert((resource, number), opened),
        });
    }

    /// Must come before the number can be given out again.
    #[inline]
    pub(crate) fn close(&self, resource: Resource, number: u64) {
        if let Some(ledger) = self.ledger(resource) {
            return ledger.remove(number);
        }
        let mut open = self.others.lock();
        if open.remove(&(resource, number)).is_some() && open.len() + 16 < open.capacity() / 8 {
            Origins::accounted(|| open.shrink_to_fit());
        }
    }

    pub(crate) fn all_open(&self, buffers: &Buffers) -> Vec<Opened> {
        self.forget_unmapped(buffers);
        let sampled = [&self.virtual_threads, &self.blocks].into_iter().flat_map(Ledger::all);
        let mut all = Vec::from_iter(sampled.map(|(_, opened)| opened));
        all.extend(self.mappings.lock().values().cloned());
        all.extend(self.others.lock().values().cloned());
        all
    }

    fn forget_unmapped(&self, buffers: &Buffers) {
        self.mappings.lock().retain(|&address, _| buffers.mapping_at(Address(address)).is_some());
    }

    /// Comes after the sweep of `buffers`.
    pub(crate) fn sweep(&self, buffers: &Buffers, visit: Visit) {
        self.forget_unmapped(buffers);
        Origins::accounted(|| {
            self.objects.samples.lock().sweep(visit);
            self.buffers.samples.lock().sweep(visit);
            self.slices.sweep(visit);
        });
    }

    /// Says whether a flight recording takes the heap's samples too.
    pub(crate) fn set_recorded(&self, heap: &Heap, is_recorded: bool) {
        self.is_recorded.store(is_recorded, Relaxed);
        self.pace_heap(heap);
    }

    pub(crate) fn pace_heap(&self, heap: &Heap) {
        let is_recorded = self.is_recorded.load(Relaxed);
        let interval = if is_recorded { RECORDED_INTERVAL } else { self.objects.pace.interval() };
        heap.set_sample_interval(Bytes(interval as usize));
    }

    /// Samples more finely for a while, for someone who is looking and may look again.
    pub(crate) fn watch(&self, heap: &Heap) {
        let ledgers = [&self.slices.taken.pace, &self.virtual_threads.pace, &self.blocks.pace];
        let paces = [&self.objects.pace, &self.buffers.pace].into_iter().chain(ledgers);
        paces.for_each(|pace| pace.watch(Instant::now()));
        self.pace_heap(heap);
    }
}
