//! Marking, with a stack of fixed size for each worker.
//!
//! A reference is pushed without a look at its target. It then passes through a short queue, while the target
//! and its marks are fetched, and only then is the target tested, marked whole and scanned.

use super::overflow::Overflow;
use super::pending_marks::PendingMarks;
use super::regions::{Regions, Straddler, region_size};
use crate::bytes::WORD;
use crate::collector::roots::Roots;
use crate::collector::workers::{Worker, Workers, take_half};
use crate::memory::{MarkBitmap, Spaces};
use crate::object::{Objects, Ref};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

const STACK_CAPACITY: usize = 4 * Overflow::PER_CARD;
/// How many objects are being fetched at a time.
const QUEUE_LENGTH: usize = 8;
/// Following a reference counts as work on this many bytes.
const BYTES_PER_STEP: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct MarkOptions {
    /// Whether a young collection has just failed, leaving forwarding headers behind.
    pub(crate) half_forwarded: bool,
    pub(crate) clear_soft: bool,
}

pub(crate) struct Marked {
    /// Whether clearing soft fields could free more.
    pub(crate) kept_soft: bool,
    /// After a failed young collection, objects from here up may have been copied. Marking has pointed every
    /// reference at the copy, except for the weak roots.
    pub(super) forwarded_from: usize,
    pub(super) regions: Regions,
}

/// Marks all that is reachable, and empties the remembered set.
///
/// # Safety
/// The world is stopped and the mark bitmap is clear.
pub(crate) unsafe fn mark(
    objects: Objects<'_>,
    spaces: &Spaces,
    roots: &mut dyn Roots,
    workers: &mut Workers,
    options: MarkOptions,
) -> Marked {
    // SAFETY: the world is stopped until marking is over, and only markers use the set meanwhile.
    let overflow = unsafe { Overflow::new(spaces) };
    let marking = Marking {
        objects,
        bitmap: spaces.memory.mark_bitmap(),
        forwarded_from: if options.half_forwarded { spaces.geometry.eden.start } else { usize::MAX },
        clear_soft: options.clear_soft,
        shared: Mutex::new(Shared { overflow, straddlers: Vec::new(), kept_soft: false }),
    };
    // SAFETY: the world is stopped, every space is committed, and each root is null or current.
    workers.explore(
        |worker| unsafe {
            let mut lead = Marker::new(&marking, worker);
            roots.visit_strong(&mut |root| lead.start_from(root));
            lead.finish();
        },
        |worker| unsafe { Marker::new(&marking, worker).finish() },
    );
    let Shared { straddlers, kept_soft, .. } =
        marking.shared.into_inner().unwrap_or_else(PoisonError::into_inner);
    let regions = Regions::new(spaces.geometry.all(), workers.grain(), straddlers);
    Marked { kept_soft, forwarded_from: marking.forwarded_from, regions }
}

/// The copy that a failed young collection made of `object`, or else `object`.
///
/// # Safety
/// The world is stopped, and `object` is null or refers to an object.
#[inline(always)]
pub(super) unsafe fn resolve(objects: Objects<'_>, forwarded_from: usize, object: Ref) -> Ref {
    if object.offset() < forwarded_from {
        return object;
    }
    // SAFETY: the world is stopped, and `object` lies in a young space, so it is not null and has a header.
    unsafe { objects.base.read_header(object.offset()) }.forwardee().unwrap_or(object)
}

enum Task {
    /// Part of another worker's stack.
    Objects(Vec<Ref>),
    /// Elements of a marked array.
    Elements(Range<usize>),
}

/// What the workers of one marking have in common.
struct Marking<'a> {
    objects: Objects<'a>,
    bitmap: MarkBitmap,
    forwarded_from: usize,
    clear_soft: bool,
    shared: Mutex<Shared>,
}

struct Shared {
    overflow: Overflow,
    straddlers: Vec<Straddler>,
    kept_soft: bool,
}

