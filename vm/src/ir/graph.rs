//! Blocks, their operations, and the values that flow between them.

use std::ops::{Index, IndexMut};

use bytecode::{ClassId, Kind, MethodId, Type};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::cfg::Cfg;
use super::op::{Op, Outcomes, Unit};
use super::profile::{Counters, Likely};

/// A constant, a block's parameter, or the result of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BlockId(pub u32);

impl Value {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl BlockId {
    /// Its parameters are the unit's arguments, and nothing jumps to it.
    pub(crate) const ENTRY: BlockId = BlockId(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition {
    /// As declared where the value was made.
    pub ty: Type,
    /// Zero-extended.
    pub constant: Option<u64>,
    /// For a sum of `int`s: it has been shown not to overflow.
    pub never_wraps: bool,
    pub evident: Evident,
}

/// What a reference is known to be from its definition alone. It spares a draft, which is never simplified, most checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evident {
    Nothing,
    NotNull,
    /// Of just the value's type, and of this length.
    Array(u32),
}

/// The unit's own method, or one inlined copy of a callee.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub method: MethodId,
    pub caller: Source,
}

/// The line that an operation came from, within a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub scope: u16,
    /// Its position in the method, or `u16::MAX` for any from there on.
    pub instruction: u16,
    pub line: u32,
}

impl Source {
    /// The caller of the outermost scope. A frame that is stopped here shows in no stack trace.
    pub(crate) const OUTSIDE: Source = Source { scope: u16::MAX, instruction: u16::MAX, line: 0 };

    /// The methods and lines that are active here, innermost first.
    pub(crate) fn chain(self, scopes: &[Scope]) -> impl Iterator<Item = (MethodId, u32)> + use<'_> {
        let mut source = self;
        std::iter::from_fn(move || {
            let scope = scopes.get(usize::from(source.scope))?;
            Some((scope.method, std::mem::replace(&mut source, scope.caller).line))
        })
    }

    /// 0 in the unit's own method, and one more for each level of inlining.
    pub(crate) fn depth(self, scopes: &[Scope]) -> u16 {
        self.chain(scopes).count().saturating_sub(1) as u16
    }
}

pub(crate) type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub op: Op,
    pub result: Option<Value>,
    pub operands: Values,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub target: BlockId,
    pub arguments: Values,
}

impl Edge {
    pub(crate) fn to(target: BlockId) -> Edge {
        Edge { target, arguments: Values::new() }
    }
}

/// How a block ends. Its last edge is the one that is laid out next.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Transfer {
    Jump,
    /// Takes the first edge if its two operands compare with one of these outcomes, else the second.
    Branch(Outcomes),
    /// An edge for each key, in ascending order, and then one for all other values.
    Switch(Box<[i32]>),
    /// Always takes its second edge. The first leads to a landing block, which may therefore use any
    /// value that is defined by now. Control gets there from the blocks that name it as their landing.
    Try,
    Return,
    /// Leaves a loop's unit, to go on with `rest`. The loop had never taken a way out that is a surprise.
    Exit {
        rest: Unit,
        is_surprise: bool,
    },
    /// The operation before it always throws.
    Unreachable,
}

#[derive(Clone, Debug)]
pub(crate) struct End {
    pub transfer: Transfer,
    pub operands: Values,
    pub edges: SmallVec<[Edge; 2]>,
    pub source: Source,
}

impl End {
    pub(crate) fn new(transfer: Transfer, operands: &[Value], source: Source) -> End {
        End { transfer, operands: operands.into(), edges: SmallVec::new(), source }
    }

    pub(crate) fn jump(edge: Edge, source: Source) -> End {
        End { edges: smallvec![edge], ..End::new(Transfer::Jump, &[], source) }
    }

    pub(crate) fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().chain(self.edges.iter().flat_map(|edge| &edge.arguments)).copied()
    }

    pub(crate) fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operands.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.arguments))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub parameters: Values,
    pub operations: Vec<Operation>,
    pub end: End,
    /// Where an exception goes. The `Try` that leads there dominates this block.
    pub landing: Option<BlockId>,
    /// How often it is expected to run each time that the unit does. 0 is for code that has never run.
    pub frequency: f32,
}

impl Block {
    pub(crate) fn throws(&self) -> bool {
        self.operations.iter().any(|operation| operation.op.effects().throws && operation.op != Op::Caught)
    }

    pub(crate) fn definitions(&self) -> impl Iterator<Item = Value> {
        self.parameters.iter().copied().chain(self.operations.iter().filter_map(|operation| operation.result))
    }

    pub(crate) fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        self.operations.iter().for_each(|operation| operation.operands.iter().copied().for_each(&mut visit));
        self.end.uses().for_each(visit);
    }

    pub(crate) fn for_each_use_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.operations.iter_mut().for_each(|operation| operation.operands.iter_mut().for_each(&mut visit));
        self.end.uses_mut().for_each(visit);
    }

    /// The operations that take time when it runs.
    pub(crate) fn weight(&self) -> usize {
        self.operations.iter().filter(|operation| !operation.op.is_marker()).count()
    }
}

