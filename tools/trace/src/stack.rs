//! Replays one thread's entries and exits, and gives each call to the ledger as it ends.
//!
//! The bottom frame is `(toplevel)`. An exit that finds no other frame shows that its method was
//! running before tracing began, so the bottom frame was that method all along. That frame's slot is
//! renamed, and the method's older slot is marked as recursive. No sums are walked or moved, and the
//! trace is read only once.

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::grouping::Groups;
use super::ledger::{Call, Detail, Ledger, Site, SlotId};
use super::reader::{Key, MethodId, MethodIndex};

const MAX_DEPTH: usize = 4_000_000;

/// Real ids are multiples of 4, so these two match no record.
const TOPLEVEL_ID: MethodId = MethodId(1);
const UNKNOWN_ID: MethodId = MethodId(2);

/// What the stacks of one trace look methods up in.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub key: &'a Key,
    pub groups: &'a Groups,
}

struct Frame {
    id: MethodId,
    site: Site,
    entered: u64,
    in_callees: u64,
}

pub struct Stack {
    now: u64,
    frames: Vec<Frame>,
    frames_open_at_start: usize,
    slots: FxHashMap<MethodId, SlotId>,
    /// How many of the frames belong to each slot.
    open_frames: Vec<u32>,
    ledger: Ledger,
}

impl Stack {
    pub fn new(detail: Detail, names: Names) -> Self {
        let mut stack = Self {
            now: 0,
            frames: Vec::new(),
            frames_open_at_start: 0,
            slots: FxHashMap::default(),
            open_frames: Vec::new(),
            ledger: Ledger::new(detail),
        };
        stack.push_toplevel(names);
        stack
    }

    /// Microseconds since the thread's first record.
    pub fn now(&self) -> u64 {
        self.now
    }

    #[inline]
    pub fn pass_time(&mut self, microseconds: u64) {
        self.now += microseconds;
    }

    #[inline(always)]
    pub fn enter(&mut self, id: MethodId, names: Names) -> Result<()> {
        ensure!(self.frames.len() <= MAX_DEPTH, "the stack is more than {MAX_DEPTH} frames deep");
        let slot = match self.slots.get(&id) {
            Some(&slot) => slot,
            None => self.find_or_add_slot(id, names),
        };
        let site = self.open(slot);
        self.frames.push(Frame { id, site, entered: self.now, in_callees: 0 });
        if self.ledger.tree.is_some() {
            let method = self.ledger.method(slot);
            self.ledger.tree.iter_mut().for_each(|tree| tree.enter(method));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn exit(&mut self, id: MethodId, names: Names) -> Result<()> {
        if self.frames.last().is_none_or(|top| top.id != id) {
            self.enclose(id, names)?;
        }
        self.close_top_frame();
        Ok(())
    }

    /// Ends the frames that are still open, `(toplevel)` last, at the thread's last record.
    pub fn finish(mut self) -> Ledger {
        while !self.frames.is_empty() {
            self.close_top_frame();
        }
        self.ledger.post();
        self.ledger
    }

    #[inline(always)]
    fn open(&mut self, slot: SlotId) -> Site {
        if let Some(spans) = &mut self.ledger.spans {
            spans.open(slot);
        }
        let open_frames = &mut self.open_frames[slot.index()];
        *open_frames += 1;
        Site::new(slot, *open_frames > 1)
    }

    #[inline(always)]
    fn close(&mut self, slot: SlotId, elapsed: u64) {
        if let Some(spans) = &mut self.ledger.spans {
            spans.close(slot, elapsed);
        }
        self.open_frames[slot.index()] -= 1;
    }

    #[inline(always)]
    fn close_top_frame(&mut self) {
        let Some(Frame { site: callee, entered, in_callees, .. }) = self.frames.pop() else { return };
        let inclusive = self.now - entered;
        self.close(callee.slot(), inclusive);
        let caller = self.frames.last_mut().map_or(callee, |caller| {
            caller.in_callees += inclusive;
            caller.site
        });
        self.ledger.add(Call { caller, callee, inclusive, exclusive: inclusive - in_callees });
        if let Some(tree) = &mut self.ledger.tree {
            tree.exit(inclusive);
        }
    }

    /// Makes the bottom frame a call of `id` that began with the thread's first record.
    #[cold]
    fn enclose(&mut self, id: MethodId, names: Names) -> Result<()> {
        if let [_, .., top] = &self.frames[..] {
            bail!("exit from {} while in {}", names.key.describe(id), names.key.describe(top.id));
        }
        self.frames_open_at_start += 1;
        ensure!(self.frames_open_at_start <= MAX_DEPTH, "more than {MAX_DEPTH} exits have no entry");

        let frame = self.frames.pop().expect("(toplevel) stays until the end");
        let (slot, method) = (frame.site.slot(), names.key.index_of(id));
        self.close(slot, 0);
        self.ledger.rename(slot, method);
        if let Some(older) = self.slots.insert(slot_key(id, method), slot) {
            self.ledger.mark_recursive(older);
        }
        if let Some(spans) = &mut self.ledger.spans {
            spans.assign(slot, method, names.groups);
            spans.reset(slot);
        }
        if let Some(tree) = &mut self.ledger.tree {
            tree.enclose(method);
        }
        self.push_toplevel(names);
        let site = self.open(slot);
        self.frames.push(Frame { id, site, ..frame });
        Ok(())
    }

    fn push_toplevel(&mut self, names: Names) {
        let slot = self.add_slot(MethodIndex::TOPLEVEL, names);
        let site = self.open(slot);
        self.frames.push(Frame { id: TOPLEVEL_ID, site, entered: 0, in_callees: 0 });
    }

    #[cold]
    fn find_or_add_slot(&mut self, id: MethodId, names: Names) -> SlotId {
        let method = names.key.index_of(id);
        if let Some(&slot) = self.slots.get(&slot_key(id, method)) {
            return slot;
        }
        let slot = self.add_slot(method, names);
        self.slots.insert(slot_key(id, method), slot);
        slot
    }

    fn add_slot(&mut self, method: MethodIndex, names: Names) -> SlotId {
        let slot = self.ledger.add_slot(method);
        self.open_frames.push(0);
        if let Some(spans) = &mut self.ledger.spans {
            spans.assign(slot, method, names.groups);
        }
        slot
    }
}

/// Ids that the key does not list share one slot.
fn slot_key(id: MethodId, method: MethodIndex) -> MethodId {
    if method == MethodIndex::UNKNOWN { UNKNOWN_ID } else { id }
}
