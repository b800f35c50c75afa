//! Saves the work that javac's code repeats, as in `if (a[j - 1] > x) a[j] = a[j - 1]`.
//!
//! Both passes look only along code that no other path joins, so a loop still reads memory on every turn.
//! They leave moves behind, which register allocation removes.

use bytecode::{BinaryOp, ClassId, Code, FieldId, Instruction, Reg, Strength, Type, Value};
use fixedbitset::FixedBitSet;

use super::registers::for_each_register;
use crate::classfile::Flags;
use crate::world::World;

/// How many results are remembered, and how far an increment is moved, which keeps both passes linear.
const WINDOW: usize = 24;

/// The instructions that can be reached other than from the one before.
fn joins(code: &Code) -> FixedBitSet {
    let mut joins = FixedBitSet::with_capacity(code.instructions.len() + 1);
    joins.extend(code.handlers.iter().map(|handler| handler.target.index()));
    for (index, instruction) in code.instructions.iter().enumerate() {
        instruction
            .for_each_target(|target| joins.extend(Some(target.index()).filter(|&next| next != index + 1)));
    }
    joins
}

fn uses(instruction: &Instruction, register: Reg) -> bool {
    let mut is_used = instruction.written() == Some(register);
    instruction.for_each_read(|read| is_used |= read == register);
    is_used
}

/// Whether two instructions differ at most in where they put their result.
fn is_repeat(earlier: &Instruction, later: &Instruction) -> bool {
    std::mem::discriminant(earlier) == std::mem::discriminant(later) && {
        let (mut later, mut dst) = (later.clone(), earlier.written());
        for_each_register(&mut later, &mut |register| *register = dst.take().unwrap_or(*register));
        later == *earlier
    }
}

/// Replaces an instruction with a move where its result is still in a register. `own` is the class of the
/// method, whose static fields it can use without running an initialiser.
pub(super) fn reuse_results(world: &World, own: ClassId, code: &mut Code, types: &[Type]) {
    use Instruction as I;
    let is_plain = |id: FieldId| {
        let field = world.field(id);
        let is_ready = !field.is_static() || id.class == own;
        is_ready && !field.flags.contains(Flags::VOLATILE) && field.marks.strength == Strength::Strong
    };
    let element_kind = |array: Reg| types[array.index()].element().map(Type::kind);
    let joins = joins(code);
    let (mut done, mut copies) = (Vec::<Instruction>::new(), Vec::<(Reg, Reg)>::new());
    for (index, instruction) in code.instructions.iter_mut().enumerate() {
        if joins[index] {
            done.clear();
            copies.clear();
        }
        let written = instruction.written();
        copies.retain(|&(copy, original)| written != Some(copy) && written != Some(original));
        for_each_register(instruction, &mut |register| {
            *register =
                copies.iter().find(|(copy, _)| copy == register).map_or(*register, |&(_, original)| original);
        });
        let is_reusable = match *instruction {
            I::Binary { .. }
            | I::Negate { .. }
            | I::Convert { .. }
            | I::Narrow { .. }
            | I::Bitcast { .. } => true,
            I::Length { .. } | I::Load { .. } | I::Cast { .. } => true,
            I::Get { field, .. } | I::GetStatic { field, .. } if is_plain(field) => true,
            I::Move { .. } | I::Const { .. } | I::Compare { .. } | I::InstanceOf { .. } => false,
            I::Jump { .. } | I::If { .. } | I::Switch { .. } => false,
            I::Put { field: stored, .. } | I::PutStatic { field: stored, .. } if is_plain(stored) => {
                done.retain(|done| !matches!(*done, I::Get { field, .. } | I::GetStatic { field, .. } if field == stored));
                false
            }
            I::Store { array: stored, .. } => {
                done.retain(|done| !matches!(*done, I::Load { array, .. } if element_kind(array) == element_kind(stored)));
                false
            }
            // Anything else may write memory, synchronise or collect.
            _ => {
                done.clear();
                false
            }
        };
        let Some(dst) = written else { continue };
        let repeated = done.iter().filter(|earlier| is_reusable && is_repeat(earlier, instruction));
        let holder = repeated
            .filter_map(Instruction::written)
            .find(|holder| types[holder.index()] == types[dst.index()]);
        done.retain(|earlier| !uses(earlier, dst));
        let mut is_own_operand = false;
        instruction.for_each_read(|register| is_own_operand |= register == dst);
        if let Some(holder) = holder {
            *instruction = I::Move { dst, value: holder.into() };
            copies.push((dst, holder));
            copies.drain(..copies.len().saturating_sub(WINDOW));
        } else if is_reusable && !is_own_operand {
            done.push(instruction.clone());
            done.drain(..done.len().saturating_sub(WINDOW));
        }
    }
}

/// `a[i++] = x` copies `i`, adds to it and then stores. Adding after the store saves the copy.
pub(super) fn delay_increments(code: &mut Code) {
    let joins = joins(code);
    for index in 1..code.instructions.len() {
        let [
            Instruction::Move { dst: copy, value: Value::Reg(source) },
            Instruction::Binary { op: BinaryOp::Add, dst, left, right: Value::Int(_) },
        ] = code.instructions[index - 1..=index]
        else {
            continue;
        };
        let can_pass = |&next: &usize| {
            let instruction = &code.instructions[next];
            let is_branch = matches!(instruction, Instruction::If { .. } | Instruction::Switch { .. });
            // A handler would see the variable without its increment.
            let is_covered = code.handlers.iter().any(|handler| handler.covers(next));
            !joins[next]
                && instruction.falls_through()
                && !is_branch
                && !is_covered
                && !uses(instruction, dst)
        };
        let passed = (index + 1..code.instructions.len()).take(WINDOW).take_while(can_pass);
        if (dst, left) == (source, source.into())
            && !joins[index]
            && let Some(last) = passed.filter(|&next| uses(&code.instructions[next], copy)).last()
        {
            code.instructions[index..=last].rotate_left(1);
            code.lines[index..=last].rotate_left(1);
        }
    }
}
