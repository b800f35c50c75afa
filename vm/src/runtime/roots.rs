//! The references that a thread holds, and walking its frames to find them.

use bytecode::MethodId;
use gc::raw::Ref;
use smallvec::SmallVec;

use super::code::{FrameKind, Map, Site, Translation, Translations};
use super::frame::{Frame, Position};
use super::stack::{SavedFrames, StackPointer};
use crate::ir::Slot;
use crate::program::Program;

pub(crate) type Visit<'v> = &'v mut dyn FnMut(&mut Ref);

#[derive(Clone, Copy)]
pub(crate) struct HeldLock {
    pub object: Ref,
    /// How often it has been entered.
    pub count: u32,
}

#[derive(Default)]
pub(crate) struct Roots {
    /// Where the innermost frame stopped. It is out of date while fast paths run.
    pub top: Option<Position>,
    /// Outermost first.
    pub suspended: Vec<Segment>,
    pub exception: Ref,
    /// The monitors that the thread owns, in the order it entered them.
    pub locks: Vec<HeldLock>,
    /// The monitor that it is blocked or waiting on.
    pub subject: Ref,
    /// What `thread_local_set` keeps.
    pub local: Ref,
    /// The `Runnable` of a thread that has not begun.
    pub task: Ref,
    /// Tells a thread dump that the thread is parked, rather than asleep.
    pub is_parked: bool,
    /// What [`Thread::keeping`](super::Thread::keeping) keeps.
    pub(super) kept: SmallVec<[Ref; 4]>,
    /// While a virtual thread is paused, its frames are here, and the positions above lead here.
    saved: SavedFrames,
}

/// The frames beneath a call from one back end to the other, or from the VM back into guest code.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub top: Option<Position>,
    /// Compiled code has taken over the top frame's work, so that frame no longer counts.
    pub is_vacated: bool,
}

/// How far up its thread's stack a call is. A callee's is always greater than its caller's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Height {
    segment: usize,
    frame: isize,
    /// 0 for the frame's own method, and one more for each level of inlining.
    inlining: u16,
}

impl Height {
    pub(crate) fn inlined(self, inlining: u16) -> Height {
        Height { inlining, ..self }
    }
}

/// One physical frame, which stands for several if methods were inlined.
#[derive(Clone, Copy)]
pub(crate) struct StackFrame<'c> {
    pub translation: &'c Translation,
    pub site: &'c Site,
    pub position: Position,
    /// The slots that hold live references.
    map: Map,
    pub height: Height,
}

impl StackFrame<'_> {
    /// Where the frame holds live references.
    pub(crate) fn references(&self) -> impl Iterator<Item = (Frame, Slot)> {
        let slots = self.translation.slots_of(self.position.frame);
        self.translation.references(self.map).map(move |slot| (slots, slot))
    }
}

impl Roots {
    pub(super) fn of_task(task: Ref) -> Roots {
        Roots { task, ..Roots::default() }
    }

