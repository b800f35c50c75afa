//! One worker's part in a young collection.
//!
//! An *original* is an object in eden or in the survivor space that is being emptied. A field must be updated
//! only once: a second time would take the copy that it then points to for an original. So each field is in
//! exactly one task, and the only thing that workers race for is an original's header.

use super::room::{Buffer, Room, Target};
use crate::bytes::{WORD, round_down};
use crate::collector::roots::Roots;
use crate::collector::workers::Worker;
use crate::memory::{MarkBitmap, RememberedSet};
use crate::object::{Header, Objects, Ref};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How many remembered fields are fetched at a time.
const BATCH: usize = 64;
/// How far ahead in an array the targets of its elements are fetched, in bytes.
const LOOK_AHEAD: usize = 16 * Ref::SIZE;
/// A few copies are scanned sooner than they are handed over: up to one for so many bytes of a grain.
const GRAIN_PER_SHARED_COPY: usize = 2048;
/// An object above this part of a grain does not make a worker waste the rest of its buffer.
const LARGE_PART: usize = 16;

/// One entry for each age that a header can hold.
pub(crate) type AgeTable = [usize; 16];

pub(super) enum Task {
    /// Copies that lie back to back and have not been scanned.
    Copies(Range<usize>),
    /// Elements of a copied array that have not been updated.
    Elements(Range<usize>),
    /// Whole cards of the old space whose remembered fields have not been updated.
    Cards(Range<usize>),
}

/// What workers count.
#[derive(Default)]
pub(super) struct Tally {
    /// Bytes copied to the survivor space, by the age they had before.
    pub(super) bytes_by_age: AgeTable,
    /// Roots and remembered fields visited.
    pub(super) references: usize,
    pub(super) found_weak_holders: bool,
}

/// What the workers of one young collection have in common.
pub(super) struct Scavenge<'a> {
    pub(super) objects: Objects<'a>,
    pub(super) remembered: RememberedSet,
    /// The mark bitmap, borrowed to hold the start of each copy whose weak field points to a young object.
    pub(super) weak_holders: MarkBitmap,
    pub(super) young_start: usize,
    pub(super) tenuring_age: usize,
    pub(super) shared: Mutex<(Room<'a>, Tally)>,
}

impl<'a> Scavenge<'a> {
    fn lock(&self) -> MutexGuard<'_, (Room<'a>, Tally)> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Scavenger<'s, 'a, 'w> {
    scavenge: &'s Scavenge<'a>,
    worker: Worker<'w, Task>,
    objects: Objects<'a>,
    young_start: usize,
    /// Zero once the survivor space is full.
    tenuring_age: usize,
    /// By [`Target`].
    buffers: [Buffer; 2],
    tally: Tally,
}

impl<'s, 'a, 'w> Scavenger<'s, 'a, 'w> {
    pub(super) fn new(scavenge: &'s Scavenge<'a>, worker: Worker<'w, Task>) -> Self {
        let &Scavenge { objects, young_start, tenuring_age, .. } = scavenge;
        let (buffers, tally) = Default::default();
        Scavenger { scavenge, worker, objects, young_start, tenuring_age, buffers, tally }
    }

    /// Updates the roots, and takes on the remembered fields below `old_top`.
    ///
    /// # Safety
    /// The world is stopped, and nothing has been copied yet.
    pub(super) unsafe fn start(&mut self, old_top: usize, roots: &mut dyn Roots) {
        // Scanning a promoted copy remembers fields, so the card that both may share is emptied first.
        let last_card = round_down(old_top, RememberedSet::CARD);
        self.worker.tasks.push(Task::Cards(0..last_card));
        // SAFETY: roots and remembered fields are each shown once, so young ones still point to originals.
        unsafe {
            self.update_remembered(last_card..old_top);
            roots.visit_strong(&mut |root| {
                self.tally.references += 1;
                if root.offset() >= self.young_start {
                    *root = self.evacuate(*root);
                }
            });
        }
    }

