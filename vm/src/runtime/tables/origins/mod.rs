//! Where the things that a program can leak came from: objects, buffers, slices of pools, threads and files.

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

use crate::runtime::roots::Visit;
pub(crate) use origin::{Blame, Frames, Location, Origin};
use pace::Pace;
pub(crate) use samples::Sample;
use samples::Samples;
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
}

impl Resource {
    /// Files and sockets share their numbers, as do both kinds of thread.
    fn key(self, number: u64) -> (Resource, u64) {
        match self {
            Resource::Socket => (Resource::File, number),
            Resource::VirtualThread => (Resource::Thread, number),
            _ => (self, number),
        }
    }
}

/// One open resource, or a sample that stands for `weight` of them.
#[derive(Clone)]
pub(crate) struct Opened {
    pub resource: Resource,
    pub origin: Origin,
    pub weight: u64,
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
    pub slice_pace: Pace,
    pub virtual_thread_pace: Pace,
    open: Mutex<FxHashMap<(Resource, u64), Opened>>,
    known: Mutex<Known>,
    is_recorded: AtomicBool,
}

impl Default for Origins {
    fn default() -> Origins {
        let sampled = |pace| Sampled { pace, samples: Mutex::default() };
        Origins {
            objects: sampled(Pace::new(64 * KB, 8 * KB..=1024 * KB)),
            buffers: sampled(Pace::new(1, 1..=1024 * KB)),
            slices: Slices::default(),
            slice_pace: Pace::new(1, 1..=1024),
            virtual_thread_pace: Pace::new(1, 1..=128),
            open: Mutex::default(),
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

    pub(crate) fn open(&self, number: u64, opened: Opened) {
        self.open.lock().insert(opened.resource.key(number), opened);
    }

    /// Must come before the number can be given out again.
    pub(crate) fn close(&self, resource: Resource, number: u64) {
        let mut open = self.open.lock();
        if open.remove(&resource.key(number)).is_some() && open.len() + 16 < open.capacity() / 8 {
            Origins::accounted(|| open.shrink_to_fit());
        }
    }

    pub(crate) fn all_open(&self) -> Vec<Opened> {
        self.open.lock().values().cloned().collect()
    }

    pub(crate) fn sweep(&self, visit: Visit) {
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

    /// After a burst the next sample may be far off. Whoever looks at the samples wants them fine again.
    pub(crate) fn refresh_paces(&self, heap: &Heap) {
        let paces = [&self.objects.pace, &self.buffers.pace, &self.slice_pace, &self.virtual_thread_pace];
        paces.into_iter().for_each(|pace| pace.count(0, Instant::now()));
        self.pace_heap(heap);
    }
}
