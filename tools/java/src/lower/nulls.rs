//! Notes on where each value that may be null came from, for the message of a `NullPointerException`.

use bytecode::{Builtin, Code, Instruction, Literal, Name, NullNote, NullOrigin};
use rustc_hash::FxHashSet;

use super::Lowerer;
use super::values::Pusher;
use crate::classfile::{Constant, Invoke, Local, Member, Op, descriptor};

/// HotSpot follows a path for this many steps.
const MOST_STEPS: usize = 5;

/// How far below the top of the stack the reference is that an operation works on.
fn subject_depth(op: Op) -> Option<usize> {
    match op {
        Op::Get(_) | Op::Length | Op::Throw | Op::Lock | Op::Cast(_) => Some(0),
        Op::Put(_) | Op::LoadElement(_) => Some(1),
        Op::StoreElement(_) => Some(2),
        Op::Invoke(Invoke::Virtual | Invoke::Special, member) => {
            Some(descriptor::parameters(member.descriptor).count())
        }
        _ => None,
    }
}

fn spell_method(Member { class, name, descriptor }: Member) -> String {
    let spell = |ty: &str| {
        let base = ty.trim_start_matches('[');
        let name = descriptor::class_name(base).map_or_else(|| descriptor::spell(base), descriptor::dotted);
        name + &"[]".repeat(ty.len() - base.len())
    };
    NullNote::spell_method(&descriptor::dotted(class), name, descriptor::parameters(descriptor).map(spell))
}

impl Lowerer<'_, '_> {
    /// Before an operation.
    pub(super) fn note_operands(&mut self) {
        let operands = subject_depth(self.body.ops[self.pass.op]).and_then(|depth| self.peek(depth + 1).ok());
        let pusher =
            |index: usize| operands.and_then(|it| it.get(index)).map_or(Pusher::Several, |it| it.pusher);
        self.pass.pushers[self.pass.op] = [pusher(0), pusher(1)];
    }

    /// After one. A cast passes its operand on.
    pub(super) fn note_results(&mut self) {
        let op = self.pass.op;
        let pusher =
            if let Op::Cast(_) = self.body.ops[op] { self.pass.pushers[op][0] } else { Pusher::At(op) };
        let results = self.pass.stack.iter_mut().filter(|operand| operand.pusher == Pusher::Current);
        results.for_each(|operand| operand.pusher = pusher);
    }

    /// The lines of `code` are the positions of its operations.
    pub(super) fn null_notes(&self, code: &Code, pushers: &[[Pusher; 2]]) -> Vec<NullNote> {
        if self.table.method(self.method).marks.hidden {
            return Vec::new();
        }
        let (mut notes, mut used_variables) = (Vec::new(), FxHashSet::default());
        for (at, instruction) in code.instructions.iter().enumerate() {
            let op = code.lines[at] as usize;
            let counterpart = subject_depth(self.body.ops[op])
                .and_then(|_| self.counterpart(self.body.ops[op], instruction));
            let Some(named) = counterpart else { continue };
            let origin = match pushers[op][0] {
                Pusher::At(pusher) => match self.body.ops[pusher] {
                    Op::New(_) | Op::NewArray(..) | Op::InvokeDynamic(_) => continue,
                    Op::Push(constant) if !matches!(constant, Constant::Null) => continue,
                    // Only the first use in a block can fail, of a variable that never changes.
                    Op::Load(local)
                        if let (block, web) = (self.flow.block_of[op], self.flow.web_of[pusher])
                            && self.flow.writes[web] == 1
                            && (self.is_this(local, pusher) || !used_variables.insert((block, web))) =>
                    {
                        continue;
                    }
                    _ => self.call_before(code, at, pusher).unwrap_or_else(|| {
                        let path = self.path(pushers, Pusher::At(pusher), MOST_STEPS);
                        path.map_or(NullOrigin::Unknown, |path| NullOrigin::Path(path.into()))
                    }),
                },
                _ => NullOrigin::Unknown,
            };
            notes.push(NullNote { at, named, origin });
        }
        notes
    }