    /// Works until no worker has anything left.
    ///
    /// # Safety
    /// The world is stopped.
    pub(super) unsafe fn finish(mut self) {
        // SAFETY: each task is what its kind says, and is done once. Buffers come from `Room::take`.
        unsafe {
            while self.worker.goes_on() {
                self.scan_newest_copies();
                match self.worker.tasks.pop() {
                    Some(Task::Copies(copies)) if copies.start < self.young_start => {
                        self.scan_all::<true>(copies)
                    }
                    Some(Task::Copies(copies)) => self.scan_all::<false>(copies),
                    Some(Task::Elements(elements)) => self.work_on_elements(elements),
                    Some(Task::Cards(cards)) => self.work_on_cards(cards),
                    None => self.worker.rest(),
                }
            }
            let (room, total) = &mut *self.scavenge.lock();
            for (target, buffer) in [Target::Survivor, Target::Old].into_iter().zip(self.buffers) {
                room.give_back(target, buffer);
            }
            total.bytes_by_age.iter_mut().zip(self.tally.bytes_by_age).for_each(|(sum, bytes)| *sum += bytes);
            total.references += self.tally.references;
            total.found_weak_holders |= self.tally.found_weak_holders;
        }
    }

    /// The copy of a young object, made now if there is none yet. If there is no room, the object itself.
    ///
    /// # Safety
    /// `object` is an original.
    #[inline(always)]
    unsafe fn evacuate(&mut self, object: Ref) -> Ref {
        let (base, from) = (self.objects.base, object.offset());
        // SAFETY: `object` is an original, whose header is either ordinary or forwarding, and whose body no
        // worker writes. The free part of a buffer is committed, and this worker's alone.
        unsafe {
            let header = base.load_header(from);
            if let Some(copy) = header.forwardee() {
                return copy;
            }
            let layout = self.objects.layout(header.shape());
            let size = layout.size_of(base, from);
            for &offset in &layout.references {
                base.prefetch(base.read_reference(from + offset as usize).offset());
            }
            if header.age() < self.tenuring_age {
                if self.buffers[Target::Survivor as usize].fits(size) {
                    return self.copy(from, header, size, Target::Survivor);
                }
            } else if self.buffers[Target::Old as usize].fits(size) {
                return self.copy(from, header, size, Target::Old);
            }
            self.copy_to_new_room(from, header, size)
        }
    }

    /// Copies an original into a buffer, unless another worker claims it first, and returns its one copy.
    ///
    /// # Safety
    /// An original of this size is at `from`, `header` is its ordinary header, and the buffer has room.
    #[inline(always)]
    unsafe fn copy(&mut self, from: usize, mut header: Header, size: usize, target: Target) -> Ref {
        let (base, to) = (self.objects.base, self.buffers[target as usize].top);
        let forwarding = Header::forwarding_to(Ref::at(to));
        // SAFETY: only the worker that replaces the header makes a copy. The others use just its address, so
        // they need not wait for its contents.
        unsafe {
            if self.worker.is_alone() {
                base.move_object(from, to, size);
                base.write_header(from, forwarding);
            } else if let Some(copy) = base.claim_header(from, header, forwarding) {
                return copy;
            } else {
                base.move_object(from, to, size);
            }
            if target == Target::Survivor {
                self.tally.bytes_by_age[header.age()] += size;
                header = header.aged();
            }
            base.write_header(to, header);
        }
        self.buffers[target as usize].top = to + size;
        Ref::at(to)
    }

    /// # Safety
    /// An original of this size is at `from`, and `header` is its ordinary header.
    #[cold]
    #[inline(never)]
    unsafe fn copy_to_new_room(&mut self, from: usize, header: Header, size: usize) -> Ref {
        let (scavenge, grain) = (self.scavenge, self.worker.grain());
        let is_large = size > grain / LARGE_PART;
        let targets = [Target::Survivor, Target::Old];
        // SAFETY: each buffer that is copied into has just been seen or made to have room.
        unsafe {
            for &target in &targets[usize::from(header.age() >= self.tenuring_age)..] {
                if self.buffers[target as usize].fits(size) {
                    return self.copy(from, header, size, target);
                }
                let mut shared = scavenge.lock();
                let keeps_buffer = is_large && !shared.0.ends_with(target, &self.buffers[target as usize]);
                if !keeps_buffer {
                    self.replace_buffer(&mut shared.0, target, Buffer::default());
                }
                let Some(room) = shared.0.take(target, size, if keeps_buffer { size } else { grain }) else {
                    self.tenuring_age = if is_large { self.tenuring_age } else { 0 };
                    continue;
                };
                drop(shared);
                let kept = std::mem::replace(&mut self.buffers[target as usize], Buffer::new(room));
                let copy = self.copy(from, header, size, target);
                if keeps_buffer {
                    self.replace_buffer(&mut scavenge.lock().0, target, kept);
                }
                return copy;
            }
        }
        Ref::at(from)
    }

