//! Stack code to typed registers.
//!
//! A pass runs over the blocks that can be reached, with a stack of [`Operand`]s, and gives every result
//! a register of its own. The type of a variable only widens, and the pass is repeated if one widens
//! after it was read. Branches on constants are not followed, so what they guard is never linked.

mod arithmetic;
mod calls;
mod control;
mod handles;
mod intrinsics;
mod lookups;
mod nulls;
mod objects;
mod statics;
mod values;

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, ensure};
use bytecode::{
    ClassId, Code, FieldId, Handler, INITIALIZER, Instruction, Label, MethodId, NullNote, Reg, Signature,
    Type,
};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
pub use statics::Initializers;
use statics::Statics;
use values::{Operand, Pusher, Variable};

use crate::classfile::{Body, Local, Op, descriptor};
use crate::flow::Flow;
use crate::glue::Glue;
use crate::pack::pack;
use crate::table::{ClassTable, Outcome, Stop};

pub struct Lowered {
    /// With the ids of the [`ClassTable`].
    pub code: Code,
    pub null_notes: Vec<NullNote>,
    pub gaps: Vec<Gap>,
    /// The static fields that an initialiser leaves unset, because nothing read them.
    pub unset: Vec<FieldId>,
}

/// A place where the code throws, because what it needs is missing.
#[derive(Clone)]
pub struct Gap {
    pub what: String,
    pub line: u32,
    op: usize,
}

/// What lowering one method reads and adds to, for the sake of the next.
pub struct Shared<'t, 'a> {
    pub table: &'t mut ClassTable<'a>,
    pub glue: &'t mut Glue<'a>,
    pub initializers: &'t mut Initializers<'a>,
}

impl<'a> Shared<'_, 'a> {
    fn again(&mut self) -> Shared<'_, 'a> {
        Shared { table: self.table, glue: self.glue, initializers: self.initializers }
    }
}

pub fn lower<'a>(mut shared: Shared<'_, 'a>, method: MethodId, body: &Body<'a>) -> Result<Lowered> {
    let pruned = match shared.table.method(method).name {
        INITIALIZER => statics::prune(shared.again(), method.class, body)?,
        _ => None,
    };
    let (body, unset) = pruned.as_ref().map_or((body, &[][..]), |(body, unset)| (body, unset));
    let lowered = Lowerer::run(shared.again(), method, body, None).and_then(|lowerer| lowerer.finish(unset));
    lowered.with_context(|| format!("cannot lower {}", shared.table.method_name(method)))
}

struct Lowerer<'t, 'a> {
    table: &'t mut ClassTable<'a>,
    glue: &'t mut Glue<'a>,
    initializers: &'t mut Initializers<'a>,
    method: MethodId,
    signature: Signature,
    body: &'t Body<'a>,
    flow: Flow,
    /// The webs, then the stack positions where paths meet with different values.
    variables: Vec<Variable<'a>>,
    /// By block and depth in the stack: the variable that holds that value.
    meetings: FxHashMap<(usize, usize), usize>,
    /// By block: whether it has several predecessors.
    is_join: FixedBitSet,
    /// Present while an initialiser is only being examined.
    findings: Option<Statics<'a>>,
    pass: Pass<'a>,
}

#[derive(Default)]
struct Pass<'a> {
    /// Something that this pass relied on has changed.
    is_stale: bool,
    /// By register.
    types: Vec<Type>,
    /// The registers whose one instruction has no effect that matters, though it is a call or a read.
    removable: FixedBitSet,
    /// By block: the stack that it starts with, once a path has led there.
    entries: Vec<Option<Vec<Operand<'a>>>>,
    pending: BTreeSet<usize>,
    /// By block, each with the position of its operation. Labels are block numbers.
    output: Vec<Vec<(Instruction, u32)>>,
    prologue: Vec<(Instruction, u32)>,
    /// By operation: what pushed the reference that it works on, and the operand above that.
    pushers: Vec<[Pusher; 2]>,
    /// By catch: its class and register, if anything that it covers can throw.
    catches: Vec<Option<(ClassId, Reg)>>,
    gaps: Vec<Gap>,
    block: usize,
    op: usize,
    stack: Vec<Operand<'a>>,
    /// The current block has ended.
    has_left: bool,
}

