//! Method bodies, with the steps that the JVM takes unasked written out.

use std::rc::Rc;

use anyhow::{Context, Result};
use bytecode::{ClassId, INITIALIZER, MethodId};

use super::ClassTable;
use crate::classfile::{Body, Catch, Code, Constant, Flags, Invoke, Local, Member, Method, Op, descriptor};
use crate::input::Owner;
use crate::platform::names;

impl<'a> ClassTable<'a> {
    /// `None` for an abstract or a native method.
    pub fn body(&mut self, id: MethodId) -> Result<Option<Rc<Body<'a>>>> {
        let Some(code) = &self.method(id).code else { return Ok(None) };
        let mut body = code.body().with_context(|| format!("{} is not valid", self.method_name(id)))?;
        if self.method(id).flags.contains(Flags::SYNCHRONIZED) {
            body = Rc::new(self.synchronize(id, &body)?);
        }
        if self.method(id).name == INITIALIZER
            && matches!(code, Code::Encoded(..))
            && self.class(id.class).owner != Owner::Platform
        {
            self.note_failure(id.class, Rc::make_mut(&mut body));
        }
        let method = &mut self.classes[id.class.index()].definition.methods[usize::from(id.index)];
        method.flags -= Flags::SYNCHRONIZED;
        method.code = Some(Code::Decoded(Rc::clone(&body)));
        Ok(Some(body))
    }

    /// Has the kernel told of an initialiser's exception, which becomes the cause of later errors.
    fn note_failure(&self, class: ClassId, body: &mut Body<'a>) {
        let end = body.ops.len();
        body.catches.push(Catch { start: 0, end, target: end, class: descriptor::THROWABLE_CLASS });
        let id = Op::TypeId(self.text(format!("L{};", self.class(class).name)));
        body.extend([id, Op::Invoke(Invoke::Static, names::INITIALIZER_FAILED), Op::Throw], 0);
    }

    fn synchronize(&self, id: MethodId, inner: &Body<'a>) -> Result<Body<'a>> {
        let method = self.method(id);
        let parameter_locals = 1 + 2 * descriptor::parameters(method.descriptor).count();
        let monitor = Local::try_from(inner.local_count().max(parameter_locals))?;
        let locked = match method.is_static() {
            true => Op::Push(Constant::Class(self.text(format!("L{};", self.class(id.class).name)))),
            false => Op::Load(0),
        };
        let exit = if descriptor::result(method.descriptor) == "V" { Op::Return } else { Op::ReturnValue };
        let line = |line: Option<&u32>| line.copied().unwrap_or(0);

        let mut body = Body::default();
        body.extend([locked, Op::Store(monitor), Op::Load(monitor), Op::Lock], line(inner.lines.first()));
        let start = body.ops.len();
        body.append(self.arena, inner);
        body.continue_after_returns();
        let end = body.ops.len();
        body.extend([Op::Load(monitor), Op::Unlock, exit], line(inner.lines.last()));
        body.catches.push(Catch { start, end, target: body.ops.len(), class: descriptor::THROWABLE_CLASS });
        body.extend([Op::Load(monitor), Op::Unlock, Op::Throw], line(inner.lines.last()));
        Ok(body)
    }

    pub fn initializer(&self, class: ClassId) -> Option<MethodId> {
        self.declared_method(class, INITIALIZER, "()V")
    }

    /// Starts a class's initialiser with its interfaces that have default methods, and with the
    /// `ConstantValue` of each field that is not final. A final one is put wherever it is read.
    pub(super) fn complete_initializer(&mut self, id: ClassId) -> Result<()> {
        let class = self.class(id);
        let mut interfaces = Vec::new();
        if !class.is_interface() {
            self.interfaces_to_initialize(id, &mut interfaces, &mut Vec::new());
        }
        let mut body = Body::of(interfaces.into_iter().map(|interface| Op::Init(self.class(interface).name)));
        for field in
            class.fields.iter().filter(|field| field.is_static() && !field.flags.contains(Flags::FINAL))
        {
            let store = Op::PutStatic(Member::new(class.name, field.name, field.descriptor));
            body.extend(field.constant.into_iter().flat_map(|constant| [Op::Push(constant), store]), 0);
        }
        if body.ops.is_empty() {
            return Ok(());
        }
        match self.initializer(id).map(|declared| self.body(declared)).transpose()?.flatten() {
            Some(declared) => body.append(self.arena, &declared),
            None => body.extend([Op::Return], 0),
        }
        let mut method = Method::generated(INITIALIZER, "()V", Flags::STATIC, body);
        method.marks.hidden = false;
        self.set_method(id, method).map(drop)
    }

    fn interfaces_to_initialize(&self, of: ClassId, found: &mut Vec<ClassId>, seen: &mut Vec<ClassId>) {
        for &id in &self.class(of).implements {
            let interface = self.class(id);
            if interface.owner == Owner::Platform || seen.contains(&id) {
                continue;
            }
            seen.push(id);
            self.interfaces_to_initialize(id, found, seen);
            let has_default =
                interface.methods.iter().any(|method| !method.is_static() && method.code.is_some());
            if has_default && self.initializer(id).is_some() {
                found.push(id);
            }
        }
    }
}
