//! Type checking of method bodies. A register keeps its type, so each instruction is checked alone.

use nmt::Arena;

use super::{Check, Place, VerifyError, require};
use crate::{
    BinaryOp, ClassKind, Code, Condition, CoreClass, Dispatch, FieldId, Handler, Hierarchy, INITIALIZER,
    Instruction, Kind, MethodId, MethodKind, Module, Reg, Type, Value,
};

/// Room for the register types of one method after another.
pub struct Scratch<'a> {
    arena: &'a Arena,
    registers: &'a mut [Type],
}

impl<'a> Scratch<'a> {
    pub fn new(arena: &'a Arena) -> Scratch<'a> {
        Scratch { arena, registers: &mut [] }
    }

    fn register_types(&mut self, module: &Module, id: MethodId, code: &Code) -> &[Type] {
        let types = || module.argument_types(id).chain(code.locals.iter().copied());
        let count = types().count();
        if count > self.registers.len() {
            self.registers = self.arena.alloc_slice_fill_copy(count.next_power_of_two(), Type::INT);
        }
        self.registers.iter_mut().zip(types()).for_each(|(slot, ty)| *slot = ty);
        &self.registers[..count]
    }
}

pub(super) fn check(
    module: &Module,
    hierarchy: &Hierarchy,
    id: MethodId,
    code: &Code,
    scratch: &mut Scratch,
) -> Result<(), VerifyError> {
    let method = module.method(id);
    let registers = scratch.register_types(module, id, code);
    let checker = Checker { module, hierarchy, registers, result: method.signature.result };
    for (index, instruction) in code.instructions.iter().enumerate() {
        module.at_instruction(id, code, index, checker.instruction(instruction))?;
    }
    for (index, handler) in code.handlers.iter().enumerate() {
        module.at(Place::Handler(id, index), checker.handler(handler))?;
    }
    let ends = code.instructions.last().is_some_and(|last| !last.falls_through());
    module.at(Place::Method(id), require(ends, || "control can run past its last instruction".to_owned()))
}

struct Checker<'m> {
    module: &'m Module,
    hierarchy: &'m Hierarchy,
    registers: &'m [Type],
    result: Option<Type>,
}

