//! Writes the blocks of one copy of a method, keeping the value that each register holds.

use bytecode::{MethodId, Reg, Type};
use smallvec::smallvec;

use super::context::Context;
use super::flow::Flow;
use crate::ir::graph::{BlockId, Edge, End, Graph, Operation, Source, Transfer, Value, Values};
use crate::ir::op::{Op, Place};
use crate::ir::profile::Observed;

/// Operations that most blocks stay within.
const USUAL_LENGTH: usize = 8;

/// An edge whose target has not been written yet. Its arguments are the registers that are live there.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub from: BlockId,
    pub edge: usize,
    /// The latest of [`Builder::tries`] on the way there.
    pub attempt: Option<usize>,
}

/// A node's block, and which of the live registers are its parameters.
pub(super) struct Opened {
    pub block: BlockId,
    pub is_parameter: smallvec::SmallVec<[bool; 16]>,
}

/// A `Try`. It serves for as long as the registers that its handlers read keep these values.
pub(super) struct Attempt {
    catcher: usize,
    values: Values,
    landing: BlockId,
}

pub(super) struct Builder<'b, 'k> {
    pub context: &'b mut Context<'k>,
    pub graph: &'b mut Graph,
    pub flow: &'b Flow,
    pub method: MethodId,
    pub observed: Observed,
    /// Where exceptions go that this method does not handle.
    pub outer_landing: Option<BlockId>,
    /// Whether the registers are [`Place::Local`]s, and not values.
    pub has_locals: bool,
    pub registers: Vec<Option<Value>>,
    pub arrivals: Vec<smallvec::SmallVec<[Arrival; 2]>>,
    pub opened: Vec<Option<Opened>>,
    pub tries: Vec<Attempt>,

    pub block: BlockId,
    pub source: Source,
    pub attempt: Option<usize>,
}

impl Builder<'_, '_> {
    pub(super) fn push(&mut self, op: Op, operands: &[Value], result: Option<Type>) -> Option<Value> {
        let (result, operands) = (result.map(|ty| self.graph.add_value(ty)), Values::from_slice(operands));
        let operations = &mut self.graph[self.block].operations;
        operations.reserve(if operations.is_empty() { USUAL_LENGTH } else { 1 });
        operations.push(Operation { op, result, operands, source: self.source });
        result
    }

    pub(super) fn perform(&mut self, op: Op, operands: &[Value]) {
        self.push(op, operands, None);
    }

    pub(super) fn compute(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        self.push(op, operands, Some(ty)).expect("it was given a type")
    }

    pub(super) fn type_of(&self, register: Reg) -> Type {
        self.flow.types[register.index()]
    }

    /// A register starts out as zero.
    pub(super) fn read(&mut self, register: Reg) -> Value {
        let ty = self.type_of(register);
        if self.has_locals {
            return self.compute(Op::Load(Place::Local(register)), &[], ty);
        }
        self.registers[register.index()].unwrap_or_else(|| self.graph.constant(ty.kind(), 0))
    }

    pub(super) fn write(&mut self, register: Reg, value: Value) {
        match self.has_locals {
            true => self.perform(Op::Store(Place::Local(register)), &[value]),
            false => self.registers[register.index()] = Some(value),
        }
    }

    pub(super) fn live_values(&mut self, node: usize) -> Values {
        let (flow, has_locals) = (self.flow, self.has_locals);
        flow.live_at(node).filter(|_| !has_locals).map(|register| self.read(register)).collect()
    }

    pub(super) fn end(&mut self, transfer: Transfer, operands: &[Value]) {
        self.graph[self.block].end = End::new(transfer, operands, self.source);
    }

    /// Adds an edge to the end of the current block.
    pub(super) fn connect(&mut self, node: usize) {
        let mut edge = Edge { target: BlockId::ENTRY, arguments: self.live_values(node) };
        let edges = &mut self.graph[self.block].end.edges;
        if let Some(Opened { block, is_parameter }) = &self.opened[node] {
            let mut is_parameter = is_parameter.iter();
            edge.arguments.retain(|_| is_parameter.next() == Some(&true));
            edge.target = *block;
        } else {
            self.arrivals[node].push(Arrival { from: self.block, edge: edges.len(), attempt: self.attempt });
        }
        edges.push(edge);
    }

    pub(super) fn jump(&mut self, node: usize) {
        self.end(Transfer::Jump, &[]);
        self.connect(node);
    }

    /// Adds an edge to a new block, and gives that block.
    pub(super) fn branch_off(&mut self, frequency: f32, landing: Option<BlockId>) -> BlockId {
        let block = self.graph.add_block(frequency, landing);
        self.graph[self.block].end.edges.push(Edge::to(block));
        block
    }

    /// Goes on in a block whose exceptions reach the test `catcher` with the registers as they are now.
    pub(super) fn cover(&mut self, catcher: usize) {
        let exception = self.flow.exception();
        self.registers[exception.index()] = None;
        let (values, frequency) = (self.live_values(catcher), self.graph[self.block].frequency);
        let current = self.attempt.map(|attempt| &self.tries[attempt]);
        if let Some(&Attempt { landing, .. }) =
            current.filter(|it| it.catcher == catcher && it.values == values)
        {
            if self.graph[self.block].landing != Some(landing) {
                self.end(Transfer::Jump, &[]);
                self.block = self.branch_off(frequency, Some(landing));
            }
            return;
        }
        self.end(Transfer::Try, &[]);
        let landing = self.branch_off(0.0, self.outer_landing);
        let body = self.branch_off(frequency, Some(landing));
        (self.block, self.attempt) = (landing, None);
        let caught = self.compute(Op::Caught, &[], self.type_of(exception));
        self.write(exception, caught);
        self.jump(catcher);
        self.tries.push(Attempt { catcher, values, landing });
        (self.block, self.attempt) = (body, Some(self.tries.len() - 1));
    }

    /// Leaves the method, for the block that takes an inlined callee's result or else for good.
    pub(super) fn finish(&mut self, result: Option<Value>, continuation: Option<BlockId>) {
        let Some(target) = continuation else {
            self.perform(Op::Leave, &[]);
            return self.end(Transfer::Return, result.as_slice());
        };
        self.end(Transfer::Jump, &[]);
        self.graph[self.block].end.edges =
            smallvec![Edge { target, arguments: result.into_iter().collect() }];
    }
}