pub(crate) struct Graph {
    pub unit: Unit,
    pub blocks: Vec<Block>,
    pub values: Vec<Definition>,
    constants: FxHashMap<(Kind, u64), Value>,
    pub scopes: Vec<Scope>,
    /// By scope, what its `Count` operations add to.
    pub counters: Vec<Option<Counters>>,
    pub texts: Vec<Box<[u16]>>,
    /// The types that virtual calls have met, commonest first.
    pub receivers: Vec<SmallVec<[Likely; 3]>>,
    /// The types of all [`Place::Local`](super::Place::Local)s.
    pub locals: Vec<Type>,
    /// It hands over to better cells, and not to machine code.
    pub is_draft: bool,
}

impl Graph {
    pub(super) fn new(unit: Unit) -> Graph {
        Graph {
            unit,
            blocks: Vec::with_capacity(16),
            values: Vec::with_capacity(64),
            constants: FxHashMap::default(),
            scopes: Vec::new(),
            counters: Vec::new(),
            texts: Vec::new(),
            receivers: Vec::new(),
            locals: Vec::new(),
            is_draft: false,
        }
    }

    pub(super) fn add_value(&mut self, ty: Type) -> Value {
        self.values.push(Definition { ty, constant: None, never_wraps: false, evident: Evident::Nothing });
        Value(self.values.len() as u32 - 1)
    }

    pub(super) fn add_block(&mut self, frequency: f32, landing: Option<BlockId>) -> BlockId {
        let end = End::new(Transfer::Unreachable, &[], Source::OUTSIDE);
        self.blocks.push(Block {
            parameters: Values::new(),
            operations: Vec::new(),
            end,
            landing,
            frequency,
        });
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub(super) fn add_parameter(&mut self, block: BlockId, ty: Type) -> Value {
        let parameter = self.add_value(ty);
        self[block].parameters.push(parameter);
        parameter
    }

    /// The only constant reference is null.
    pub(super) fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        let (ty, bits) = match kind {
            Kind::Int => (Type::INT, u64::from(bits as u32)),
            Kind::Long => (Type::LONG, bits),
            Kind::Float => (Type::FLOAT, bits),
            Kind::Double => (Type::DOUBLE, bits),
            Kind::Reference => (Type::class(ClassId(0)), 0),
        };
        *self.constants.entry((kind, bits)).or_insert_with(|| {
            self.values.push(Definition {
                ty,
                constant: Some(bits),
                never_wraps: false,
                evident: Evident::Nothing,
            });
            Value(self.values.len() as u32 - 1)
        })
    }

    /// A small integer taken as any kind.
    pub(super) fn number(&mut self, kind: Kind, value: i32) -> Value {
        let bits = match kind {
            Kind::Float => (value as f32).to_bits().into(),
            Kind::Double => f64::from(value).to_bits(),
            _ => i64::from(value) as u64,
        };
        self.constant(kind, bits)
    }

    pub(crate) fn kind(&self, value: Value) -> Kind {
        self[value].ty.kind()
    }

    /// The value of a constant `int` or `long`.
    pub(crate) fn integer(&self, value: Value) -> Option<i64> {
        match (self[value].constant?, self.kind(value)) {
            (bits, Kind::Int) => Some((bits as i32).into()),
            (bits, Kind::Long) => Some(bits as i64),
            _ => None,
        }
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub(crate) fn cfg(&self) -> Cfg {
        Cfg::new(self.blocks.len(), 0, |block, edge| {
            Some(self.blocks[block].end.edges.get(edge)?.target.index())
        })
    }

    pub(crate) fn weight(&self) -> usize {
        self.blocks.iter().map(|block| 1 + block.weight()).sum()
    }

    /// Moves the operations from `at` on, and the block's end, to a new block.
    pub(super) fn split(&mut self, block: BlockId, at: usize) -> BlockId {
        let rest = self.add_block(self[block].frequency, self[block].landing);
        let end = self[rest].end.clone();
        self[rest].operations = self[block].operations.split_off(at);
        self[rest].end = std::mem::replace(&mut self[block].end, end);
        rest
    }

    pub(super) fn apply(&mut self, aliases: &Aliases) {
        if !aliases.0.is_empty() {
            for block in &mut self.blocks {
                block.for_each_use_mut(|value| *value = aliases.resolve(*value));
            }
        }
    }
}

/// Values that have turned out to be others.
#[derive(Default)]
pub(super) struct Aliases(Vec<Option<Value>>);

impl Aliases {
    pub(super) fn set(&mut self, value: Value, same: Value) {
        if self.0.len() <= value.index() {
            self.0.resize(2 * value.index() + 1, None);
        }
        self.0[value.index()] = Some(same);
    }

    pub(super) fn resolve(&self, mut value: Value) -> Value {
        while let Some(&Some(same)) = self.0.get(value.index()) {
            value = same;
        }
        value
    }
}

impl Index<BlockId> for Graph {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl IndexMut<BlockId> for Graph {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}

impl Index<Value> for Graph {
    type Output = Definition;

    fn index(&self, value: Value) -> &Definition {
        &self.values[value.index()]
    }
}