    /// # Safety
    /// `next` is empty, or its room came from [`Room::take`] with this target.
    unsafe fn replace_buffer(&mut self, room: &mut Room<'_>, target: Target, next: Buffer) {
        let mut buffer = std::mem::replace(&mut self.buffers[target as usize], next);
        self.worker.tasks.extend(buffer.take_unscanned().map(Task::Copies));
        // SAFETY: the same was true of this buffer when it was put in place.
        unsafe { room.give_back(target, buffer) };
    }

    /// Points a field at the copy of its target, if that is young. Returns whether it then points to a young object.
    ///
    /// # Safety
    /// `field` is a reference field in this worker's task that has not been updated.
    #[inline(always)]
    unsafe fn redirect(&mut self, field: usize) -> bool {
        let base = self.objects.base;
        // SAFETY: the field is inside an object and has not been updated yet, so a young target is an original.
        unsafe {
            let mut target = base.read_reference(field);
            if target.offset() >= self.young_start {
                target = self.evacuate(target);
                base.write_reference(field, target);
            }
            target.offset() >= self.young_start
        }
    }

    /// Redirects a field of a copy, and remembers it if need be.
    ///
    /// # Safety
    /// As for [`Self::redirect`], and the field is in the old space exactly if `IN_OLD`.
    #[inline(always)]
    unsafe fn update<const IN_OLD: bool>(&mut self, field: usize) {
        // SAFETY: the field is committed. Its card is in no task, and workers share such cards only atomically.
        unsafe {
            if !(self.redirect(field) && IN_OLD) {
            } else if self.worker.is_alone() {
                self.scavenge.remembered.insert(field);
            } else {
                self.scavenge.remembered.insert_shared(field);
            }
        }
    }

    /// Updates the remembered fields of the first few cards that have any, and leaves the rest as tasks.
    ///
    /// # Safety
    /// `cards` is this worker's task.
    unsafe fn work_on_cards(&mut self, cards: Range<usize>) {
        let span = self.worker.grain().max(RememberedSet::CARD);
        // SAFETY: the cards are of the old space, and no other worker uses them.
        unsafe {
            let start = self.scavenge.remembered.first_used_card(cards.clone());
            let first = self.worker.set_aside(start..cards.end, span, Task::Cards);
            let count = self.update_remembered(first);
            if self.worker.should_share(count * WORD) {
                self.worker.share();
            }
        }
    }

    /// # Safety
    /// `elements` is this worker's task.
    unsafe fn work_on_elements(&mut self, elements: Range<usize>) {
        let first = self.worker.set_aside(elements, self.worker.span(), Task::Elements);
        if self.worker.should_share(first.len()) {
            self.worker.share();
        }
        // SAFETY: these elements are in no other task, and have not been updated.
        unsafe {
            if first.start < self.young_start {
                self.update_elements::<true>(first)
            } else {
                self.update_elements::<false>(first)
            }
        }
    }

    /// Updates remembered fields, and returns their number. Fields and their targets lie all over the heap, so
    /// they are fetched in batches, in which the cache misses overlap.
    ///
    /// # Safety
    /// No other worker uses these cards, and their fields have not been updated.
    #[inline(never)]
    unsafe fn update_remembered(&mut self, cards: Range<usize>) -> usize {
        let (base, remembered) = (self.objects.base, self.scavenge.remembered);
        let (mut batch, mut count) = ([0; BATCH], 0);
        // SAFETY: only reference fields of old objects are remembered, and `drain` gives each once.
        unsafe {
            let mut update_all = |fields: &[usize]| {
                fields.iter().for_each(|&field| base.prefetch(base.read_reference(field).offset()));
                for &field in fields {
                    if self.redirect(field) {
                        remembered.insert(field);
                    }
                }
            };
            remembered.drain(cards, |field| {
                base.prefetch(field);
                batch[count % BATCH] = field;
                count += 1;
                if count.is_multiple_of(BATCH) {
                    update_all(&batch);
                }
            });
            update_all(&batch[..count % BATCH]);
        }
        self.tally.references += count;
        count
    }