impl Checker<'_> {
    fn type_of(&self, register: Reg) -> Type {
        self.registers[register.index()]
    }

    fn core(&self, class: CoreClass) -> Type {
        Type::class(self.hierarchy.core(class))
    }

    fn mismatch(&self, register: Reg, needed: &str) -> String {
        let found = self.module.type_name(self.type_of(register));
        format!("register r{} has type {found}, where {needed} is needed", register.0)
    }

    fn read(&self, value: impl Into<Value>, needed: Type) -> Check {
        let name = || self.module.type_name(needed);
        match value.into() {
            Value::Reg(register) => {
                require(self.hierarchy.is_assignable(self.type_of(register), needed), || {
                    self.mismatch(register, &name())
                })
            }
            Value::Int(value) => {
                require(!needed.is_reference(), || format!("{value} is given where {} is needed", name()))
            }
            Value::Null => {
                require(needed.is_reference(), || format!("null is given where {} is needed", name()))
            }
        }
    }

    fn write(&self, dst: Reg, produced: Type) -> Check {
        require(self.hierarchy.is_assignable(produced, self.type_of(dst)), || {
            let (declared, produced) =
                (self.module.type_name(self.type_of(dst)), self.module.type_name(produced));
            format!("register r{} has type {declared} and cannot hold {produced}", dst.0)
        })
    }

    fn number(&self, register: Reg) -> Check<Type> {
        let ty = self.type_of(register);
        require(!ty.is_reference(), || self.mismatch(register, "a number")).map(|()| ty)
    }

    fn reference(&self, register: Reg) -> Check {
        require(self.type_of(register).is_reference(), || self.mismatch(register, "a reference"))
    }

    fn reference_type(&self, ty: Type) -> Check {
        require(ty.is_reference(), || format!("{} is not a reference type", self.module.type_name(ty)))
    }

    /// Checks an indexed access and gives the element type.
    fn element(&self, array: Reg, index: Value) -> Check<Type> {
        self.read(index, Type::INT)?;
        self.type_of(array).element().ok_or_else(|| self.mismatch(array, "an array"))
    }

    /// Arrays are covariant, so which references fit is only known when the store runs.
    fn storable(&self, element: Type) -> Type {
        if element.is_reference() { self.core(CoreClass::Object) } else { element }
    }

    /// Checks an access to a field of `object`, or to a static one, and gives the field's type.
    fn field(&self, object: Option<Reg>, id: FieldId) -> Check<Type> {
        let field = self.module.field(id);
        require(field.is_static == object.is_none(), || {
            format!("{} is {}static", self.module.field_name(id), if field.is_static { "" } else { "not " })
        })?;
        object.map_or(Ok(()), |object| self.read(object, Type::class(id.class))).map(|()| field.ty)
    }

    fn exchange(&self, dst: Reg, held: Type, accepted: Type, values: [Value; 2]) -> Check {
        values.into_iter().try_for_each(|value| self.read(value, accepted))?;
        self.write(dst, held)
    }

    fn invocation(
        &self,
        dst: Option<Reg>,
        arguments: &[Value],
        types: &[Type],
        result: Option<Type>,
    ) -> Check {
        require(arguments.len() == types.len(), || {
            format!("{} arguments are given where {} are needed", arguments.len(), types.len())
        })?;
        arguments.iter().zip(types).try_for_each(|(&argument, &ty)| self.read(argument, ty))?;
        dst.map_or(Ok(()), |dst| self.write(dst, result.ok_or("the callee has no result")?))
    }

    fn call(&self, dispatch: Dispatch, dst: Option<Reg>, id: MethodId, arguments: &[Value]) -> Check {
        let method = self.module.method(id);
        let name = || self.module.method_name(id);
        require(&*method.name != INITIALIZER, || format!("{} cannot be called: use `init`", name()))?;
        match dispatch {
            Dispatch::Exact => require(method.code.is_some(), || format!("{} is abstract", name()))?,
            Dispatch::Virtual => {
                require(method.kind == MethodKind::Virtual, || format!("{} is not virtual", name()))?
            }
        }
        let types: smallvec::SmallVec<[Type; 8]> = self.module.argument_types(id).collect();
        self.invocation(dst, arguments, &types, method.signature.result)
    }

    fn binary(&self, op: BinaryOp, dst: Reg, left: Value, right: Value) -> Check {
        let ty = self.number(dst)?;
        let is_bitwise = op.is_shift() || matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        require(!is_bitwise || matches!(ty.kind(), Kind::Int | Kind::Long), || {
            self.mismatch(dst, "int or long")
        })?;
        self.read(left, ty)?;
        self.read(right, if op.is_shift() { Type::INT } else { ty })
    }

    fn instruction(&self, instruction: &Instruction) -> Check {
        use Instruction as I;
        match *instruction {
            I::Move { dst, value } => self.read(value, self.type_of(dst)),
            I::Const { dst, literal } => require(self.type_of(dst).kind() == literal.kind(), || {
                self.mismatch(dst, &format!("{:?}", literal.kind()).to_lowercase())
            }),
            I::String { dst, .. } => self.write(dst, self.core(CoreClass::String)),
            I::TypeId { dst, .. } => self.write(dst, Type::INT),
            I::TypeOf { dst, object } => self.reference(object).and(self.write(dst, Type::INT)),

            I::Binary { op, dst, left, right } => self.binary(op, dst, left, right),
            I::Negate { dst, source } => self.read(source, self.number(dst)?),
            I::Convert { dst, source } => self.number(dst).and(self.number(source)).map(drop),
            I::Narrow { dst, source, ty } => {
                let is_narrow = [Type::BYTE, Type::CHAR, Type::SHORT].contains(&ty);
                require(is_narrow, || "the type must be byte, char or short".to_owned())?;
                self.read(source, Type::INT).and(self.write(dst, Type::INT))
            }
            I::Bitcast { dst, source } => match self.number(source)?.kind() {
                Kind::Int => self.write(dst, Type::FLOAT),
                Kind::Float => self.write(dst, Type::INT),
                Kind::Long => self.write(dst, Type::DOUBLE),
                _ => self.write(dst, Type::LONG),
            },
            I::Compare { dst, left, right, .. } => {
                self.read(right, self.number(left)?).and(self.write(dst, Type::INT))
            }

            I::Jump { .. } | I::Init { .. } | I::Fence { .. } => Ok(()),
            I::If { condition: Condition::Eq | Condition::Ne, left, right, .. } => {
                self.read(right, self.storable(self.type_of(left)))
            }
            I::If { left, right, .. } => self.read(right, self.number(left)?),
            I::Switch { key, ref cases } => {
                require(cases.is_sorted_by(|a, b| a.0 < b.0), || "the keys must ascend".to_owned())?;
                self.read(key, Type::INT)
            }
            I::Call { dispatch, dst, method, ref arguments } => self.call(dispatch, dst, method, arguments),
            I::Native { dst, builtin, ref arguments } => {
                let signature = builtin.signature(self.hierarchy);
                self.invocation(dst, arguments, &signature.parameters, signature.result)
            }
            I::Return {} => {
                require(self.result.is_none(), || "the method has a result: use `return`".to_owned())
            }
            I::ReturnValue { value } => {
                self.read(value, self.result.ok_or("the method has no result: use `ret`")?)
            }
            I::Throw { exception } => self.read(exception, self.core(CoreClass::Throwable)),

            I::New { dst, class } => {
                let declared = self.module.class(class);
                require(declared.kind == ClassKind::Concrete, || format!("{} is abstract", declared.name))?;
                self.write(dst, Type::class(class))
            }
            I::Get { dst, object, field } => self.write(dst, self.field(Some(object), field)?),
            I::Put { object, field, value } => self.read(value, self.field(Some(object), field)?),
            I::GetStatic { dst, field } => self.write(dst, self.field(None, field)?),
            I::PutStatic { field, value } => self.read(value, self.field(None, field)?),
            I::InstanceOf { dst, object, ty } => {
                self.reference(object).and(self.reference_type(ty)).and(self.write(dst, Type::INT))
            }
            I::Cast { dst, object, ty } => {
                self.reference(object).and(self.reference_type(ty)).and(self.write(dst, ty))
            }
            I::NullCheck { object } | I::Lock { object } | I::Unlock { object } => self.reference(object),

            I::NewArray { dst, element, length } => {
                self.read(length, Type::INT)?;
                self.write(dst, element.array().ok_or("an array has at most 255 dimensions")?)
            }
            I::Length { dst, array } => self.element(array, Value::Int(0)).and(self.write(dst, Type::INT)),
            I::Load { dst, array, index } => self.write(dst, self.element(array, index)?),
            I::Store { array, index, value } => self.read(value, self.storable(self.element(array, index)?)),

            I::Cas { dst, object, field, expected, value } => {
                let ty = self.field(Some(object), field)?;
                self.exchange(dst, ty, ty, [expected, value])
            }
            I::CasStatic { dst, field, expected, value } => {
                let ty = self.field(None, field)?;
                self.exchange(dst, ty, ty, [expected, value])
            }
            I::CasElement { dst, array, index, expected, value } => {
                let ty = self.element(array, index)?;
                self.exchange(dst, ty, self.storable(ty), [expected, value])
            }
        }
    }

    fn handler(&self, handler: &Handler) -> Check {
        let is_throwable =
            self.hierarchy.is_subclass(handler.class, self.hierarchy.core(CoreClass::Throwable));
        require(is_throwable, || format!("{} is not a Throwable", self.module.class(handler.class).name))?;
        self.write(handler.dst, Type::class(handler.class))
    }
}
