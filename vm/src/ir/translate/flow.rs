//! The ways that control can take through a method's bytecode, and the registers that are live on them.

use std::ops::Range;

use bytecode::{Code, CoreClass, Dispatch, Handler, Instruction, Label, MethodId, Reg, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::cfg::Cfg;
use crate::ir::profile::Receivers;
use crate::program::Program;

/// Single-assignment form can take time in proportion to instructions times registers.
const AREA_LIMIT: usize = 1 << 21;
const INSTRUCTION_LIMIT: usize = 1 << 13;
/// Handlers whose ranges overlap without nesting can need a test for each pair of them.
const TEST_LIMIT: usize = 1 << 18;

pub(super) enum Work {
    /// Instructions that run one after another. If any can throw, the first test of the exception.
    Run { instructions: Range<usize>, catcher: Option<usize> },
    /// Tries one handler, and then the next test, or else throws the exception on.
    Test { handler: Handler, next: Option<usize> },
}

pub(super) struct Node {
    pub work: Work,
    pub successors: SmallVec<[usize; 2]>,
    /// Whether the method can still return after it.
    pub can_return: bool,
}

pub(in crate::ir) struct Flow {
    pub(super) code: Code,
    /// The method's registers, and one more that carries an exception from test to test.
    pub(super) types: Vec<Type>,
    /// The runs in order, and then the tests.
    pub(super) nodes: Vec<Node>,
    pub(super) run_count: usize,
    /// By instruction, its run.
    runs: Vec<u32>,
    /// The positions of the virtual calls.
    virtual_calls: SmallVec<[usize; 8]>,
    pub(super) cfg: Cfg,
    /// A row of bits for each node: the registers that are live at its start. Empty for a huge method.
    live: Vec<u64>,
    pub weight: usize,
}

impl Flow {
    pub(super) fn of(program: &Program, method: MethodId) -> Flow {
        let code = program.code(method).expect("only methods with code are called");
        let exception = Type::class(program.hierarchy.core(CoreClass::Throwable));
        let registers = program.module.argument_types(method).chain(code.locals.iter().copied());
        let types: Vec<_> = registers.chain([exception]).collect();
        let (nodes, runs) = find_nodes(&code);
        let is_virtual =
            |it: &Instruction| matches!(it, Instruction::Call { dispatch: Dispatch::Virtual, .. });
        let mut flow = Flow {
            cfg: Cfg::new(nodes.len(), 0, |node, edge| nodes[node].successors.get(edge).copied()),
            run_count: runs.last().map_or(0, |&last| last as usize + 1),
            virtual_calls: (0..runs.len()).filter(|&at| is_virtual(&code.instructions[at])).collect(),
            weight: code.weight(),
            live: Vec::new(),
            code,
            types,
            nodes,
            runs,
        };
        let size = flow.weight + flow.nodes.len() - flow.run_count;
        if size <= INSTRUCTION_LIMIT && size * flow.types.len() <= AREA_LIMIT {
            flow.solve();
        }
        flow
    }

    /// Its registers then stay in memory, and it is neither optimised nor compiled.
    pub(in crate::ir) fn is_huge(&self) -> bool {
        self.live.is_empty()
    }

    /// Whether it cannot be translated at all.
    pub(in crate::ir) fn is_too_tangled(&self) -> bool {
        self.nodes.len() - self.run_count >= TEST_LIMIT
    }

    pub(in crate::ir) fn has_loop(&self) -> bool {
        self.cfg.order.iter().any(|&node| self.cfg.is_header(node))
    }

    pub(super) fn exception(&self) -> Reg {
        Reg(self.types.len() as u16 - 1)
    }

    pub(super) fn run_at(&self, label: Label) -> usize {
        self.runs[label.index()] as usize
    }

    pub(super) fn instructions(&self, node: usize) -> &[Instruction] {
        match &self.nodes[node].work {
            Work::Run { instructions, .. } => &self.code.instructions[instructions.clone()],
            Work::Test { .. } => &[],
        }
    }

    /// Where a run starts, or a test's handler.
    pub(super) fn label(&self, node: usize) -> Label {
        match &self.nodes[node].work {
            Work::Run { instructions, .. } => Label(instructions.start as u32),
            Work::Test { handler, .. } => handler.target,
        }
    }

    /// The size of its profile, or 0 if there is nothing to learn about it.
    pub(super) fn profile_words(&self) -> usize {
        let words = self.run_count + self.virtual_calls.len() * Receivers::WORDS;
        if words == 1 { 0 } else { words }
    }

    /// Where the receivers of the virtual call at an instruction are in its profile.
    pub(super) fn receivers_word(&self, at: usize) -> usize {
        self.run_count + self.virtual_calls.partition_point(|&call| call < at) * Receivers::WORDS
    }

    fn row_length(&self) -> usize {
        self.types.len().div_ceil(64)
    }

    pub(super) fn live_at(&self, node: usize) -> impl Iterator<Item = Reg> + Clone {
        let row = self.live.get(node * self.row_length()..(node + 1) * self.row_length()).unwrap_or_default();
        row.iter().zip((0..).step_by(64)).flat_map(|(&word, first): (_, u32)| {
            let remaining = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            remaining
                .take_while(|&word| word != 0)
                .map(move |word| Reg((first + word.trailing_zeros()) as u16))
        })
    }

    pub(super) fn for_each_written(&self, node: usize, mut visit: impl FnMut(Reg)) {
        self.instructions(node).iter().filter_map(Instruction::written).for_each(&mut visit);
        match self.nodes[node].work {
            Work::Run { catcher, .. } => catcher.into_iter().for_each(|_| visit(self.exception())),
            Work::Test { handler, .. } => visit(handler.dst),
        }
    }

    /// Finds the live registers and the nodes that can return, both of which flow backward.
    fn solve(&mut self) {
        let (length, exception) = (self.row_length(), self.exception());
        let set = |row: &mut [u64], register: Reg, is_live: bool| {
            let (word, bit) = (&mut row[register.index() / 64], 1 << (register.0 % 64));
            *word = if is_live { *word | bit } else { *word & !bit };
        };
        let mut live = vec![0; self.nodes.len() * length];
        let mut row: SmallVec<[u64; 4]> = SmallVec::from_elem(0, length);
        let repeats = self.has_loop();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &node in self.cfg.order.iter().rev() {
                let add = |row: &mut [u64], from: usize| {
                    row.iter_mut().zip(&live[from * length..]).for_each(|(word, more)| *word |= more);
                };
                let Node { work, successors, .. } = &self.nodes[node];
                row.fill(0);
                match *work {
                    Work::Run { catcher, .. } => {
                        successors.iter().for_each(|&next| add(&mut row, next));
                        for instruction in self.instructions(node).iter().rev() {
                            instruction.written().inspect(|&written| set(&mut row, written, false));
                            instruction.for_each_read(|read| set(&mut row, read, true));
                        }
                        catcher.inspect(|&catcher| add(&mut row, catcher));
                        set(&mut row, exception, false);
                    }
                    Work::Test { handler, next } => {
                        add(&mut row, self.run_at(handler.target));
                        set(&mut row, handler.dst, false);
                        next.inspect(|&next| add(&mut row, next));
                        set(&mut row, exception, true);
                    }
                }
                let last = self.instructions(node).last();
                let can_return =
                    matches!(last, Some(Instruction::Return {} | Instruction::ReturnValue { .. }))
                        || successors.iter().any(|&next| self.nodes[next].can_return);
                let known = &mut live[node * length..][..length];
                has_changed |= repeats && (*known != *row || can_return != self.nodes[node].can_return);
                known.copy_from_slice(&row);
                self.nodes[node].can_return = can_return;
            }
        }
        self.live = live;
    }
}