    /// # Safety
    /// As for [`Self::update`], of each element.
    #[inline(never)]
    unsafe fn update_elements<const IN_OLD: bool>(&mut self, elements: Range<usize>) {
        let base = self.objects.base;
        // SAFETY: every place that is read is one of the elements.
        unsafe {
            let fetch = |field: usize| base.prefetch(base.read_reference(field).offset());
            (elements.start..elements.end.min(elements.start + LOOK_AHEAD))
                .step_by(Ref::SIZE)
                .for_each(fetch);
            for field in elements.clone().step_by(Ref::SIZE) {
                if field + LOOK_AHEAD < elements.end {
                    fetch(field + LOOK_AHEAD);
                }
                self.update::<IN_OLD>(field);
            }
        }
    }

    /// Scans the copies in the buffers, which makes more, until none is left there. They are still in the cache.
    ///
    /// # Safety
    /// The world is stopped.
    #[inline(never)]
    unsafe fn scan_newest_copies(&mut self) {
        loop {
            // SAFETY: a buffer gives each of its copies once, and lies in the space of its target.
            unsafe {
                if let Some(copies) = self.buffers[Target::Survivor as usize].take_unscanned() {
                    self.scan_all::<false>(copies);
                } else if let Some(copies) = self.buffers[Target::Old as usize].take_unscanned() {
                    self.scan_all::<true>(copies);
                } else {
                    return;
                }
            }
        }
    }

    /// # Safety
    /// `copies` is this worker's task, in the old space exactly if `IN_OLD`.
    #[inline(always)]
    unsafe fn scan_all<const IN_OLD: bool>(&mut self, mut copies: Range<usize>) {
        // SAFETY: copies lie back to back, and each is either passed once or given away.
        unsafe {
            while copies.start < copies.end {
                let start = copies.start;
                let stop = copies.end.min(start + self.worker.grain() / 4);
                while copies.start < stop {
                    copies.start += self.scan::<IN_OLD>(copies.start);
                }
                if self.worker.should_share(copies.start - start) {
                    self.share();
                }
            }
        }
    }

    /// Gives tasks away or, if there are hardly any, half of the newest copies. A narrow graph, such as a list,
    /// thus stays with one worker.
    ///
    /// # Safety
    /// The world is stopped.
    #[cold]
    unsafe fn share(&mut self) {
        let grain = self.worker.grain();
        match &self.worker.tasks[..] {
            [] => {}
            [Task::Copies(copies)] if copies.len() < grain / 8 => {}
            _ => return self.worker.share(),
        }
        for buffer in &mut self.buffers {
            let Range { start: mut middle, end } = buffer.unscanned();
            let (half, mut count) = (middle.midpoint(end), 0);
            while middle < half {
                // SAFETY: the buffer's copies are whole, and lie back to back.
                (middle, count) = (middle + unsafe { self.objects.describe(middle) }.1, count + 1);
            }
            if count > grain / GRAIN_PER_SHARED_COPY {
                return self.worker.give(vec![Task::Copies(buffer.take_unscanned_below(middle))]);
            }
        }
    }

    /// Updates the fields of a copy, and returns its size.
    ///
    /// # Safety
    /// `copy` is a copy that has not been scanned, in the old space exactly if `IN_OLD`.
    #[inline(always)]
    unsafe fn scan<const IN_OLD: bool>(&mut self, copy: usize) -> usize {
        // SAFETY: `copy` is a whole object with an ordinary header, and none of its fields has been updated.
        unsafe {
            let (layout, size) = self.objects.describe(copy);
            if layout.holds_reference_elements {
                let elements = layout.elements(self.objects.base, copy);
                if size > self.worker.span() {
                    self.worker.tasks.push(Task::Elements(elements));
                } else {
                    self.update_elements::<IN_OLD>(elements);
                }
            }
            for &offset in &layout.references {
                self.update::<IN_OLD>(copy + offset as usize);
            }
            if let Some(weak) = layout.weak {
                self.discover::<IN_OLD>(copy, copy + weak.offset as usize, weak.soft);
            }
            size
        }
    }

    /// Follows a soft field like a strong one, and keeps a weak one for later.
    ///
    /// # Safety
    /// `field` is the weak field of the copy `holder`, and has not been updated.
    #[cold]
    unsafe fn discover<const IN_OLD: bool>(&mut self, holder: usize, field: usize, soft: bool) {
        // SAFETY: `field` is the weak field of a copy, and this is its only visit.
        unsafe {
            if soft {
                self.update::<IN_OLD>(field);
            } else if self.objects.base.read_reference(field).offset() >= self.young_start {
                self.tally.found_weak_holders = true;
                self.scavenge.weak_holders.mark_word(holder, self.worker.is_alone());
            }
        }
    }
}