/// One worker's part. It exists only inside [`mark`], so the world is stopped.
struct Marker<'a, 'w> {
    marking: &'a Marking<'a>,
    worker: Worker<'w, Task>,
    objects: Objects<'a>,
    bitmap: MarkBitmap,
    forwarded_from: usize,
    region_size: usize,
    /// Objects that are live and not forwarded, but may be marked already.
    stack: Vec<Ref>,
    pending: PendingMarks,
    kept_soft: bool,
}

impl<'a, 'w> Marker<'a, 'w> {
    fn new(marking: &'a Marking<'a>, worker: Worker<'w, Task>) -> Self {
        let &Marking { objects, bitmap, forwarded_from, .. } = marking;
        Marker {
            marking,
            region_size: region_size(worker.grain()),
            worker,
            objects,
            bitmap,
            forwarded_from,
            stack: Vec::with_capacity(STACK_CAPACITY),
            pending: PendingMarks::new(bitmap),
            kept_soft: false,
        }
    }

    fn shared(&self) -> MutexGuard<'a, Shared> {
        self.marking.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    /// The root is null or current.
    unsafe fn start_from(&mut self, root: &mut Ref) {
        // SAFETY: the root is resolved before it is pushed.
        unsafe {
            *root = resolve(self.objects, self.forwarded_from, *root);
            self.push(*root);
            if self.stack.len() >= STACK_CAPACITY / 4 {
                self.empty_stack();
            }
        }
    }

    /// Works until no worker has anything left.
    ///
    /// # Safety
    /// The world is stopped.
    unsafe fn finish(mut self) {
        // SAFETY: tasks and the overflow hold only live objects that are not forwarded, and their elements.
        unsafe {
            while self.worker.goes_on() {
                self.empty_stack();
                match self.worker.tasks.pop() {
                    Some(Task::Objects(objects)) => self.stack.extend(objects),
                    Some(Task::Elements(elements)) => {
                        let first = self.worker.set_aside(elements, self.worker.span(), Task::Elements);
                        if self.worker.should_share(first.len()) {
                            self.worker.share();
                        }
                        first.step_by(Ref::SIZE).for_each(|field| self.follow(field));
                    }
                    None => {
                        self.shared().overflow.refill(&mut self.stack, Overflow::PER_CARD);
                        if self.stack.is_empty() {
                            self.pending.flush();
                            self.worker.rest();
                        }
                    }
                }
            }
        }
        self.shared().kept_soft |= self.kept_soft;
    }

    /// Marks the objects on the stack and whatever they lead to, apart from what becomes a task or overflows.
    ///
    /// # Safety
    /// The world is stopped.
    #[inline(never)]
    unsafe fn empty_stack(&mut self) {
        let (mut queue, mut oldest, mut next) = ([Ref::NULL; QUEUE_LENGTH], 0_usize, 0_usize);
        loop {
            while next - oldest < QUEUE_LENGTH
                && let Some(object) = self.stack.pop()
            {
                self.objects.base.prefetch(object.offset());
                self.bitmap.prefetch(object.offset());
                queue[next % QUEUE_LENGTH] = object;
                next += 1;
            }
            if oldest == next {
                return;
            }
            // SAFETY: the object comes from the stack.
            unsafe { self.visit(queue[oldest % QUEUE_LENGTH].offset()) };
            oldest += 1;
            if self.worker.should_share(BYTES_PER_STEP) {
                self.share();
            }
        }
    }

    #[cold]
    fn share(&mut self) {
        if !self.worker.tasks.is_empty() {
            self.worker.share();
        } else if self.stack.len() >= QUEUE_LENGTH {
            self.worker.give(vec![Task::Objects(take_half(&mut self.stack))]);
        }
    }

