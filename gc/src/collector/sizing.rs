//! How large each space should be, and when a full collection is due.
//!
//! Decisions rest on counted work, never on clocks, so a single-threaded program gets the same heap on
//! every run and every machine.

use super::ration::Ration;
use super::temporaries::Temporaries;
use super::young::Survival;
use crate::bytes::{KB, MB, WORD, round_down};
use crate::config::Limits;
use crate::memory::{Geometry, HUGE_PAGE, Space, Spaces};
use nmt::page_size;

/// Small enough to stay in cache.
const INITIAL_EDEN: usize = 2 * MB;
/// Eden may grow to this, or to a quarter of the live data or of the initial size, up to `LARGEST_EDEN`. Large
/// temporaries can take it further.
const USUAL_EDEN_LIMIT: usize = 32 * MB;
const LARGEST_EDEN: usize = 256 * MB;
/// Eden is this many survivor spaces, as with HotSpot's default `SurvivorRatio`.
const SURVIVOR_RATIO: usize = 8;
/// The least that the old space grows between full collections.
const LEAST_OLD_GROWTH: usize = 16 * MB;

/// The cost of a young collection is counted in bytes copied. Visiting a root or a remembered field, and
/// stopping another thread, each cost as much as copying this many.
const REFERENCE_COST: usize = 8;
const THREAD_COST: usize = 256 * KB;
/// Eden grows when a collection costs more than its size divided by this.
const COSTLY_PART: usize = 25;
/// It also doubles after `DEAR_RUN` collections in a row that each copy more than its size divided by this.
const DEAR_PART: usize = 100;
const DEAR_RUN: u32 = 16;
/// Eden halves after `CHEAP_RUN` collections in a row that each cost less than its size divided by this.
const CHEAP_PART: usize = 400;
const CHEAP_RUN: u32 = 64;

/// With less than this part of the heap free, collecting would take nearly all of the program's time.
const LEAST_FREE_PART: usize = 50;

pub(crate) struct Sizing {
    limits: Limits,
    /// The eden that the program's behaviour asks for, when no young size is fixed.
    wanted_eden: usize,
    cheap_collections: u32,
    dear_collections: u32,
    /// What the last full collection found.
    live: usize,
    /// The allocation that it was run for.
    pending: usize,
    expected_promotion: usize,
    pub(crate) temporaries: Temporaries,
    /// What a budget left the heap when it was last consulted.
    pub(super) ration: Option<Ration>,
}

impl Sizing {
    pub(crate) fn new(limits: Limits, room: Option<usize>) -> Sizing {
        Sizing {
            limits,
            wanted_eden: INITIAL_EDEN,
            cheap_collections: 0,
            dear_collections: 0,
            live: 0,
            pending: 0,
            expected_promotion: 0,
            temporaries: Temporaries::default(),
            ration: room.map(Ration::new),
        }
    }

    pub(crate) fn initial_geometry(&self) -> Geometry {
        self.lay_out(Space { start: 0, top: WORD, end: HUGE_PAGE }, 0, usize::MAX)
    }

    /// The largest object that is born in this eden. Usually that is half of it, so that little of eden is left
    /// unused when an object does not fit.
    pub(crate) fn largest_young(&self, eden: Space) -> usize {
        self.temporaries.size().clamp(eden.capacity() / 2, eden.capacity())
    }

    pub(crate) fn old_may_take(&self, geometry: &Geometry, size: usize) -> bool {
        geometry.old.used() + size <= self.old_limit()
    }

    pub(crate) fn full_collection_is_due(&self, geometry: &Geometry) -> bool {
        geometry.old.used() > self.old_limit() || self.expected_promotion > geometry.old_room()
    }

    /// Whether the last full collection left too little free to go on. If the system has refused memory, only
    /// what is already committed counts.
    pub(crate) fn heap_is_exhausted(&self, spaces: &Spaces) -> bool {
        let Geometry { old, eden, .. } = spaces.geometry;
        let (free, size) = match spaces.was_refused && !spaces.memory.was_over_budget {
            true => (old.end - old.top + eden.end - eden.top, spaces.geometry.committed()),
            false => (self.limits.max - self.live, self.limits.max),
        };
        free < size / LEAST_FREE_PART || self.ration.is_some_and(|ration| ration.is_used_up)
    }

