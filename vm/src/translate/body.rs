//! The form that a method has while it is translated: its instructions, with callees inlined.

use crate::code::{Origin, Scope};
use crate::interpreter::outcome::{EQUAL, GREATER, LESS, UNORDERED};
use bytecode::{
    BinaryOp, ClassId, Condition, Handler, Instruction, Kind, Label, MethodId, NanOrder, OperandMut, Reg,
    Type, Value,
};

/// The results of a comparison for which a branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Outcomes(pub u8);

impl Outcomes {
    pub(super) fn of(condition: Condition) -> Outcomes {
        Outcomes(match condition {
            Condition::Eq => EQUAL,
            Condition::Ne => LESS | GREATER | UNORDERED,
            Condition::Lt => LESS,
            Condition::Le => LESS | EQUAL,
            Condition::Gt => GREATER,
            Condition::Ge => GREATER | EQUAL,
        })
    }

    pub(super) fn inverted(self) -> Outcomes {
        Outcomes(self.0 ^ (LESS | EQUAL | GREATER | UNORDERED))
    }

    /// For the same test with its operands exchanged.
    pub(super) fn mirrored(self) -> Outcomes {
        let moved = |from, to| if self.0 & from == 0 { 0 } else { to };
        Outcomes(self.0 & (EQUAL | UNORDERED) | moved(LESS, GREATER) | moved(GREATER, LESS))
    }

    /// A test of a three-way comparison against zero, as a test of that comparison's own operands.
    pub(super) fn through(self, nan: NanOrder) -> Outcomes {
        let nan = if nan == NanOrder::Less { LESS } else { GREATER };
        Outcomes(self.0 & !UNORDERED | if self.0 & nan == 0 { 0 } else { UNORDERED })
    }

