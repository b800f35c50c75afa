//! Walks the blocks, and joins paths: where they meet, each must have its references in the same places.
//! Every jump backward polls, and so does the entry of a unit that calls.

use bytecode::Kind;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    self as clif, InstBuilder, JumpTableData, StackSlotData, StackSlotKind, UserFuncName,
};
use smallvec::SmallVec;

use super::arithmetic::test;
use super::generator::{Description, Generator, Held, Path, Surroundings, TRUSTED, type_of};
use super::objects::is_instance;
use super::operations::generate_operation;
use super::safepoints::{
    announce, is_stop_wanted, landing_block, take_slow_path, unreachable, with_slow_path,
};
use crate::ir::outcome::{EQUAL, NOT_EQUAL};
use crate::ir::{
    BlockId, Cfg, Edge, End, Graph, Liveness, Op, Operation, Outcomes, Slots, Source, Transfer, Value,
};
use crate::jit::abi::{self, REGISTER_ARGUMENTS, Status};
use crate::jit::slow_paths::SlowPath;
use crate::runtime::code::CodeError;

/// A switch with fewer keys tests them one by one.
const TABLE_KEYS: usize = 4;
/// A loop with calls that are made less often than this in each round keeps references in registers.
const RARE_CALLS: f32 = 0.3;

/// An edge whose target has not been written yet, with a block of its own that is still open.
struct Arrival<'g> {
    block: clif::Block,
    path: Path,
    edge: &'g Edge,
}

/// How a block expects its live references. Those in `renewed` follow its own parameters.
struct Join {
    block: clif::Block,
    renewed: Vec<Value>,
    saved: Vec<Value>,
}

struct Walk<'g> {
    generator: Generator<'g>,
    cfg: &'g Cfg,
    arrivals: Vec<Vec<Arrival<'g>>>,
    joins: Vec<Option<Join>>,
    /// By value.
    use_counts: Vec<u32>,
}

fn is_reference(graph: &Graph, value: Value) -> bool {
    graph.kind(value) == Kind::Reference
}

pub(in crate::jit) fn generate(
    surroundings: Surroundings,
    graph: &Graph,
) -> Result<(clif::Function, Description), CodeError> {
    let cfg = graph.cfg();
    let liveness = Liveness::of(graph, &cfg);
    let slots = Slots::assign(graph, &cfg, &liveness, is_reference);
    let operations = || graph.blocks.iter().flat_map(|block| &block.operations);
    let natives = operations().filter(|operation| matches!(operation.op, Op::Native(_)));
    let frame_size =
        (slots.count + natives.map(|native| native.operands.len()).max().unwrap_or(0)) * size_of::<u64>();

    let arity = graph[BlockId::ENTRY].parameters.len();
    let mut function = clif::Function::with_name_signature(UserFuncName::default(), abi::signature(arity));
    let frame = function.create_sized_stack_slot(StackSlotData::new(
        StackSlotKind::ExplicitSlot,
        frame_size as u32,
        3,
    ));
    let entry = function.dfg.make_block();
    function.layout.append_block(entry);
    let registers: Vec<_> =
        (0..arity.min(REGISTER_ARGUMENTS)).map(|_| function.dfg.append_block_param(entry, I64)).collect();
    let mut cursor = FuncCursor::new(&mut function).at_bottom(entry);
    let thread = cursor.ins().get_pinned_reg(I64);
    let generator = Generator {
        state: surroundings.state,
        heap: surroundings.heap,
        stubs: surroundings.stubs,
        program: &surroundings.state.program,
        liveness: &liveness,
        slots: &slots,
        description: Description::default(),
        numbers: vec![None; graph.values.len()],
        base: cursor.ins().load(I64, TRUSTED, thread, abi::in_mutator(gc::compiled::BASE)),
        imported: Default::default(),
        landings: Default::default(),
        path: Path::default(),
        source: Source::OUTSIDE,
        landing: None,
        graph,
        cursor,
        frame,
    };
    let mut walk = Walk {
        generator,
        cfg: &cfg,
        arrivals: graph.blocks.iter().map(|_| Vec::new()).collect(),
        joins: graph.blocks.iter().map(|_| None).collect(),
        use_counts: vec![0; graph.values.len()],
    };
    graph.blocks.iter().for_each(|block| block.for_each_use(|value| walk.use_counts[value.index()] += 1));
    walk.enter(&registers, operations().any(|operation| matches!(operation.op, Op::Call(_))));
    cfg.order.iter().try_for_each(|&block| walk.block(BlockId(block as u32)))?;
    let mut generator = walk.generator;
    let failed = landing_block(&mut generator, None);
    generator.go_to(failed);
    leave(&mut generator, None, Status::Failed);
    let description = generator.description;
    Ok((function, description))
}