impl<'t, 'a> Lowerer<'t, 'a> {
    fn run(
        Shared { table, glue, initializers }: Shared<'t, 'a>,
        method: MethodId,
        body: &'t Body<'a>,
        findings: Option<Statics<'a>>,
    ) -> Result<Self> {
        let signature = table.full_signature(method)?;
        let declared = table.method(method);
        let receiver = (!declared.is_static()).then_some(1);
        let widths =
            receiver.into_iter().chain(descriptor::parameters(declared.descriptor).map(descriptor::words));
        let locals = widths
            .scan(0, |next: &mut Local, words| Some(std::mem::replace(next, *next + Local::from(words))));
        ensure!(signature.parameters.len() <= bytecode::limits::ARGUMENTS, "it has too many parameters");
        let flow = Flow::new(body, &locals.collect::<Vec<_>>())?;
        let variables = flow.writes.iter().map(|&writes| Variable::new(writes == 1)).collect();
        let is_join = control::joins(body, &flow);
        let (meetings, pass) = Default::default();
        let mut lowerer = Lowerer {
            table,
            glue,
            initializers,
            method,
            signature,
            body,
            flow,
            variables,
            meetings,
            is_join,
            findings,
            pass,
        };
        loop {
            lowerer.run_pass().map_err(|stop| match stop {
                Stop::Invalid(error) => error.context(format!("at instruction {}", lowerer.pass.op)),
                Stop::Missing(what) => anyhow!("the kernel needs the {what}"),
            })?;
            if !lowerer.pass.is_stale {
                return Ok(lowerer);
            }
        }
    }

    fn shared(&mut self) -> Shared<'_, 'a> {
        Shared { table: self.table, glue: self.glue, initializers: self.initializers }
    }

    fn run_pass(&mut self) -> Outcome {
        let blocks = self.flow.blocks.len();
        self.pass = Pass {
            types: self.signature.parameters.clone(),
            entries: vec![None; blocks],
            output: vec![Vec::new(); blocks],
            catches: vec![None; self.body.catches.len()],
            pushers: vec![[Pusher::Several; 2]; self.body.ops.len()],
            ..Pass::default()
        };
        self.variables.iter_mut().for_each(Variable::start_pass);
        for (index, ty) in self.signature.parameters.clone().into_iter().enumerate() {
            self.assign(self.flow.parameter_webs[index], Operand::register(Reg(index as u16), ty))?;
        }
        self.pass.prologue = std::mem::take(&mut self.pass.output[0]);
        self.enter(0)?;
        while let Some(block) = self.pass.pending.pop_first() {
            self.lower_block(block)?;
        }
        Ok(())
    }

    fn lower_block(&mut self, block: usize) -> Outcome {
        (self.pass.block, self.pass.has_left) = (block, false);
        self.pass.stack = self.entry_stack(block)?;
        let ops = self.flow.blocks[block].ops.clone();
        self.pass.op = ops.start;
        loop {
            self.note_operands();
            match self.step(self.body.ops[self.pass.op]) {
                Err(Stop::Missing(what)) => self.throw_missing(what)?,
                other => other?,
            }
            self.note_results();
            if !self.pass.has_left && self.pass.op + 1 == ops.end {
                self.jump(ops.end)?;
            }
            if self.pass.has_left {
                return self.enter_handlers();
            }
            self.pass.op += 1;
        }
    }