    pub(super) fn include(self, ordering: std::cmp::Ordering) -> bool {
        self.0 & [LESS, EQUAL, GREATER][(ordering as i8 + 1) as usize] != 0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Op {
    /// Never `If`. A call and an access to a static neither check for null nor initialise a class:
    /// separate nodes do, where needed.
    Plain(Instruction),
    Branch {
        outcomes: Outcomes,
        left: Reg,
        right: Value,
        target: Label,
    },
    /// Throws unless the receiver of a devirtualised call implements the interface.
    CheckInterface {
        object: Reg,
        interface: ClassId,
    },
    /// The bounds of an inlined method, which matter only to tracing.
    Enter(MethodId),
    Leave,
    /// What is left of a removed node, so that labels stay valid.
    Nothing,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub op: Op,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Register {
    pub ty: Type,
    /// The bits of a register that stands for a constant. It is never written and has no slot.
    pub constant: Option<u64>,
}

pub(super) struct Body {
    pub method: MethodId,
    /// The arguments come first.
    pub registers: Vec<Register>,
    pub argument_count: usize,
    pub nodes: Vec<Node>,
    pub handlers: Vec<Handler>,
    pub scopes: Vec<Scope>,
}

/// The bits that a slot holds for a small integer taken as this kind.
pub(super) fn bits_of(value: i32, kind: Kind) -> u64 {
    match kind {
        Kind::Int | Kind::Reference => (value as u32).into(),
        Kind::Long => i64::from(value) as u64,
        Kind::Float => (value as f32).to_bits().into(),
        Kind::Double => f64::from(value).to_bits(),
    }
}

impl Body {
    pub(super) fn type_of(&self, register: Reg) -> Type {
        self.registers[register.index()].ty
    }

    pub(super) fn kind_of(&self, register: Reg) -> Kind {
        self.type_of(register).kind()
    }

    pub(super) fn add_register(&mut self, register: Register) -> Option<Reg> {
        let added = Reg(u16::try_from(self.registers.len()).ok()?);
        self.registers.push(register);
        Some(added)
    }

    /// The bits of a value taken as `kind`, if they are known.
    pub(super) fn constant(&self, value: Value, kind: Kind) -> Option<u64> {
        match value {
            Value::Reg(register) => self.registers[register.index()].constant,
            Value::Int(value) => Some(bits_of(value, kind)),
            Value::Null => Some(0),
        }
    }

    /// By node, whether control can arrive from anywhere but the node before.
    pub(super) fn jump_targets(&self) -> Vec<bool> {
        let mut targets = vec![false; self.nodes.len()];
        self.nodes.iter().for_each(|node| node.op.for_each_target(|label| targets[label.index()] = true));
        self.handlers.iter().for_each(|handler| targets[handler.target.index()] = true);
        targets
    }
}

impl Op {
    pub(super) fn written(&self) -> Option<Reg> {
        match self {
            Op::Plain(instruction) => instruction.written(),
            _ => None,
        }
    }

    pub(super) fn set_written(&mut self, register: Reg) {
        if let Op::Plain(instruction) = self
            && let Some(OperandMut::Dst(dst) | OperandMut::MaybeDst(Some(dst))) =
                instruction.operands_mut().into_iter().next()
        {
            *dst = register;
        }
    }

    pub(super) fn for_each_read(&self, mut visit: impl FnMut(Reg)) {
        match *self {
            Op::Plain(ref instruction) => instruction.for_each_read(visit),
            Op::Branch { left, right: Value::Reg(right), .. } => [left, right].into_iter().for_each(visit),
            Op::Branch { left: register, .. } | Op::CheckInterface { object: register, .. } => {
                visit(register)
            }
            Op::Enter(_) | Op::Leave | Op::Nothing => {}
        }
    }

    pub(super) fn replace_reads(&mut self, replacement: impl Fn(Reg) -> Reg) {
        let replace = |value: &mut Value| {
            if let Value::Reg(register) = value {
                *register = replacement(*register);
            }
        };
        match self {
            Op::Plain(instruction) => {
                for operand in instruction.operands_mut() {
                    match operand {
                        OperandMut::Src(register) => *register = replacement(*register),
                        OperandMut::Value(value) => replace(value),
                        OperandMut::Arguments(values) => values.iter_mut().for_each(replace),
                        _ => {}
                    }
                }
            }
            Op::Branch { left, right, .. } => {
                *left = replacement(*left);
                replace(right);
            }
            Op::CheckInterface { object, .. } => *object = replacement(*object),
            Op::Enter(_) | Op::Leave | Op::Nothing => {}
        }
    }

    pub(super) fn for_each_target(&self, mut visit: impl FnMut(Label)) {
        match self {
            Op::Plain(instruction) => instruction.for_each_target(visit),
            Op::Branch { target, .. } => visit(*target),
            _ => {}
        }
    }

    pub(super) fn for_each_target_mut(&mut self, mut visit: impl FnMut(&mut Label)) {
        match self {
            Op::Plain(instruction) => instruction.for_each_target_mut(visit),
            Op::Branch { target, .. } => visit(target),
            _ => {}
        }
    }

    pub(super) fn falls_through(&self) -> bool {
        match self {
            Op::Plain(instruction) => instruction.falls_through(),
            _ => true,
        }
    }

    /// Whether it does nothing at all unless tracing is on.
    pub(super) fn is_transparent(&self) -> bool {
        matches!(self, Op::Enter(_) | Op::Leave | Op::Nothing)
    }

    /// Whether it only writes its register: it cannot throw, allocate or stop at a safepoint.
    pub(super) fn is_pure(&self) -> bool {
        use Instruction as I;
        match self {
            Op::Plain(I::Binary { op, .. }) => !matches!(op, BinaryOp::Div | BinaryOp::Rem),
            Op::Plain(instruction) => matches!(
                instruction,
                I::Move { .. }
                    | I::Const { .. }
                    | I::TypeId { .. }
                    | I::Negate { .. }
                    | I::Convert { .. }
                    | I::Narrow { .. }
                    | I::Bitcast { .. }
                    | I::Compare { .. }
                    | I::InstanceOf { .. }
            ),
            _ => false,
        }
    }

    pub(super) fn can_throw(&self) -> bool {
        use Instruction::{Fence, Jump, Return, ReturnValue, Switch};
        match self {
            Op::Plain(Jump { .. } | Switch { .. } | Return {} | ReturnValue { .. } | Fence { .. }) => false,
            Op::Plain(_) => !self.is_pure(),
            Op::CheckInterface { .. } => true,
            _ => false,
        }
    }
}
