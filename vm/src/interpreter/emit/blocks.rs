//! Lays the blocks out, with the jumps and moves between them. Every jump backward polls.

use bytecode::Kind;
use smallvec::SmallVec;

use super::arithmetic::branch;
use super::emitter::Emitter;
use super::operations::emit_operations;
use super::writer::Label;
use crate::interpreter::cell::{Cell, Target};
use crate::interpreter::steps::arithmetic::Move;
use crate::interpreter::steps::calls::Return;
use crate::interpreter::steps::control::{Case, Jump, Poll, Switch};
use crate::ir::{BlockId, Cfg, Edge, Graph, Live, Liveness, Op, Slot, Transfer, Value};
use crate::runtime::code::CodeError;

/// How many operations a block may have for a copy of it to take the place of a jump to it.
const COPIED_LENGTH: usize = 6;
const UNPLACED: u32 = u32::MAX;

struct Layout<'l, 'g> {
    emitter: &'l mut Emitter<'g>,
    liveness: &'l Liveness,
    /// By label, its offset. The blocks come first.
    labels: Vec<u32>,
    /// Edges of branches that need moves, each of which gets cells of its own at the end.
    detours: Vec<(Label, &'g Edge)>,
    /// The block that is laid out next.
    next: Option<BlockId>,
}

/// Gives each label's offset.
pub(super) fn emit_all(emitter: &mut Emitter, cfg: &Cfg, liveness: &Liveness) -> Result<Vec<u32>, CodeError> {
    let labels = vec![UNPLACED; emitter.graph.blocks.len()];
    let mut layout = Layout { emitter, liveness, labels, detours: Vec::new(), next: None };
    for (position, &block) in cfg.order.iter().enumerate() {
        layout.next = cfg.order.get(position + 1).map(|&next| BlockId(next as u32));
        layout.labels[block] = layout.emitter.cells.offset();
        layout.block(BlockId(block as u32))?;
    }
    layout.next = None;
    for (label, edge) in std::mem::take(&mut layout.detours) {
        layout.labels[label.0] = layout.emitter.cells.offset();
        layout.follow(edge);
    }
    Ok(layout.labels)
}

fn is_reference(graph: &Graph, value: Value) -> bool {
    graph.kind(value) == Kind::Reference
}

impl<'g> Layout<'_, 'g> {
    fn goes_back(&self, edge: &Edge) -> bool {
        self.labels[edge.target.index()] != UNPLACED
    }

    fn block(&mut self, id: BlockId) -> Result<(), CodeError> {
        let graph = self.emitter.graph;
        let mut live = self.liveness.enter(graph, id, is_reference);
        emit_operations(self.emitter, id, &mut live)?;
        self.emitter.release_scratch();
        let end = &graph[id].end;
        match (&end.transfer, &end.edges[..]) {
            (Transfer::Jump, [edge]) if self.is_worth_copying(edge) => {
                self.moves(edge);
                return self.block(edge.target);
            }
            (&Transfer::Branch(outcomes), [taken, missed]) => {
                let is_better_taken = |edge, other| self.goes_back(edge) && !self.goes_back(other);
                let swaps = is_better_taken(missed, taken) || Some(taken.target) == self.next;
                let (outcomes, taken, missed) =
                    if swaps { (outcomes.inverted(), missed, taken) } else { (outcomes, taken, missed) };
                let can_poll = matches!(graph.kind(end.operands[0]), Kind::Int | Kind::Reference);
                let polls = can_poll && is_better_taken(taken, missed);
                self.prepare_to_leave(id, &live, !polls);
                let target = self.label(taken);
                branch(self.emitter, outcomes, [end.operands[0], end.operands[1]], target, polls);
                self.follow(missed);
            }
            (Transfer::Switch(keys), [cases @ .., default]) => {
                self.prepare_to_leave(id, &live, true);
                self.switch(end.operands[0], keys, cases);
                self.follow(default);
            }
            (_, [.., edge]) => {
                self.prepare_to_leave(id, &live, true);
                self.follow(edge);
            }
            (Transfer::Return, _) => {
                let value = end.operands.first().map_or(Slot(0), |&value| self.emitter.slot(value));
                self.emitter.cells.push(Return { value });
            }
            _ => {}
        }
        Ok(())
    }