fn leave(generator: &mut Generator, result: Option<clif::Value>, status: Status) {
    let status = generator.word(status as u64);
    generator.ins().return_(&[result.unwrap_or(status), status]);
}

impl<'g> Walk<'g> {
    fn enter(&mut self, registers: &[clif::Value], calls: bool) {
        let (graph, generator) = (self.generator.graph, &mut self.generator);
        for (position, &parameter) in graph[BlockId::ENTRY].parameters.iter().enumerate() {
            if self.use_counts[parameter.index()] > 0 {
                let word = registers
                    .get(position)
                    .copied()
                    .unwrap_or_else(|| generator.load_from_thread(abi::argument(position)));
                let register = generator.decode(word, graph.kind(parameter));
                generator.set(parameter, register);
            }
        }
        if calls {
            let entry = &graph[BlockId::ENTRY];
            let first = entry.operations.first().map_or(entry.end.source, |operation| operation.source);
            generator.source = Source {
                scope: 0,
                instruction: 0,
                line: first.chain(&graph.scopes).last().map_or(0, |(_, line)| line),
            };
            let fast = |generator: &mut Generator, detour| {
                let mut frame = generator.ins().get_frame_pointer(I64);
                if let allowance @ 1.. = graph.unit.stack_allowance() {
                    frame = generator.ins().iadd_imm_u(frame, allowance as i64);
                }
                let limit = generator.load_from_thread(abi::NATIVE_LIMIT);
                let has_room = generator.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, frame, limit);
                generator.continue_if(has_room, true, detour);
                let is_wanted = is_stop_wanted(generator);
                generator.continue_if(is_wanted, false, detour);
                None
            };
            with_slow_path(generator, fast, |generator| {
                let allowance = generator.word(graph.unit.stack_allowance() as u64);
                take_slow_path(generator, SlowPath::Enter, &[allowance], &[])
            });
        }
    }

    fn block(&mut self, id: BlockId) -> Result<(), CodeError> {
        let (graph, liveness) = (self.generator.graph, self.generator.liveness);
        let block = &graph[id];
        if id != BlockId::ENTRY {
            self.open(id);
        }
        let mut live = liveness.enter(graph, id, is_reference);
        self.generator.path.references.retain(|held| live.values.contains(&held.value));
        self.generator.landing = block.landing;
        // A type test that only decides the branch becomes that branch.
        let last = block.operations.iter().rposition(|operation| !operation.op.is_marker());
        let fused = last.filter(|&last| {
            match (&block.operations[last], &block.end.transfer, &block.end.operands[..]) {
                (
                    &Operation { op: Op::InstanceOf { .. }, result, .. },
                    Transfer::Branch(Outcomes(EQUAL | NOT_EQUAL)),
                    &[left, right],
                ) => {
                    result == Some(left)
                        && self.use_counts[left.index()] == 1
                        && graph[right].constant == Some(0)
                }
                _ => false,
            }
        });
        let mut tested = None;
        for (at, operation) in block.operations.iter().enumerate() {
            if Some(at) == fused {
                tested = Some((operation.op, self.generator.get(operation.operands[0])));
                live.pass(operation);
            } else {
                generate_operation(&mut self.generator, operation, &mut live)?;
            }
        }
        self.generator.source = block.end.source;
        self.end(&block.end, tested);
        Ok(())
    }

    fn open(&mut self, id: BlockId) {
        let (graph, liveness) = (self.generator.graph, self.generator.liveness);
        let (block, mut arrivals) = (&graph[id], std::mem::take(&mut self.arrivals[id.index()]));
        let live = liveness.live_in(id).iter().copied().filter(|&value| is_reference(graph, value));
        let (is_header, is_cold) = (self.cfg.is_header(id.index()), block.frequency == 0.0);
        if arrivals.is_empty() {
            // A landing is reached from sites, where all references have been saved.
            let references = live.map(|value| Held { value, register: None, is_saved: true }).collect();
            self.generator.path = Path { references, is_cold: true, ..Path::default() };
            let landing = landing_block(&mut self.generator, Some(id));
            return self.generator.go_to(landing);
        }
        if arrivals.len() == 1 && !is_header && block.parameters.is_empty() {
            let Arrival { block, path, .. } = arrivals.remove(0);
            self.generator.path = Path { is_cold, ..path };
            return self.generator.go_to(block);
        }

        let wanted_in_loop = is_header.then(|| self.wanted_in_registers(id));
        let has_warm = arrivals.iter().any(|arrival| !arrival.path.is_cold);
        self.generator.path.is_cold = is_cold;
        let mut join =
            Join { block: self.generator.new_block(is_cold), renewed: Vec::new(), saved: Vec::new() };
        let mut path = Path { is_cold, ..Path::default() };
        for &parameter in &block.parameters {
            let register = self.generator.add_parameter(join.block, type_of(graph.kind(parameter)));
            match is_reference(graph, parameter) {
                true => {
                    path.references.push(Held { value: parameter, register: Some(register), is_saved: false })
                }
                false => self.generator.set(parameter, register),
            }
        }
        for value in live {
            let held = |arrival: &Arrival| {
                *arrival.path.references.iter().find(|it| it.value == value).expect("it is live")
            };
            let mut deciding = arrivals.iter().filter(|arrival| !arrival.path.is_cold || !has_warm);
            let is_in_register = match &wanted_in_loop {
                Some(wanted) => wanted.contains(&value),
                None => deciding.all(|arrival| held(arrival).register.is_some()),
            };
            let is_saved =
                is_header || !is_in_register || arrivals.iter().all(|arrival| held(arrival).is_saved);
            let common = held(&arrivals[0])
                .register
                .filter(|&it| !is_header && arrivals.iter().all(|other| held(other).register == Some(it)));
            let register = is_in_register.then(|| {
                common.unwrap_or_else(|| {
                    join.renewed.push(value);
                    self.generator.add_parameter(join.block, I64)
                })
            });
            join.saved.extend(is_saved.then_some(value));
            path.references.push(Held { value, register, is_saved });
        }
        // Paths that owe the same announcements can share one hook further on.
        let owed = arrivals[0].path.unannounced.clone();
        if !is_header && arrivals.iter().all(|arrival| arrival.path.unannounced == owed) {
            arrivals.iter_mut().for_each(|arrival| arrival.path.unannounced.clear());
            path.unannounced = owed;
        }
        for arrival in arrivals {
            self.generator.path = arrival.path;
            self.generator.go_to(arrival.block);
            let arguments = conform(&mut self.generator, &join, arrival.edge);
            self.generator.jump(join.block, &arguments);
        }
        self.generator.path = path;
        self.generator.go_to(join.block);
        self.joins[id.index()] = Some(join);
    }

    /// The values that a loop's warm blocks use, unless its calls would drive them out of registers anyway.
    fn wanted_in_registers(&self, header: BlockId) -> Vec<Value> {
        let graph = self.generator.graph;
        let members = self.cfg.loop_of(header.index()).unwrap_or_default();
        let often = RARE_CALLS * graph[header].frequency;
        let mut wanted = Vec::new();
        for block in
            members.iter().map(|&member| &graph.blocks[member]).filter(|block| block.frequency > often)
        {
            if block.operations.iter().any(|operation| matches!(operation.op, Op::Call(_))) {
                return Vec::new();
            }
            block.for_each_use(|value| wanted.extend(is_reference(graph, value).then_some(value)));
        }
        wanted
    }

    /// Gives a block that takes the edge.
    fn start_edge(&mut self, edge: &'g Edge) -> clif::Block {
        let (graph, liveness, generator) =
            (self.generator.graph, self.generator.liveness, &mut self.generator);
        let is_cold = generator.path.is_cold || graph[edge.target].frequency == 0.0;
        let block = generator.new_block(is_cold);
        let mut path = Path { is_cold, ..generator.path.clone() };
        path.references.retain(|held| {
            liveness.is_live_in(edge.target, held.value) || edge.arguments.contains(&held.value)
        });
        let Some(join) = &self.joins[edge.target.index()] else {
            self.arrivals[edge.target.index()].push(Arrival { block, path, edge });
            return block;
        };
        generator.aside(block, is_cold, |generator| {
            generator.path = path;
            let arguments: SmallVec<[clif::BlockArg; 8]> =
                conform(generator, join, edge).into_iter().map(Into::into).collect();
            let (stopping, is_wanted) = (generator.new_block(true), is_stop_wanted(generator));
            generator.ins().brif(is_wanted, stopping, &[], join.block, &arguments);
            generator.go_to(stopping);
            generator.path.is_cold = true;
            // A poll fails only when the program has ended, and then no handler runs.
            let landing = generator.landing.take();
            take_slow_path(generator, SlowPath::Poll, &[], &[]);
            generator.landing = landing;
            let arguments = conform(generator, join, edge);
            generator.jump(join.block, &arguments);
        });
        block
    }

    /// `tested` is a type test that the branch is to make, with its object.
    fn end(&mut self, end: &'g End, tested: Option<(Op, clif::Value)>) {
        let graph = self.generator.graph;
        match (&end.transfer, &end.edges[..]) {
            (&Transfer::Branch(outcomes), [taken, missed]) => {
                // Cranelift lays the first target out next.
                let is_likely = graph[taken.target].frequency > graph[missed.target].frequency;
                let (outcomes, edges) = if is_likely {
                    (outcomes, [taken, missed])
                } else {
                    (outcomes.inverted(), [missed, taken])
                };
                if let Some((Op::InstanceOf { ty, nullable }, object)) = tested {
                    let [first, second] = edges.map(|edge| self.start_edge(edge));
                    let [passed, failed] =
                        if outcomes.0 & EQUAL == 0 { [first, second] } else { [second, first] };
                    if nullable {
                        self.generator.continue_if(object, true, failed);
                    }
                    let passes = is_instance(&mut self.generator, object, ty);
                    self.generator.ins().brif(passes, passed, &[], failed, &[]);
                } else {
                    let [left, right] = [0, 1].map(|at| self.generator.get(end.operands[at]));
                    let [first, second] = edges.map(|edge| self.start_edge(edge));
                    let holds = test(&mut self.generator, outcomes, left, right);
                    self.generator.ins().brif(holds, first, &[], second, &[]);
                }
            }
            (Transfer::Switch(keys), [cases @ .., default]) => {
                let key = self.generator.get(end.operands[0]);
                let cases: Vec<_> =
                    keys.iter().zip(cases).map(|(&key, edge)| (key, self.start_edge(edge))).collect();
                let default = self.start_edge(default);
                switch(&mut self.generator, key, &cases, default);
            }
            (_, [.., edge]) => {
                let block = self.start_edge(edge);
                self.generator.jump(block, &[]);
            }
            (Transfer::Return, _) => {
                announce(&mut self.generator);
                let result = end.operands.first().map(|&value| self.generator.get_word(value));
                leave(&mut self.generator, result, Status::Returned);
            }
            (&Transfer::Exit { rest, is_surprise }, _) => {
                let generator = &mut self.generator;
                announce(generator);
                let words: Vec<_> = end.operands.iter().map(|&value| generator.get_word(value)).collect();
                generator.put_arguments(0, &words);
                let entry = generator.address_of(generator.state.entry(rest, words.len()));
                leave(
                    generator,
                    Some(entry),
                    if is_surprise { Status::LeftBySurprise } else { Status::Left },
                );
            }
            _ => unreachable(&mut self.generator),
        }
    }
}

