//! The cells that traced code has beyond ordinary code. They are no sites: they neither throw nor stop.

use bytecode::MethodId;

use crate::interpreter::cell::{Resume, Step};
use crate::runtime::code::FrameKind;
use crate::runtime::{Thread, Throw};

#[derive(Clone, Copy)]
pub(crate) struct Announce {
    /// The method that is entered, or `None` if one is left.
    pub entered: Option<MethodId>,
    /// How deeply it is inlined.
    pub depth: u16,
}

impl Step for Announce {
    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        let height = thread.roots().height(thread.position().frame, FrameKind::Interpreted);
        thread.announce_call(height.inlined(self.depth), self.entered);
        Ok(Resume::Next)
    }
}
