//! Copies a method into a [`Body`]. On the way it spells out null checks and class initialisation,
//! devirtualises and inlines calls, and moves a loop's test to the loop's end.

use smallvec::SmallVec;

use super::Assumptions;
use super::body::{Body, Node, Op, Outcomes, Register};
use crate::code::{Origin, Scope, ScopeId};
use crate::program::Program;
use crate::state::State;
use bytecode::{
    ClassId, Code, Dispatch, Handler, INITIALIZER, Instruction, Label, MethodId, MethodKind, Reg, Type, Value,
};

/// A method this short is no longer than its call, and is inlined even when the budget is spent.
const TRIVIAL_LENGTH: usize = 6;
const INLINE_LENGTH: usize = 48;
/// More than an ordinary instruction takes in the file, so that long callees need not be unpacked.
const PACKED_BYTES: usize = 16;
const INLINE_DEPTH: usize = 6;
/// Instructions that one method may take in from callees that are not trivial.
const INLINE_BUDGET: usize = 400;
/// Registers that inlining may add to one method, which also bounds the frame.
pub(super) const INLINE_REGISTERS: usize = 1024;
/// How many instructions may lead up to a loop's test for it to be repeated at the loop's end.
const LOOP_HEADER_LENGTH: usize = 4;

pub(super) fn expand(state: &State, method: MethodId, assumptions: Assumptions) -> Body {
    let program = &state.program;
    let code = program.code(method).expect("only methods with code are called");
    let types = program.module.argument_types(method).chain(code.locals.iter().copied());
    let registers: Vec<_> = types.map(|ty| Register { ty, constant: None }).collect();
    let runs_once = &*program.module.method(method).name == INITIALIZER;
    let mut expander = Expander {
        state,
        program,
        assumptions,
        budget: if runs_once { 0 } else { INLINE_BUDGET },
        register_limit: registers.len() + INLINE_REGISTERS,
        body: Body {
            method,
            argument_count: program.module.argument_types(method).count(),
            registers,
            nodes: Vec::new(),
            handlers: Vec::new(),
            scopes: vec![Scope { method, caller: None }],
        },
    };
    let registers = (0..expander.body.registers.len() as u16).map(Reg).collect();
    let mut root = Activation::new(method, code, ScopeId::ROOT, registers, None);
    let positions = expander.copy_method(&mut root);
    let relocate = |handler: &Handler| Handler {
        start: positions[handler.start.index()],
        end: positions[handler.end.index()],
        target: positions[handler.target.index()],
        ..*handler
    };
    expander.body.handlers = root.code.handlers.iter().map(relocate).collect();
    expander.body
}

struct Expander<'p> {
    state: &'p State,
    program: &'p Program,
    assumptions: Assumptions,
    budget: usize,
    register_limit: usize,
    body: Body,
}

/// One copy of a method: the root, or a callee at one call site.
struct Activation {
    method: MethodId,
    code: Code,
    scope: ScopeId,
    /// The body's register for each of the method's own.
    registers: Vec<Reg>,
    result: Option<Reg>,
    /// Nodes whose labels still count this method's instructions.
    unresolved: Vec<usize>,
}

impl Activation {
    fn new(method: MethodId, code: Code, scope: ScopeId, registers: Vec<Reg>, result: Option<Reg>) -> Self {
        Activation { method, code, scope, registers, result, unresolved: Vec::new() }
    }

    fn origin(&self, index: usize) -> Origin {
        Origin { scope: self.scope, line: self.code.lines[index] }
    }

    /// The instruction at `index`, in the body's registers.
    fn op(&self, index: usize) -> Op {
        let mut op = match self.code.instructions[index] {
            Instruction::If { condition, left, right, target } => {
                Op::Branch { outcomes: Outcomes::of(condition), left, right, target }
            }
            ref instruction => Op::Plain(instruction.clone()),
        };
        if self.scope != ScopeId::ROOT {
            op.replace_reads(|register| self.registers[register.index()]);
            if let Some(written) = op.written() {
                op.set_written(self.registers[written.index()]);
            }
        }
        op
    }

    fn has_same_handlers(&self, a: usize, b: usize) -> bool {
        self.code.handlers.iter().all(|handler| handler.covers(a) == handler.covers(b))
    }