/// Brings the current path into the shape that a join expects, and gives the arguments of the jump there.
fn conform(generator: &mut Generator, join: &Join, edge: &Edge) -> SmallVec<[clif::Value; 8]> {
    announce(generator);
    generator.save(|value| join.saved.contains(&value));
    edge.arguments.iter().chain(&join.renewed).map(|&value| generator.get(value)).collect()
}

/// A jump table where the keys are dense, and a binary search elsewhere.
fn switch(generator: &mut Generator, key: clif::Value, cases: &[(i32, clif::Block)], default: clif::Block) {
    let &[(lowest, _), .., (highest, _)] = cases else {
        return switch_by_tests(generator, key, cases, default);
    };
    if cases.len() < TABLE_KEYS {
        switch_by_tests(generator, key, cases, default);
    } else if (highest.abs_diff(lowest) as usize) < 4 * cases.len() {
        let mut call = |block| generator.cursor.func.dfg.block_call(block, &[]);
        let target = |key| cases.binary_search_by_key(&key, |case| case.0).map_or(default, |at| cases[at].1);
        let targets: Vec<_> = (lowest..=highest).map(|key| call(target(key))).collect();
        let table = JumpTableData::new(call(default), &targets);
        let table = generator.cursor.func.create_jump_table(table);
        let index = generator.ins().iadd_imm_s(key, i64::from(lowest.wrapping_neg()));
        generator.ins().br_table(index, table);
    } else {
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let above = generator.new_block(false);
        let is_below = generator.ins().icmp_imm_s(IntCC::SignedLessThan, key, i64::from(upper[0].0));
        generator.continue_if(is_below, true, above);
        switch(generator, key, lower, default);
        generator.go_to(above);
        switch(generator, key, upper, default);
    }
}

fn switch_by_tests(
    generator: &mut Generator,
    key: clif::Value,
    cases: &[(i32, clif::Block)],
    default: clif::Block,
) {
    for &(case, block) in cases {
        let matches = generator.ins().icmp_imm_s(IntCC::Equal, key, i64::from(case));
        generator.continue_if(matches, false, block);
    }
    generator.jump(default, &[]);
}
