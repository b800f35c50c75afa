//! Replays one thread's entries and exits, and adds up each call as it ends.
//!
//! Totals are kept in *slots*, one for each method that the thread has run. The bottom frame is
//! `(toplevel)`. An exit that finds no other frame shows that its method was running before tracing
//! began, so the bottom frame was that method all along. Its slot is renamed, and the method's older
//! slot is marked as recursive. Nothing is walked or moved, and the trace is read only once.

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::call_tree::CallTree;
use super::grouping::{Grouping, Groups};
use super::reader::{Key, MethodId, MethodIndex};

const MAX_DEPTH: usize = 4_000_000;

/// Real ids are multiples of 4, so these two match no record.
const TOPLEVEL_ID: MethodId = MethodId(1);
const UNKNOWN_ID: MethodId = MethodId(2);

/// What to keep beside the totals. Each level includes those before it, and costs more memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Totals,
    Callers,
    Paths,
}

/// The sums over some calls.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub calls: u64,
    pub time: u64,
}

impl Tally {
    /// Saturates, since recursive calls overlap and their sum has no useful bound.
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.time = self.time.saturating_add(other.time);
    }
}

/// A method on the stack. It is recursive if the same method is also further down.
#[derive(Clone, Copy)]
pub struct Activation {
    pub method: MethodIndex,
    pub recursive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SlotId(u32);

struct Slot {
    method: MethodIndex,
    /// The spans of the method's class and of its name.
    spans: [u32; 2],
    open_frames: u32,
    /// Every call counted here turned out to be inside another call of the same method.
    enclosed: bool,
    /// Outermost calls, then recursive ones.
    tallies: [Tally; 2],
    exclusive: [u64; 2],
}

/// How long any method of one group was on the stack.
#[derive(Default)]
struct Span {
    open_frames: u32,
    time: u64,
}

/// A slot, and in the low bit whether the activation is recursive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site(u32);

impl Site {
    fn new(slot: SlotId, recursive: bool) -> Self {
        Self(slot.0 << 1 | u32::from(recursive))
    }

    fn slot(self) -> usize {
        (self.0 >> 1) as usize
    }

    fn recursive(self) -> bool {
        self.0 & 1 == 1
    }
}

struct Frame {
    id: MethodId,
    site: Site,
    entered: u64,
    in_callees: u64,
}

/// What the stacks of one trace look methods up in.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub key: &'a Key,
    pub groups: &'a Groups,
}

pub struct Stack {
    /// Microseconds since the thread's first record.
    now: u64,
    frames: Vec<Frame>,
    frames_open_at_start: usize,
    slots: Vec<Slot>,
    slot_ids: FxHashMap<MethodId, SlotId>,
    spans: Vec<Span>,
    span_ids: FxHashMap<(Grouping, MethodIndex), u32>,
    edges: Option<FxHashMap<(Site, Site), Tally>>,
    tree: Option<CallTree>,
}

impl Stack {
    pub fn new(detail: Detail, names: Names) -> Self {
        let mut stack = Self {
            now: 0,
            frames: Vec::new(),
            frames_open_at_start: 0,
            slots: Vec::new(),
            slot_ids: FxHashMap::default(),
            spans: Vec::new(),
            span_ids: FxHashMap::default(),
            edges: (detail >= Detail::Callers).then(FxHashMap::default),
            tree: (detail >= Detail::Paths).then(CallTree::new),
        };
        stack.push_toplevel(names);
        stack
    }

    #[inline]
    pub fn pass_time(&mut self, microseconds: u64) {
        self.now += microseconds;
    }

    #[inline]
    pub fn enter(&mut self, id: MethodId, names: Names) -> Result<()> {
        ensure!(self.frames.len() <= MAX_DEPTH, "the stack is more than {MAX_DEPTH} frames deep");
        let slot_id = match self.slot_ids.get(&id) {
            Some(&slot_id) => slot_id,
            None => self.find_or_add_slot(id, names),
        };
        let site = self.open(slot_id);
        self.frames.push(Frame { id, site, entered: self.now, in_callees: 0 });
        if let Some(tree) = &mut self.tree {
            tree.enter(self.slots[site.slot()].method);
        }
        Ok(())
    }

    #[inline]
    pub fn exit(&mut self, id: MethodId, names: Names) -> Result<()> {
        if self.frames.last().is_none_or(|top| top.id != id) {
            self.enclose(id, names)?;
        }
        self.close_top_frame();
        Ok(())
    }

    /// Ends the frames that are still open, `(toplevel)` last, at the thread's last record.
    pub fn finish(&mut self) {
        while !self.frames.is_empty() {
            self.close_top_frame();
        }
    }

    /// The time from the thread's first record to its last.
    pub fn total(&self) -> u64 {
        self.now
    }

    /// Calls with their inclusive time, and their exclusive time. A method may come more than once.
    pub fn calls(&self) -> impl Iterator<Item = (Activation, Tally, u64)> {
        let sites =
            (0..self.slots.len() as u32).flat_map(|id| [false, true].map(|is| Site::new(SlotId(id), is)));
        sites.filter_map(|site| {
            let (slot, kind) = (&self.slots[site.slot()], usize::from(site.recursive()));
            (slot.tallies[kind].calls > 0)
                .then(|| (self.activation(site), slot.tallies[kind], slot.exclusive[kind]))
        })
    }

