//! Removes instructions that nothing reaches, and jumps that are not needed.

use bytecode::{Code, Condition, Instruction, Kind, Label, Type};
use fixedbitset::FixedBitSet;

/// A label on an instruction that goes moves to the next one that stays.
pub(super) fn retain(code: &mut Code, kept: &FixedBitSet) {
    let mut positions = vec![Label(0)];
    for index in 0..code.instructions.len() {
        positions.push(Label(positions[index].0 + u32::from(kept.contains(index))));
    }
    let moved = |label: &mut Label| *label = positions[label.index()];
    let mut index = 0..;
    code.instructions.retain(|_| index.next().is_some_and(|index| kept.contains(index)));
    let mut index = 0..;
    code.lines.retain(|_| index.next().is_some_and(|index| kept.contains(index)));
    code.instructions.iter_mut().for_each(|instruction| instruction.for_each_target_mut(moved));
    code.handlers.retain_mut(|handler| {
        [&mut handler.start, &mut handler.end, &mut handler.target].into_iter().for_each(moved);
        code.instructions[handler.start.index()..handler.end.index()].iter().any(Instruction::can_throw)
    });
}

pub(super) fn drop_unreachable(code: &mut Code) {
    let mut reached = FixedBitSet::with_capacity(code.instructions.len());
    let mut pending = vec![0];
    while !pending.is_empty() {
        while let Some(index) = pending.pop() {
            if !reached.put(index) {
                code.instructions[index].for_each_target(|target| pending.push(target.index()));
                pending.extend(code.instructions[index].falls_through().then_some(index + 1));
            }
        }
        for handler in code.handlers.iter().filter(|handler| !reached[handler.target.index()]) {
            let mut covered = handler.start.index()..handler.end.index();
            let is_entered = covered.any(|index| reached[index] && code.instructions[index].can_throw());
            pending.extend(is_entered.then_some(handler.target.index()));
        }
    }
    retain(code, &reached);
}

/// Drops each jump to the next instruction, and turns round each branch that only skips a jump.
pub(super) fn fall_through(code: &mut Code, parameters: &[Type]) {
    let mut targets: FixedBitSet = code.handlers.iter().map(|handler| handler.target.index()).collect();
    code.instructions
        .iter()
        .for_each(|instruction| instruction.for_each_target(|label| targets.grow_and_insert(label.index())));
    let types = [parameters, &code.locals].concat();
    let mut kept: FixedBitSet = (0..code.instructions.len()).collect();
    for index in 0..code.instructions.len() {
        let Instruction::Jump { target: destination } = code.instructions[index] else { continue };
        if destination.index() == index + 1 {
            kept.remove(index);
        } else if let Some(Instruction::If { condition, left, target, .. }) =
            code.instructions[..index].last_mut()
            && target.index() == index + 1
            && !targets.contains(index)
            && let Some(opposite) = opposite(*condition, types[left.index()].kind())
        {
            (*condition, *target) = (opposite, destination);
            kept.remove(index);
        }
    }
    retain(code, &kept);
}

/// An ordering of floats has none, since NaN fails both.
fn opposite(condition: Condition, kind: Kind) -> Option<Condition> {
    Some(match condition {
        Condition::Eq => Condition::Ne,
        Condition::Ne => Condition::Eq,
        _ if matches!(kind, Kind::Float | Kind::Double) => return None,
        Condition::Lt => Condition::Ge,
        Condition::Le => Condition::Gt,
        Condition::Gt => Condition::Le,
        Condition::Ge => Condition::Lt,
    })
}
