//! Leaving and entering blocks: branches, returns, exceptions, and the stack that crosses an edge.

use anyhow::Context;
use bytecode::{Condition, Instruction, Kind, Label, Literal, Type, Value};
use fixedbitset::FixedBitSet;

use super::values::{Known, Operand, Pusher, Variable};
use super::{Gap, Lowerer};
use crate::classfile::{Body, Invoke, descriptor};
use crate::flow::Flow;
use crate::platform::names;
use crate::table::Outcome;

/// The blocks that can be entered in more than one way, or by an exception.
pub(super) fn joins(body: &Body, flow: &Flow) -> FixedBitSet {
    let mut entered = FixedBitSet::with_capacity(flow.blocks.len());
    let mut joins = entered.clone();
    let mut enter =
        |op: usize| joins.extend(flow.block_of.get(op).copied().filter(|&block| entered.put(block)));
    enter(0);
    body.catches.iter().flat_map(|catch| [catch.target; 2]).for_each(&mut enter);
    for block in &flow.blocks {
        let last = &body.ops[block.ops.end - 1];
        last.for_each_target(&mut enter);
        if last.falls_through() {
            enter(block.ops.end);
        }
    }
    joins
}

fn holds(condition: Condition, left: i64, right: i64) -> bool {
    match condition {
        Condition::Eq => left == right,
        Condition::Ne => left != right,
        Condition::Lt => left < right,
        Condition::Le => left <= right,
        Condition::Gt => left > right,
        Condition::Ge => left >= right,
    }
}

fn mirrored(condition: Condition) -> Condition {
    match condition {
        Condition::Lt => Condition::Gt,
        Condition::Le => Condition::Ge,
        Condition::Gt => Condition::Lt,
        Condition::Ge => Condition::Le,
        symmetric => symmetric,
    }
}

fn decide(condition: Condition, left: Operand, right: Operand) -> Option<bool> {
    let is_same = match (left.known, right.known) {
        _ if left.ty.is_none() && right.ty.is_none() => true,
        (Some(Known::Class(left)), Some(Known::Class(right))) => left == right,
        (Some(_), None) if right.ty.is_none() => false,
        _ => return Some(holds(condition, left.integer()?, right.integer()?)),
    };
    Some(is_same == (condition == Condition::Eq))
}

