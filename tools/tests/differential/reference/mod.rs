//! What bytecode means, written as plainly as possible and sharing nothing with the VM's translator.

mod numbers;
mod objects;

use std::collections::BTreeMap;

use bytecode::{
    ClassId, CoreClass, Dispatch, FieldId, Hierarchy, Instruction, Label, MethodId, MethodKind, Module,
    NanOrder, Reg, Type, Value,
};

use numbers::Datum::{self, Int, Reference};
use objects::Object;

const STEP_LIMIT: usize = 300_000;
const DEPTH_LIMIT: usize = 80;

pub struct Outcome {
    pub status: i32,
    pub allocations: usize,
}

/// `None` if the program takes too long or does not end by `exit`.
pub fn run(bytes: &[u8]) -> Option<Outcome> {
    let mut module = Module::decode(bytes).expect("it decodes");
    let hierarchy = module.verify().expect("it is well typed");
    let (objects, strings, types, statics, initialized, stack, steps) = Default::default();
    let mut interpreter = Interpreter {
        module: &module,
        hierarchy,
        objects,
        strings,
        types,
        statics,
        initialized,
        stack,
        steps,
    };
    match interpreter.call(module.entry, Vec::new()) {
        Err(Stop::Exit(status)) => Some(Outcome { status, allocations: interpreter.objects.len() }),
        _ => None,
    }
}

enum Stop {
    Thrown(usize),
    Exit(i32),
    TooLong,
}

type Step<T> = Result<T, Stop>;

enum Flow {
    Next,
    /// Writes the instruction's register, if it has one.
    Give(Datum),
    Jump(Label),
    Return(Datum),
}

struct Interpreter<'m> {
    module: &'m Module,
    hierarchy: Hierarchy,
    objects: Vec<Object>,
    strings: BTreeMap<&'m [u16], Datum>,
    /// By id. Programs do not observe the ids themselves.
    types: Vec<Type>,
    statics: BTreeMap<FieldId, Datum>,
    /// For each class whose initialisation has begun, whether it failed.
    initialized: BTreeMap<ClassId, bool>,
    /// Methods and their current lines, outermost first.
    stack: Vec<(MethodId, u32)>,
    steps: usize,
}

struct Registers {
    types: Vec<Type>,
    values: Vec<Datum>,
    result: Option<Type>,
}

impl Registers {
    fn get(&self, register: Reg) -> Datum {
        self.values[register.index()]
    }

    fn ty(&self, register: Reg) -> Type {
        self.types[register.index()]
    }

    fn value(&self, value: Value, ty: Type) -> Datum {
        match value {
            Value::Reg(register) => self.get(register),
            Value::Int(value) => Int(value).convert(ty),
            Value::Null => Reference(None),
        }
    }

    fn arguments(&self, values: &[Value], types: impl IntoIterator<Item = Type>) -> Vec<Datum> {
        values.iter().zip(types).map(|(&value, ty)| self.value(value, ty)).collect()
    }
}

/// Writes `value` if `expected` is absent or is what the place holds, and gives what it held.
fn exchange((place, ty): (&mut Datum, Type), expected: Option<Datum>, value: Datum) -> Flow {
    let held = *place;
    if expected.is_none_or(|expected| expected.stored_as(ty) == held) {
        *place = value.stored_as(ty);
    }
    Flow::Give(held)
}

impl<'m> Interpreter<'m> {
    fn call(&mut self, method: MethodId, arguments: Vec<Datum>) -> Step<Datum> {
        self.stack.push((method, 0));
        let outcome = self.run_body(method, arguments);
        self.stack.pop();
        outcome
    }

    fn run_body(&mut self, id: MethodId, mut values: Vec<Datum>) -> Step<Datum> {
        let method = self.module.method(id);
        let code = method.code.as_ref().expect("only methods with code are called");
        values.extend(code.locals.iter().copied().map(Datum::zero));
        let types = self.module.register_types(id).collect();
        let mut registers = Registers { types, values, result: method.signature.result };
        let mut index = 0;
        loop {
            self.steps += 1;
            if self.steps > STEP_LIMIT || self.stack.len() > DEPTH_LIMIT {
                return Err(Stop::TooLong);
            }
            self.stack.last_mut().expect("this method is on it").1 = code.lines[index];
            let instruction = &code.instructions[index];
            index = match self.execute(instruction, &registers) {
                Ok(Flow::Next) => index + 1,
                Ok(Flow::Give(value)) => {
                    instruction.written().inspect(|dst| registers.values[dst.index()] = value);
                    index + 1
                }
                Ok(Flow::Jump(target)) => target.index(),
                Ok(Flow::Return(value)) => return Ok(value),
                Err(Stop::Thrown(thrown)) => {
                    let is_caught = |class| self.is_subtype(self.objects[thrown].ty, Type::class(class));
                    let handler = code.handlers.iter().find(|it| it.covers(index) && is_caught(it.class));
                    let handler = handler.ok_or(Stop::Thrown(thrown))?;
                    registers.values[handler.dst.index()] = Reference(Some(thrown));
                    handler.target.index()
                }
                Err(stop) => return Err(stop),
            };
        }
    }

    /// A field of an object, or a static one.
    fn field(&mut self, object: Option<Datum>, id: FieldId) -> Step<(&mut Datum, Type)> {
        let ty = self.module.field(id).ty;
        let fields = match object {
            Some(object) => &mut self.object(object)?.fields,
            None => self.initialize(id.class).map(|()| &mut self.statics)?,
        };
        Ok((fields.entry(id).or_insert(Datum::zero(ty)), ty))
    }

