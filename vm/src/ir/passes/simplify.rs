//! One walk down the dominator tree that folds constants, reuses results and loads, drops the checks and
//! branches whose outcome is known, and makes calls exact where the receiver's type allows.

use bytecode::{BinaryOp, Kind, MethodKind, Strength, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::facts::{Fact, Range};
use super::fold::fold;
use super::memory::{Address, Memory};
use crate::ir::cfg::Cfg;
use crate::ir::graph::{Aliases, BlockId, End, Graph, Operation, Source, Transfer, Value};
use crate::ir::op::outcome::{EQUAL, LESS, NOT_EQUAL, ORDERED};
use crate::ir::op::{Callee, Op, Outcomes, Place, Span, Unit, narrowing};
use crate::ir::translate::Context;
use crate::program::{Program, TypeId};

/// An operation with at most two operands.
type Expression = (Op, [Option<Value>; 2]);

/// Something learned, with what it replaced. It is forgotten on leaving the blocks that it holds in.
enum Lesson {
    Fact(Value, Option<Fact>),
    Done(Expression),
    Order((Value, Value), u8),
}

/// What becomes of an operation.
enum Verdict {
    Keep,
    Drop,
    Replace(Value),
}

struct Simplifier<'s, 'k> {
    context: &'s mut Context<'k>,
    program: &'k Program,
    graph: &'s mut Graph,
    cfg: Cfg,
    aliases: Aliases,
    /// By value.
    makers: Vec<Option<Expression>>,
    facts: Vec<Option<Fact>>,
    /// The repeatable operations that have been done, with their results.
    done: FxHashMap<Expression, Option<Value>>,
    /// The ways in which a pair of integers or references can still compare.
    orders: FxHashMap<(Value, Value), u8>,
    lessons: Vec<Lesson>,
    memory: Memory,
    /// By block, what the edges that have been followed to it agree on.
    arrivals: Vec<Option<Arrivals>>,
    is_visited: Vec<bool>,
}

struct Arrivals {
    memory: Memory,
    /// For each parameter its fact, and its value if that is the same on every edge.
    parameters: SmallVec<[(Fact, Option<Value>); 2]>,
    /// The only edge so far, if there is just one.
    only: Option<(BlockId, usize)>,
}

pub(in crate::ir) fn simplify(context: &mut Context, graph: &mut Graph) {
    let cfg = graph.cfg();
    let dominators = cfg.dominators();
    let mut children: Vec<SmallVec<[u32; 4]>> = vec![SmallVec::new(); graph.blocks.len()];
    cfg.order[1..].iter().rev().for_each(|&block| children[dominators[block]].push(block as u32));
    let mut simplifier = Simplifier {
        program: context.program,
        aliases: Aliases::default(),
        makers: vec![None; graph.values.len()],
        facts: vec![None; graph.values.len()],
        done: FxHashMap::default(),
        orders: FxHashMap::default(),
        lessons: Vec::new(),
        memory: Memory::default(),
        arrivals: graph.blocks.iter().map(|_| None).collect(),
        is_visited: vec![false; graph.blocks.len()],
        context,
        graph,
        cfg,
    };
    let mut pending = vec![(BlockId::ENTRY, 0)];
    while let Some((block, known)) = pending.pop() {
        simplifier.forget_down_to(known);
        simplifier.visit(block);
        let known = simplifier.lessons.len();
        pending.extend(children[block.index()].iter().map(|&child| (BlockId(child), known)));
    }
}

fn expression(operation: &Operation) -> Option<Expression> {
    let operands = &operation.operands;
    (operands.len() <= 2).then(|| (operation.op, [operands.first().copied(), operands.get(1).copied()]))
}

impl Simplifier<'_, '_> {
    fn forget_down_to(&mut self, count: usize) {
        for lesson in self.lessons.drain(count..).rev() {
            match lesson {
                Lesson::Fact(value, before) => self.facts[value.index()] = before,
                Lesson::Done(expression) => _ = self.done.remove(&expression),
                Lesson::Order(pair, before) => _ = self.orders.insert(pair, before),
            }
        }
    }

    fn fact(&self, value: Value) -> Fact {
        match (self.graph[value].constant, self.graph.kind(value)) {
            (Some(bits), Kind::Int) => Fact::in_range(Range { min: bits as i32, max: bits as i32 }),
            (Some(_), _) => Fact::NOTHING,
            _ => self.facts[value.index()]
                .unwrap_or_else(|| Fact::declared(self.program, self.graph[value].ty)),
        }
    }

    fn maker(&self, value: Value) -> Option<Expression> {
        self.makers.get(value.index()).copied().flatten()
    }

    fn learn(&mut self, value: Value, fact: Fact) {
        if fact != Fact::NOTHING && self.graph[value].constant.is_none() {
            let combined = self.fact(value).and(self.program, fact);
            self.lessons.push(Lesson::Fact(value, self.facts[value.index()].replace(combined)));
        }
    }

    fn learn_done(&mut self, expression: Expression, result: Option<Value>) {
        if self.done.insert(expression, result).is_none() {
            self.lessons.push(Lesson::Done(expression));
        }
    }

    /// The ways in which two integers or references can compare.
    fn order(&self, left: Value, right: Value) -> u8 {
        let is_null = |value: Value| self.graph[value].constant.is_some();
        let by_facts = match self.graph.kind(left) {
            _ if left == right => return EQUAL,
            Kind::Int => self.fact(left).range.outcomes(self.fact(right).range),
            Kind::Reference if is_null(right) && self.fact(left).is_not_null => NOT_EQUAL,
            Kind::Reference if self.are_apart(left, right) => NOT_EQUAL,
            _ => match self.graph.integer(left).zip(self.graph.integer(right)) {
                Some((left, right)) => 1 << (left.cmp(&right) as i8 + 1),
                None => ORDERED,
            },
        };
        let known = |pair| self.orders.get(&pair).copied().unwrap_or(ORDERED);
        by_facts & known((left, right)) & Outcomes(known((right, left))).mirrored().0
    }

    fn are_apart(&self, one: Value, other: Value) -> bool {
        let is_new = |value| matches!(self.maker(value), Some((Op::New(_) | Op::NewArray(_), _)));
        one != other && is_new(one) && is_new(other)
    }

    fn learn_order(&mut self, left: Value, right: Value, outcomes: u8) {
        let known = self.orders.entry((left, right)).or_insert(ORDERED);
        self.lessons.push(Lesson::Order((left, right), *known));
        *known &= outcomes;
        let not_null = Fact { is_not_null: true, ..Fact::NOTHING };
        match (self.graph.kind(left), self.maker(left), self.graph[right].constant, outcomes) {
            (Kind::Reference, _, Some(_), NOT_EQUAL) => self.learn(left, not_null),
            (_, Some((Op::TypeOf, [Some(object), _])), Some(id), EQUAL)
                if id < self.program.types.count() as u64 =>
            {
                self.learn(object, Fact::new_object(TypeId(id as u32)));
            }
            (_, Some((Op::InstanceOf { ty, .. }, [Some(object), _])), Some(0), NOT_EQUAL) => {
                self.learn(object, Fact { is_not_null: true, ..Fact::tested(self.program, ty) });
                self.learn_done((Op::CheckCast { ty, nullable: false }, [Some(object), None]), None);
            }
            _ => {}
        }
        if self.graph.kind(left) == Kind::Int {
            let [own, other] = [left, right].map(|value| self.fact(value).range);
            self.learn(left, Fact::in_range(own.given(outcomes, other)));
            self.learn(right, Fact::in_range(other.given(Outcomes(outcomes).mirrored().0, own)));
        }
    }

    fn visit(&mut self, block: BlockId) {
        let is_reached = self.enter(block);
        self.is_visited[block.index()] = true;
        let mut operations = std::mem::take(&mut self.graph[block].operations);
        if !is_reached {
            self.graph[block].end = End::new(Transfer::Unreachable, &[], self.graph[block].end.source);
            return;
        }
        operations.retain_mut(|operation| {
            operation.operands.iter_mut().for_each(|operand| *operand = self.aliases.resolve(*operand));
            match (self.judge(operation), operation.result) {
                (Verdict::Keep, _) => self.note(operation),
                (Verdict::Replace(same), Some(result)) => {
                    self.aliases.set(result, same);
                    return false;
                }
                _ => return false,
            }
            true
        });
        self.graph[block].operations = operations;
        self.leave(block);
    }

    /// Takes up what is known at a block's start. False if no edge leads there any more.
    fn enter(&mut self, block: BlockId) -> bool {
        let parameters = self.graph[block].parameters.clone();
        let arrivals = self.arrivals[block.index()].take();
        let mut unseen =
            self.cfg.incoming(block.index()).filter(|&(from, _)| !self.is_visited[from]).peekable();
        let is_complete = unseen.peek().is_none();
        let is_plain_loop = unseen.all(|(from, _)| self.cfg.goes_back(from, block.index()));
        drop(unseen);
        let members = (!is_complete && is_plain_loop).then(|| self.cfg.loop_of(block.index())).flatten();
        self.memory = Memory::default();
        let Some(arrivals) = arrivals else {
            let Unit { method, span } = self.graph.unit;
            let has_receiver = self.program.module.method(method).kind != MethodKind::Static;
            if block == BlockId::ENTRY && span == Span::Whole && has_receiver {
                self.learn(parameters[0], Fact { is_not_null: true, ..Fact::NOTHING });
            }
            return block == BlockId::ENTRY || (!is_complete && members.is_none());
        };
        if is_complete {
            self.memory = arrivals.memory;
            for (&parameter, &(fact, same)) in parameters.iter().zip(&arrivals.parameters) {
                same.inspect(|&same| self.aliases.set(parameter, same));
                self.learn(parameter, fact);
            }
            arrivals.only.inspect(|&(from, edge)| self.learn_from_edge(from, edge));
        } else if let Some(members) = members {
            self.memory = arrivals.memory;
            let mut operations = members.iter().flat_map(|&member| &self.graph.blocks[member].operations);
            while let Some(operation) = operations.next().filter(|_| !self.memory.is_empty()) {
                self.memory.forget(operation.op.effects().writes);
            }
            for (at, &(initial, _)) in arrivals.parameters.iter().enumerate() {
                let range = self.range_of_counter(block, &members, at, initial.range);
                self.learn(parameters[at], Fact::in_range(range));
            }
        }
        true
    }

    /// A loop's parameter that only ever moves one way, without overflow, never passes where it started.
    fn range_of_counter(&self, header: BlockId, members: &[usize], at: usize, initial: Range) -> Range {
        let (graph, parameter) = (&*self.graph, self.graph[header].parameters[at]);
        let mut range = initial;
        for (from, edge) in self.cfg.incoming(header.index()).filter(|&(from, _)| !self.is_visited[from]) {
            let next = graph.blocks[from].end.edges[edge].arguments[at];
            let mut operations = members.iter().flat_map(|&member| &graph.blocks[member].operations);
            let sum =
                graph[next].never_wraps.then(|| operations.find(|it| it.result == Some(next))).flatten();
            match sum
                .filter(|sum| sum.operands[0] == parameter)
                .and_then(|sum| graph.integer(sum.operands[1]))
            {
                Some(0..) => range.max = i32::MAX,
                Some(_) => range.min = i32::MIN,
                None if next == parameter => {}
                None => return Range::ALL,
            }
        }
        range
    }

    fn learn_from_edge(&mut self, from: BlockId, edge: usize) {
        let end = &self.graph[from].end;
        if let (&Transfer::Branch(outcomes), &[left, right]) = (&end.transfer, &end.operands[..])
            && !matches!(self.graph.kind(left), Kind::Float | Kind::Double)
        {
            self.learn_order(left, right, if edge == 0 { outcomes } else { outcomes.inverted() }.0 & ORDERED);
        }
    }

    fn leave(&mut self, block: BlockId) {
        let mut end =
            std::mem::replace(&mut self.graph[block].end, End::new(Transfer::Try, &[], Source::OUTSIDE));
        end.uses_mut().for_each(|value| *value = self.aliases.resolve(*value));
        if let Some(edge) = self.decide(&mut end) {
            end = End::jump(end.edges.swap_remove(edge), end.source);
        }
        for (number, edge) in end.edges.iter().enumerate().filter(|(_, edge)| edge.target != block) {
            let parameters = edge.arguments.iter().map(|&argument| (self.fact(argument), Some(argument)));
            let parameters: SmallVec<_> = parameters.collect();
            match &mut self.arrivals[edge.target.index()] {
                Some(known) => {
                    known.memory.meet(&self.memory);
                    known.only = None;
                    for ((fact, same), (other, value)) in known.parameters.iter_mut().zip(parameters) {
                        (*fact, *same) = (fact.or(other), same.filter(|_| *same == value));
                    }
                }
                none => {
                    *none = Some(Arrivals {
                        memory: self.memory.clone(),
                        parameters,
                        only: Some((block, number)),
                    })
                }
            }
        }
        self.graph[block].end = end;
    }

    /// The edge that an end is sure to take.
    fn decide(&mut self, end: &mut End) -> Option<usize> {
        match (&mut end.transfer, &mut end.operands[..]) {
            (Transfer::Switch(keys), &mut [key]) => {
                Some(keys.binary_search(&(self.graph.integer(key)? as i32)).unwrap_or(keys.len()))
            }
            (Transfer::Branch(outcomes), [left, right]) => {
                if self.graph[*left].constant.is_some() {
                    (*outcomes, *left, *right) = (outcomes.mirrored(), *right, *left);
                }
                if let (Some((Op::Compare(nan), [Some(one), Some(other)])), Some(0)) =
                    (self.maker(*left), self.graph[*right].constant)
                {
                    (*outcomes, *left, *right) = (outcomes.through(nan), one, other);
                }
                if matches!(self.graph.kind(*left), Kind::Float | Kind::Double) {
                    return None;
                }
                outcomes.0 &= ORDERED;
                let possible = self.order(*left, *right);
                [!outcomes.0, outcomes.0].iter().position(|missed| possible & missed == 0)
            }
            _ => None,
        }
    }

    fn judge(&mut self, operation: &mut Operation) -> Verdict {
        if let Some(known) = fold(self.graph, operation).or_else(|| self.recall(operation)) {
            return Verdict::Replace(known);
        }
        if self.is_proven(operation) {
            return Verdict::Drop;
        }
        let repeated = expression(operation).filter(|_| operation.op.effects().is_repeatable);
        match repeated.and_then(|expression| self.done.get(&expression)) {
            Some(&Some(earlier)) => Verdict::Replace(earlier),
            Some(None) => Verdict::Drop,
            None => Verdict::Keep,
        }
    }

    /// The result, if facts or memory give it. They may also make the operation a cheaper one.
    fn recall(&mut self, operation: &mut Operation) -> Option<Value> {
        let (program, ty) = (self.program, self.graph[operation.result?].ty);
        if let Op::Load(place) = operation.op {
            let held = self.memory.get(Address::new(place, &operation.operands))?;
            return match narrowing(ty).filter(|_| !Range::of(ty).contains(self.fact(held).range)) {
                Some(narrow) => {
                    (operation.op, operation.operands) = (narrow, [held][..].into());
                    fold(self.graph, operation)
                }
                None => Some(held),
            };
        }
        let first = *operation.operands.first()?;
        let (fact, maker) = (self.fact(first), self.maker(first));
        let number = match (&mut operation.op, maker) {
            (Op::Length, Some((Op::NewArray(_), [length, _]))) => return length,
            (Op::Convert(Kind::Int), Some((Op::Convert(Kind::Long), [Some(original), _]))) => {
                return (self.graph.kind(original) == Kind::Int).then_some(original);
            }
            (Op::Narrow(base), _) => return Range::of(Type::of(*base)).contains(fact.range).then_some(first),
            (Op::TypeOf, _) if fact.is_exact => fact.bound.0,
            (Op::InstanceOf { .. }, _) if self.graph[first].constant.is_some() => 0,
            (Op::InstanceOf { ty, nullable }, _) => {
                *nullable &= !fact.is_not_null;
                fact.passes(program, *ty).filter(|&passes| !passes || fact.is_not_null)?.into()
            }
            (Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem)), _) if fact.range.min >= 0 => {
                let divisor =
                    self.graph.integer(operation.operands[1]).filter(|&it| it > 0 && it.count_ones() == 1)?;
                let is_division = *op == BinaryOp::Div;
                *op = if is_division { BinaryOp::Shr } else { BinaryOp::And };
                let operand = if is_division { divisor.ilog2().into() } else { divisor - 1 };
                operation.operands[1] = self.graph.constant(Kind::Int, operand as u64);
                return None;
            }
            _ => return None,
        };
        Some(self.graph.constant(Kind::Int, number.into()))
    }

    /// Whether it is a check that cannot fail.
    fn is_proven(&mut self, operation: &mut Operation) -> bool {
        let (program, Some(&first)) = (self.program, operation.operands.first()) else { return false };
        let is_null = |value: Value| self.graph[value].constant.is_some();
        let is_cast = |value, ty| {
            let was_done =
                |nullable| self.done.contains_key(&(Op::CheckCast { ty, nullable }, [Some(value), None]));
            is_null(value) || self.fact(value).is_a(program, ty) || was_done(false) || was_done(true)
        };
        match (&mut operation.op, &operation.operands[1..]) {
            (Op::CheckNull, _) => self.fact(first).is_not_null,
            (Op::CheckDivisor, _) => {
                let Range { min, max } = self.fact(first).range;
                min > 0 || max < 0 || self.graph[first].constant.is_some_and(|bits| bits != 0)
            }
            (Op::CheckIndex, &[limit]) => {
                self.graph.kind(limit) == Kind::Int
                    && self.fact(first).range.min >= 0
                    && self.order(first, limit) == LESS
            }
            (Op::CheckCast { ty, nullable }, _) => {
                *nullable &= !self.fact(first).is_not_null;
                is_cast(first, *ty)
            }
            (Op::CheckInterface(ty), _) => is_cast(first, *ty),
            (Op::CheckStore, &[value]) => {
                let array = self.fact(first);
                let element = program.types.element(array.bound).filter(|_| array.is_exact);
                let is_own = matches!(self.maker(value), Some((Op::Load(Place::Element(_)), [own, _])) if own == Some(first));
                is_null(value) || is_own || element.is_some_and(|element| is_cast(value, element))
            }
            (Op::Call(callee), _) => {
                if let Callee::Virtual { method, .. } = *callee {
                    let Fact { bound, is_exact, .. } = self.fact(first);
                    let target = match program.types.get(bound).as_class() {
                        _ if is_exact => program.select(bound, method).ok(),
                        Some(class) if class != method.class && bound != TypeId::OBJECT => {
                            self.context.sole_target(method, Some(class)).filter(|it| it.1).map(|it| it.0)
                        }
                        _ => None,
                    };
                    target.inspect(|&target| *callee = Callee::Exact(Unit::whole(target)));
                }
                false
            }
            _ => false,
        }
    }

    /// Learns what holds once an operation is done.
    fn note(&mut self, operation: &Operation) {
        let (program, operands, effects) = (self.program, &operation.operands[..], operation.op.effects());
        match (operation.op, operands) {
            (Op::CheckNull, &[object]) => self.learn(object, Fact { is_not_null: true, ..Fact::NOTHING }),
            (Op::CheckCast { ty, .. } | Op::CheckInterface(ty), &[object]) => {
                self.learn(object, Fact::tested(program, ty))
            }
            (Op::CheckIndex, &[index, limit]) if self.graph.kind(limit) == Kind::Int => {
                self.learn(index, Fact::in_range(Range::NATURAL));
                self.learn_order(index, limit, LESS);
            }
            (Op::NewArray(_), &[length]) => self.learn(length, Fact::in_range(Range::NATURAL)),
            _ => {}
        }
        match (operation.op, operands.last()) {
            (Op::Store(place), Some(&value)) => {
                let (address, mut memory) = (Address::new(place, operands), std::mem::take(&mut self.memory));
                memory.overwrite(self.graph, address, |one, other| self.are_apart(one, other));
                self.memory = memory;
                self.remember(place, operands, value);
            }
            _ => self.memory.forget(effects.writes),
        }
        if let Some(expression) = expression(operation) {
            operation.result.inspect(|result| self.makers[result.index()] = Some(expression));
            if effects.is_repeatable {
                self.learn_done(expression, operation.result);
            }
        }
        if let Some(result) = operation.result {
            let fact = self.fact_of_result(operation, result);
            self.learn(result, fact);
        }
    }

    /// The collector may clear a weak field at any time, so what one holds is never known.
    fn remember(&mut self, place: Place, operands: &[Value], value: Value) {
        if !matches!(place, Place::Field(field) if self.program.module.field(field).strength != Strength::Strong)
        {
            self.memory.set(Address::new(place, operands), value);
        }
    }

    fn fact_of_result(&mut self, operation: &Operation, result: Value) -> Fact {
        let (program, operands, ty) = (self.program, &operation.operands[..], self.graph[result].ty);
        match operation.op {
            Op::New(class) => Fact::new_object(program.types.of_class(class)),
            Op::NewArray(array) => Fact::new_object(array),
            Op::String(_) => Fact::new_object(program.types.id(ty)),
            Op::Caught => Fact { is_not_null: true, ..Fact::NOTHING },
            Op::Length | Op::TypeOf => Fact::in_range(Range::NATURAL),
            Op::InstanceOf { .. } => Fact::in_range(Range { min: 0, max: 1 }),
            Op::Compare(_) => Fact::in_range(Range { min: -1, max: 1 }),
            Op::Narrow(base) => Fact::in_range(Range::of(Type::of(base))),
            Op::Binary(op) if ty.kind() == Kind::Int => {
                let range = self.fact(operands[0]).range.combined(op, self.fact(operands[1]).range);
                self.graph.values[result.index()].never_wraps |= op == BinaryOp::Add && range.is_some();
                Fact::in_range(range.unwrap_or(Range::ALL))
            }
            Op::Load(place) => {
                self.remember(place, operands, result);
                match place {
                    _ if !ty.is_reference() => Fact::in_range(Range::of(ty)),
                    Place::Static(field) => Fact {
                        is_not_null: self.context.settled_bits(field).is_some_and(|bits| bits != 0),
                        ..Fact::NOTHING
                    },
                    Place::Element(_) => {
                        let element = program.types.element(self.fact(operands[0]).bound);
                        element.map_or(Fact::NOTHING, |element| Fact::tested(program, element))
                    }
                    _ => Fact::NOTHING,
                }
            }
            _ => Fact::NOTHING,
        }
    }
}