    /// Learns from a young collection that found `eden_used` bytes, allocated by `threads` threads, and
    /// returns the geometry to go on with.
    pub(crate) fn after_young(
        &mut self,
        current: &Geometry,
        eden_used: usize,
        threads: usize,
        survival: &Survival,
    ) -> Geometry {
        self.expected_promotion = (self.expected_promotion + survival.promoted) / 2;
        if self.limits.young.is_some() {
            return *current;
        }
        let cost =
            survival.copied + survival.references * REFERENCE_COST + threads.saturating_sub(1) * THREAD_COST;
        let before = self.wanted_eden;
        self.cheap_collections = if cost < eden_used / CHEAP_PART { self.cheap_collections + 1 } else { 0 };
        self.dear_collections =
            if survival.copied > eden_used / DEAR_PART { self.dear_collections + 1 } else { 0 };
        if cost > eden_used / COSTLY_PART || self.dear_collections == DEAR_RUN {
            self.dear_collections = 0;
            let factor = if cost > eden_used / 4 { 4 } else { 2 };
            self.wanted_eden = (before * factor).min(self.eden_limit());
        } else if self.cheap_collections == CHEAP_RUN {
            self.cheap_collections = 0;
            self.wanted_eden = (before / 2).next_multiple_of(INITIAL_EDEN).max(self.least_eden());
        }
        if self.wanted_eden == before {
            return *current;
        }
        let mut geometry = *current;
        if current.committed() <= self.limits.initial {
            // What the old space holds only to make up the initial size can go to eden.
            geometry.old.end = current.old.end.min(current.old.top.next_multiple_of(HUGE_PAGE));
        }
        let room = round_down((current.eden.end - current.old.top) / 2, page_size());
        self.fit_young(&mut geometry, self.wanted_eden.min(room.max(current.eden.capacity())));
        geometry
    }

    /// Learns from a full collection of `before` that found `live` bytes, of which `young_live` were young, on
    /// behalf of an allocation of `pending` bytes. Returns whether most of the live data has gone since the last.
    pub(crate) fn after_full(
        &mut self,
        before: &Geometry,
        live: usize,
        young_live: usize,
        pending: usize,
    ) -> bool {
        let [old_growth, live_growth] = [before.old.used(), live].map(|size| size.saturating_sub(self.live));
        self.temporaries.after_full(old_growth, live_growth, self.largest_possible_eden(live));
        let collapsed = self.live > USUAL_EDEN_LIMIT && live < self.live / 4;
        self.live = live;
        self.expected_promotion = young_live / 2;
        self.wanted_eden = self.wanted_eden.clamp(self.least_eden(), self.eden_limit());
        self.pending = pending;
        collapsed
    }

    pub(crate) fn start_small_again(&mut self) {
        self.wanted_eden = INITIAL_EDEN;
        self.temporaries = Temporaries::default();
    }

    /// A full collection is due when the old space holds more than this. The limit leaves room to promote a
    /// whole young generation, or else a large eden would bring a full collection after every young one.
    pub(crate) fn old_limit(&self) -> usize {
        let needed = self.live + self.pending;
        let young = self.limits.young.unwrap_or(self.wanted_eden);
        let growth = (needed / 4 * 3).max(LEAST_OLD_GROWTH).max(young);
        let usual = (needed + growth).max(self.limits.initial.saturating_sub(young));
        self.ration.map_or(usual, |ration| usual.min(ration.old_limit(needed)))
    }