    /// Marks and scans an object, unless that has been done.
    ///
    /// # Safety
    /// `object` is live and not forwarded.
    #[inline(always)]
    unsafe fn visit(&mut self, object: usize) {
        // SAFETY: the object has an ordinary header and lies in a committed space. Markers write only to the
        // bitmap and to reference fields, and do so atomically unless they are alone.
        unsafe {
            let is_alone = self.worker.is_alone();
            // A worker that has just become alone may thus scan an object again, which does no harm.
            if self.bitmap.is_marked(object) || (!is_alone && self.pending.contains(object)) {
                return;
            }
            let (layout, size) = self.objects.describe(object);
            match MarkBitmap::within_block(object, size) {
                Some((block, marks)) if is_alone => _ = self.bitmap.add(block, marks, true),
                Some((block, marks)) => self.pending.add(block, marks),
                None if self.mark_across_blocks(object, size) => {}
                None => return,
            }
            if layout.holds_reference_elements {
                let elements = layout.elements(self.objects.base, object);
                if elements.len() > self.worker.span() {
                    self.worker.tasks.push(Task::Elements(elements));
                } else {
                    elements.step_by(Ref::SIZE).rev().for_each(|field| self.follow(field));
                }
            }
            for &offset in layout.references.iter().rev() {
                self.follow(object + offset as usize);
            }
            if let Some(weak) = layout.weak {
                self.discover(object + weak.offset as usize, weak.soft);
            }
        }
    }

    /// Returns false if another worker was first.
    ///
    /// # Safety
    /// A live object of this size is at `object`, and is not within one block.
    #[inline(never)]
    unsafe fn mark_across_blocks(&mut self, object: usize, size: usize) -> bool {
        // SAFETY: the whole object is committed, and its header is an ordinary one.
        unsafe {
            let is_first = self.bitmap.mark_across_blocks(object, size, self.worker.is_alone());
            if is_first && object ^ (object + size - WORD) >= self.region_size {
                self.shared().straddlers.push(Straddler::of(self.objects, object));
            }
            is_first
        }
    }

    /// Reads a field, first pointing it at the copy if its object has one.
    ///
    /// # Safety
    /// `field` is a reference field of a live object.
    #[inline(always)]
    unsafe fn read(&self, field: usize) -> Ref {
        // SAFETY: the field is inside a live object, so it is committed and holds null or a reference to an
        // object. Two workers that scan the same object store the same value.
        unsafe {
            let mut target = self.objects.base.load_reference(field);
            if target.offset() >= self.forwarded_from {
                target = resolve(self.objects, self.forwarded_from, target);
                self.objects.base.store_reference(field, target);
            }
            target
        }
    }

    /// # Safety
    /// `field` is a reference field of a live object.
    #[inline(always)]
    unsafe fn follow(&mut self, field: usize) {
        // SAFETY: what a live object points to is live, and `read` resolves it.
        unsafe { self.push(self.read(field)) }
    }

    /// # Safety
    /// `object` is null, or live and not forwarded.
    #[inline(always)]
    unsafe fn push(&mut self, object: Ref) {
        if !object.is_null() {
            if self.stack.len() == self.stack.capacity() {
                self.spill();
            }
            self.stack.push(object);
        }
    }

    /// Moves the older half of the stack to the overflow.
    #[cold]
    fn spill(&mut self) {
        let mut shared = self.shared();
        for object in self.stack.drain(..STACK_CAPACITY / 2) {
            // SAFETY: the stack holds only objects, which lie in the committed spaces.
            unsafe {
                if !self.bitmap.is_marked(object.offset()) {
                    shared.overflow.insert(object);
                }
            }
        }
    }

    /// Follows a soft field that is to be kept. Any other is settled when its object slides.
    ///
    /// # Safety
    /// `field` is the weak field of a live object.
    #[cold]
    unsafe fn discover(&mut self, field: usize, soft: bool) {
        // SAFETY: the field is inside a live object, and holds a reference like any other.
        unsafe {
            if !self.read(field).is_null() && soft && !self.marking.clear_soft {
                self.kept_soft = true;
                self.follow(field);
            }
        }
    }
}