    /// `None` unless the instruction does the operation's own work. Otherwise, [`NullNote::named`].
    fn counterpart(&self, op: Op, instruction: &Instruction) -> Option<Option<Name>> {
        use Instruction as I;
        match (op, instruction) {
            (Op::Get(_), I::Get { .. })
            | (Op::Put(_), I::Put { .. })
            | (Op::Length, I::Length { .. })
            | (Op::LoadElement(_), I::Load { .. })
            | (Op::StoreElement(_), I::Store { .. })
            | (Op::Throw, I::Throw { .. })
            | (Op::Lock, I::Lock { .. }) => Some(None),
            (Op::Invoke(_, member), &I::Call { method, .. }) => {
                let callee = self.table.method_member(method);
                let named =
                    || (callee.class != member.class).then(|| descriptor::dotted(member.class).into());
                (callee.name == member.name && callee.descriptor == member.descriptor).then(named)
            }
            (Op::Invoke(Invoke::Virtual, member), I::Native { builtin: Builtin::Clone, .. }) => {
                Some(Some(spell_method(member).into()))
            }
            _ => None,
        }
    }

    /// Naming a call by its instruction is far shorter than spelling it out.
    fn call_before(&self, code: &Code, before: usize, op: usize) -> Option<NullOrigin> {
        let invocation @ Op::Invoke(..) = self.body.ops[op] else { return None };
        let mut own = (0..before).rev().take_while(|&at| code.lines[at] as usize >= op);
        let at = own.find(|&at| code.lines[at] as usize == op)?;
        Some(NullOrigin::Call { at, named: self.counterpart(invocation, &code.instructions[at])? })
    }

    fn path(&self, pushers: &[[Pusher; 2]], pusher: Pusher, steps: usize) -> Option<String> {
        let (Pusher::At(op), 1..) = (pusher, steps) else { return None };
        let [subject, index] = pushers[op];
        Some(match self.body.ops[op] {
            Op::Load(local) => self.local_name(local, op),
            Op::Push(Constant::Null) => "null".to_owned(),
            Op::Push(Constant::Number(Literal::Int(value))) => i16::try_from(value).ok()?.to_string(),
            Op::GetStatic(field) => {
                format!("{}.{}", NullNote::spell_class(&descriptor::dotted(field.class)), field.name)
            }
            Op::Get(field) => match self.path(pushers, subject, steps - 1) {
                Some(holder) => format!("{holder}.{}", field.name),
                None => field.name.to_owned(),
            },
            Op::LoadElement(descriptor::OBJECTS | "[I") => {
                let [array, index] = [subject, index]
                    .map(|pusher| self.path(pushers, pusher, steps - 1).unwrap_or_else(|| "...".to_owned()));
                format!("{array}[{index}]")
            }
            Op::Invoke(_, method) => spell_method(method),
            _ => return None,
        })
    }

    fn is_this(&self, local: Local, op: usize) -> bool {
        local == 0
            && !self.table.method(self.method).is_static()
            && self.flow.web_of[op] == self.flow.parameter_webs[0]
    }

    fn local_name(&self, local: Local, op: usize) -> String {
        match self.body.names.iter().find(|it| it.local == local && (it.start..=it.end).contains(&op)) {
            Some(named) => named.name.to_owned(),
            None if self.is_this(local, op) => "this".to_owned(),
            None => match self.parameter_number(local, op) {
                Some(number) => format!("<parameter{number}>"),
                None => format!("<local{local}>"),
            },
        }
    }

    /// From 1, if the local has not been written since it was passed.
    fn parameter_number(&self, local: Local, op: usize) -> Option<usize> {
        let position = self.flow.parameter_webs.iter().position(|&web| web == self.flow.web_of[op])?;
        let is_written = self.flow.writes[self.flow.web_of[op]] > 1
            && self.body.ops[..op].iter().any(|earlier| matches!(*earlier, Op::Store(it) if it == local));
        (!is_written).then(|| position + usize::from(self.table.method(self.method).is_static()))
    }
}
