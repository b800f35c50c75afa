//! Removes jumps, nodes and writes that make no difference.

use super::body::{Body, Op};
use super::liveness::Liveness;
use bytecode::{Instruction, Kind, Label, Value};

/// How far a pass looks past removed nodes and chains of jumps, which keeps it linear.
const LOOKAHEAD: usize = 24;

/// Sends jumps to where they end up, then drops unreachable nodes and jumps that skip nothing.
pub(super) fn shorten_jumps(body: &mut Body) {
    let targets = body.jump_targets();
    for index in 0..body.nodes.len() {
        let mut op = std::mem::replace(&mut body.nodes[index].op, Op::Leave);
        op.for_each_target_mut(|target| *target = destination(body, *target));
        if let Op::Plain(Instruction::Jump { target }) = &mut op {
            *target = past_known_test(body, &targets, index, *target).unwrap_or(*target);
        }
        body.nodes[index].op = op;
    }
    remove_unreachable(body);

    let mut next_kept = body.nodes.len();
    for index in (0..body.nodes.len()).rev() {
        let op = &mut body.nodes[index].op;
        if matches!(op, Op::Plain(Instruction::Jump { target }) if (index + 1..=next_kept).contains(&target.index()))
        {
            *op = Op::Nothing;
        }
        if *op != Op::Nothing {
            next_kept = index;
        }
    }
}

fn destination(body: &Body, mut label: Label) -> Label {
    for _ in 0..LOOKAHEAD {
        label = match body.nodes[label.index()].op {
            Op::Nothing => Label(label.0 + 1),
            Op::Plain(Instruction::Jump { target }) => target,
            _ => break,
        };
    }
    label
}

/// Where a jump ends up if it follows a constant and lands on a test of it, as the returns of an
/// inlined predicate do.
fn past_known_test(body: &Body, targets: &[bool], jump: usize, target: Label) -> Option<Label> {
    let Op::Branch { outcomes, left, right, target: taken } = body.nodes[target.index()].op else {
        return None;
    };
    let mut straight = (0..jump).rev().take(LOOKAHEAD).take_while(|&index| !targets[index + 1]);
    let previous = straight.find(|&index| !body.nodes[index].op.is_transparent())?;
    let Op::Plain(Instruction::Move { dst, value }) = body.nodes[previous].op else { return None };
    if dst != left || body.kind_of(left) != Kind::Int {
        return None;
    }
    let (left, right) = (body.constant(value, Kind::Int)? as i32, body.constant(right, Kind::Int)? as i32);
    Some(if outcomes.include(left.cmp(&right)) { taken } else { Label(target.0 + 1) })
}

fn remove_unreachable(body: &mut Body) {
    let mut reached = vec![false; body.nodes.len()];
    let mut pending: Vec<usize> =
        body.handlers.iter().map(|handler| handler.target.index()).chain([0]).collect();
    while let Some(mut index) = pending.pop() {
        while !std::mem::replace(&mut reached[index], true) {
            let op = &body.nodes[index].op;
            op.for_each_target(|target| pending.push(target.index()));
            index += usize::from(op.falls_through());
        }
    }
    body.nodes
        .iter_mut()
        .zip(reached)
        .filter(|(_, reached)| !reached)
        .for_each(|(node, _)| node.op = Op::Nothing);
}

/// Drops pure nodes whose result nobody reads, and writes a result straight to where it is moved next.
pub(super) fn remove_dead_writes(body: &mut Body, liveness: &Liveness) {
    let targets = body.jump_targets();
    // The last node that does anything, if control can only have come from there.
    let mut previous: Option<usize> = None;
    for (index, &is_target) in targets[..body.nodes.len()].iter().enumerate() {
        if is_target {
            previous = None;
        }
        let op = &body.nodes[index].op;
        let is_dead = |register| !liveness.is_live(index + 1, register);
        if op.is_pure() && op.written().is_some_and(is_dead) {
            body.nodes[index].op = Op::Nothing;
        } else if let Op::Plain(Instruction::Move { dst, value: Value::Reg(source) }) = *op
            && let Some(producer) =
                previous.filter(|&producer| body.nodes[producer].op.written() == Some(source))
            && is_dead(source)
        {
            body.nodes[producer].op.set_written(dst);
            body.nodes[index].op = Op::Nothing;
        } else if !op.is_transparent() {
            previous = Some(index);
        }
    }
}