    /// The inclusive time of each class or name, by its leader.
    pub fn spans(&self, wanted: Grouping) -> impl Iterator<Item = (MethodIndex, u64)> {
        let spans = self.span_ids.iter().filter(move |((grouping, _), _)| *grouping == wanted);
        spans.map(|(&(_, leader), &span)| (leader, self.spans[span as usize].time))
    }

    /// Caller, callee, and the calls between them. Needs [`Detail::Callers`].
    pub fn edges(&self) -> impl Iterator<Item = (Activation, Activation, Tally)> {
        let edges = self.edges.as_ref().expect("the trace was replayed with callers");
        edges
            .iter()
            .map(|(&(caller, callee), &tally)| (self.activation(caller), self.activation(callee), tally))
    }

    /// Needs [`Detail::Paths`].
    pub fn tree(&self) -> &CallTree {
        self.tree.as_ref().expect("the trace was replayed with paths")
    }

    fn activation(&self, site: Site) -> Activation {
        let slot = &self.slots[site.slot()];
        Activation { method: slot.method, recursive: site.recursive() || slot.enclosed }
    }

    #[inline]
    fn open(&mut self, slot_id: SlotId) -> Site {
        let slot = &mut self.slots[slot_id.0 as usize];
        slot.open_frames += 1;
        for span in slot.spans {
            self.spans[span as usize].open_frames += 1;
        }
        Site::new(slot_id, slot.open_frames > 1)
    }

    #[inline(always)]
    fn close_top_frame(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        let call = Tally { calls: 1, time: self.now - frame.entered };
        let (slot, kind) = (&mut self.slots[frame.site.slot()], usize::from(frame.site.recursive()));
        slot.open_frames -= 1;
        slot.tallies[kind].add(call);
        slot.exclusive[kind] += call.time - frame.in_callees;
        for span in slot.spans {
            let span = &mut self.spans[span as usize];
            span.open_frames -= 1;
            span.time += if span.open_frames == 0 { call.time } else { 0 };
        }
        if let Some(caller) = self.frames.last_mut() {
            caller.in_callees += call.time;
            if let Some(edges) = &mut self.edges {
                edges.entry((caller.site, frame.site)).or_default().add(call);
            }
        }
        if let Some(tree) = &mut self.tree {
            tree.exit(call.time);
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
        let slot_id = SlotId(frame.site.slot() as u32);
        let method = names.key.index_of(id);
        let slot = self.new_slot(method, names);
        for span in slot.spans {
            // This call covers all that the group has done so far.
            self.spans[span as usize].time = 0;
        }
        let toplevel = std::mem::replace(&mut self.slots[frame.site.slot()], slot);
        for span in toplevel.spans {
            self.spans[span as usize].open_frames -= 1;
        }
        if let Some(older) = self.slot_ids.insert(slot_key(id, method), slot_id) {
            self.slots[older.0 as usize].enclosed = true;
        }
        self.push_toplevel(names);
        let site = self.open(slot_id);
        self.frames.push(Frame { id, site, ..frame });
        if let Some(tree) = &mut self.tree {
            tree.enclose(method);
        }
        Ok(())
    }

    fn push_toplevel(&mut self, names: Names) {
        let slot_id = self.add_slot(MethodIndex::TOPLEVEL, names);
        let site = self.open(slot_id);
        self.frames.push(Frame { id: TOPLEVEL_ID, site, entered: 0, in_callees: 0 });
    }

    #[cold]
    fn find_or_add_slot(&mut self, id: MethodId, names: Names) -> SlotId {
        let method = names.key.index_of(id);
        if let Some(&slot_id) = self.slot_ids.get(&slot_key(id, method)) {
            return slot_id;
        }
        let slot_id = self.add_slot(method, names);
        self.slot_ids.insert(slot_key(id, method), slot_id);
        slot_id
    }

    fn add_slot(&mut self, method: MethodIndex, names: Names) -> SlotId {
        let slot = self.new_slot(method, names);
        self.slots.push(slot);
        SlotId(self.slots.len() as u32 - 1)
    }

    fn new_slot(&mut self, method: MethodIndex, names: Names) -> Slot {
        let spans = [Grouping::Class, Grouping::Name].map(|grouping| {
            *self.span_ids.entry((grouping, names.groups.leader(grouping, method))).or_insert_with(|| {
                self.spans.push(Span::default());
                self.spans.len() as u32 - 1
            })
        });
        Slot {
            method,
            spans,
            open_frames: 0,
            enclosed: false,
            tallies: Default::default(),
            exclusive: [0; 2],
        }
    }
}

/// Ids that the key does not list share one slot.
fn slot_key(id: MethodId, method: MethodIndex) -> MethodId {
    if method == MethodIndex::UNKNOWN { UNKNOWN_ID } else { id }
}