    fn execute(&mut self, instruction: &'m Instruction, registers: &Registers) -> Step<Flow> {
        use Flow::{Give, Jump, Next, Return};
        use Instruction as I;
        let module = self.module;
        let get = |register| registers.get(register);
        let like = |register, value| registers.value(value, registers.ty(register));
        let int = |value| registers.value(value, Type::INT);
        let for_field = |field, value| registers.value(value, module.field(field).ty);
        let for_array =
            |array, value| registers.value(value, registers.ty(array).element().expect("an array"));
        Ok(match *instruction {
            I::Move { dst, value } => Give(like(dst, value)),
            I::Const { literal, .. } => Give(literal.into()),
            I::String { ref text, .. } => {
                let string = self.new_string(text.to_vec());
                Give(*self.strings.entry(text).or_insert(string))
            }
            I::TypeId { ty, .. } => Give(self.type_id(ty)),
            I::TypeOf { object, .. } => {
                let ty = self.object(get(object))?.ty;
                Give(self.type_id(ty))
            }

            I::Binary { op, dst, left, right } => {
                let right = if op.is_shift() { int(right) } else { like(dst, right) };
                let result = numbers::binary(op, like(dst, left), right);
                Give(result.ok_or_else(|| self.fault(CoreClass::ArithmeticException))?)
            }
            I::Negate { source, .. } => Give(get(source).negated()),
            I::Convert { dst, source } => Give(get(source).convert(registers.ty(dst))),
            I::Narrow { source, ty, .. } => Give(get(source).stored_as(ty)),
            I::Bitcast { source, .. } => Give(get(source).bitcast()),
            I::Compare { nan, left, right, .. } => {
                let unordered = if nan == NanOrder::Less { -1 } else { 1 };
                Give(Int(get(left).partial_cmp(&like(left, right)).map_or(unordered, |order| order as i32)))
            }

            I::Jump { target } => Jump(target),
            I::If { condition, left, right, target } => {
                if numbers::holds(condition, get(left).partial_cmp(&like(left, right))) {
                    Jump(target)
                } else {
                    Next
                }
            }
            I::Switch { key, ref cases } => {
                cases.iter().find(|case| case.0 == get(key).int()).map_or(Next, |case| Jump(case.1))
            }
            I::Call { dispatch, mut method, ref arguments, .. } => {
                let arguments = registers.arguments(arguments, module.argument_types(method));
                match (module.method(method).kind, dispatch) {
                    (MethodKind::Static, _) => self.initialize(method.class)?,
                    (_, Dispatch::Exact) => _ = self.object(arguments[0])?,
                    (_, Dispatch::Virtual) => method = self.select(arguments[0], method)?,
                }
                Give(self.call(method, arguments)?)
            }
            I::Native { builtin, ref arguments, .. } => {
                let types = builtin.signature(&self.hierarchy).parameters;
                Give(self.native(builtin, &registers.arguments(arguments, types))?)
            }
            I::Return {} => Return(Int(0)),
            I::ReturnValue { value } => Return(registers.value(value, registers.result.expect("verified"))),
            I::Throw { exception } => return Err(self.throw(get(exception))),

            I::New { class, .. } => {
                self.initialize(class)?;
                Give(self.allocate(Object { ty: Type::class(class), ..Object::default() }))
            }
            I::Get { object, field, .. } => Give(*self.field(Some(get(object)), field)?.0),
            I::GetStatic { field, .. } => Give(*self.field(None, field)?.0),
            I::Put { object, field, value } => {
                exchange(self.field(Some(get(object)), field)?, None, for_field(field, value))
            }
            I::PutStatic { field, value } => {
                exchange(self.field(None, field)?, None, for_field(field, value))
            }
            I::Cas { object, field, expected, value, .. } => {
                let place = self.field(Some(get(object)), field)?;
                exchange(place, Some(for_field(field, expected)), for_field(field, value))
            }
            I::CasStatic { field, expected, value, .. } => {
                exchange(self.field(None, field)?, Some(for_field(field, expected)), for_field(field, value))
            }
            I::Init { class } => self.initialize(class).map(|()| Next)?,
            I::InstanceOf { object, ty, .. } => {
                Give(Int((self.is_instance(get(object), ty) == Some(true)).into()))
            }
            I::Cast { object, ty, .. } => {
                self.require(
                    self.is_instance(get(object), ty) != Some(false),
                    CoreClass::ClassCastException,
                )?;
                Give(get(object))
            }
            I::NullCheck { object } => self.object(get(object)).map(|_| Next)?,

            I::NewArray { element, length, .. } => {
                let length = int(length).int();
                self.require(length >= 0, CoreClass::NegativeArraySizeException)?;
                let (ty, elements) =
                    (element.array().expect("verified"), vec![Datum::zero(element); length as usize]);
                Give(self.allocate(Object { ty, elements, ..Object::default() }))
            }
            I::Length { array, .. } => Give(Int(self.object(get(array))?.elements.len() as i32)),
            I::Load { array, index, .. } => Give(*self.element(get(array), int(index), None)?.0),
            I::Store { array, index, value } => {
                let value = for_array(array, value);
                exchange(self.element(get(array), int(index), Some(value))?, None, value)
            }
            I::CasElement { array, index, expected, value, .. } => {
                let (expected, value) = (for_array(array, expected), for_array(array, value));
                exchange(self.element(get(array), int(index), Some(value))?, Some(expected), value)
            }

            I::Lock { object } => self.object(get(object)).map(|object| object.locks += 1).map(|()| Next)?,
            I::Unlock { object } => {
                let is_held = self.object(get(object))?.locks > 0;
                self.require(is_held, CoreClass::IllegalMonitorStateException)?;
                self.object(get(object))?.locks -= 1;
                Next
            }
            I::Fence { .. } => Next,
        })
    }
}