    fn step(&mut self, op: Op<'a>) -> Outcome {
        match op {
            Op::Nop => Ok(()),
            Op::Push(constant) => self.push_constant(constant),
            Op::Load(_) => self.load_local(),
            Op::Store(_) => self.store_local(),
            Op::Increment(_, amount) => self.increment_local(amount),
            Op::Pop(words) => self.pop_words(words).map(drop),
            Op::Duplicate { words, under } => self.duplicate(words, under),
            Op::Swap => self.swap(),

            Op::Binary(op) => self.binary(op),
            Op::Negate => self.unary(None, |dst, source| Instruction::Negate { dst, source }),
            Op::Convert(ty) => self.convert(ty),
            Op::Narrow(ty) => self.unary(None, |dst, source| Instruction::Narrow { dst, source, ty }),
            Op::Bitcast => self.bitcast(),
            Op::Compare(nan) => self.compare(nan),

            Op::If(condition, target) => self.branch(condition, target),
            Op::IfZero(condition, target) => self.branch_on_zero(condition, target),
            Op::Jump(target) => self.jump(target),
            Op::Switch(cases, default) => self.switch(cases, default),
            Op::Subroutine(_) | Op::ReturnFromSubroutine(_) => Err(anyhow!("`ret` has no `jsr`").into()),
            Op::Return => self.leave(Instruction::Return {}),
            Op::ReturnValue => self.return_value(),
            Op::Throw => self.throw(),
            Op::Invoke(kind, member) => self.invoke(kind, member),
            Op::InvokeDynamic(site) => self.invoke_dynamic(site),

            Op::New(class) => self.new_object(class),
            Op::Init(class) => self.table.require(class).map(|class| self.emit(Instruction::Init { class })),
            Op::Get(member) => self.get(member),
            Op::Put(member) => self.put(member),
            Op::GetStatic(member) => self.get_static(member),
            Op::PutStatic(member) => self.put_static(member),
            Op::Exchange(member) => self.exchange(member),
            Op::Cast(ty) => self.cast(ty),
            Op::InstanceOf(ty) => self.instance_of(ty),
            Op::TypeId(ty) => self.table.ty(ty).map_err(Stop::from).and_then(|ty| self.push_type_id(ty)),

            Op::NewArray(ty, lengths) => self.new_array(ty, lengths),
            Op::Length => self.length(),
            Op::LoadElement(array) => self.load_element(array),
            Op::StoreElement(array) => self.store_element(array),
            Op::ExchangeElement(array) => self.exchange_element(array),

            Op::Lock => self.pop_object().map(|object| self.emit(Instruction::Lock { object })),
            Op::Unlock => self.pop_object().map(|object| self.emit(Instruction::Unlock { object })),
            Op::Fence(kind) => self.fence(kind),
            Op::Missing(what) => Err(Stop::Missing(what.to_owned())),
        }
    }

    fn steps(&mut self, ops: impl IntoIterator<Item = Op<'a>>) -> Outcome {
        ops.into_iter().try_for_each(|op| self.step(op))
    }

    fn emit(&mut self, instruction: Instruction) {
        self.pass.output[self.pass.block].push((instruction, self.pass.op as u32));
    }

    /// Lays the blocks out in their original order.
    fn finish(mut self, unset: &[FieldId]) -> Result<Lowered> {
        let Pass { prologue, output, catches, mut types, removable, gaps, pushers, .. } =
            std::mem::take(&mut self.pass);
        // Until it is packed, its lines are the positions of operations.
        let mut code = Code::default();
        (code.instructions, code.lines) = prologue.into_iter().unzip();
        let mut starts = Vec::new();
        for block in output {
            starts.push(Label(code.instructions.len() as u32));
            for (instruction, op) in block {
                code.instructions.push(instruction);
                code.lines.push(op);
            }
        }
        code.instructions
            .iter_mut()
            .for_each(|instruction| instruction.for_each_target_mut(|label| *label = starts[label.index()]));
        let end = Label(code.instructions.len() as u32);
        let label = |op: usize| self.flow.block_of.get(op).map_or(end, |&block| starts[block]);
        for (catch, used) in self.body.catches.iter().zip(catches) {
            let (start, end, target) = (label(catch.start), label(catch.end), label(catch.target));
            code.handlers.extend(used.map(|(class, dst)| Handler { start, end, target, class, dst }));
        }
        self.variables.iter().for_each(|variable| variable.record_type(&mut types));
        types.iter_mut().for_each(|ty| *ty = self.table.erased(*ty));
        pack(&mut code, &types, self.signature.parameters.len(), &removable);
        let null_notes = self.null_notes(&code, &pushers);
        code.lines.iter_mut().for_each(|op| *op = self.body.lines[*op as usize]);
        Ok(Lowered { code, null_notes, gaps, unset: unset.to_vec() })
    }
}