    /// A loop then has its test at its end, and a return is not jumped to.
    fn is_worth_copying(&self, edge: &Edge) -> bool {
        let block = &self.emitter.graph[edge.target];
        let is_plain = |op: Op| !matches!(op, Op::String(_) | Op::Call(_) | Op::Native(_));
        let is_short =
            block.operations.len() <= COPIED_LENGTH && block.operations.iter().all(|it| is_plain(it.op));
        match block.end.transfer {
            Transfer::Branch(_) => {
                is_short && self.goes_back(edge) && block.end.edges.iter().any(|it| self.goes_back(it))
            }
            Transfer::Return => is_short && Some(edge.target) != self.next,
            _ => false,
        }
    }

    /// Opens the site of a poll if an edge goes backward, and makes the poll unless the branch will.
    fn prepare_to_leave(&mut self, id: BlockId, live: &Live, needs_cell: bool) {
        let end = &self.emitter.graph[id].end;
        if end.edges.iter().any(|edge| self.goes_back(edge)) {
            let map = self.emitter.map(live, None);
            self.emitter.open_site(end.source, [map; 2], None);
            if needs_cell {
                self.emitter.cells.push(Poll);
            }
        }
    }

    /// The parameters of an edge that do not hold their arguments already.
    fn unfilled(&self, edge: &Edge) -> SmallVec<[(Slot, Value); 4]> {
        let (emitter, graph) = (&*self.emitter, self.emitter.graph);
        let pairs = graph[edge.target]
            .parameters
            .iter()
            .zip(&edge.arguments)
            .map(|(&to, &from)| (emitter.home(to), from));
        pairs.filter(|&(dst, from)| graph[from].constant.is_some() || emitter.home(from) != dst).collect()
    }

    fn label(&mut self, edge: &'g Edge) -> Label {
        if self.unfilled(edge).is_empty() {
            return Label(edge.target.index());
        }
        self.labels.push(UNPLACED);
        self.detours.push((Label(self.labels.len() - 1), edge));
        Label(self.labels.len() - 1)
    }

    fn follow(&mut self, edge: &Edge) {
        self.moves(edge);
        if Some(edge.target) != self.next {
            self.emitter.cells.push_jumping(Jump { target: Target::default() }, Label(edge.target.index()));
        }
    }

    /// All arguments are read before any parameter is written, as far as anyone can tell.
    fn moves(&mut self, edge: &Edge) {
        let (unfilled, emitter) = (self.unfilled(edge), &mut *self.emitter);
        let is_constant = |value: Value| emitter.graph[value].constant.is_some();
        let (constants, copies): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            unfilled.into_iter().partition(|it| is_constant(it.1));
        let mut copies: SmallVec<[_; 4]> =
            copies.into_iter().map(|(dst, from)| Move { dst, source: emitter.home(from) }).collect();
        while let Some(&Move { dst: first, .. }) = copies.first() {
            match copies.iter().position(|it| copies.iter().all(|other| other.source != it.dst)) {
                Some(ready) => emitter.cells.push(copies.swap_remove(ready)),
                None => {
                    // Only cycles are left. This one is undone before another needs the slot.
                    emitter.release_scratch();
                    let spare = emitter.scratch();
                    emitter.cells.push(Move { dst: spare, source: first });
                    copies.iter_mut().filter(|it| it.source == first).for_each(|it| it.source = spare);
                }
            }
        }
        constants.into_iter().for_each(|(dst, value)| emitter.copy(dst, value));
    }

    /// A table indexed by the key if few entries would be gaps; otherwise one that is searched.
    fn switch(&mut self, key: Value, keys: &[i32], edges: &'g [Edge]) {
        let (key, lowest, highest) = (self.emitter.slot(key), keys[0], keys[keys.len() - 1]);
        let span = highest.abs_diff(lowest) as usize + 1;
        let is_dense = span <= 2 * keys.len() + 8;
        match is_dense {
            true => self.emitter.cells.push(Switch::<true> { key, lowest, count: span as u32 }),
            false => self.emitter.cells.push(Switch::<false> { key, lowest, count: keys.len() as u32 }),
        }
        let mut previous = lowest;
        for (&key, edge) in keys.iter().zip(edges) {
            for gap in (previous..key).skip(1).take_while(|_| is_dense) {
                let to_default = (highest.abs_diff(gap) as usize + 1) * size_of::<Cell<Case>>();
                self.emitter.cells.push(Case { target: Target(to_default as i32), key: gap });
            }
            let target = self.label(edge);
            self.emitter.cells.push_jumping(Case { target: Target::default(), key }, target);
            previous = key;
        }
    }
}