    /// Lays out empty young spaces of at most `young_limit` bytes above `old`, leaving it room for
    /// `pending` more bytes if the heap has that much.
    pub(crate) fn lay_out(&self, old: Space, pending: usize, young_limit: usize) -> Geometry {
        let max = self.limits.max;
        let free_above = |top: usize| max.checked_sub(top.next_multiple_of(page_size()));
        let free = free_above(old.top + pending).or(free_above(old.top)).unwrap_or(0);
        let young = match self.limits.young {
            Some(fixed) if fixed <= free - free / 32 => fixed,
            Some(_) => free / 2,
            None => {
                let eden = LARGEST_EDEN.max(self.least_eden());
                (eden / SURVIVOR_RATIO * (SURVIVOR_RATIO + 2)).min(self.young_share(free))
            }
        };
        let young = round_down(young.min(young_limit), page_size());
        let survivor = young / (SURVIVOR_RATIO + 2);
        // Whole megabytes leave eden's end on a huge page's boundary.
        let survivor = round_down(survivor, if survivor >= 4 * MB { MB } else { page_size() });
        let eden = young - 2 * survivor;
        let mut geometry = Geometry {
            old,
            eden: Space::empty(max - 2 * survivor, 0),
            from: Space::empty(max - 2 * survivor, 0),
            to: Space::empty(max - survivor, 0),
        };
        self.fit_young(
            &mut geometry,
            if self.limits.young.is_some() { eden } else { eden.min(self.wanted_eden) },
        );
        geometry
    }

    /// The eden that this layout would have without a budget.
    pub(super) fn usual_eden(&self, current: &Geometry, pending: usize) -> usize {
        let most = current.survivor_reservation() * SURVIVOR_RATIO;
        let wanted = if self.limits.young.is_some() { most } else { self.wanted_eden.min(most) };
        let room = round_down(current.eden.end.saturating_sub(current.old.top + pending) / 2, page_size());
        wanted.min(room).max(current.eden.capacity())
    }

    /// The same layout, with an empty eden, for the ration as it is now.
    pub(super) fn refit(&self, current: &Geometry, pending: usize) -> Geometry {
        let mut geometry = *current;
        self.fit_young(&mut geometry, self.usual_eden(current, pending));
        geometry
    }

    pub(crate) fn without_young(&self, old: Space) -> Geometry {
        let nothing = Space::empty(self.limits.max, 0);
        Geometry { old, eden: nothing, from: nothing, to: nothing }
    }

    /// Gives an empty eden this capacity, and sizes the other spaces to go with it.
    fn fit_young(&self, geometry: &mut Geometry, eden: usize) {
        let reservation = geometry.survivor_reservation();
        geometry.eden = Space::empty(geometry.eden.end - eden, eden);
        // The initial size stays committed: in the old space, and what does not fit there in the survivors.
        let lacking = self.limits.initial.saturating_sub(geometry.eden.end) / 2;
        let survivor = (eden / SURVIVOR_RATIO).max(lacking).max(geometry.from.used());
        let survivor = survivor.next_multiple_of(page_size()).min(reservation);
        geometry.from.end = geometry.from.start + survivor;
        geometry.to.end = geometry.to.start + survivor;
        let least_old = self.limits.initial.saturating_sub(eden + 2 * survivor);
        geometry.old.end = geometry.old.end.max(least_old).min(geometry.eden.start);
        self.ration.inspect(|ration| ration.fit(geometry));
    }

    /// The most that the young spaces take, unless their size is fixed, when `free` bytes of the heap are free.
    fn young_share(&self, free: usize) -> usize {
        (self.limits.max / 3).min(free / 2)
    }

    fn largest_possible_eden(&self, live: usize) -> usize {
        let young = self.limits.young.unwrap_or(self.young_share(self.limits.max - live));
        let eden = young / (SURVIVOR_RATIO + 2) * SURVIVOR_RATIO;
        self.ration.map_or(eden, |ration| eden.min(ration.largest_eden(live)))
    }

    /// Room for two temporaries, so that the small objects made beside one seldom bring a collection while it
    /// is in use.
    fn least_eden(&self) -> usize {
        (2 * self.temporaries.size()).next_multiple_of(INITIAL_EDEN).max(INITIAL_EDEN)
    }

    /// A temporary may be in use at every collection, so eden can grow until a survivor space holds one.
    fn eden_limit(&self) -> usize {
        let usual = round_down(self.live.max(self.limits.initial) / 4, INITIAL_EDEN);
        let for_survivor =
            (SURVIVOR_RATIO * (self.temporaries.size() + 64 * KB)).next_multiple_of(INITIAL_EDEN);
        usual.max(for_survivor).clamp(USUAL_EDEN_LIMIT, LARGEST_EDEN).max(self.least_eden())
    }
}
