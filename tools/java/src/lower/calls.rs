//! Calls, `invokedynamic` included.

use bytecode::{Builtin, Dispatch, Instruction, MethodId, Signature, Type, Value};

use super::Lowerer;
use crate::classfile::{Constant, Dynamic, Flags, Invoke, Member, Op, descriptor};
use crate::glue::{self, Piece};
use crate::input::Owner;
use crate::platform::calls::{self, Bootstrap, Special};
use crate::platform::names;
use crate::table::{ClassTable, Outcome, Stop};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn invoke(&mut self, kind: Invoke, member: Member<'a>) -> Outcome {
        let is_done = match calls::special(member) {
            Some(Special::Intrinsic(intrinsic)) => self.intrinsic(intrinsic, kind, member)?,
            Some(Special::Addressing(addressing)) => self.address(addressing, kind, member)?,
            Some(Special::Naming(naming)) => self.lookup(naming, member)?,
            None if member.class.starts_with('[') && member.name == names::CLONE.name => {
                return self.native(Builtin::Clone, names::CLONE.descriptor);
            }
            None => false,
        };
        let is_registration = member.descriptor == "()V" && calls::REGISTRATIONS.contains(&member.name);
        if is_done || is_registration && self.is_native(member)? {
            return Ok(());
        }
        let class = if member.class.starts_with('[') { descriptor::OBJECT_CLASS } else { member.class };
        self.call(kind, Member { class, ..member })
    }

    pub(super) fn call(&mut self, kind: Invoke, member: Member<'a>) -> Outcome {
        let (dispatch, method) = self.callee(kind, member)?;
        let callee = self.table.method(method);
        if dispatch == Dispatch::Exact && callee.code.is_none() && member != names::MAIN {
            let kind = if callee.flags.contains(Flags::NATIVE) { "native" } else { "abstract" };
            return Err(Stop::Missing(format!("{kind} method {}", self.table.method_name(method))));
        }
        let signature = self.table.full_signature(method)?;
        if let Some(result) = self.trivial_result(method)? {
            self.pop_many(signature.parameters.len())?;
            return self.step(result);
        }
        self.emit_call(&signature, |dst, arguments| Instruction::Call { dispatch, dst, method, arguments })
    }

    fn emit_call(
        &mut self,
        signature: &Signature,
        instruction: impl FnOnce(Option<bytecode::Reg>, Box<[Value]>) -> Instruction,
    ) -> Outcome {
        let operands = self.pop_many(signature.parameters.len())?.into_iter().zip(&signature.parameters);
        let arguments = operands.map(|(operand, &ty)| self.value_as(operand, ty)).collect::<Outcome<_>>()?;
        match signature.result {
            Some(ty) => self.produce(ty, |dst| instruction(Some(dst), arguments))?,
            None => self.emit(instruction(None, arguments)),
        }
        Ok(())
    }

    pub(super) fn native(&mut self, builtin: Builtin, descriptor: &'a str) -> Outcome {
        let signature = self.table.signature(descriptor)?;
        self.emit_call(&signature, |dst, arguments| Instruction::Native { dst, builtin, arguments })
    }

    fn callee(&mut self, kind: Invoke, member: Member<'a>) -> Outcome<(Dispatch, MethodId)> {
        let resolved = self.table.resolve_method(member)?;
        let declared = self.table.method(resolved);
        if declared.is_static() != (kind == Invoke::Static) || declared.name == bytecode::INITIALIZER {
            let kind = if kind == Invoke::Static { "static" } else { "instance" };
            return Err(Stop::Missing(format!("{kind} method {}", self.table.method_name(resolved))));
        }
        if !declared.is_virtual() {
            return Ok((Dispatch::Exact, resolved));
        }
        let named = self.table.load(member.class)?;
        if kind == Invoke::Special {
            // `super.m()` starts from the direct superclass, whichever superclass it names.
            let parent = self.table.class(self.method.class).parent.filter(|&parent| {
                !self.table.class(named).is_interface() && self.table.is_subclass(parent, named)
            });
            let selected = parent.and_then(|parent| self.table.select(parent, resolved));
            return Ok((Dispatch::Exact, selected.unwrap_or(resolved)));
        }
        // The receiver's own type often says more than the reference, as in `List<T> list = new ArrayList<>()`.
        let receiver =
            self.peek(1 + descriptor::parameters(member.descriptor).count())?[0].ty.and_then(Type::as_class);
        let receiver = receiver
            .filter(|&class| !self.table.class(class).is_interface() && self.table.is_subclass(class, named));
        let narrowed = receiver.filter(|_| !self.table.method(resolved).is_package_private());
        let method = narrowed.and_then(|class| self.table.select(class, resolved));
        if narrowed.zip(method).is_some_and(|(class, method)| !self.table.rivals(class, method).is_empty()) {
            return Ok((Dispatch::Virtual, resolved));
        }
        let method =
            method.filter(|&method| !self.table.method(method).is_package_private()).unwrap_or(resolved);
        let flags = self.table.method(method).flags | self.table.class(narrowed.unwrap_or(named)).flags;
        Ok((if flags.contains(Flags::FINAL) { Dispatch::Exact } else { Dispatch::Virtual }, method))
    }

    /// What a call comes to, if the callee is the platform's and only returns nothing or a constant.
    fn trivial_result(&mut self, method: MethodId) -> Outcome<Option<Op<'a>>> {
        let callee = self.table.method(method);
        let is_plain = callee.is_static() || (callee.name == "<init>" && method.class == ClassTable::OBJECT);
        if !is_plain || self.table.class(method.class).owner != Owner::Platform || callee.marks.table {
            return Ok(None);
        }
        // An empty method may be there to have its class initialised.
        let may_skip = self.table.initializer(method.class).is_none();
        Ok(self.table.body(method)?.and_then(|body| match body.ops[..] {
            [Op::Return] if may_skip => Some(Op::Nop),
            [push @ Op::Push(Constant::Null | Constant::Number(_)), Op::ReturnValue] => Some(push),
            _ => None,
        }))
    }

    pub(super) fn invoke_dynamic(&mut self, site: &'a Dynamic<'a>) -> Outcome {
        let glue = match calls::bootstrap(site.bootstrap) {
            Some(Bootstrap::Concatenation) => return self.concatenate(site),
            Some(Bootstrap::Lambda) => return self.lambda(site),
            Some(Bootstrap::RecordMethod) => glue::record_method(self.table, self.glue, site)?,
            Some(Bootstrap::PatternSwitch) => glue::pattern_switch(self.table, self.glue, site)?,
            None => {
                let (class, name) = (descriptor::dotted(site.bootstrap.class), site.bootstrap.name);
                return Err(Stop::Missing(format!("support for the bootstrap method {class}.{name}")));
            }
        };
        self.call(Invoke::Static, glue)
    }

    fn lambda(&mut self, site: &'a Dynamic<'a>) -> Outcome {
        let class = glue::lambda_class(
            self.table,
            self.glue,
            self.method.class,
            self.body.lines[self.pass.op],
            site,
        )?;
        let fields =
            (0..self.table.class(class).fields.len() as u16).map(|index| bytecode::FieldId { class, index });
        let fields: Vec<Member> = fields.map(|field| self.table.field_member(field)).collect();
        let captured = self.pop_many(descriptor::parameters(site.descriptor).count())?;
        if captured.is_empty() {
            return self.get_static(fields[0]);
        }
        self.new_object(self.table.class(class).name)?;
        for (field, operand) in fields.into_iter().zip(captured) {
            self.duplicate(1, 0)?;
            self.push(operand);
            self.put(field)?;
        }
        Ok(())
    }

    /// Joins from the right, which copies the first piece, often much the longest, only once.
    fn concatenate(&mut self, site: &'a Dynamic<'a>) -> Outcome {
        let pieces = glue::concatenation(site)?;
        let mut arguments = self.pop_many(descriptor::parameters(site.descriptor).count())?.into_iter();
        for piece in &pieces {
            match *piece {
                Piece::Text(text) => self.push_constant(Constant::String(text))?,
                Piece::Argument(ty) => {
                    self.pass.stack.extend(arguments.next());
                    self.step(glue::stringify(ty))?;
                }
            }
        }
        self.steps(pieces[1..].iter().map(|_| Op::Invoke(Invoke::Static, names::CONCATENATE)))
    }
}
