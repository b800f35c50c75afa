//! The first pass: sizes are within limits and every id is in range, so later code can index freely.

use super::{Check, Place, VerifyError, limits, require, within};
use crate::{
    Base, Class, ClassId, Code, Handler, Instruction, Label, MethodId, Module, Operand, Reg, Type, Value,
};

impl Module {
    /// Enough to walk or print the module without going out of bounds. Types are not checked.
    pub fn verify_references(&self) -> Result<(), VerifyError> {
        self.declaration_references()?;
        self.bodies().try_for_each(|(id, code)| self.code_references(id, code, self.classes.len()))
    }

    pub(super) fn declaration_references(&self) -> Result<(), VerifyError> {
        self.at(Place::Module, within(self.classes.len(), limits::CLASSES, "classes"))?;
        self.at(Place::Module, Declared(&self.classes).method_exists(self.entry))?;
        for class in self.class_ids() {
            self.at(Place::Class(class), self.class_references(self.class(class)))?;
        }
        self.methods().try_for_each(|(id, _)| self.at(Place::Method(id), self.method_references(id)))
    }

    pub(super) fn code_references(
        &self,
        id: MethodId,
        code: &Code,
        declared: usize,
    ) -> Result<(), VerifyError> {
        let declared = Declared(&self.classes[..declared]);
        let scope = Scope { declared, code, registers: self.argument_types(id).count() + code.locals.len() };
        self.at(Place::Method(id), scope.sizes())?;
        self.at(Place::Method(id), code.locals.iter().try_for_each(|&ty| declared.type_exists(ty)))?;
        for (index, instruction) in code.instructions.iter().enumerate() {
            self.at_instruction(id, code, index, scope.instruction(instruction))?;
        }
        let mut handlers = code.handlers.iter().enumerate();
        handlers.try_for_each(|(index, handler)| self.at(Place::Handler(id, index), scope.handler(handler)))
    }

    fn class_references(&self, class: &Class) -> Check {
        within(class.fields.len(), limits::MEMBERS, "fields")?;
        within(class.methods.len(), limits::MEMBERS, "methods")?;
        within(class.interfaces.len(), limits::SUPERTYPES, "interfaces")?;
        let members = class
            .fields
            .iter()
            .map(|field| &field.name)
            .chain(class.methods.iter().map(|method| &method.name));
        for name in members.chain([&class.name, &class.source]) {
            within(name.len(), limits::NAME_BYTES, "bytes in a name")?;
        }
        for &supertype in class.superclass.iter().chain(&class.interfaces) {
            Declared(&self.classes).class_exists(supertype)?;
        }
        class.fields.iter().try_for_each(|field| Declared(&self.classes).type_exists(field.ty))
    }

    fn method_references(&self, id: MethodId) -> Check {
        within(self.argument_types(id).count(), limits::ARGUMENTS, "arguments")?;
        self.argument_types(id)
            .chain(self.method(id).signature.result)
            .try_for_each(|ty| Declared(&self.classes).type_exists(ty))
    }
}

/// The classes that the file declares. Core classes that the verifier adds have no ids in it.
#[derive(Clone, Copy)]
struct Declared<'m>(&'m [Class]);

impl Declared<'_> {
    fn class_exists(&self, id: ClassId) -> Check<&Class> {
        self.0.get(id.index()).ok_or_else(|| format!("there is no class {}", id.0))
    }

    fn method_exists(&self, id: MethodId) -> Check {
        let class = self.class_exists(id.class)?;
        require(usize::from(id.index) < class.methods.len(), || {
            format!("{} has no method {}", class.name, id.index)
        })
    }

    fn type_exists(&self, ty: Type) -> Check {
        if let Base::Class(class) = ty.base {
            self.class_exists(class)?;
        }
        Ok(())
    }
}

struct Scope<'m> {
    declared: Declared<'m>,
    code: &'m Code,
    registers: usize,
}

impl Scope<'_> {
    fn sizes(&self) -> Check {
        let Code { instructions, lines, handlers, .. } = self.code;
        within(self.registers, limits::REGISTERS, "registers")?;
        within(instructions.len(), limits::INSTRUCTIONS, "instructions")?;
        within(handlers.len(), limits::HANDLERS, "handlers")?;
        let area = self.code.weight() * (self.registers + handlers.len());
        within(area, limits::METHOD_AREA, "instructions times registers and handlers")?;
        require(lines.len() == instructions.len(), || "each instruction needs a line".to_owned())
    }

    fn register(&self, register: Reg) -> Check {
        require(register.index() < self.registers, || {
            format!("there is no register r{}: the method has {}", register.0, self.registers)
        })
    }

    fn label(&self, label: Label) -> Check {
        require(label.index() < self.code.instructions.len(), || {
            format!("the target {} is past the last instruction", label.0)
        })
    }

    fn instruction(&self, instruction: &Instruction) -> Check {
        let value =
            |value: &Value| if let Value::Reg(register) = *value { self.register(register) } else { Ok(()) };
        instruction.operands().into_iter().try_for_each(|operand| match operand {
            Operand::Dst(&register) | Operand::Src(&register) | Operand::MaybeDst(&Some(register)) => {
                self.register(register)
            }
            Operand::Value(it) => value(it),
            Operand::Arguments(values) => values.iter().try_for_each(value),
            Operand::Label(&label) => self.label(label),
            Operand::Cases(cases) => cases.iter().try_for_each(|&(_, label)| self.label(label)),
            Operand::Type(&ty) => self.declared.type_exists(ty),
            Operand::Class(&class) => self.declared.class_exists(class).map(drop),
            Operand::Method(&method) => self.declared.method_exists(method),
            Operand::Field(field) => {
                let class = self.declared.class_exists(field.class)?;
                let exists = usize::from(field.index) < class.fields.len();
                require(exists, || format!("{} has no field {}", class.name, field.index))
            }
            Operand::MaybeDst(None) | Operand::Literal(_) | Operand::Text(_) | Operand::Builtin(_) => Ok(()),
        })
    }

    fn handler(&self, handler: &Handler) -> Check {
        let ordered = handler.start <= handler.end && handler.end.index() <= self.code.instructions.len();
        require(ordered, || {
            format!("{}..{} is not a range of instructions", handler.start.0, handler.end.0)
        })?;
        self.label(handler.target)?;
        self.declared.class_exists(handler.class)?;
        self.register(handler.dst)
    }
}
