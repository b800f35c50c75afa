//! One forward pass that propagates copies and constants and drops checks already made.
//! What it knows is forgotten wherever paths join.

use smallvec::SmallVec;

use super::body::{Body, Op, Register};
use crate::program::Program;
use bytecode::{ClassId, Instruction, Kind, MethodKind, NanOrder, Reg, Value};

/// Of each kind of fact. The oldest makes way, which keeps the pass linear.
const FACT_LIMIT: usize = 16;

#[derive(Clone, Copy)]
struct Comparison {
    result: Reg,
    left: Reg,
    right: Value,
    nan: NanOrder,
}

#[derive(Default)]
struct Facts {
    /// A register, and another that holds the same value.
    copies: SmallVec<[(Reg, Reg); FACT_LIMIT]>,
    non_null: SmallVec<[Reg; FACT_LIMIT]>,
    initialized: SmallVec<[ClassId; FACT_LIMIT]>,
    comparison: Option<Comparison>,
}

fn remember<T: PartialEq>(facts: &mut SmallVec<impl smallvec::Array<Item = T>>, fact: T) {
    if !facts.contains(&fact) {
        if facts.len() == FACT_LIMIT {
            facts.remove(0);
        }
        facts.push(fact);
    }
}

impl Facts {
    fn original(&self, register: Reg) -> Reg {
        self.copies.iter().find(|(copy, _)| *copy == register).map_or(register, |&(_, original)| original)
    }

    fn forget(&mut self, written: Reg) {
        self.copies.retain(|&mut (copy, original)| copy != written && original != written);
        self.non_null.retain(|&mut register| register != written);
        self.comparison
            .take_if(|known| [known.result, known.left].contains(&written) || known.right == written.into());
    }
}

pub(super) fn simplify(program: &Program, body: &mut Body) {
    let targets = body.jump_targets();
    let has_receiver = program.module.method(body.method).kind != MethodKind::Static;
    let receiver = Some(Reg(0)).filter(|&receiver| {
        has_receiver
            && body.nodes.iter().all(|node| node.op.written() != Some(receiver))
            && body.handlers.iter().all(|handler| handler.dst != receiver)
    });
    let mut facts = Facts::default();
    for (index, &is_target) in targets[..body.nodes.len()].iter().enumerate() {
        if index == 0 || is_target {
            facts = Facts { non_null: receiver.into_iter().collect(), ..Facts::default() };
        }
        let mut op = std::mem::replace(&mut body.nodes[index].op, Op::Nothing);
        if !facts.copies.is_empty() {
            op.replace_reads(|register| facts.original(register));
        }
        let op = rewrite(program, body, &facts, op);
        learn(body, &mut facts, &op);
        body.nodes[index].op = op;
    }
    merge_null_checks(body, &targets);
}

fn rewrite(program: &Program, body: &mut Body, facts: &Facts, op: Op) -> Op {
    use Instruction as I;
    match op {
        Op::Plain(I::Const { dst, literal }) => {
            let constant =
                body.add_register(Register { ty: body.type_of(dst), constant: Some(literal.bits()) });
            constant.map_or(op, |constant| Op::Plain(I::Move { dst, value: constant.into() }))
        }
        Op::Plain(I::Move { dst, value: Value::Reg(source) }) if dst == source => Op::Nothing,
        Op::Plain(I::NullCheck { object }) if facts.non_null.contains(&object) => Op::Nothing,
        Op::Plain(I::Init { class }) if facts.initialized.contains(&class) => Op::Nothing,
        Op::Plain(I::Cast { dst, object, ty }) => {
            // A declared interface promises nothing, so only classes can prove a cast.
            let (from, to) = (body.type_of(object).as_class(), ty.as_class());
            let is_proven = from.zip(to).is_some_and(|(from, to)| {
                program.hierarchy.is_subclass(from, to) && !program.hierarchy.is_interface(to)
            });
            if is_proven { Op::Plain(I::Move { dst, value: object.into() }) } else { op }
        }
        Op::Branch { outcomes, left, right, target } => {
            let kind = body.kind_of(left);
            match (body.constant(left.into(), kind), body.constant(right, kind), facts.comparison) {
                (Some(left), Some(right), _) if matches!(kind, Kind::Int | Kind::Reference) => {
                    let is_taken = outcomes.include((left as i32).cmp(&(right as i32)));
                    if is_taken { Op::Plain(I::Jump { target }) } else { Op::Nothing }
                }
                (_, Some(0), Some(Comparison { result, left: compared, right, nan })) if result == left => {
                    Op::Branch { outcomes: outcomes.through(nan), left: compared, right, target }
                }
                _ => op,
            }
        }
        _ => op,
    }
}

/// The register that an operation throws `NullPointerException` for, before it does anything else.
fn dereferenced(op: &Op) -> Option<Reg> {
    use Instruction as I;
    match *op {
        Op::Plain(
            I::Get { object, .. }
            | I::Put { object, .. }
            | I::NullCheck { object }
            | I::TypeOf { object, .. },
        )
        | Op::CheckInterface { object, .. } => Some(object),
        Op::Plain(I::Length { array, .. } | I::Load { array, .. } | I::Store { array, .. }) => Some(array),
        _ => None,
    }
}

fn learn(body: &mut Body, facts: &mut Facts, op: &Op) {
    use Instruction as I;
    if let Some(object) = dereferenced(op) {
        remember(&mut facts.non_null, object);
    }
    if let Some(written) = op.written() {
        facts.forget(written);
    }
    match *op {
        Op::Plain(I::Move { dst, value: Value::Reg(source) }) => remember(&mut facts.copies, (dst, source)),
        Op::Plain(I::Move { dst, value }) => {
            let ty = body.type_of(dst);
            if let Some(constant) =
                body.add_register(Register { ty, constant: body.constant(value, ty.kind()) })
            {
                remember(&mut facts.copies, (dst, constant));
            }
        }
        Op::Plain(I::New { dst, .. } | I::NewArray { dst, .. } | I::String { dst, .. }) => {
            remember(&mut facts.non_null, dst);
        }
        Op::Plain(I::Init { class }) => remember(&mut facts.initialized, class),
        Op::Plain(I::Compare { nan, dst, left, right }) if dst != left && right != dst.into() => {
            facts.comparison = Some(Comparison { result: dst, left, right, nan });
        }
        _ => {}
    }
}

/// Lets the field read that opens an inlined method stand in for the check of its receiver. It
/// throws nothing else, so it can take over the check's place in stack traces.
fn merge_null_checks(body: &mut Body, targets: &[bool]) {
    for index in 0..body.nodes.len() {
        let Op::Plain(Instruction::NullCheck { object }) = body.nodes[index].op else { continue };
        let straight = (index + 1..body.nodes.len()).take_while(|&next| !targets[next]);
        let Some(next) = straight.into_iter().find(|&next| !body.nodes[next].op.is_transparent()) else {
            continue;
        };
        let op = &body.nodes[next].op;
        let is_field_access = matches!(op, Op::Plain(Instruction::Get { .. } | Instruction::Put { .. }));
        let same_handlers = body.handlers.iter().all(|handler| handler.covers(index) == handler.covers(next));
        if is_field_access && dereferenced(op) == Some(object) && same_handlers {
            body.nodes[next].origin = body.nodes[index].origin;
            body.nodes[index].op = Op::Nothing;
        }
    }
}
