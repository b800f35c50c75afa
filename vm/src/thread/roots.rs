//! The references that a thread holds, and walking its frames to find them.

use gc::raw::Ref;

use crate::code::{MapIndex, Site, Translation, Translations};
use crate::interpreter::{Frame, Position, finish};
use crate::program::Program;
use crate::state::Visit;
use bytecode::MethodId;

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
    /// The top frames beneath each call from the VM back into guest code, outermost first.
    pub suspended: Vec<Position>,
    pub exception: Ref,
    /// The monitors that the thread owns, in the order it entered them.
    pub locks: Vec<HeldLock>,
    /// The monitor that it is blocked or waiting on, or the buffer that it is freeing.
    pub subject: Ref,
    /// What `thread_local_set` keeps.
    pub local: Ref,
    /// The `Runnable` of a thread that has not begun.
    pub task: Ref,
    /// Tells a thread dump that the thread is parked, rather than asleep.
    pub is_parked: bool,
}

/// One physical frame, which stands for several if methods were inlined.
#[derive(Clone, Copy)]
pub(crate) struct StackFrame<'c> {
    pub translation: &'c Translation,
    pub site: &'c Site,
    pub frame: Frame,
    /// The slots that hold live references.
    pub map: MapIndex,
}

impl Roots {
    /// The frames of the innermost call from the VM, top first.
    pub(crate) fn innermost_frames<'c>(
        &self,
        translations: &'c Translations,
    ) -> impl Iterator<Item = StackFrame<'c>> {
        self.top.into_iter().flat_map(|top| self.frames_from(top, translations))
    }

    pub(crate) fn frames<'c>(&self, translations: &'c Translations) -> impl Iterator<Item = StackFrame<'c>> {
        self.top
            .iter()
            .chain(self.suspended.iter().rev())
            .flat_map(|&top| self.frames_from(top, translations))
    }

    fn frames_from<'c>(
        &self,
        top: Position,
        translations: &'c Translations,
    ) -> impl Iterator<Item = StackFrame<'c>> {
        let locate = |Position { ip, frame }, is_calling: bool| {
            // A return address is just past its call.
            let ip = ip.offset(-i32::from(is_calling));
            let translation = translations.containing(ip);
            let site = &translation.sites[translation.site_index(ip.distance_from(translation.start) as u32)];
            StackFrame { translation, site, frame, map: if is_calling { site.across } else { site.before } }
        };
        std::iter::successors(Some(locate(top, false)), move |callee| {
            // SAFETY: whoever can borrow a thread's roots has the use of its stack.
            let (caller, _) = unsafe { callee.frame.caller() };
            (caller.ip != finish()).then(|| locate(caller, true))
        })
    }

    /// The methods and lines of a stack trace, innermost first.
    pub(crate) fn locations(
        &self,
        program: &Program,
        translations: &Translations,
    ) -> impl Iterator<Item = (MethodId, u32)> {
        let all =
            self.frames(translations).flat_map(|frame| frame.site.origin.chain(&frame.translation.scopes));
        all.filter(|&(method, _)| !program.module.method(method).hidden)
    }

    pub(super) fn visit(&mut self, translations: &Translations, visit: Visit) {
        for StackFrame { translation, frame, map, .. } in self.frames(translations) {
            for slot in translation.references(map) {
                // SAFETY: the slot is in a frame of this thread, and the map says that it holds a reference.
                unsafe {
                    let mut object: Ref = frame.get(slot);
                    visit(&mut object);
                    frame.set(slot, object);
                }
            }
        }
        self.locks.iter_mut().for_each(|lock| visit(&mut lock.object));
        [&mut self.exception, &mut self.subject, &mut self.local, &mut self.task].into_iter().for_each(visit);
    }
}