impl<'a> Lowerer<'_, 'a> {
    fn meeting(&mut self, block: usize, depth: usize) -> usize {
        *self.meetings.entry((block, depth)).or_insert_with(|| {
            self.variables.push(Variable::new(true));
            self.variables.len() - 1
        })
    }

    pub(super) fn entry_stack(&mut self, block: usize) -> Outcome<Vec<Operand<'a>>> {
        let mut stack = self.pass.entries[block].clone().unwrap_or_default();
        for (depth, operand) in stack.iter_mut().enumerate() {
            if let Some(&variable) = self.meetings.get(&(block, depth)) {
                *operand = Operand { pusher: operand.pusher, ..self.read(variable)? };
            }
        }
        Ok(stack)
    }

    /// Records a path into a block. Where it brings another value than earlier paths, they need a variable.
    fn arrive(&mut self, block: usize, stack: Vec<Operand<'a>>) -> Outcome {
        let Some(earlier) = self.pass.entries[block].clone() else {
            self.pass.entries[block] = Some(stack);
            self.pass.pending.insert(block);
            return Ok(());
        };
        (earlier.len() == stack.len()).then_some(()).context("paths meet with stacks of different depths")?;
        for (known, other) in self.pass.entries[block].iter_mut().flatten().zip(&stack) {
            if known.pusher != other.pusher {
                known.pusher = Pusher::Several;
            }
        }
        for depth in (0..stack.len()).filter(|&depth| earlier[depth] != stack[depth]) {
            self.pass.is_stale |= !self.meetings.contains_key(&(block, depth));
            let variable = self.meeting(block, depth);
            self.widen(variable, earlier[depth])?;
            self.widen(variable, stack[depth])?;
        }
        Ok(())
    }

    /// Hands the stack to the block that starts at an operation.
    pub(super) fn enter(&mut self, op: usize) -> Outcome<Label> {
        self.enter_keeping(op, 0)
    }

    /// The top `kept` operands are the branch's own, and stay behind.
    fn enter_keeping(&mut self, op: usize, kept: usize) -> Outcome<Label> {
        let block = *self.flow.block_of.get(op).context("control runs past the last instruction")?;
        let height = self.pass.stack.len() - kept;
        // Paths mostly join to deliver a value, so assuming that saves a pass.
        if self.is_join[block] && height > 0 {
            self.meeting(block, height - 1);
        }
        let meetings = (0..height).filter_map(|depth| Some((depth, *self.meetings.get(&(block, depth))?)));
        let meetings: Vec<(usize, usize)> = meetings.collect();
        for &(depth, variable) in &meetings {
            if Value::Reg(self.register_of(variable)?) != self.pass.stack[depth].value {
                self.detach(variable)?;
            }
        }
        for (depth, variable) in meetings {
            self.assign(variable, self.pass.stack[depth])?;
        }
        self.arrive(block, self.pass.stack[..height].to_vec())?;
        Ok(Label(block as u32))
    }

    /// A handler is reached only from a block in which something can throw.
    pub(super) fn enter_handlers(&mut self) -> Outcome {
        let block = self.pass.block;
        let catches = self.flow.blocks[block].catches.clone();
        if catches.is_empty()
            || !self.pass.output[block].iter().any(|(instruction, _)| instruction.can_throw())
        {
            return Ok(());
        }
        for index in catches {
            let catch = self.body.catches[index];
            let class = self.table.load(catch.class)?;
            if self.table.class(class).missing.is_none() {
                let handler = self.flow.block_of[catch.target];
                let variable = self.meeting(handler, 0);
                let register = self.register_of(variable)?;
                let exception =
                    Operand { pusher: Pusher::Several, ..Operand::register(register, Type::class(class)) };
                self.widen(variable, exception)?;
                self.arrive(handler, vec![exception])?;
                self.pass.catches[index] = Some((class, register));
            }
        }
        Ok(())
    }

    pub(super) fn leave(&mut self, instruction: Instruction) -> Outcome {
        self.emit(instruction);
        self.pass.has_left = true;
        Ok(())
    }

    pub(super) fn jump(&mut self, target: usize) -> Outcome {
        let target = self.enter(target)?;
        self.leave(Instruction::Jump { target })
    }

    pub(super) fn branch_on_zero(&mut self, condition: Condition, target: usize) -> Outcome {
        match self.peek(1)?[0].kind() {
            Kind::Reference => self.push(Operand::NULL),
            _ => self.push_number(Literal::Int(0))?,
        }
        self.branch(condition, target)
    }

    pub(super) fn branch(&mut self, condition: Condition, target: usize) -> Outcome {
        let next = self.pass.op + 1;
        let operands = self.peek(2)?;
        if let Some(is_taken) = decide(condition, operands[0], operands[1]) {
            self.pop_many(2)?;
            return self.jump(if is_taken { target } else { next });
        }
        let target = self.enter_keeping(target, 2)?;
        let (right, left) = (self.pop()?, self.pop()?);
        let (condition, left, right) = match left.value {
            Value::Reg(_) => (condition, left, right),
            _ => (mirrored(condition), right, left),
        };
        let left = self.in_register(left)?;
        self.emit(Instruction::If { condition, left, right: right.value, target });
        self.jump(next)
    }

    pub(super) fn switch(&mut self, cases: &[(i32, usize)], default: usize) -> Outcome {
        if let Some(key) = self.peek(1)?[0].integer() {
            self.pop()?;
            let case = cases.iter().find(|&&(case, _)| i64::from(case) == key);
            return self.jump(case.map_or(default, |&(_, target)| target));
        }
        let cases = cases.iter().filter(|&&(_, target)| target != default);
        let cases =
            cases.map(|&(key, target)| Ok((key, self.enter_keeping(target, 1)?))).collect::<Outcome<_>>()?;
        let key = self.pop_register(Type::INT)?;
        self.emit(Instruction::Switch { key, cases });
        self.jump(default)
    }

    pub(super) fn return_value(&mut self) -> Outcome {
        let value = self.pop_value(self.signature.result.context("the method has no result")?)?;
        self.leave(Instruction::ReturnValue { value })
    }

    pub(super) fn throw(&mut self) -> Outcome {
        let throwable = self.table.load(descriptor::THROWABLE_CLASS)?;
        let exception = self.pop_register(Type::class(throwable))?;
        self.leave(Instruction::Throw { exception })
    }

    pub(super) fn throw_missing(&mut self, what: String) -> Outcome {
        let (ty, text) = (self.table.ty(descriptor::STRING)?, what.encode_utf16().collect());
        let error = match what.split(' ').next() {
            Some("method") => names::MISSING_METHOD,
            Some("field") => names::MISSING_FIELD,
            _ => names::MISSING,
        };
        self.pass.gaps.push(Gap { what, line: self.body.lines[self.pass.op], op: self.pass.op });
        self.produce(ty, |dst| Instruction::String { dst, text })?;
        self.call(Invoke::Static, error)?;
        self.throw()
    }
}