    /// For a jump back to a short run of instructions that ends in the loop's exit test, that test.
    fn loop_test(&self, jump: usize, header: usize) -> Option<usize> {
        let is_straight = |instruction: &Instruction| {
            instruction.falls_through()
                && instruction.weight() == 1
                && !matches!(instruction, Instruction::If { .. } | Instruction::Switch { .. })
        };
        let candidates = (header..jump).take(LOOP_HEADER_LENGTH + 1);
        let mut candidates = candidates.take_while(|&index| self.has_same_handlers(index, jump));
        let test = candidates.find(|&index| !is_straight(&self.code.instructions[index]))?;
        matches!(self.code.instructions[test], Instruction::If { target, .. } if target.index() > jump)
            .then_some(test)
    }

    /// Whether the instruction leads straight to a `throw`, and so is not worth inlining for.
    fn is_cold(&self, index: usize) -> bool {
        let mut rest = self.code.instructions[index..].iter().take(INLINE_LENGTH);
        let end = rest.find(|instruction| {
            !instruction.falls_through() || matches!(instruction, Instruction::If { .. })
        });
        matches!(end, Some(Instruction::Throw { .. }))
    }
}

impl Expander<'_> {
    fn push(&mut self, op: Op, origin: Origin) {
        self.body.nodes.push(Node { op, origin });
    }

    fn push_jumping(&mut self, activation: &mut Activation, op: Op, origin: Origin) {
        activation.unresolved.push(self.body.nodes.len());
        self.push(op, origin);
    }

    /// Gives the node at which each instruction starts, and then the end.
    fn copy_method(&mut self, activation: &mut Activation) -> Vec<Label> {
        let mut positions = Vec::with_capacity(activation.code.instructions.len() + 1);
        for index in 0..activation.code.instructions.len() {
            positions.push(Label(self.body.nodes.len() as u32));
            self.copy_instruction(activation, index);
        }
        positions.push(Label(self.body.nodes.len() as u32));
        for &node in &activation.unresolved {
            self.body.nodes[node].op.for_each_target_mut(|label| *label = positions[label.index()]);
        }
        positions
    }

    fn copy_instruction(&mut self, activation: &mut Activation, index: usize) {
        use Instruction as I;
        let origin = activation.origin(index);
        match activation.op(index) {
            Op::Plain(I::Jump { target }) => self.copy_jump(activation, index, target),
            op @ (Op::Branch { .. } | Op::Plain(I::Switch { .. })) => {
                self.push_jumping(activation, op, origin)
            }
            Op::Plain(exit @ (I::Return {} | I::ReturnValue { .. })) if activation.scope != ScopeId::ROOT => {
                if let (Some(dst), I::ReturnValue { value }) = (activation.result, exit) {
                    self.push(Op::Plain(I::Move { dst, value }), origin);
                }
                self.push(Op::Leave, origin);
                let target = Label(activation.code.instructions.len() as u32);
                self.push_jumping(activation, Op::Plain(I::Jump { target }), origin);
            }
            Op::Plain(I::Call { dispatch, dst, method, arguments }) => {
                let (dispatch, method) = self.prepare_call(activation, origin, dispatch, method, &arguments);
                if dispatch == Dispatch::Exact
                    && !activation.is_cold(index)
                    && let Some(code) = self.code_to_inline(method, origin)
                {
                    self.inline(method, code, origin, dst, &arguments);
                } else {
                    self.push(Op::Plain(I::Call { dispatch, dst, method, arguments }), origin);
                }
            }
            Op::Plain(I::Init { class }) => self.initialize(activation, class, origin),
            op => {
                match op {
                    Op::Plain(I::New { class, .. }) => self.initialize(activation, class, origin),
                    Op::Plain(
                        I::GetStatic { field, .. } | I::PutStatic { field, .. } | I::CasStatic { field, .. },
                    ) => {
                        self.initialize(activation, field.class, origin);
                    }
                    _ => {}
                }
                self.push(op, origin);
            }
        }
    }

    fn copy_jump(&mut self, activation: &mut Activation, index: usize, mut target: Label) {
        use Instruction as I;
        if matches!(activation.code.instructions[target.index()], I::Return {} | I::ReturnValue { .. }) {
            return self.copy_instruction(activation, target.index());
        }
        if let Some(test) = activation.loop_test(index, target.index())
            && let Op::Branch { outcomes, left, right, target: exit } = activation.op(test)
        {
            (target.index()..test).for_each(|index| self.copy_instruction(activation, index));
            let repeat =
                Op::Branch { outcomes: outcomes.inverted(), left, right, target: Label(test as u32 + 1) };
            self.push_jumping(activation, repeat, activation.origin(test));
            target = exit;
        }
        self.push_jumping(activation, Op::Plain(I::Jump { target }), activation.origin(index));
    }

    fn initialize(&mut self, activation: &Activation, class: ClassId, origin: Origin) {
        // Whoever called a static method has passed its class's check already.
        let passed = |method: MethodId| {
            method.class == class && self.program.module.method(method).kind == MethodKind::Static
        };
        let needed = !passed(activation.method) && !passed(self.body.method);
        if needed && !self.state.initialization.was_done_by(class, self.assumptions.epoch) {
            self.push(Op::Plain(Instruction::Init { class }), origin);
        }
    }

    /// Emits the checks that come before a call, and makes the call exact where only one target exists.
    fn prepare_call(
        &mut self,
        activation: &Activation,
        origin: Origin,
        dispatch: Dispatch,
        method: MethodId,
        arguments: &[Value],
    ) -> (Dispatch, MethodId) {
        if self.program.module.method(method).kind == MethodKind::Static {
            self.initialize(activation, method.class, origin);
            return (dispatch, method);
        }
        let Value::Reg(object) = arguments[0] else {
            // A call on a literal null only throws, which a virtual call does by itself.
            return (Dispatch::Virtual, method);
        };
        let mut target = method;
        let mut is_proven = true;
        if dispatch == Dispatch::Virtual {
            let (types, hierarchy) = (&self.program.types, &self.program.hierarchy);
            let declared =
                self.body.type_of(object).as_class().filter(|&class| !hierarchy.is_interface(class));
            let narrower = declared
                .filter(|&class| types.is_subtype(types.of_class(class), types.of_class(method.class)));
            let Some(sole) = self.program.sole_target(method, narrower.unwrap_or(method.class)) else {
                return (dispatch, method);
            };
            target = sole;
            is_proven = narrower.is_some() || !hierarchy.is_interface(method.class);
        }
        let check = match is_proven {
            true => Op::Plain(Instruction::NullCheck { object }),
            false => Op::CheckInterface { object, interface: method.class },
        };
        self.push(check, origin);
        (Dispatch::Exact, target)
    }

    fn code_to_inline(&self, method: MethodId, site: Origin) -> Option<Code> {
        let callers = || site.chain(&self.body.scopes);
        let longest = INLINE_LENGTH.min(self.budget).max(TRIVIAL_LENGTH);
        let is_worth_a_look = self.assumptions.may_inline
            && self.program.packed_size(method) <= longest * PACKED_BYTES
            && callers().count() <= INLINE_DEPTH
            && callers().filter(|&(caller, _)| caller == method).count() < 2
            && self.body.scopes.len() <= INLINE_REGISTERS;
        let code = is_worth_a_look.then(|| self.program.code(method))??;
        let registers = self.program.module.argument_types(method).count() + code.locals.len();
        let fits = code.weight() <= longest && self.body.registers.len() + registers <= self.register_limit;
        (fits && code.handlers.is_empty()).then_some(code)
    }

    fn inline(
        &mut self,
        method: MethodId,
        code: Code,
        site: Origin,
        result: Option<Reg>,
        arguments: &[Value],
    ) {
        let scope = ScopeId(self.body.scopes.len() as u16);
        self.body.scopes.push(Scope { method, caller: Some(site) });
        let mut callee = Activation::new(method, code, scope, Vec::new(), result);
        self.budget = self.budget.saturating_sub(callee.code.weight());
        self.push(Op::Enter(method), site);
        let written: SmallVec<[Reg; 16]> =
            callee.code.instructions.iter().filter_map(Instruction::written).collect();
        let types = self.program.module.argument_types(method).chain(callee.code.locals.iter().copied());
        for (index, ty) in types.enumerate() {
            let zero = if ty.is_reference() { Value::Null } else { Value::Int(0) };
            let initial = arguments.get(index).copied().unwrap_or(zero);
            callee.registers.push(self.bind(ty, initial, written.contains(&Reg(index as u16)), site));
        }
        self.copy_method(&mut callee);
    }

    /// A register for an inlined method that starts out as `value`. One that is never written needs no copy.
    fn bind(&mut self, ty: Type, value: Value, is_written: bool, site: Origin) -> Reg {
        if let (Value::Reg(register), false) = (value, is_written) {
            return register;
        }
        let constant = self.body.constant(value, ty.kind()).filter(|_| !is_written);
        let dst = self.body.add_register(Register { ty, constant }).expect("inlining adds few registers");
        if is_written {
            self.push(Op::Plain(Instruction::Move { dst, value }), site);
        }
        dst
    }
}