/// Also gives each instruction's run.
fn find_nodes(code: &Code) -> (Vec<Node>, Vec<u32>) {
    let count = code.instructions.len();
    let [mut starts_run, mut starts_range] =
        [(); 2].map(|()| SmallVec::<[bool; 128]>::from_elem(false, count + 1));
    for (at, instruction) in code.instructions.iter().enumerate() {
        instruction.for_each_target(|target| (starts_run[target.index()], starts_run[at + 1]) = (true, true));
        starts_run[at + 1] |= !instruction.falls_through();
    }
    for Handler { start, end, target, .. } in &code.handlers {
        [start, end, target].into_iter().for_each(|label| starts_run[label.index()] = true);
        [start, end].into_iter().for_each(|label| starts_range[label.index()] = true);
    }
    let starts: SmallVec<[usize; 32]> =
        (0..=count).filter(|&at| at == 0 || at == count || starts_run[at]).collect();
    let mut runs = Vec::with_capacity(count);
    (0..).zip(&starts[1..]).for_each(|(run, &end)| runs.resize(end, run));

    let run_count = starts.len() - 1;
    let (mut nodes, mut tests) = (Vec::with_capacity(run_count), Vec::new());
    let mut known_tests = FxHashMap::default();
    let mut first_test = None;
    for instructions in starts.windows(2).map(|pair| pair[0]..pair[1]) {
        if starts_range[instructions.start] && tests.len() < TEST_LIMIT {
            let covering = code.handlers.iter().rev().filter(|handler| handler.covers(instructions.start));
            first_test = covering.fold(None, |next, &handler| {
                let key = (handler.class, handler.target, handler.dst, next);
                Some(*known_tests.entry(key).or_insert_with(|| {
                    let successors =
                        next.into_iter().chain([runs[handler.target.index()] as usize]).collect();
                    tests.push(Node { work: Work::Test { handler, next }, successors, can_return: false });
                    run_count + tests.len() - 1
                }))
            });
        }
        let run = &code.instructions[instructions.clone()];
        let catcher = first_test.filter(|_| run.iter().any(Instruction::can_throw));
        let mut successors: SmallVec<_> = catcher.into_iter().collect();
        let last = &run[run.len() - 1];
        last.for_each_target(|target| successors.push(runs[target.index()] as usize));
        successors.extend(last.falls_through().then_some(nodes.len() + 1));
        nodes.push(Node { work: Work::Run { instructions, catcher }, successors, can_return: false });
    }
    nodes.append(&mut tests);
    (nodes, runs)
}
