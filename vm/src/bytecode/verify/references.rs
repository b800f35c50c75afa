//! The first pass: sizes are within limits and every id is in range, so later code can index freely.

use super::{Check, Place, VerifyError, limits, require, within};
use crate::bytecode::{
    Base, Class, ClassId, Code, Handler, Instruction, Label, MethodId, Module, Operand, Reg, Type,
};

impl Module {
    /// Enough to walk or print the module without going out of bounds. Types are not checked.
    pub fn verify_references(&self) -> Result<(), VerifyError> {
        self.at(Place::Module, within(self.classes.len(), limits::CLASSES, "classes"))?;
        self.at(Place::Module, self.method_exists(self.entry))?;
        for class in self.class_ids() {
            self.at(Place::Class(class), self.class_references(self.class(class)))?;
        }
        for (id, method) in self.methods() {
            self.at(Place::Method(id), self.method_references(id))?;
            let Some(code) = &method.code else { continue };
            let scope = Scope { module: self, code, registers: self.register_types(id).count() };
            self.at(Place::Method(id), scope.sizes())?;
            for (index, instruction) in code.instructions.iter().enumerate() {
                self.at(Place::Instruction(id, index), scope.instruction(instruction))?;
            }
            for (index, handler) in code.handlers.iter().enumerate() {
                self.at(Place::Handler(id, index), scope.handler(handler))?;
            }
        }
        Ok(())
    }

    fn class_exists(&self, id: ClassId) -> Check<&Class> {
        self.classes.get(id.index()).ok_or_else(|| format!("there is no class {}", id.0))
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
            self.class_exists(supertype)?;
        }
        class.fields.iter().try_for_each(|field| self.type_exists(field.ty))
    }

    fn method_references(&self, id: MethodId) -> Check {
        within(self.argument_types(id).count(), limits::ARGUMENTS, "arguments")?;
        self.register_types(id)
            .chain(self.method(id).signature.result)
            .try_for_each(|ty| self.type_exists(ty))
    }
}

struct Scope<'m> {
    module: &'m Module,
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
        let mut check = instruction.written().map_or(Ok(()), |register| self.register(register));
        instruction.for_each_read(|register| check = check.clone().and(self.register(register)));
        instruction.for_each_target(|label| check = check.clone().and(self.label(label)));
        check?;
        instruction.operands().into_iter().try_for_each(|operand| match operand {
            Operand::Type(&ty) => self.module.type_exists(ty),
            Operand::Class(&class) => self.module.class_exists(class).map(drop),
            Operand::Method(&method) => self.module.method_exists(method),
            Operand::Field(field) => {
                let class = self.module.class_exists(field.class)?;
                let exists = usize::from(field.index) < class.fields.len();
                require(exists, || format!("{} has no field {}", class.name, field.index))
            }
            _ => Ok(()),
        })
    }

    fn handler(&self, handler: &Handler) -> Check {
        let ordered = handler.start <= handler.end && handler.end.index() <= self.code.instructions.len();
        require(ordered, || {
            format!("{}..{} is not a range of instructions", handler.start.0, handler.end.0)
        })?;
        self.label(handler.target)?;
        self.module.class_exists(handler.class)?;
        self.register(handler.dst)
    }
}
