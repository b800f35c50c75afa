//! The rules that every pass must keep. Debug builds, and so all tests, check them after each.

use bytecode::{Kind, Type};

use super::graph::{Block, BlockId, Graph, Operation, Transfer, Value};
use super::op::{Callee, Op, Place, Span};
use super::text::Listing;
use crate::program::Program;

/// Graphs with more blocks come from programs that are built to be large, and would take long to check.
const BLOCK_LIMIT: usize = 4000;

type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

/// Names the first rule that is broken, and where, above a listing of the graph.
pub(super) fn check(program: &Program, graph: &Graph) -> Result<(), String> {
    if graph.blocks.len() > BLOCK_LIMIT {
        return Ok(());
    }
    let cfg = graph.cfg();
    let mut checker =
        Checker { program, graph, dominators: cfg.dominators(), homes: vec![None; graph.values.len()] };
    cfg.order.iter().map(|&index| BlockId(index as u32)).try_for_each(|id| {
        let mut sources =
            cfg.incoming(id.index()).map(|(from, edge)| (&graph.blocks[from].end.transfer, edge));
        let is_landing = sources.any(|source| source == (&Transfer::Try, 0));
        let opens = graph[id].operations.first().is_some_and(|first| first.op == Op::Caught);
        let is_alone = cfg.incoming(id.index()).len() == 1;
        let tried_in = graph[id].landing.map(|landing| cfg.incoming(landing.index()).next());
        let is_tried = |(from, _)| from != id.index() && checker.dominates(from, id.index());
        require(is_landing == opens && (is_alone || !opens), "a landing has one Try, and starts with Caught")
            .and(require(tried_in.is_none_or(|it| it.is_some_and(is_tried)), "its landing's Try comes first"))
            .and_then(|()| checker.block(id))
            .map_err(|rule| {
                let listing = Listing::new(program, graph);
                format!("{} breaks the rule that {rule}\n{listing}", listing.block(id))
            })
    })
}

struct Checker<'g> {
    program: &'g Program,
    graph: &'g Graph,
    dominators: Vec<usize>,
    /// By value, the block that defines it, once that has been met.
    homes: Vec<Option<usize>>,
}

impl Checker<'_> {
    fn dominates(&self, above: usize, block: usize) -> bool {
        std::iter::successors(Some(block), |&it| (it != 0).then(|| self.dominators[it])).any(|it| it == above)
    }

    fn define(&mut self, block: BlockId, value: Value) -> Verdict {
        require(self.homes[value.index()].replace(block.index()).is_none(), "a value is defined once")
    }

    fn read(&self, block: BlockId, value: Value) -> Verdict {
        let is_defined = self.homes[value.index()].is_some_and(|home| self.dominates(home, block.index()));
        require(is_defined || self.graph[value].constant.is_some(), "a definition dominates its uses")
    }

    fn kinds(&self, values: &[Value]) -> Vec<Kind> {
        values.iter().map(|&value| self.graph.kind(value)).collect()
    }

    fn block(&mut self, id: BlockId) -> Verdict {
        let Block { parameters, operations, end, .. } = &self.graph[id];
        parameters.iter().try_for_each(|&parameter| self.define(id, parameter))?;
        for operation in operations {
            operation.operands.iter().try_for_each(|&operand| self.read(id, operand))?;
            operation.result.map_or(Ok(()), |result| self.define(id, result))?;
            require(self.is_well_typed(operation), "operands and results have their operation's kinds")?;
        }
        end.uses().try_for_each(|value| self.read(id, value))?;
        let fits = match (&end.transfer, &self.kinds(&end.operands)[..], end.edges.len()) {
            (Transfer::Jump, [], 1) | (Transfer::Try, [], 2) | (Transfer::Unreachable, [], 0) => true,
            (Transfer::Branch(_), [left, right], 2) => left == right,
            (Transfer::Switch(keys), [Kind::Int], edges) => edges == keys.len() + 1,
            (Transfer::Return, kinds, 0) => {
                let result = self.program.module.method(self.graph.unit.method).signature.result;
                result.map(Type::kind).as_slice() == kinds
            }
            (Transfer::Exit { .. }, _, 0) => matches!(self.graph.unit.span, Span::Loop(_)),
            _ => false,
        };
        require(fits, "an end has the operands and edges of its kind")?;
        end.edges.iter().try_for_each(|edge| {
            let matches = self.kinds(&edge.arguments) == self.kinds(&self.graph[edge.target].parameters);
            require(matches && edge.target != BlockId::ENTRY, "an edge fills its target's parameters")
        })
    }

    fn is_well_typed(&self, operation: &Operation) -> bool {
        use Kind::{Int, Long, Reference};
        let (module, operands) = (&self.program.module, &self.kinds(&operation.operands)[..]);
        let result = operation.result.map(|result| self.graph.kind(result));
        let accesses = |place, values: usize, gives: bool| {
            let ty = match place {
                Place::Field(field) | Place::Static(field) => module.field(field).ty,
                Place::Element(ty) => ty,
                Place::Local(register) => self.graph.locals[register.index()],
            };
            let expected = [&[Reference, Int][..place.operand_count()], &[ty.kind(); 2][..values]].concat();
            operands == expected && result == gives.then_some(ty.kind())
        };
        let calls = |types: Vec<Type>, gives: Option<Type>| {
            types.into_iter().map(Type::kind).eq(operands.iter().copied()) && result == gives.map(Type::kind)
        };
        match (operation.op, operands, result) {
            (Op::Binary(op), &[left, right], Some(result)) => {
                left == result && right == if op.is_shift() { Int } else { result }
            }
            (Op::Negate, &[operand], Some(result)) => operand == result,
            (Op::Convert(_) | Op::Bitcast, &[operand], Some(result)) => {
                ![operand, result].contains(&Reference)
            }
            (Op::Compare(_), [left, right], Some(Int)) => left == right,
            (Op::Load(place), ..) => accesses(place, 0, true),
            (Op::Store(place), ..) => accesses(place, 1, false),
            (Op::Exchange(place), ..) => accesses(place, 2, true),
            (Op::Call(Callee::Exact(unit)), ..) if unit.span != Span::Whole => true,
            (Op::Call(Callee::Exact(super::Unit { method, .. }) | Callee::Virtual { method, .. }), ..) => {
                calls(module.argument_types(method).collect(), module.method(method).signature.result)
            }
            (Op::Native(builtin), ..) => {
                let signature = builtin.signature(&self.program.hierarchy);
                calls(signature.parameters, signature.result)
            }
            (Op::Narrow(_), [Int], Some(Int))
            | (Op::String(_) | Op::New(_) | Op::Caught, [], Some(Reference))
            | (Op::NewArray(_), [Int], Some(Reference))
            | (Op::TypeOf | Op::Length | Op::InstanceOf { .. }, [Reference], Some(Int))
            | (Op::CheckNull | Op::CheckCast { .. } | Op::CheckInterface(_), [Reference], None)
            | (Op::Lock | Op::Unlock | Op::Throw | Op::CountReceiver(_), [Reference], None)
            | (Op::CheckDivisor, [Int | Long], None)
            | (Op::CheckIndex, [Int, Int | Reference], None)
            | (Op::CheckStore, [Reference, Reference], None)
            | (Op::Initialize(_) | Op::Fence(_) | Op::Enter | Op::Leave | Op::Count(_), [], None)
            | (Op::HandOver(_), _, None) => true,
            _ => false,
        }
    }
}