    /// # Safety
    /// The two bound the frames of this thread, which has just switched away from its shared stack.
    pub(super) unsafe fn save_frames(&mut self, low: StackPointer, high: Frame) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.saved.save(low, high) };
        self.shift_tops(self.saved.shift());
    }

    /// Gives where to switch to, unless the thread has never run.
    ///
    /// # Safety
    /// No thread is using this one's shared stack.
    pub(super) unsafe fn restore_frames(&mut self) -> Option<StackPointer> {
        self.shift_tops(self.saved.shift().wrapping_neg());
        // SAFETY: the caller's promise is the same.
        unsafe { self.saved.restore() }
    }

    /// The bytes of frames that a pause can save without allocating.
    pub(super) fn saved_room(&self) -> usize {
        self.saved.room()
    }

    /// Where the frames of a paused thread belong.
    pub(super) fn saved_origin(&self) -> std::ops::Range<usize> {
        self.saved.origin()
    }

    /// The references that belong to no frame or monitor, but for the thread's own object.
    pub(crate) fn loose(&self) -> impl Iterator<Item = Ref> {
        self.kept.iter().copied().chain([self.exception, self.subject, self.task])
    }

    /// Whether this is a virtual thread that is between two turns.
    pub(crate) fn is_paused(&self) -> bool {
        self.saved.holds_frames()
    }

    fn shift_tops(&mut self, bytes: isize) {
        let suspended = self.suspended.iter_mut().filter_map(|segment| segment.top.as_mut());
        self.top.iter_mut().chain(suspended).for_each(|top| top.frame = top.frame.shifted(bytes));
    }

    /// Sets the top segment aside until [`Roots::resume`].
    #[inline]
    pub(crate) fn suspend(&mut self, is_vacated: bool) {
        self.suspended.push(Segment { top: self.top.take(), is_vacated });
    }

    #[inline]
    pub(crate) fn resume(&mut self) {
        self.top = self.suspended.pop().and_then(|segment| segment.top);
    }

    /// Of a frame in the top segment.
    pub(crate) fn height(&self, frame: Frame, kind: FrameKind) -> Height {
        self.height_in(self.suspended.len(), frame, kind)
    }

    fn height_in(&self, segment: usize, frame: Frame, kind: FrameKind) -> Height {
        let address = |frame: Frame| (frame.as_ptr().addr() as isize).wrapping_sub(self.saved.shift());
        let (segment, frame) = match kind {
            FrameKind::Interpreted => (segment, address(frame)),
            FrameKind::Compiled => (segment, -address(frame)),
            // It goes on with the call that the vacated frame began.
            FrameKind::CompiledLoop => {
                (segment - 1, self.suspended[segment - 1].top.map_or(0, |top| address(top.frame)))
            }
        };
        Height { segment, frame, inlining: 0 }
    }

    /// Below every frame of the top segment.
    pub(crate) fn floor(&self) -> Height {
        Height { segment: self.suspended.len(), frame: isize::MIN, inlining: 0 }
    }

    /// The frames of the top segment, top first.
    pub(crate) fn innermost_frames<'c>(
        &self,
        translations: &'c Translations,
    ) -> impl Iterator<Item = StackFrame<'c>> {
        self.frames_of(self.suspended.len(), Segment { top: self.top, is_vacated: false }, translations)
    }

    /// All frames, of both back ends, top first.
    pub(crate) fn frames<'c>(&self, translations: &'c Translations) -> impl Iterator<Item = StackFrame<'c>> {
        let suspended = self.suspended.iter().enumerate().rev();
        let beneath = suspended.flat_map(|(number, &segment)| self.frames_of(number, segment, translations));
        self.innermost_frames(translations).chain(beneath)
    }

    /// A segment ends at a return address that lies in no translation.
    fn frames_of<'c>(
        &self,
        number: usize,
        segment: Segment,
        translations: &'c Translations,
    ) -> impl Iterator<Item = StackFrame<'c>> {
        let locate = move |position: Position, is_calling: bool| {
            // A return address is just past its call.
            let ip = position.ip.offset(-i32::from(is_calling));
            let translation = translations.containing(ip)?;
            let site = &translation.sites[translation.site_index(ip.distance_from(translation.start) as u32)];
            let height = self.height_in(number, position.frame, translation.kind());
            Some(StackFrame {
                translation,
                site,
                position,
                map: if is_calling { site.across } else { site.before },
                height,
            })
        };
        let frames = std::iter::successors(segment.top.and_then(|top| locate(top, false)), move |callee| {
            // SAFETY: whoever can borrow a thread's roots has the use of its stacks, where this frame is live.
            let caller = unsafe {
                match callee.translation.kind() {
                    FrameKind::Interpreted => callee.position.frame.caller().0,
                    FrameKind::Compiled | FrameKind::CompiledLoop => {
                        let Position { ip, frame } = Position::native_caller(callee.position.frame);
                        Position { ip, frame: frame.shifted(self.saved.shift()) }
                    }
                }
            };
            locate(caller, true)
        });
        frames.skip(segment.is_vacated.into())
    }

    /// The methods and lines of a stack trace, innermost first.
    pub(crate) fn locations(
        &self,
        program: &Program,
        translations: &Translations,
    ) -> impl Iterator<Item = (MethodId, u32)> {
        let all =
            self.frames(translations).flat_map(|frame| frame.site.source.chain(&frame.translation.scopes));
        all.filter(|&(method, _)| !program.module.method(method).hidden)
    }

    pub(super) fn visit(&mut self, translations: &Translations, visit: Visit) {
        for stopped in self.frames(translations) {
            for (frame, slot) in stopped.references() {
                // SAFETY: the slot is in a frame of this thread, and the map says that it holds a reference.
                unsafe {
                    let mut object: Ref = frame.get(slot);
                    visit(&mut object);
                    frame.set(slot, object);
                }
            }
        }
        self.kept.iter_mut().for_each(&mut *visit);
        self.locks.iter_mut().for_each(|lock| visit(&mut lock.object));
        [&mut self.exception, &mut self.subject, &mut self.local, &mut self.task].into_iter().for_each(visit);
    }
}
